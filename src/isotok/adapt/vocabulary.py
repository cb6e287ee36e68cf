"""The larger vocabulary: which ids get new rows, and what those rows start as."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from isotok.checkpoint import Checkpoint
from isotok.checkpoint.libraries import library
from isotok.corpus import Texts
from isotok.corpus.passes import TextFile, text_files
from isotok.io.progress import Progress
from isotok.prune.needs import spare_ids
from isotok.prune.renumbering import renumbered
from isotok.prune.used_ids import UsedIds
from isotok.spec import Origin
from isotok.tokenizer import Tokenizer
from isotok.train import Extension
from isotok.train.bases import load_base
from isotok.train.extending import Choice, learn_tokens
from isotok.train.scripts import named_scripts

_TYPICAL_ROWS = 256


@dataclass(frozen=True)
class Vocabulary:
    tokenizer: Tokenizer
    # For each id that the model has never seen, the base's ids that spell it.
    replaces: dict[int, list[int]]
    # How many rows the base's tables have.
    old_rows: int

    @property
    def rows(self) -> int:
        """A padded table keeps its size for as long as the new ids fit."""
        return max(self.old_rows, max(self.replaces) + 1)

    @property
    def new_ids(self) -> list[int]:
        """With those of added tokens that had no row, and now lie within the table."""
        return sorted({*self.replaces, *range(self.old_rows, self.rows)})

    def sources(self) -> list[int | None]:
        new = set(self.new_ids)
        return [None if n in new else n for n in range(self.rows)]

    def first_rows(self, checkpoint: Checkpoint) -> dict[str, Any]:
        """For each stored tensor, a row for each new id: the mean of those that spell it."""
        torch = library("torch")
        typical = range(0, self.old_rows, -(-self.old_rows // _TYPICAL_ROWS))
        parts = [self.replaces.get(n) or typical for n in self.new_ids]
        flat = [n for ids in parts for n in ids]
        spans = list(pairwise(accumulate(map(len, parts), initial=0)))

        def means(rows: Any) -> Any:
            return torch.stack([rows[start:end].float().mean(0) for start, end in spans])

        return {t.name: means(checkpoint.read_rows(t, flat)) for t in checkpoint.tensors}


def extended(
    base: Tokenizer,
    corpus: Sequence[Texts],
    add: int,
    scripts: Iterable[str],
    threads: int,
    progress: Progress,
) -> Extension:
    """Each new row costs training, so there are few, and each must save as much as it can."""
    choice = Choice(named_scripts(scripts), damps_counts=True, learns_signs=True)
    files = text_files(corpus)
    base = load_base(base, "choose a model whose BPE is byte-level or has byte fallback")
    return learn_tokens(base, files, add, choice, Origin(), threads, progress)


def appended(extension: Extension, checkpoint: Checkpoint) -> Vocabulary:
    replaces = {n: list(parts) for n, parts in extension.replaces.items()}
    return Vocabulary(extension.tokenizer, replaces, checkpoint.rows)


def in_spare_ids(
    grown: Vocabulary,
    checkpoint: Checkpoint,
    files: Sequence[TextFile],
    texts: Sequence[str],
    threads: int | None,
    progress: Progress,
) -> Vocabulary:
    """`grown` at the base's size. Its new tokens take the ids of those that no text here needs."""
    spec, size = grown.tokenizer.spec, max(checkpoint.spec.tokens_by_id()) + 1
    usage = UsedIds(grown.tokenizer, threads, checkpoint.text_changes())
    usage.add_files(files, progress)
    usage.add_texts(texts)
    usage.add_chat_templates()
    parts = (n for ids in grown.replaces.values() for n in ids)
    used = {*usage.ids(), *checkpoint.needed_ids, *grown.replaces, *parts}
    added = sorted(n for n in grown.replaces if n >= size)
    spare = sorted(spare_ids(spec, len(added), used))
    ids = {n: n for n in spec.tokens_by_id().keys() - spare} | dict(zip(added, spare, strict=True))
    replaces = {ids[n]: parts for n, parts in grown.replaces.items()}
    return Vocabulary(Tokenizer(renumbered(spec, ids)), replaces, checkpoint.rows)
