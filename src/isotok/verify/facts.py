"""What a folder's config files say, read without isotok's readers, beside what isotok made of it.

The reference libraries see one file. A token, an option or a default that isotok lost on the way
from the others would be missing on both sides of that comparison.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from isotok.errors import UnsupportedError
from isotok.io.files import read_text
from isotok.io.presence import exists
from isotok.sources.locate import USUAL_NAMES
from isotok.spec.config import length_limit
from isotok.tokenizer import Tokenizer, core_of
from isotok.verify.references import Reference, open_auto_tokenizer

# Plain enough that the pipelines which transformers rebuilds all agree with their files on it.
_PROBE = "A red Fox"


class Fact(NamedTuple):
    subject: str
    ours: object
    theirs: object


def config_facts(tokenizer: Tokenizer) -> tuple[list[Fact], str | None]:
    """The facts, and a sentence on what could not be checked."""
    origin = core_of(tokenizer).skeleton.origin
    main = Path(origin.files[0])
    is_named_alone = Path(origin.source).name == main.name
    if is_named_alone and (main.name not in USUAL_NAMES or origin.format == "sentencepiece"):
        return [], None
    config = _read(main.with_name("tokenizer_config.json"))
    if not (config or exists(main.with_name("config.json"))):
        return [], None
    listed = _listed(config, main.parent)
    facts = list(_token_facts(tokenizer, listed))
    try:
        auto = open_auto_tokenizer(main.parent)
    except UnsupportedError:
        return (
            facts,
            "AutoTokenizer cannot load this folder, so its class's defaults are unchecked.",
        )
    return [*facts, *_class_facts(tokenizer, auto, config, listed)], None


def stated_facts(tokenizer: Tokenizer, reference: Reference) -> list[Fact]:
    """For a reference that reads the template and the named tokens itself."""
    ours = tokenizer.encode("", add_special_tokens=True)
    facts = [Fact("the ids around a text", ours, reference.template)]
    named = core_of(tokenizer).skeleton.config.named_tokens
    for name, token_id in (reference.named_ids or {}).items():
        if text := named.get(f"{name}_token"):
            facts.append(Fact(f"the id of {name}_token", tokenizer.token_to_id(text), token_id))
    return facts


def _read(path: Path) -> Any:
    return json.loads(read_text(path)) if exists(path) else {}


def _listed(config: Mapping[str, Any], folder: Path) -> dict[str, tuple[int, bool]]:
    """Each token's id, and whether it is special."""
    if (listing := config.get("added_tokens_decoder")) is None:
        return {text: (n, False) for text, n in _read(folder / "added_tokens.json").items()}
    return {
        token["content"]: (int(key), bool(token.get("special")))
        for key, token in listing.items()
        if key.isdecimal() and token["content"]
    }


def _token_facts(tokenizer: Tokenizer, listed: Mapping[str, tuple[int, bool]]) -> Iterator[Fact]:
    special = tokenizer.special_tokens
    for text, (token_id, is_special) in listed.items():
        yield Fact(f"the id of {text}", tokenizer.token_to_id(text), token_id)
        if is_special:
            yield Fact(f"whether {text} is special", text in special, True)


def _class_facts(
    tokenizer: Tokenizer, auto: Any, stated: Mapping[str, Any], listed: Mapping[str, object]
) -> Iterator[Fact]:
    config = core_of(tokenizer).skeleton.config
    for name in sorted({*config.named_tokens, *auto.special_tokens_map}):
        yield Fact(name, config.named_tokens.get(name), auto.special_tokens_map.get(name))
    for name in ("padding_side", "truncation_side"):
        yield Fact(name, getattr(config, name), getattr(auto, name))
    yield Fact("model_max_length", config.model_max_length, length_limit(auto.model_max_length))
    yield Fact("model_input_names", list(config.model_input_names), auto.model_input_names)
    for text, token_id in auto.get_added_vocab().items():
        # transformers renumbers listed tokens, and the model knows them by the listed ids.
        if text not in listed:
            yield Fact(f"the id of {text}", tokenizer.token_to_id(text), token_id)
    probes = [_PROBE, "नमस्ते दुनिया สวัสดี"]
    if stated.get("legacy") is not None and auto.eos_token:
        probes.append(f"{_PROBE}{auto.eos_token}{_PROBE}")
    for text in probes:
        ids = auto.encode(text, add_special_tokens=False)
        yield Fact(f"the ids of {text}", tokenizer.encode(text, parse_special=True), ids)
    ids = tokenizer.encode(_PROBE)
    decoded = auto.decode(ids, clean_up_tokenization_spaces=False)
    yield Fact(f"the text of {ids}", tokenizer.decode(ids), decoded)
