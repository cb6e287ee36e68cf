"""Padding and truncation as tokenizers states them, turned into a `Plan`."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from isotok import loading, spec
from isotok._native import Engine, Rows
from isotok.model_inputs.plan import Plan


class Truncation(NamedTuple):
    max_length: int
    stride: int
    strategy: str
    direction: str


class Padding(NamedTuple):
    length: int | None
    pad_to_multiple_of: int | None
    pad_id: int
    pad_token: str
    pad_type_id: int
    direction: str


class Settings(NamedTuple):
    truncation: Truncation | None = None
    padding: Padding | None = None
    add_special_tokens: bool = False
    parse_special: bool = True
    is_pretokenized: bool = False
    overflows: bool = False


@lru_cache(maxsize=256)
def plan_for(settings: Settings, windows_keep_type_ids: bool = False) -> Plan:
    cut = settings.truncation or Truncation(0, 0, "", "right")
    pad = settings.padding or Padding(0, None, 0, "", 0, "right")
    return Plan(
        add_special_tokens=settings.add_special_tokens,
        parse_special=settings.parse_special,
        is_split_into_words=settings.is_pretokenized,
        truncation=cut.strategy or None,
        max_length=cut.max_length,
        stride=cut.stride,
        overflows=settings.overflows,
        truncates_left=cut.direction == "left",
        pads=pad.length != 0,
        padded_length=pad.length or 0,
        multiple=pad.pad_to_multiple_of or 1,
        pads_left=pad.direction == "left",
        pad_id=pad.pad_id,
        pad_type_id=pad.pad_type_id,
        windows_keep_type_ids=windows_keep_type_ids,
    )


def lay_out_lengths(
    lengths: Sequence[int], settings: Settings, engine: Engine | None = None
) -> Rows:
    """The rows of one text or a pair that is encoded already, in `engine`'s template or none."""
    first, *second = lengths
    engine = engine or _without_template()
    return engine.lay_out_lengths([first], second or None, plan_for(settings))


@cache
def _without_template() -> Engine:
    return loading.from_spec(spec.Spec(spec.WordLevel({"": 0}, ""))).engine
