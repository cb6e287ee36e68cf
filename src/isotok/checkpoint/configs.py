"""The token ids and vocabulary sizes in a model's JSON files."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from isotok.errors import FormatError, UnsupportedError

Json = dict[str, Any]
# From an old id to the new one, or to None if its token is gone.
NewId = Callable[[int], int | None]

_SIZES = re.compile(r"((decoder|src|tgt|text)_)?vocab_size(_per_layer_input)?")
# Each holds ids that the model cannot do without, in any nesting of lists and objects.
_NEEDED = re.compile(
    r"(.+_)?token_(id|ids|index)|(bos|eos|pad|unk|mask)_index|(lang|task)_to_id"
    r"|(im|image|slice|vision)_(start|end|patch|newline|low_res)_id|newline_id|force_words_ids"
)
_ID = re.compile(r"[0-9]{1,10}(\.0)?")
# Ids of other vocabularies, which some speech models state beside those of the text.
_FOREIGN = re.compile(r"(t2u|codebook|codec|tts_codec)_.*")
# Rules about tokens. A rule about one that is gone has nothing left to do.
_SUPPRESSED = ("suppress_tokens", "begin_suppress_tokens")
# These lay out a table by other means than one row for each id.
_OTHER_LAYOUTS = ("vocab_offset", "unpadded_vocab_size", "output_vocab_size", "cutoffs")
KERNELS = ("attn_implementation", "experts_implementation")


def renumbered(settings: Json, new_id: NewId, rows: tuple[int, int]) -> Json:
    """`settings` for a table of `rows[1]` rows where there were `rows[0]`."""
    return {key: _value(key, value, new_id, rows) for key, value in settings.items()}


def _value(key: str, value: Any, new_id: NewId, rows: tuple[int, int]) -> Any:
    if _SIZES.fullmatch(key):
        return rows[1] if value == rows[0] else value
    if _NEEDED.fullmatch(key) and not _FOREIGN.fullmatch(key):
        return _mapped(value, new_id)
    if isinstance(value, dict):
        # A part with a vocabulary of its own, such as an audio codec, has ids of its own.
        is_foreign = value.get("vocab_size") not in (None, rows[0])
        return value if is_foreign else renumbered(value, new_id, rows)
    if not isinstance(value, list):
        return value
    if key in _SUPPRESSED:
        return [new for new in _mapped(value, new_id) if new is not None]
    if key == "bad_words_ids":
        return [word for word in _mapped(value, new_id) if None not in word] or None
    if key == "sequence_bias":
        biased = ([_mapped(word, new_id), bias] for word, bias in value)
        return [entry for entry in biased if None not in entry[0]] or None
    if key == "forced_decoder_ids":
        return [[place, _mapped(forced, new_id)] for place, forced in value]
    return value


def _mapped(value: Any, new_id: NewId) -> Any:
    if isinstance(value, list):
        return [_mapped(item, new_id) for item in value]
    if isinstance(value, dict):
        return {key: _mapped(item, new_id) for key, item in value.items()}
    # A negative id stands for none. transformers takes 2.0 for 2, so that must not stay behind.
    return new_id(int(float(value))) if _ID.fullmatch(str(value)) else value


def needed_ids(settings: Json, rows: int, path: Path) -> set[int]:
    """Those that `settings` name, other than to suppress them."""
    ids: set[int] = set()

    def without_bans(part: Json) -> Json:
        return {
            key: without_bans(value) if isinstance(value, dict) else value
            for key, value in part.items()
            if key not in (*_SUPPRESSED, "bad_words_ids")
        }

    try:
        renumbered(settings, int, (rows, rows))
    except (TypeError, ValueError) as error:
        raise FormatError(
            f"{path} has a list of token ids that is not nested as transformers wants it; repair "
            "the file or fetch it again."
        ) from error
    renumbered(without_bans(settings), ids.add, (rows, rows))
    return ids


def with_defaults(stated: Json, defaults: Json) -> Json:
    """A file leaves out what equals the defaults of its class, ids and sizes too."""
    merged = {**defaults, **stated}
    for key, default in defaults.items():
        if isinstance(default, dict) and isinstance(merged[key] or {}, dict):
            merged[key] = with_defaults(merged[key] or {}, default)
    return merged


def with_changes(stated: Json, before: Json, after: Json) -> Json:
    """`stated`, and whatever differs between `before` and `after`."""
    result = dict(stated)
    for key, value in after.items():
        if value != before[key]:
            is_part = isinstance(value, dict) and isinstance(stated.get(key), dict)
            result[key] = with_changes(stated[key], before[key], value) if is_part else value
    return result


def without_kernels(settings: Json) -> Json:
    """A config may ask for kernels that only a GPU has, or that are code on the hub."""
    return {
        key: without_kernels(value) if isinstance(value, dict) else value
        for key, value in settings.items()
        if key not in KERNELS
    }


def check_layout(settings: Mapping[str, Any], name: str) -> None:
    for key, value in settings.items():
        if isinstance(value, dict):
            check_layout(value, name)
        elif key in _OTHER_LAYOUTS and value:
            raise UnsupportedError(
                f"{name} sets {key}, so its tables do not have one row for each token, and isotok "
                "cannot change them; work on its tokenizer.json alone."
            )


def dumps(settings: Json) -> bytes:
    """As transformers writes them, which includes Infinity."""
    return (json.dumps(settings, indent=2, ensure_ascii=False) + "\n").encode()
