"""How encoded texts become rows. `native/postprocess/layout.hpp` does it, and has an example."""

from typing import NamedTuple


class Plan(NamedTuple):
    """The engine reads the fields by their place."""

    add_special_tokens: bool = True
    parse_special: bool = False
    is_split_into_words: bool = False
    # None, "longest_first", "only_first" or "only_second".
    truncation: str | None = None
    max_length: int = 0
    # How many tokens each window shares with the one before.
    stride: int = 0
    # Whether what is cut off makes more rows.
    overflows: bool = False
    truncates_left: bool = False
    pads: bool = False
    # 0 pads to the longest row.
    padded_length: int = 0
    multiple: int = 1
    pads_left: bool = False
    pad_id: int = 0
    pad_type_id: int = 0
    # tokenizers' TemplateProcessing gives its type ids to a text's first window alone.
    windows_keep_type_ids: bool = False
