"""Running two tokenizers on the same inputs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from isotok.arguments import check_type, integer, string, switch
from isotok.tokenizer import Tokenizer
from isotok.verify import samples
from isotok.verify.counterparts import Counterpart, as_reference
from isotok.verify.explaining import where_they_part
from isotok.verify.shrinking import Input, shrink

_BATCH_CHARS = 200_000
# The references need a few hundred bytes of memory for each token of one text.
_DOCUMENT_CHARS = 1_000_000
_QUICK_STRIDE = 101
_SHRINKS_PER_EXAMPLE = 5


@dataclass(frozen=True)
class Failure:
    """An error in place of a result."""

    error: str


Outcome = list[int] | str | Failure


@dataclass(frozen=True)
class Mismatch:
    input: str | list[int]
    ours: Outcome
    theirs: Outcome
    explanation: str | None = None


@dataclass
class Check:
    name: str
    inputs: int = 0
    mismatches: int = 0
    # Inputs on which only the counterpart failed, so that nothing could be compared.
    unanswered: int = 0
    examples: list[Mismatch] = field(default_factory=list)


class Comparison:
    """Compares a tokenizer with a counterpart, keeping `examples` distinct mismatches a check."""

    def __init__(self, counterpart: Counterpart, *, examples: int = 5) -> None:
        check_type("counterpart", counterpart, Counterpart, "what its_reference gives, or its kin")
        examples = integer("examples", examples)
        self._counterpart = counterpart
        self._tokenizer: Tokenizer = counterpart.ours
        self._ours, self._theirs = as_reference(counterpart.ours), counterpart.theirs
        self._examples = examples
        self._shown: list[str | list[int]] = []

    def run(
        self, files: Mapping[str, str] | None = None, *, quick: bool = False, seed: int = 0
    ) -> Iterator[Check]:
        """Every check, each as it ends. `files` maps names to texts."""
        check_type("files", files, Mapping | None, "a dict from names to texts")
        files = {name: string(f"The text of {name}", text) for name, text in (files or {}).items()}
        quick, seed = switch("quick", quick), integer("seed", seed)
        if facts := self._counterpart.facts:
            wrong = [
                Mismatch(f.subject, repr(f.ours), repr(f.theirs))
                for f in facts
                if f.ours != f.theirs
            ]
            yield Check("config files", len(facts), len(wrong), examples=wrong[: self._examples])
        stride = _QUICK_STRIDE if quick else 1
        texts = samples.generated(seed, 1_000 if quick else 20_000, self._tokenizer.spec)
        yield self._encode_check("encode generated strings", texts)
        yield self._encode_check("encode code point sweep", samples.code_point_sweep(stride))
        for name, text in files.items():
            documents = list(_documents(text))
            yield self._encode_check(f"encode {name}", documents)
            yield self._decode_check(f"decode {name}", self._encoded(documents))
        ids = self._counterpart.shared_ids
        yield self._decode_check("decode every token", ([n, n] for n in ids[::stride]))
        encoded = list(self._encoded(texts))
        rows = [*encoded, *samples.scrambled_ids(seed, encoded, ids)]
        yield self._decode_check("decode generated ids", rows)
        yield self._stream_check("stream generated ids", rows[::4])

    def _encode_check(self, name: str, texts: Iterable[str]) -> Check:
        def both(batch: Sequence[str]) -> Iterable[tuple[Outcome, Outcome]]:
            ours, theirs = (_rows(side.encode_batch, batch) for side in (self._ours, self._theirs))
            return zip(ours, theirs, strict=True)

        return self._check(name, texts, both)

    def _decode_check(self, name: str, rows: Iterable[list[int]]) -> Check:
        return self._check_decoding(name, rows, self._ours.decode)

    def _stream_check(self, name: str, rows: Iterable[list[int]]) -> Check:
        def streamed(ids: Sequence[int]) -> str:
            stream = self._tokenizer.stream()
            return "".join(map(stream.push, ids)) + stream.flush()

        return self._check_decoding(name, rows, streamed)

    def _check_decoding(
        self, name: str, rows: Iterable[list[int]], decode: Callable[[Sequence[int]], str]
    ) -> Check:
        def both(batch: Sequence[list[int]]) -> Iterable[tuple[Outcome, Outcome]]:
            for ids in batch:
                their_ids = self._counterpart.their_ids(ids)
                yield _attempt(decode, ids), _attempt(self._theirs.decode, their_ids)

        return self._check(name, rows, both)

    def _check(
        self,
        name: str,
        inputs: Iterable[Input],
        both: Callable[[Sequence[Input]], Iterable[tuple[Outcome, Outcome]]],
    ) -> Check:
        check = Check(name)
        for batch in _batches(inputs):
            for item, (ours, theirs) in zip(batch, both(batch), strict=True):
                check.inputs += 1
                check.unanswered += isinstance(theirs, Failure) and not isinstance(ours, Failure)
                if not self._differ(ours, theirs):
                    continue
                check.mismatches += 1
                if (
                    len(check.examples) < self._examples
                    and check.mismatches <= self._examples * _SHRINKS_PER_EXAMPLE
                ):
                    self._add_example(check, item, (ours, theirs), both)
        return check

    def _add_example(
        self,
        check: Check,
        item: Input,
        outcomes: tuple[Outcome, Outcome],
        both: Callable[[Sequence[Input]], Iterable[tuple[Outcome, Outcome]]],
    ) -> None:
        def fails(smaller: Input) -> bool:
            # Kept as seen, since a fault that depends on earlier inputs may not come again.
            nonlocal outcomes
            (seen,) = both([smaller])
            if differ := self._differ(*seen):
                outcomes = seen
            return differ

        minimal = shrink(item, fails)
        if minimal in self._shown:
            return
        self._shown.append(minimal)
        twin = self._counterpart.twin
        explanation = None
        if twin and isinstance(minimal, str) and all(isinstance(ids, list) for ids in outcomes):
            explanation = where_they_part(self._tokenizer, twin, minimal)
        check.examples.append(Mismatch(minimal, *outcomes, explanation))

    def _differ(self, ours: Outcome, theirs: Outcome) -> bool:
        if isinstance(ours, list):
            ours = self._counterpart.their_ids(ours)
        return ours != theirs and not isinstance(theirs, Failure)

    def _encoded(self, texts: Iterable[str]) -> Iterator[list[int]]:
        """Our ids for each text, less any that the counterpart lacks."""
        shared = set(self._counterpart.shared_ids)
        for batch in _batches(texts):
            for row in _rows(self._ours.encode_batch, batch):
                if isinstance(row, list):
                    yield [token_id for token_id in row if token_id in shared]


def _attempt(function: Callable[[Any], Any], argument: object) -> Any:
    try:
        return function(argument)
    except BaseException as error:
        # A panic in a Rust library does not derive from Exception, and cannot be imported.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        return Failure(f"{type(error).__name__}: {error}")


def _rows(
    encode_batch: Callable[[Sequence[str]], list[list[int]]], texts: Sequence[str]
) -> list[Outcome]:
    """The ids of each text, so that one text's error does not hide the others' ids."""
    rows = _attempt(encode_batch, texts)
    if not isinstance(rows, Failure):
        return list(rows)
    return [rows] if len(texts) == 1 else [_rows(encode_batch, [text])[0] for text in texts]


def _batches(inputs: Iterable[Input]) -> Iterator[list[Input]]:
    batch: list[Input] = []
    size = 0
    for item in inputs:
        batch.append(item)
        size += len(item)
        if size >= _BATCH_CHARS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _documents(text: str) -> Iterator[str]:
    for start in range(0, len(text) or 1, _DOCUMENT_CHARS):
        yield text[start : start + _DOCUMENT_CHARS]
