"""Each library's fastest calls, behind one interface.

`batch`, `line` and `decode_*` are timed. `rows` is not: it only unpacks what `batch` gave, so a
library that hands back opaque objects is not charged for reading their ids.

Nothing is imported at the top, because timing start-up charges every import to its library.
"""

# The peers are installed only in their own environments, and two of them share a name.
# mypy: disable-error-code="import-not-found, attr-defined"

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any


def cut(ids: Any, starts: Any) -> list[Any]:
    return [ids[starts[i] : starts[i + 1]] for i in range(len(starts) - 1)]


class Adapter:
    """A loaded tokenizer. Special tokens in the text are recognised; no template is applied."""

    tokenizer: Any

    def __init__(self, path: str, threads: int) -> None:
        self.threads = threads
        self.tokenizer = self.load(path)

    def load(self, path: str) -> Any:
        raise NotImplementedError

    def batch(self, texts: list[str]) -> Any:
        raise NotImplementedError

    def rows(self, batch: Any) -> Iterable[Any]:
        return list(batch)

    def line(self, text: str) -> Any:
        raise NotImplementedError

    def decode_lists(self, rows: list[Any]) -> Any:
        raise NotImplementedError

    def decode_arrays(self, rows: list[Any]) -> Any:
        # Most peers walk an array one numpy scalar at a time, which is slower than converting it.
        return [self.decode_lists([row.tolist()])[0] for row in rows]


class Isotok(Adapter):
    def load(self, path: str) -> Any:
        import isotok

        return isotok.load(path)

    def batch(self, texts: list[str]) -> Any:
        return self.tokenizer.encode_batch(texts, threads=self.threads, parse_special=True)

    def rows(self, batch: Any) -> Iterable[Any]:
        return cut(batch.ids, batch.starts)

    def line(self, text: str) -> Any:
        return self.tokenizer.encode(text, parse_special=True)

    def decode_lists(self, rows: list[Any]) -> Any:
        return self.tokenizer.decode_batch(rows)

    decode_arrays = decode_lists


class Tokenizers0(Adapter):
    def load(self, path: str) -> Any:
        import tokenizers

        return tokenizers.Tokenizer.from_file(path)

    def batch(self, texts: list[str]) -> Any:
        return self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)

    def rows(self, batch: Any) -> Iterable[Any]:
        return (encoding.ids for encoding in batch)

    def line(self, text: str) -> Any:
        return self.tokenizer.encode_batch_fast([text], add_special_tokens=False)[0].ids

    def decode_lists(self, rows: list[Any]) -> Any:
        return self.tokenizer.decode_batch(rows, skip_special_tokens=False)


class Tokenizers1(Tokenizers0):
    def load(self, path: str) -> Any:
        import tokenizers

        tokenizers.set_max_threads(self.threads)
        return tokenizers.Tokenizer.from_file(path).compile()

    def batch(self, texts: list[str]) -> Any:
        return self.tokenizer.encode_batch(texts, add_special_tokens=False)

    def line(self, text: str) -> Any:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def decode_lists(self, rows: list[Any]) -> Any:
        return [self.tokenizer.decode(row, False) for row in rows]


class Fastokens(Adapter):
    def load(self, path: str) -> Any:
        import fastokens

        return fastokens.Tokenizer.from_file(path)

    def batch(self, texts: list[str]) -> Any:
        return self.tokenizer.encode_batch_flat(texts)

    def rows(self, batch: Any) -> Iterable[Any]:
        ids, starts = batch
        return cut(memoryview(ids).cast("I"), memoryview(starts).cast("Q"))

    def line(self, text: str) -> Any:
        return self.tokenizer.encode(text).ids

    def decode_lists(self, rows: list[Any]) -> Any:
        return self.tokenizer.decode_batch(rows)


class Snaptokens(Fastokens):
    def load(self, path: str) -> Any:
        import snaptokens

        # Its saved form loads sooner and gives the same encoder.
        return snaptokens.Tokenizer.from_file(path, tkz_cache=True)


class Splintr(Fastokens):
    """Its batch calls always apply the template, so `rows` takes those ids off again."""

    def load(self, path: str) -> Any:
        import splintr

        return splintr.from_json(path)

    def rows(self, batch: Any) -> Iterable[Any]:
        whole, bare = self.tokenizer.encode("x"), self.tokenizer.encode_raw("x")
        before = whole.index(bare[0])
        after = len(whole) - len(bare) - before
        return (row[before : len(row) - after] for row in super().rows(batch))

    def line(self, text: str) -> Any:
        return self.tokenizer.encode_raw(text)

    def decode_lists(self, rows: list[Any]) -> Any:
        return [self.tokenizer.decode_with_special(row) for row in rows]


class Gigatoken(Adapter):
    def load(self, path: str) -> Any:
        import gigatoken

        # The backend skips a layer of Python on every call.
        return gigatoken.Tokenizer(path).backend

    def batch(self, texts: list[str]) -> Any:
        # On one thread, its SentencePiece engine measures faster in a loop than in its batch call.
        if self.threads == 1 and type(self.tokenizer).__name__ == "SentencePieceTokenizer":
            return [self.tokenizer.encode(text) for text in texts]
        return self.tokenizer.encode_batch(texts, parallel=self.threads > 1)

    def rows(self, batch: Any) -> Iterable[Any]:
        if isinstance(batch, list):
            return batch
        return cut(batch.layout.content.data, batch.layout.offsets.data)

    def line(self, text: str) -> Any:
        return self.tokenizer.encode(text).tolist()

    def decode_lists(self, rows: list[Any]) -> Any:
        return [self.tokenizer.decode(row).decode(errors="replace") for row in rows]

    decode_arrays = decode_lists


class Tokie(Adapter):
    def load(self, path: str) -> Any:
        import tokie

        read = tokie.Tokenizer.from_file if path.endswith(".tkz") else tokie.Tokenizer.from_json
        return read(path)

    def batch(self, texts: list[str]) -> Any:
        return self.tokenizer.encode_batch_flat(texts, False)

    def rows(self, batch: Any) -> Iterable[Any]:
        ids, lengths = batch
        return cut(ids, [0, *lengths.cumsum().tolist()])

    def line(self, text: str) -> Any:
        return self.tokenizer.encode(text, False).ids

    def decode_lists(self, rows: list[Any]) -> Any:
        return [self.tokenizer.decode(row) or "" for row in rows]


class Nanotoken(Adapter):
    def load(self, path: str) -> Any:
        import nanotoken

        return nanotoken.Tokenizer(path)

    def batch(self, texts: list[str]) -> Any:
        parallel = self.threads > 1
        return self.tokenizer.encode_batch(texts, add_special_tokens=False, parallel=parallel)


class Sentencepiece(Adapter):
    """Reads XLM-R's own `.model` file."""

    def load(self, path: str) -> Any:
        import sentencepiece

        return sentencepiece.SentencePieceProcessor(model_file=path)

    def batch(self, texts: list[str]) -> Any:
        return self.tokenizer.encode(texts, return_type="numpy", num_threads=self.threads)

    def rows(self, batch: Any) -> Iterable[Any]:
        # XLM-R shifts the file's ids up by one, and moves the unknown token from 0 to 3.
        return (row + 1 + 2 * (row == 0) for row in batch)


class Tiktoken(Adapter):
    """Reads what `inputs.tiktoken_file` wrote. Its batch call is only a thread pool over these."""

    def load(self, path: str) -> Any:
        import functools
        import pathlib
        import pickle
        import unicodedata

        import tiktoken

        pattern, ranks, nfc = pickle.loads(pathlib.Path(path).read_bytes())
        self.normalize = functools.partial(unicodedata.normalize, "NFC") if nfc else str
        return tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})

    def batch(self, texts: list[str]) -> Any:
        encode = self.tokenizer.encode_to_numpy
        return [encode(self.normalize(text), disallowed_special=()) for text in texts]

    def line(self, text: str) -> Any:
        return self.tokenizer.encode_ordinary(self.normalize(text))

    def decode_lists(self, rows: list[Any]) -> Any:
        return [self.tokenizer.decode(row) for row in rows]


ADAPTERS: dict[str, type[Adapter]] = {
    "isotok": Isotok,
    "fastokens": Fastokens,
    "snaptokens": Snaptokens,
    "splintr": Splintr,
    "gigatoken": Gigatoken,
    "tokenizers-1.0": Tokenizers1,
    "tokie": Tokie,
    "nanotoken": Nanotoken,
    "sentencepiece": Sentencepiece,
    "tiktoken": Tiktoken,
    "tokenizers-0.23": Tokenizers0,
}
