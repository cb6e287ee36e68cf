"""morf_map.json, which makes the tokenizer.json beside it a SARF tokenizer."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import orjson

from isotok.errors import FormatError, SourceError, UnsupportedError, brief
from isotok.io.files import not_json, read_text
from isotok.sarf.steps import PRIVATE_USE, add_morphemes
from isotok.sources.folder import MORPHEME_MAP, TOKENIZER_JSON
from isotok.sources.locate import USUAL_NAMES, Located
from isotok.spec import Spec
from isotok.spec.byte_alphabet import level_bytes

# In the config of a pair that isotok saved, so that a copy without the map is refused.
_NEEDS_MAP = "morpheme_map"
# transformers would load the BPE without the map. It stops at this id, and quotes it.
ONLY_ISOTOK = "This is a SARF tokenizer, which needs its morf_map.json: open it with isotok.load."
SETTINGS: dict[str, object] = {_NEEDS_MAP: MORPHEME_MAP, "added_tokens_decoder": {ONLY_ISOTOK: {}}}
# Twice the share of tokens with a private-use character in Gemma 3, the most that we know of.
_REWRITTEN_SHARE = 0.0025


def attach(spec: Spec, found: Located) -> Spec:
    """`spec` with the map that lies beside its file, if there is one."""
    path = _find(spec, found)
    if path is None:
        if spec.config.other.get(_NEEDS_MAP) == MORPHEME_MAP:
            raise SourceError(
                f"{found.folder} holds a SARF tokenizer without its {MORPHEME_MAP}, and would give "
                f"wrong ids; put that file beside {TOKENIZER_JSON}."
            )
        return spec
    if found.name != TOKENIZER_JSON or spec.origin.format != TOKENIZER_JSON:
        if found.name not in USUAL_NAMES and TOKENIZER_JSON in found.folder.names():
            return spec
        raise SourceError(
            f"{found.path} lies beside a {MORPHEME_MAP}, which only a {TOKENIZER_JSON} can take; "
            "load that file if they belong together, and otherwise move one of the two."
        )
    morphemes = read(path)
    try:
        spec = add_morphemes(spec, morphemes)
    except (FormatError, UnsupportedError) as error:
        raise type(error)(f"{path}: {error}") from None
    other = {key: value for key, value in spec.config.other.items() if key != _NEEDS_MAP}
    origin = replace(spec.origin, files=(*spec.origin.files, str(path)))
    return replace(spec, config=replace(spec.config, other=other), origin=origin)


def read(path: Path) -> dict[str, str]:
    text = read_text(path)
    try:
        # As pairs, so that a morpheme that is listed twice is seen.
        pairs = json.loads(text, object_pairs_hook=tuple)
    except (ValueError, RecursionError) as error:
        raise not_json(path, error) from error
    if not isinstance(pairs, tuple):
        raise FormatError(
            f"{path} holds {brief(pairs)}; it must be an object from each morpheme to one "
            "private-use character."
        )
    morphemes: dict[str, str] = {}
    for morpheme, target in pairs:
        if morphemes.setdefault(morpheme, target) != target:
            raise FormatError(
                f"{path} lists {brief(morpheme)} twice, with different characters; keep the one "
                "that the model was trained with."
            )
    return morphemes


def dumps(morphemes: Mapping[str, str]) -> bytes:
    return orjson.dumps(dict(morphemes), option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _find(spec: Spec, found: Located) -> Path | None:
    try:
        return found.folder.find(MORPHEME_MAP)
    except SourceError as error:
        if MORPHEME_MAP in found.folder.names():
            raise
        # The hub is out of reach, and the library that filled its cache never asked for the map.
        if _NEEDS_MAP in spec.config.other or _looks_rewritten(spec):
            raise SourceError(
                f"{found.folder} looks like a SARF tokenizer, but its {MORPHEME_MAP} is not in "
                "the hub's cache and the hub cannot be asked; load it once online."
            ) from error
        return None


def _looks_rewritten(spec: Spec) -> bool:
    tokens = list(spec.tokens_by_id().values())
    if spec.is_byte_level():
        tokens = [level_bytes(token).decode(errors="ignore") for token in tokens]
    private = re.compile("|".join(f"[{chr(area[0])}-{chr(area[-1])}]" for area in PRIVATE_USE))
    return sum(1 for token in tokens if private.search(token)) > _REWRITTEN_SHARE * len(tokens)
