"""A tokenizer.json in two parts: the vocabulary, which only isotok holds, and all the rest.

The rest lives in a *shell*, a real `tokenizers.Tokenizer` whose model is empty. It checks settings,
hands out the component objects and writes their JSON, and has nothing to encode with.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any

import orjson

from isotok import spec
from isotok.errors import FormatError, UnsupportedError
from isotok.extras import require
from isotok.formats.tokenizer_json.reader import read_tokenizer_json
from isotok.formats.tokenizer_json.writer import token_fields
from isotok.io.files import Fields, not_json, parse_json

library = require("tokenizers", extra="tokenizers", purpose="isotok.compat.tokenizers")

Json = dict[str, Any]
# What messages call a document that came from no file.
UNNAMED = Path("tokenizer JSON")
_MODEL_OPTIONS = (
    *("dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix", "fuse_unk"),
    *("byte_fallback", "ignore_merges", "max_input_chars_per_word", "alpha", "nbest_size"),
)
# These have no setter, and a Sequence of decoders copies its members. Writing Precompiled's table
# takes longer than encoding a page, and writing a decoder longer than a stream's step.
_UNCHANGING = (
    library.normalizers.Precompiled,
    library.decoders.ByteFallback,
    library.decoders.ByteLevel,
    library.decoders.Fuse,
    library.decoders.Replace,
    library.decoders.Sequence,
)


def parse(data: str | bytes) -> Fields:
    try:
        return Fields(parse_json(data), UNNAMED)
    except orjson.JSONDecodeError as error:
        raise not_json(UNNAMED, error) from error


def read(root: Fields, *, exact: bool) -> tuple[spec.Model, tuple[spec.AddedToken, ...], Any]:
    """The model, the added tokens and the shell.

    tokenizers rounds scores and renumbers added tokens as it reads a file. With `exact`, the
    document stands for a live tokenizer, whose scores and ids are kept as they are.
    """
    description = read_tokenizer_json(root)
    model, added, values = description.model, description.added_tokens, root.values
    hollow = values["model"] | {"vocab": {}}
    if isinstance(model, spec.Bpe):
        hollow["merges"] = []
    elif isinstance(model, spec.Unigram):
        hollow |= {"vocab": [["", 0.0]], "unk_id": None}
        if exact:
            model = replace(model, tokens=list(map(tuple, values["model"]["vocab"])))
    if exact:
        stated = {entry["content"]: entry["id"] for entry in values.get("added_tokens", ())}
        added = tuple(replace(token, id=stated[token.content]) for token in added)
    try:
        rest = orjson.dumps(values | {"model": hollow, "added_tokens": []})
        return model, added, library.Tokenizer.from_buffer(rest)
    except (ValueError, TypeError) as error:
        raise FormatError(f"{root.path}: {error}; repair the file or fetch it again.") from None


def write(shell: Any, model: spec.Model, added: Iterable[spec.AddedToken]) -> Json:
    """What tokenizers would write, in its order."""
    document: Json = orjson.loads(shell.to_str())
    document["added_tokens"] = [
        {"id": token.id, **token_fields(token)} for token in sorted(added, key=lambda t: t.id)
    ]
    if isinstance(model, spec.Unigram):
        document["model"] |= {"unk_id": model.unk_id, "vocab": model.tokens}
    else:
        document["model"]["vocab"] = dict(sorted(model.vocab.items(), key=itemgetter(1)))
    if isinstance(model, spec.Bpe):
        document["model"]["merges"] = list(model.merges or ())
    return document


def real_model(shell: Any, model: spec.Model) -> Any:
    if isinstance(model, spec.Unigram):
        # Not through JSON, which would round the scores.
        return library.models.Unigram(list(model.tokens), model.unk_id, model.byte_fallback)
    return library.Tokenizer.from_buffer(orjson.dumps(write(shell, model, ()))).model


def settings_reader(component: Any) -> Callable[[], object]:
    """A quick call whose result differs once the component has been changed in place."""
    if isinstance(component, library.models.Model):
        options = (option for option in _MODEL_OPTIONS if hasattr(component, option))
        return partial(attrgetter(*options), component)
    if component is None or isinstance(component, _UNCHANGING):
        return lambda: None
    return partial(serialized, component)


def check_not_sampling(model: Any) -> None:
    """A model's JSON does not tell this."""
    if getattr(model, "alpha", None):
        raise UnsupportedError(
            "Unigram sampling gives random ids, which isotok does not support; set the model's "
            "alpha to None."
        )


def serialized(component: Any) -> bytes:
    """The JSON of a component, or of a whole tokenizer."""
    try:
        state: bytes = component.__getstate__()
    except Exception as error:  # tokenizers raises no narrower kind.
        raise UnsupportedError(
            f"isotok cannot run a component that is written in Python ({error}); use the "
            "built-in ones, or tokenizers itself."
        ) from None
    return state


def processors(processor: Json | None) -> list[Json]:
    """The post-processor's steps, out of any Sequence."""
    if processor and "processors" in processor:
        return [step for member in processor["processors"] for step in processors(member)]
    return [processor] if processor else []


def template_tokens(steps: list[Json]) -> dict[int, str]:
    """A post-processor spells its own tokens, whatever the vocabulary calls their ids."""
    spelled = {
        step[key][1]: step[key][0] for step in steps for key in ("cls", "sep") if key in step
    }
    for token in (token for step in steps for token in step.get("special_tokens", {}).values()):
        spelled.update(zip(token["ids"], token["tokens"], strict=False))
    return spelled
