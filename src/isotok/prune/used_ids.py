"""Which ids a corpus gives, in each of the ways that people feed it to a model."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from isotok.chat import probes
from isotok.corpus.batches import RecordBatch
from isotok.corpus.open_documents import OpenDocument
from isotok.corpus.passes import Reading, TextFile
from isotok.corpus.records import identified, screened
from isotok.encoding import Batch
from isotok.errors import InputError
from isotok.io.progress import Progress, silent
from isotok.prune.dead_ends import DeadEnds
from isotok.tokenizer import Tokenizer

_LINE_END = re.compile(r"\r\n?|\n")
_SYSTEM = {"role": "system", "content": "x"}
_CHATS = (
    [probes.USER],
    [probes.USER, probes.ANSWER, probes.USER],
    [_SYSTEM, probes.USER, probes.ANSWER | probes.REASONING],
    [probes.USER, probes.CALL, probes.RESULT, probes.ANSWER],
)


class UsedIds:
    """Encodes each document whole, also with LF for its line ends, and each of its lines alone.

    A line's first word often has other tokens than it has after a line break. `changes` are what a
    model's library may do to a text first, such as putting a prompt before it.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        threads: int | None = None,
        changes: Sequence[Callable[[str], str]] = (),
    ) -> None:
        self._tokenizer, self._threads, self._changes = tokenizer, threads, changes
        self._dead_ends = DeadEnds(tokenizer)
        self._is_added = np.zeros(tokenizer.vocab_size, bool)
        self._is_added[[token.id for token in tokenizer.spec.added_tokens]] = True
        # By id. A text counts once for each way in which it is encoded.
        self.counts = np.zeros(tokenizer.vocab_size, np.int64)
        self.has_text = False

    def ids(self) -> set[int]:
        return set(np.flatnonzero(self.counts).tolist())

    def add_files(self, files: Sequence[TextFile], progress: Progress = silent) -> None:
        reading = Reading(files, "Reading the corpus", progress)
        for file in files:
            batches = self._read(file, reading)
            for cut in OpenDocument(self._tokenizer.safe_cut).carry(batches):
                self._add_documents(cut.batch.texts, cut.continuing())
            reading.end(file)

    def _read(self, file: TextFile, reading: Reading) -> Iterator[RecordBatch]:
        """The file's batches, whose lines it adds as they pass."""
        source, file.skipped, line = identified(file.source), 0, ""
        for batch in screened(source, file.skip_bad):
            file.skipped += len(batch.bad)
            if batch.drops_open:
                line = ""
            if batch.texts:
                self.has_text = self.has_text or any(map(str.strip, batch.texts))
                line = self._add_lines(line, batch, is_plain=source.format == "text")
            yield batch
            reading.reach(batch.position)

    def _add_documents(self, texts: list[str], continues: list[bool]) -> None:
        self._add(texts, continues)
        for change in self._changes:
            self._add(list(map(change, texts)), continues)
        if any("\r" in text for text in texts):
            self._add([_LINE_END.sub("\n", text) for text in texts], continues)

    def _add_lines(self, start: str, batch: RecordBatch, is_plain: bool) -> str:
        """Gives the start of a line that has not ended."""
        lines = _LINE_END.split(start + "\n".join(batch.texts))
        rest = lines.pop() if batch.is_open else ""
        forms = {*lines, *map(str.strip, lines)}
        if is_plain:
            forms.update(line + "\n" for line in lines)
        forms.difference_update(batch.texts[1:-1])  # Those are whole documents.
        self._add([*forms, *(change(text) for change in self._changes for text in forms)])
        return rest

    def add_texts(self, texts: Iterable[str]) -> None:
        self._add(list(texts))

    def add_chat_templates(self) -> None:
        """The words that a template writes itself, such as "assistant" and a system prompt."""
        for name in self._tokenizer.spec.config.chat_templates:
            for messages in _CHATS:
                for tools in (None, [probes.TOOL]):
                    try:
                        text = self._tokenizer.render_chat(
                            messages, add_generation_prompt=True, tools=tools, chat_template=name
                        )
                    except InputError:
                        continue  # Not every template takes a system prompt, or tools.
                    self._add(["".join(text)])

    def _add(self, texts: list[str], continues: Sequence[bool] = ()) -> None:
        batch = self._counted(texts, continues, parse_special=True)
        # isotok leaves a control token in a text as text, and transformers reads it.
        places = np.flatnonzero(self._is_added[batch.ids])
        rows = np.unique(np.searchsorted(batch.starts, places, side="right") - 1).tolist()
        flags = [continues[row] for row in rows] if continues else ()
        self._counted([texts[row] for row in rows], flags, parse_special=False)

    def _counted(self, texts: list[str], continues: Sequence[bool], parse_special: bool) -> Batch:
        batch = self._tokenizer.encode_batch(
            texts, threads=self._threads, parse_special=parse_special, continues=continues
        )
        self.counts += np.bincount(batch.ids, minlength=len(self.counts))
        self.counts[self._dead_ends.tried(texts, batch, parse_special)] += 1
        return batch
