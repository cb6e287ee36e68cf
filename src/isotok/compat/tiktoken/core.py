"""tiktoken's `Encoding`. Errors have the built-in types that tiktoken raises."""

import operator
import re
from abc import ABCMeta
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal

from isotok.arguments import check_type, wrong_type
from isotok.compat.tiktoken import unstable
from isotok.compat.tiktoken.openai_public import ENCODING_CONSTRUCTORS, Published, ranks_of
from isotok.compat.tiktoken.plugins import plugin_constructors
from isotok.errors import InputError, InputTypeError, IsotokError
from isotok.formats.ranks import known
from isotok.formats.ranks.reader import rank_spec
from isotok.spec import TIKTOKEN, AddedToken, Spec
from isotok.spec.byte_alphabet import CONTINUATION_BYTES, spell
from isotok.threads import OnFirstUse
from isotok.tokenizer import Tokenizer

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Allowed = Literal["all"] | Set[str]
Disallowed = Literal["all"] | Collection[str]
_NONE: Set[str] = frozenset()
# The engine's tables are dense, so a special token with an id far past the ranks stays out.
_MAX_ID_GAP = 1 << 16


# The metaclass lets `stand_in` count tiktoken's own objects as instances.
class Encoding(metaclass=ABCMeta):  # noqa: B024
    def __init__(
        self,
        name: str,
        *,
        pat_str: str,
        mergeable_ranks: dict[bytes, int],
        special_tokens: dict[str, int],
        explicit_n_vocab: int | None = None,
    ) -> None:
        highest = max(max(mergeable_ranks.values()), max(special_tokens.values(), default=0))
        count = len(mergeable_ranks) + len(special_tokens)
        if explicit_n_vocab and not explicit_n_vocab == count == highest + 1:
            raise AssertionError(
                f"explicit_n_vocab is {explicit_n_vocab}, but there are {count} tokens with ids up "
                f"to {highest}."
            )
        if not isinstance(pat_str, str) or not all(isinstance(t, str) for t in special_tokens):
            raise InputTypeError("pat_str and each special token must be a str.")
        for token_id in (min(mergeable_ranks.values()), highest, *special_tokens.values()):
            _check_id(token_id)
        if len(set(mergeable_ranks.values())) != len(mergeable_ranks):
            raise InputError("two tokens in mergeable_ranks have the same rank; give each its own.")
        self._mergeable_ranks = mergeable_ranks
        vocab = dict(zip(map(spell, mergeable_ranks), mergeable_ranks.values(), strict=True))
        self._start(name, pat_str, vocab, special_tokens)

    def _start(
        self, name: str, pattern: str, vocab: Mapping[str, int], special: dict[str, int]
    ) -> None:
        self.name = name
        self._pat_str = pattern
        self._vocab = vocab
        self._special_tokens = special
        self._special_texts = frozenset(special)
        self._special_bytes = {n: text.encode() for text, n in reversed(special.items())}
        last_rank = max(vocab.values())
        self.max_token_value = max([last_rank, *special.values()])
        # Each call allows other special tokens, so the engine only decodes them.
        taken = self._special_bytes.keys() & vocab.values()
        added = [
            AddedToken(token_id, data.decode(), in_text=False)
            for token_id, data in self._special_bytes.items()
            if token_id not in taken and token_id < last_rank + _MAX_ID_GAP
        ]
        self._tokenizer = Tokenizer(rank_spec(vocab, pattern, added))

    def __repr__(self) -> str:
        return f"<Encoding {self.name!r}>"

    def __getstate__(self) -> object:
        return self.name if ENCODINGS.get(self.name) is self else arguments_of(self)

    def __setstate__(self, value: Any) -> None:
        source = get_encoding(value) if isinstance(value, str) else Encoding(**value)
        self.__dict__ = source.__dict__

    def encode_ordinary(self, text: str) -> list[int]:
        try:
            return self._tokenizer.encode(text)
        except InputError:
            return self._tokenizer.encode(_without_surrogates(text))

    def encode(
        self,
        text: str,
        *,
        allowed_special: Allowed = _NONE,
        disallowed_special: Disallowed = "all",
    ) -> list[int]:
        parts = self._parts(text, allowed_special, disallowed_special)
        return self.encode_ordinary(text) if len(parts) == 1 else self._encode_parts(parts)

    def encode_to_numpy(
        self,
        text: str,
        *,
        allowed_special: Allowed = _NONE,
        disallowed_special: Disallowed = "all",
    ) -> "NDArray[np.uint32]":
        import numpy as np

        parts = self._parts(text, allowed_special, disallowed_special, strict=True)
        batch = self._tokenizer.encode_batch(parts[::2], threads=1)
        special = [self._special_tokens[token] for token in parts[1::2]]
        return np.insert(batch.ids, batch.starts[1:-1], special) if special else batch.ids

    def encode_ordinary_batch(self, text: list[str], *, num_threads: int = 8) -> list[list[int]]:
        texts = list(text)
        _check_threads(num_threads)
        try:
            return self._tokenizer.encode_batch(texts, threads=num_threads).tolist()
        except InputError:
            return [self.encode_ordinary(item) for item in texts]

    def encode_batch(
        self,
        text: list[str],
        *,
        num_threads: int = 8,
        allowed_special: Allowed = _NONE,
        disallowed_special: Disallowed = "all",
    ) -> list[list[int]]:
        if disallowed_special != "all":
            disallowed_special = frozenset(disallowed_special)
        divided = [self._parts(item, allowed_special, disallowed_special) for item in text]
        ordinary = [part for parts in divided for part in parts[::2]]
        rows = iter(self.encode_ordinary_batch(ordinary, num_threads=num_threads))
        return [self._interleave(rows, parts[1::2]) for parts in divided]

    def encode_with_unstable(
        self,
        text: str,
        *,
        allowed_special: Allowed = _NONE,
        disallowed_special: Disallowed = "all",
    ) -> tuple[list[int], list[list[int]]]:
        """The ids that no further text can change, and the ways in which the rest may begin."""
        parts = self._parts(text, allowed_special, disallowed_special, strict=True)
        ids = self._encode_parts(parts)
        stable, tail = self._part_with_tail(ids, parts[-1])
        if not tail:
            return ids, []
        return stable, unstable.completions(
            tail,
            self._mergeable_ranks,
            self._ordered_tokens,
            self._encode_any_bytes,
            self._token_bytes,
        )

    def encode_single_token(self, text_or_bytes: str | bytes) -> int:
        data = _as_bytes("a token", text_or_bytes)
        token_id = self._vocab.get(spell(data))
        if token_id is None:
            token_id = self._special_tokens.get(data.decode(errors="surrogateescape"))
        if token_id is None:
            raise KeyError(data)
        return token_id

    def decode_bytes(self, tokens: Sequence[int]) -> bytes:
        if not isinstance(tokens, list | tuple) and (
            isinstance(tokens, str | dict)
            or not hasattr(tokens, "__getitem__")
            or getattr(tokens, "ndim", 1) == 0
        ):
            raise wrong_type("tokens", "a list of ids", tokens)
        with suppress(IsotokError):
            return self._tokenizer.decode_bytes(tokens)
        return b"".join(self.decode_tokens_bytes([_check_id(token) for token in tokens]))

    def decode(self, tokens: Sequence[int], errors: str = "replace") -> str:
        return self.decode_bytes(tokens).decode("utf-8", errors)

    def decode_single_token_bytes(self, token: int) -> bytes:
        return self._token_bytes[_check_id(token)]

    def decode_tokens_bytes(self, tokens: Sequence[int]) -> list[bytes]:
        return [self.decode_single_token_bytes(token) for token in tokens]

    def decode_with_offsets(self, tokens: Sequence[int]) -> tuple[str, list[int]]:
        """The text, and for each token the index of the character that holds its first byte."""
        parts = self.decode_tokens_bytes(tokens)
        offsets, chars = [], 0
        for data in parts:
            offsets.append(max(chars - (data[0] in CONTINUATION_BYTES), 0))
            chars += len(data.translate(None, CONTINUATION_BYTES))
        return b"".join(parts).decode(), offsets

    def decode_batch(
        self, batch: Sequence[Sequence[int]], *, errors: str = "replace", num_threads: int = 8
    ) -> list[str]:
        _check_threads(num_threads)
        return [self.decode(tokens, errors) for tokens in batch]

    def decode_bytes_batch(
        self, batch: Sequence[Sequence[int]], *, num_threads: int = 8
    ) -> list[bytes]:
        _check_threads(num_threads)
        return [self.decode_bytes(tokens) for tokens in batch]

    def token_byte_values(self) -> list[bytes]:
        return list(self._ordered_tokens)

    def is_special_token(self, token: int) -> bool:
        if not isinstance(token, int):
            raise AssertionError(f"a token must be an int, not {type(token).__name__}.")
        return token in self._special_bytes

    @property
    def eot_token(self) -> int:
        return self._special_tokens["<|endoftext|>"]

    @property
    def n_vocab(self) -> int:
        return self.max_token_value + 1

    @OnFirstUse
    def special_tokens_set(self) -> set[str]:
        return set(self._special_tokens)

    @OnFirstUse
    def _mergeable_ranks(self) -> dict[bytes, int]:
        """Private in name only: tiktoken's manual reads it to extend an encoding."""
        return ranks_of(self._vocab)

    @OnFirstUse
    def _token_bytes(self) -> dict[int, bytes]:
        return self._special_bytes | {rank: data for data, rank in self._mergeable_ranks.items()}

    @OnFirstUse
    def _ordered_tokens(self) -> list[bytes]:
        return sorted(self._mergeable_ranks)

    @OnFirstUse
    def _piece_tokenizer(self) -> Tokenizer:
        """The model alone. It takes bytes as the vocabulary spells them, UTF-8 or not."""
        return Tokenizer(Spec(self._tokenizer.spec.model, conventions=TIKTOKEN))

    def _parts(
        self, text: str, allowed: Allowed, disallowed: Disallowed, strict: bool = False
    ) -> list[str]:
        """Ordinary text at the even places, and allowed special tokens between.

        `strict` is for the methods in which tiktoken mends no surrogates but raises.
        """
        if not isinstance(text, str):
            raise wrong_type("the text", "a str", text)
        special = self._special_texts
        if allowed == "all":
            allowed = special
        if disallowed == "all":
            disallowed = special if allowed is _NONE else special - allowed
        if disallowed and (found := _any_of(frozenset(disallowed)).search(text)):
            # Programs look for the words "disallowed special token".
            raise InputError(
                f"The text holds the disallowed special token {found[0]!r}. Name it in "
                "allowed_special to get its id, or pass disallowed_special=() to encode it as text."
            )
        if strict:
            text.encode()
        if not isinstance(allowed, set | frozenset):
            raise InputTypeError('allowed_special must be "all" or a set of special tokens.')
        if allowed and (present := special if allowed is special else special & allowed):
            return _any_of(present).split(text)
        return [text]

    def _encode_parts(self, parts: list[str]) -> list[int]:
        return self._interleave(map(self.encode_ordinary, parts[::2]), parts[1::2])

    def _interleave(self, rows: Iterator[list[int]], special: Iterable[str]) -> list[int]:
        ids = next(rows)
        for token in special:
            ids.append(self._special_tokens[token])
            ids += next(rows)
        return ids

    def _part_with_tail(self, ids: list[int], text: str) -> tuple[list[int], bytes]:
        """`ids`, which end with those of `text`, as the stable ones and the bytes of the rest."""
        last_piece = "".join(self._tokenizer.split(text)[-1:]).encode()
        tokens = self.decode_tokens_bytes(ids)
        count = size = 0
        while size < len(last_piece):
            count += 1
            size += len(tokens[-count])
        end = len(ids) - unstable.unstable_count(tokens, count)
        return ids[:end], b"".join(tokens[end:])

    def _encode_bytes(self, text: bytes) -> list[int]:
        """From the last piece before the first invalid byte on, the text is one piece."""
        check_type("the text", text, bytes, "bytes")
        try:
            return self._tokenizer.encode(text.decode())
        except UnicodeDecodeError as error:
            valid, rest = text[: error.start].decode(), text[error.start :]
        stable, tail = self._part_with_tail(self._tokenizer.encode(valid), valid)
        return stable + self._encode_single_piece(tail + rest)

    def _encode_single_piece(self, text_or_bytes: str | bytes) -> list[int]:
        return self._piece_tokenizer.encode(spell(_as_bytes("a piece", text_or_bytes)))

    def _encode_any_bytes(self, data: bytes) -> list[int]:
        try:
            return self._tokenizer.encode(data.decode())
        except UnicodeDecodeError:
            return unstable.merge_bytes(data, self._mergeable_ranks)


def arguments_of(encoding: Encoding) -> dict[str, Any]:
    return {
        "name": encoding.name,
        "pat_str": encoding._pat_str,
        "mergeable_ranks": encoding._mergeable_ranks,
        "special_tokens": encoding._special_tokens,
    }


# Those in use so far. Programs add their own, for `get_encoding` to find.
ENCODINGS: dict[str, Encoding] = {}


def get_encoding(encoding_name: str) -> Encoding:
    if not isinstance(encoding_name, str):
        raise InputError(f"an encoding's name must be a str, not {type(encoding_name).__name__}.")
    if encoding_name in ENCODINGS:
        return ENCODINGS[encoding_name]
    make = ENCODING_CONSTRUCTORS.get(encoding_name) or plugin_constructors().get(encoding_name)
    if make is None:
        # Programs look for the first two words.
        raise InputError(
            f"Unknown encoding {encoding_name}; choose from {', '.join(list_encoding_names())}."
        )
    if isinstance(make, Published):
        # This spares a published encoding the way through `mergeable_ranks`.
        encoding, entry = Encoding.__new__(Encoding), known.ENCODINGS[make.name]
        encoding._start(make.name, entry.pattern, make.vocab(), entry.special_tokens())
    else:
        encoding = Encoding(**make())
    # Of two threads that got here together, both go on with the same object.
    return ENCODINGS.setdefault(encoding_name, encoding)


def list_encoding_names() -> list[str]:
    return list(ENCODING_CONSTRUCTORS | plugin_constructors())


@lru_cache(maxsize=128)
def _any_of(tokens: frozenset[str]) -> re.Pattern[str]:
    longest_first = sorted(tokens, key=len, reverse=True)
    return re.compile(f"({'|'.join(map(re.escape, longest_first))})")


def _as_bytes(name: str, value: str | bytes) -> bytes:
    check_type(name, value, str | bytes, "a str or bytes")
    return value.encode() if isinstance(value, str) else value


def _without_surrogates(text: str) -> str:
    """A pair of surrogates becomes its character, and a lone one U+FFFD."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _check_id(token: int) -> int:
    token_id = operator.index(token)
    if not 0 <= token_id < 1 << 32:
        raise OverflowError(f"{token_id} is not an id: ids run from 0 to 2**32 - 1.")
    return token_id


def _check_threads(count: int) -> None:
    if count is not None and count < 1:
        raise InputError(f"num_threads must be 1 or more, not {count}.")
