"""Which ids a corpus gives, in each of the ways that people feed it to a model."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from isotok.chat import probes
from isotok.corpus.records import identified, screened
from isotok.encoding import Batch
from isotok.errors import InputError
from isotok.io.progress import Progress, silent
from isotok.prune.dead_ends import DeadEnds
from isotok.tokenizer import Tokenizer
from isotok.train.files import TextFile

_LINE_END = re.compile(r"\r\n?|\n")
_CUT_WITHIN = 1 << 14
_SYSTEM = {"role": "system", "content": "x"}
_CHATS = (
    [probes.USER],
    [probes.USER, probes.ANSWER, probes.USER],
    [_SYSTEM, probes.USER, probes.ANSWER | probes.REASONING],
    [probes.USER, probes.CALL, probes.RESULT, probes.ANSWER],
)


class Usage:
    """Counts each document whole, and each of its lines alone, as it is and stripped.

    A line's first word often has other tokens than it has after a line break.
    `prompts` are texts that a caller may put before each line.
    """

    def __init__(
        self, tokenizer: Tokenizer, threads: int | None = None, prompts: Sequence[str] = ()
    ) -> None:
        self._tokenizer, self._threads, self._prompts = tokenizer, threads, prompts
        self._dead_ends = DeadEnds(tokenizer)
        self._is_added = np.zeros(tokenizer.vocab_size, bool)
        self._is_added[[token.id for token in tokenizer.spec.added_tokens]] = True
        # By id. A text counts once for each way in which it is encoded.
        self.counts = np.zeros(tokenizer.vocab_size, np.int64)

    def ids(self) -> set[int]:
        return set(np.flatnonzero(self.counts).tolist())

    def add_files(self, files: Sequence[TextFile], progress: Progress = silent) -> None:
        sizes = [file.source.size for file in files]
        total, done = 0 if None in sizes else sum(filter(None, sizes)), 0
        for file in files:
            file.skipped = file.text_bytes = 0
            # Of the open document: what follows its last safe cut, and its last line break.
            rest, continues, line = "", False, ""
            for batch in screened(identified(file.source), file.skip_bad):
                file.skipped += len(batch.bad)
                if batch.drops_open:
                    rest, continues, line = "", False, ""
                if batch.texts:
                    file.text_bytes += sum(len(text.strip().encode()) for text in batch.texts)
                    line = self._add_lines(line, batch.texts, batch.is_open)
                    rest, continues = self._add_parts(rest, continues, batch.texts, batch.is_open)
                progress("Reading the corpus", done + batch.position, total)
            done += file.source.size or 0

    def _add_parts(
        self, rest: str, continues: bool, texts: list[str], is_open: bool
    ) -> tuple[str, bool]:
        texts = [rest + texts[0], *texts[1:]]
        flags = [continues] + [False] * (len(texts) - 1)
        rest, continues = "", False
        if is_open:
            last = texts.pop()
            cut = self._tokenizer.safe_cut(last, max(len(last) - _CUT_WITHIN, 1))
            if cut is None:
                rest, continues = last, flags.pop()
            else:
                texts.append(last[:cut])
                rest, continues = last[cut:], True
        self._add(texts, flags)
        return rest, continues

    def _add_lines(self, start: str, texts: list[str], is_open: bool) -> str:
        lines = _LINE_END.split(start + "\n".join(texts))
        rest = lines.pop() if is_open else ""
        forms = {*lines, *map(str.strip, lines)}
        forms.update([prompt + text for prompt in self._prompts for text in (*forms, *texts)])
        # What is a whole document too is counted as that.
        self._add(list(forms.difference(texts[1:-1])))
        return rest

    def add_texts(self, texts: Iterable[str]) -> None:
        self._add(list(texts))

    def add_chat_templates(self) -> None:
        """The words that a template writes itself, such as "assistant" and a system prompt."""
        for name in self._tokenizer.spec.config.chat_templates:
            for messages in _CHATS:
                for tools in (None, [probes._TOOL]):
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
