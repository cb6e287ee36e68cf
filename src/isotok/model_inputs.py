"""Texts as a model takes them: template applied, truncated, padded, with masks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from isotok.batch import Batch
from isotok.errors import InputError, InputTypeError
from isotok.extras import require
from isotok.spec import Spec, TemplatePart

if TYPE_CHECKING:
    from isotok.tokenizer import Tokenizer

Numbers = NDArray[np.int64]

_PADDINGS = {False: None, "do_not_pad": None, True: "longest"} | {
    name: name for name in ("longest", "max_length")
}
_TRUNCATIONS = {None: None, False: None, "do_not_truncate": None, True: "longest_first"} | {
    name: name for name in ("longest_first", "only_first", "only_second")
}
_SIDES = {"left": True, "right": False}
_TENSORS = {None: None, "np": "np", "pt": "pt"}
# transformers writes 1e30 where a model has no limit.
_NO_LIMIT = 1e20
# The classes of transformers whose models take `token_type_ids`.
_TAKES_TYPE_IDS = re.compile(
    "(Bert|BertJapanese|Canine|CodeGen|ConvBert|Deberta|DebertaV2|DPR.*|Electra|FNet|LayoutLM"
    "|Lxmert|MobileBert|SqueezeBert)Tokenizer(Fast)?"
)


class ModelInputs(dict[str, Any]):
    """A dict whose entries are attributes too, ready for `model(**inputs)`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"the model inputs hold {', '.join(self)}, but no {name}.")
        return self[name]

    def to(self, device: Any) -> "ModelInputs":
        """Move the tensors to a torch device, in place."""
        if not all(hasattr(value, "to") for value in self.values()):
            raise InputError('only torch tensors have a device; pass return_tensors="pt".')
        self.update({name: value.to(device) for name, value in self.items()})
        return self


@dataclass(frozen=True, kw_only=True)
class Options:
    add_special_tokens: bool
    parse_special: bool
    padding: bool | str
    truncation: bool | str | None
    max_length: int | None
    pad_to_multiple_of: int | None
    padding_side: str | None
    truncation_side: str | None
    pad_token: str | None
    return_tensors: str | None
    return_token_type_ids: bool | None
    return_attention_mask: bool | None
    return_special_tokens_mask: bool
    threads: int | None


@dataclass(frozen=True)
class _Plan:
    """The options, checked, with the tokenizer's config filling their gaps."""

    padding: str | None
    truncation: str | None
    max_length: int
    multiple: int
    pads_left: bool
    truncates_left: bool
    pad_id: int


@dataclass(frozen=True)
class _Segment:
    """One part of the template, in every row: row `i` has `lengths[i]` ids from `starts[i]` on."""

    ids: NDArray[Any]
    starts: Numbers
    lengths: Numbers
    part: TemplatePart


def build(tokenizer: "Tokenizer", texts: Any, pairs: Any, options: Options) -> ModelInputs:
    plan = _plan(tokenizer, options)
    tensors = _choice("return_tensors", options.return_tensors, _TENSORS)
    batches = [
        tokenizer.encode_batch(column, parse_special=options.parse_special, threads=options.threads)
        for column in _columns(texts, pairs)
    ]
    template = tokenizer.spec.template
    parts = template.single if len(batches) == 1 else template.pair
    if not options.add_special_tokens:
        parts = tuple(part for part in parts if isinstance(part.content, str))
    segments = _segments(parts, batches, plan)
    lengths = np.sum([segment.lengths for segment in segments], axis=0)
    widths = _padded_widths(lengths, plan)
    fields = _fill(segments, lengths, widths, plan, _field_names(tokenizer.spec, options))
    if tensors:
        return ModelInputs({name: _tensor(flat, widths, tensors) for name, flat in fields.items()})
    if isinstance(texts, str):
        return ModelInputs({name: flat.tolist() for name, flat in fields.items()})
    return ModelInputs(
        {name: [row.tolist() for row in _rows(flat, widths)] for name, flat in fields.items()}
    )


def _columns(texts: Any, pairs: Any) -> list[Sequence[str]]:
    """The first texts, and the second ones if there are any."""
    firsts = _listed("texts", texts)
    if pairs is None:
        if not (firsts and all(isinstance(row, tuple | list) and len(row) == 2 for row in firsts)):
            return [firsts]
        return list(zip(*firsts, strict=True))
    # transformers takes an empty second text for none, though not in a batch.
    if isinstance(texts, str) and isinstance(pairs, str) and not pairs:
        return [firsts]
    seconds = _listed("pairs", pairs)
    if isinstance(texts, str) != isinstance(pairs, str):
        raise InputTypeError("texts and pairs must both be one str, or both be lists.")
    if len(firsts) != len(seconds):
        raise InputError(
            f"there are {len(firsts):,} texts but {len(seconds):,} pairs; give one for each text."
        )
    return [firsts, seconds]


def _listed(name: str, texts: Any) -> list[Any]:
    if isinstance(texts, str):
        return [texts]
    if isinstance(texts, bytes | dict) or not isinstance(texts, Iterable):
        raise InputTypeError(f"{name} must be a str or a list of str, not {type(texts).__name__}.")
    return list(texts)


def _choice(name: str, value: Any, meanings: dict[Any, Any]) -> Any:
    for key, meaning in meanings.items():
        if value == key:
            return meaning
    raise InputError(f"{name} cannot be {value!r}; choose from {', '.join(map(repr, meanings))}.")


def _positive(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"{name} must be a whole number from 1 up, not {value!r}.")
    return int(value)


def _plan(tokenizer: "Tokenizer", options: Options) -> _Plan:
    config = tokenizer.spec.config
    padding = _choice("padding", options.padding, _PADDINGS)
    truncation = _choice("truncation", options.truncation, _TRUNCATIONS)
    if options.max_length is not None:
        max_length = _positive("max_length", options.max_length)
        if options.padding is False and options.truncation is None:
            truncation = "longest_first"
    elif (config.get("model_max_length") or np.inf) <= _NO_LIMIT:
        max_length = int(config["model_max_length"])
    else:
        max_length, truncation = 0, None
        padding = None if padding == "max_length" else padding
    multiple = 1
    if options.pad_to_multiple_of is not None:
        multiple = _positive("pad_to_multiple_of", options.pad_to_multiple_of)
    if padding and truncation and max_length % multiple:
        raise InputError(
            f"padding to a multiple of {multiple} would pass max_length={max_length}; "
            "make max_length a multiple of it."
        )
    pads_left, truncates_left = (
        _choice(name, getattr(options, name) or config.get(name) or "right", _SIDES)
        for name in ("padding_side", "truncation_side")
    )
    pad_id = _pad_id(tokenizer, options.pad_token or config.get("pad_token")) if padding else 0
    return _Plan(padding, truncation, max_length, multiple, pads_left, truncates_left, pad_id)


def _pad_id(tokenizer: "Tokenizer", token: str | None) -> int:
    if token is None:
        example = tokenizer.spec.config.get("eos_token") or "..."
        raise InputError(f"this tokenizer names no padding token; pass pad_token={example!r}.")
    pad_id = tokenizer.token_to_id(token)
    if pad_id is None:
        raise InputError(f"the padding token {token!r} is not in the vocabulary; pass another.")
    return pad_id


def _segments(parts: Sequence[TemplatePart], batches: list[Batch], plan: _Plan) -> list[_Segment]:
    kept = [np.diff(batch.starts) for batch in batches]
    if plan.truncation:
        fixed = sum(len(part.content) for part in parts if isinstance(part.content, tuple))
        if fixed > plan.max_length:
            raise InputError(
                f"max_length={plan.max_length} is less than the {fixed} tokens that the template "
                "adds; raise it, or pass add_special_tokens=False."
            )
        kept = _truncated(kept, plan.max_length - fixed, plan.truncation)
    zeros = np.zeros_like(kept[0])
    segments = []
    for part in parts:
        if isinstance(part.content, tuple):
            ids = np.array(part.content, np.int64)
            segments.append(_Segment(ids, zeros, zeros + len(ids), part))
        else:
            column = "AB".index(part.content)
            batch, lengths = batches[column], kept[column]
            starts = batch.starts[1:] - lengths if plan.truncates_left else batch.starts[:-1]
            segments.append(_Segment(batch.ids, starts, lengths, part))
    return segments


def _truncated(lengths: list[Numbers], room: int, strategy: str) -> list[Numbers]:
    """How many ids of each text stay."""
    if room == 0 or (strategy == "longest_first" and len(lengths) == 1):
        return [np.minimum(column, room) for column in lengths]
    if strategy == "longest_first":
        # Each text may have half the room, and what the other leaves. The odd place goes to the
        # longer text, or to the second of two equal ones.
        first, second = lengths
        share = (room + (first > second)) // 2
        first = np.minimum(first, np.maximum(share, room - second))
        return [first, np.minimum(second, room - first)]
    excess = np.maximum(np.sum(lengths, axis=0) - room, 0)
    target = int(strategy == "only_second")
    available = lengths[target] if target < len(lengths) else 0
    if len(short := np.flatnonzero((excess > 0) & (excess >= available))):
        raise InputError(
            f"row {short[0]} is {excess[short[0]]:,} tokens too long, and truncation={strategy!r} "
            'would leave nothing of that text; raise max_length, or use "longest_first".'
        )
    return [column - excess * (index == target) for index, column in enumerate(lengths)]


def _padded_widths(lengths: Numbers, plan: _Plan) -> Numbers:
    if not plan.padding:
        return lengths
    width = plan.max_length if plan.padding == "max_length" else int(lengths.max(initial=0))
    return np.maximum(lengths, width + -width % plan.multiple)


def _field_names(description: Spec, options: Options) -> list[str]:
    """What is asked for besides `input_ids`."""
    usual = description.config.get("model_input_names") or _usual_names(description)
    wanted = {
        "token_type_ids": options.return_token_type_ids,
        "attention_mask": options.return_attention_mask,
        "special_tokens_mask": options.return_special_tokens_mask,
    }
    return [name for name, on in wanted.items() if (name in usual if on is None else on)]


def _usual_names(description: Spec) -> list[str]:
    if name := description.config.get("tokenizer_class"):
        typed = bool(_TAKES_TYPE_IDS.fullmatch(str(name)))
    else:
        has_types = any(part.type_id for part in description.template.pair)
        typed = has_types and "cls_token" in description.config
    return ["token_type_ids", "attention_mask"] if typed else ["attention_mask"]


def _fill(
    segments: list[_Segment], lengths: Numbers, widths: Numbers, plan: _Plan, names: list[str]
) -> dict[str, Numbers]:
    """Each field with its rows end to end."""
    size = int(widths.sum())
    fields = {"input_ids": np.full(size, plan.pad_id, np.int64)}
    fields |= {name: np.full(size, name == "special_tokens_mask", np.int64) for name in names}
    cursors = np.cumsum(widths) - (lengths if plan.pads_left else widths)
    for segment in segments:
        before = np.cumsum(segment.lengths) - segment.lengths
        counter = np.arange(segment.lengths.sum())
        places = counter + np.repeat(cursors - before, segment.lengths)
        values = {
            "input_ids": segment.ids[counter + np.repeat(segment.starts - before, segment.lengths)],
            "token_type_ids": segment.part.type_id,
            "attention_mask": 1,
            "special_tokens_mask": isinstance(segment.part.content, tuple),
        }
        for name, flat in fields.items():
            flat[places] = values[name]
        cursors += segment.lengths
    return fields


def _rows(flat: Numbers, widths: Numbers) -> Iterator[Numbers]:
    return (flat[start:end] for start, end in pairwise([0, *np.cumsum(widths).tolist()]))


def _tensor(flat: Numbers, widths: Numbers, kind: str) -> Any:
    width = int(widths.max(initial=0))
    is_even = (widths == width).all()
    if kind == "np":
        if is_even:
            return flat.reshape(len(widths), width)
        return np.fromiter(_rows(flat, widths), object, len(widths))
    if not is_even:
        raise InputError(
            f"the rows have from {widths.min():,} to {width:,} ids, so they make no tensor; "
            "pass padding=True, and truncation=True if a row is longer than max_length."
        )
    torch = require("torch", extra="torch", purpose='return_tensors="pt"')
    return torch.from_numpy(flat.reshape(len(widths), width))
