from collections.abc import Callable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

# (first, past the last, value), in order.
_Ranges = Sequence[tuple[int, int, int]]

class WordRules:
    def __init__(
        self,
        kinds: Sequence[int],
        letters: Sequence[int],
        *,
        knows_lines: bool,
        groups_digits: bool,
        joins_contractions: bool,
        keeps_last_spaces: bool,
    ) -> None: ...

class Automaton:
    def __init__(
        self,
        classes: int,
        stride: int,
        left: Sequence[int],
        backward: Sequence[int],
        forward: Sequence[int],
        words: WordRules | None,
        /,
    ) -> None: ...

class Mapping:
    def __init__(self, file: int, all_needed: bool, /) -> None: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...

class FileLayout:
    def parts(self) -> list[memoryview]: ...

# What holds views of tables.
class _Built:
    def place(self, layout: FileLayout, /) -> bytes: ...
    @classmethod
    def mapped(cls, placed: bytes, memory: memoryview, /) -> Self: ...

class PreTokenizer: ...

class Splitter(PreTokenizer):
    def __init__(self, classes: _Ranges, automata: Sequence[Automaton], /) -> None: ...

class Metaspace(PreTokenizer):
    def __init__(self, metaspace: int, scheme: str, /) -> None: ...

class ByteLevelPreTokenizer(PreTokenizer): ...
class Normalizer: ...

class CharMap(Normalizer):
    def __init__(self, ranges: _Ranges, replacements: Sequence[Sequence[int]], /) -> None: ...

class Substitute(Normalizer):
    def __init__(self, old: int, new: int, /) -> None: ...

class ByteLevelNormalizer(Normalizer): ...

class Prepend(Normalizer):
    def __init__(self, prefix: str, /) -> None: ...

class Replace(Normalizer):
    def __init__(self, matcher: Splitter, content: str, /) -> None: ...

class Rewrite(Normalizer):
    def __init__(self, keys: Sequence[str], values: Sequence[str], /) -> None: ...

class UnicodeForm(Normalizer):
    def __init__(
        self,
        combining_classes: dict[int, int],
        decompositions: dict[int, str],
        compositions: dict[str, int],
        /,
    ) -> None: ...

class Precompiled(Normalizer):
    def __init__(self, charsmap: bytes, graphemes: _Ranges, /) -> None: ...

class SentencePieceNormalizer(Normalizer):
    def __init__(
        self,
        charsmap: bytes,
        protected: Sequence[str],
        add_dummy_prefix: bool,
        remove_extra_whitespaces: bool,
        escape_whitespaces: bool,
        whitespace_as_suffix: bool,
        /,
    ) -> None: ...

# Only on Windows.
def is_private(handle: int, /) -> bool: ...
def parse_uncollected(parse: Callable[[Any], Any], data: bytes | str, /) -> Any: ...
def skip_strings(data: bytearray, at: int, count: int, /) -> tuple[int, int]: ...
def read_strings(data: bytearray, at: int, count: int, /) -> list[str]: ...
def normalize(steps: Sequence[Normalizer], text: str, continues: bool = False) -> str: ...

class Vocabulary(_Built):
    def __init__(
        self, tokens: dict[str, int] | Sequence[tuple[str, float]], added: dict[int, str], /
    ) -> None: ...
    @property
    def size(self) -> int: ...
    def find(self, token: str, /) -> int | None: ...
    def token(self, token_id: int, /) -> str | None: ...
    def tokens(self) -> list[str | None]: ...
    def model_tokens(self) -> list[str | None]: ...

class Model: ...

class Bpe(Model):
    def __init__(
        self,
        vocabulary: Vocabulary,
        control: Sequence[int],
        merges: Sequence[str | Sequence[str]] | None,
        scores: Sequence[float],
        byte_level: bool,
        unknown: int | None,
        drop_unknown: bool,
        keep_gaps: bool,
        fuse_unknown: bool,
        byte_fallback: bool,
        ignore_merges: bool,
        prefix: str,
        suffix: str,
        reserved: Sequence[int],
    ) -> None: ...
    def listed_merges(self) -> bytes: ...

class Unigram(Model):
    def __init__(
        self,
        vocabulary: Vocabulary,
        control: Sequence[int],
        scores: Sequence[float],
        unknown: int | None,
        unknown_score: float,
        byte_fallback: bool,
        scores_whole_text: bool,
        reserved: Sequence[int],
    ) -> None: ...

class WordPiece(Model):
    def __init__(
        self,
        vocabulary: Vocabulary,
        control: Sequence[int],
        unknown: int | None,
        prefix: str,
        max_chars: int,
    ) -> None: ...

class WordLevel(Model):
    def __init__(
        self, vocabulary: Vocabulary, control: Sequence[int], unknown: int | None
    ) -> None: ...

class AddedTokens:
    # Each token is (content, id, is_control, single_word, lstrip, rstrip).
    def __init__(
        self,
        tokens: Sequence[tuple[str, int, bool, bool, bool, bool]],
        word: _Ranges,
        space: _Ranges,
        longest_first: bool,
        /,
    ) -> None: ...

def kernel_sets() -> list[str]: ...

class Shortcuts:
    kernels: str
    compact: bool
    interleave: bool
    word_rules: bool
    cache: bool
    vocabulary_cuts: bool
    fast_merges: bool
    extents: bool
    block: int

class Engine:
    def __init__(
        self,
        raw_tokens: AddedTokens,
        normalizers: Sequence[Normalizer],
        normalized_tokens: AddedTokens,
        pre_tokenizers: Sequence[PreTokenizer],
        model: Model,
        # Each part is (0 or 1 for a text and 2 for its own ids, those ids, its type id).
        single: Sequence[tuple[int, Sequence[int], int]],
        pair: Sequence[tuple[int, Sequence[int], int]],
        trims: Sequence[bool],
        before: Sequence[int],
        after: Sequence[int],
        shortcuts: Shortcuts,
        # Gives the literal spans and tag ids, both sorted, of an instance of a subclass of str.
        guard_of: Callable[[str], tuple[Sequence[tuple[int, int]], Sequence[int]] | None],
        /,
    ) -> None: ...
    def encode(self, text: str, add_special_tokens: bool, parse_special: bool) -> list[int]: ...
    def count(self, text: str, add_special_tokens: bool, parse_special: bool) -> int: ...
    def encode_batch(
        self,
        texts: Iterable[str],
        add_special_tokens: bool,
        parse_special: bool,
        threads: int | None,
        continues: Sequence[bool],
        keep_ids: bool = True,
        pieces_only: bool = False,
    ) -> tuple[NDArray[np.uint32], NDArray[np.int64]]: ...
    # `aligned` works out offsets and word ids at once, and not when they are asked for.
    def lay_out(
        self,
        firsts: Iterable[Any],
        seconds: Iterable[Any] | None,
        plan: tuple[Any, ...],
        threads: int | None,
        aligned: bool,
        /,
    ) -> Rows: ...
    def lay_out_lengths(
        self, firsts: Sequence[int], seconds: Sequence[int] | None, plan: tuple[Any, ...], /
    ) -> Rows: ...
    def trim_spans(
        self, tokens: Sequence[str], spans: Sequence[tuple[int, int]], /
    ) -> list[tuple[int, int]]: ...
    def split(self, text: str, parse_special: bool, continues: bool) -> list[str]: ...
    def pipeline(self) -> Pipeline: ...
    def next_cut(self, text: str, start: int, between_pieces: bool) -> int: ...

class Rows:
    def rearrange(self, plan: tuple[Any, ...]) -> None: ...
    # A field is input_ids, token_type_ids, attention_mask, special_tokens_mask, sequence_ids,
    # word_ids, offset_mapping, byte_offsets, or token_indices: the place among all texts' tokens.
    # Where a token has no value, a list has None and an array -1.
    def __len__(self) -> int: ...
    @property
    def width(self) -> int | None: ...
    def widths(self) -> list[int]: ...
    def samples(self) -> list[int]: ...
    def row(self, field: str, index: int, /) -> list[Any]: ...
    def lists(self, field: str, /) -> list[list[Any]]: ...
    def array(self, field: str, /) -> NDArray[np.int64]: ...
    def put_arrays(
        self, entries: dict[str, Any], fields: tuple[tuple[str, str], ...], /
    ) -> bool: ...
    def flat(self, field: str, /) -> NDArray[np.int64]: ...

def are_same_objects(one: tuple[Any, ...], other: tuple[Any, ...], /) -> bool: ...
def usable_cores() -> int: ...

class Pipeline: ...

class PieceCounter:
    def __init__(self, pipeline: Pipeline, threads: int, /) -> None: ...
    def next_cut(self, text: str, start: int, /) -> int: ...
    # Each text comes with whether it continues the one before.
    def count(
        self, texts: Iterable[tuple[str, bool]], /
    ) -> tuple[NDArray[np.uint8], NDArray[np.int64], NDArray[np.uint64]]: ...

class Merger:
    def __init__(self, first_new: int, inside: int, joining: int, crossing: int) -> None: ...
    def add(
        self,
        symbols: NDArray[np.uint32],
        starts: NDArray[np.int64],
        counts: NDArray[np.uint64],
        opens: NDArray[np.bool_],
        /,
    ) -> None: ...
    def index(self, floor: int, /) -> None: ...
    def take_best(self) -> tuple[int, int] | None: ...
    def merge(self, left: int, right: int, /) -> None: ...
    @property
    def tokens(self) -> int: ...

class TokenTable:
    def __init__(
        self,
        vocabulary: Vocabulary,
        respelled: Sequence[tuple[int, str]],
        adds_spaces: bool,
        continuing_prefix: str | None,
        replacements: Sequence[tuple[str, str]],
        fixed: Sequence[tuple[str, bytes]],
        fixed_are_fallback_bytes: bool,
        is_byte_level: bool,
        space: int,
    ) -> None: ...
    def without(self, ids: Sequence[int], /) -> TokenTable: ...
    def join(self, ids: Any) -> bytes: ...
    def text(self, ids: Any) -> str: ...
    def valid_text(self, ids: Any) -> str | None: ...
    def after_anchor(self, ids: Any) -> list[int] | None: ...
    def step_text(self, ids: tuple[int, ...], /) -> str | None: ...

def round_trip(
    table: TokenTable,
    originals: tuple[bytes, ...],
    ids: Any,
    starts: Any,
    spaces: str,
    compose: Sequence[Normalizer],
    /,
) -> tuple[int, dict[int, int], int, Any] | None: ...
def losses(
    originals: tuple[bytes, ...],
    returned: tuple[bytes, ...],
    spaces: str,
    compose: Sequence[Normalizer],
    /,
) -> tuple[int, dict[int, int]]: ...

class TableStream:
    def __init__(self) -> None: ...
    def push(self, token_id: Any) -> str: ...
    def _follow(self, table: TokenTable, /) -> None: ...
    def _leave(self) -> bytes: ...

def ids_spelled_as(vocabulary: Vocabulary, tokens: Sequence[str], /) -> list[int]: ...

class JsonlScanner:
    def __init__(self, field: str, /) -> None: ...
    def feed(
        self, block: bytes, /
    ) -> tuple[list[str], bool, bool, list[tuple[int, str, bool]]]: ...
    @property
    def lines(self) -> int: ...

ITEM_CHARS: int

class Meter:
    largest: int
    chars_left: int
    def __init__(self, largest: int, total: int, /) -> None: ...
    def spend(self, chars: int, /) -> bool: ...
    def read(self, value: Any) -> Any: ...
    def made(self, value: Any) -> Any: ...
    def concat(self, parts: Iterable[str | tuple[str, ...]], tracked: type, /) -> str: ...
    def join(
        self, parts: Iterable[str | tuple[str, ...]], tracked: type, /
    ) -> tuple[str, bytes]: ...

def are_texts(terms: tuple[Any, ...], tracked: type, /) -> bool: ...
def untrusted_spans(provenance: bytes, /) -> tuple[tuple[int, int], ...]: ...
def plain_copy(value: Any, simplify: Callable[[Any], Any], /) -> tuple[Any, int]: ...
def settle_roles(messages: list[Any], roles: dict[str, str], tag_starts: str, /) -> list[int]: ...
def survey(value: Any, limit: int) -> tuple[int, bool] | None: ...
