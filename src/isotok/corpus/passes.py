"""Passes over the files of a corpus, and their text in blocks that encode on their own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from isotok.arguments import switch
from isotok.corpus.batches import BadRecord
from isotok.corpus.files import find
from isotok.corpus.open_documents import FindCut
from isotok.corpus.running_text import running_text
from isotok.corpus.sources import InputFormat, Inputs, Source
from isotok.display import counted
from isotok.errors import InputError
from isotok.io.progress import Progress, check_progress

# Part of a file's text, and whether it continues the one before.
Block = tuple[str, bool]

_BLOCK_CHARS = 1 << 18
_CUT_WITHIN = 1 << 14


@dataclass(eq=False)
class TextFile:
    """A file or an iterable."""

    source: Source
    skip_bad: bool
    # What the last pass met.
    skipped: int = 0
    text_bytes: int = 0

    def __post_init__(self) -> None:
        self.skip_bad = switch("skip_bad", self.skip_bad)

    def skip(self, record: BadRecord) -> None:
        self.skipped += 1

    def size(self) -> int:
        """Of its text, in bytes. Only a plain text file knows that before a pass."""
        return self.source.size or 0 if self.is_plain() else self.text_bytes

    def is_plain(self) -> bool:
        return self.source.format == "text" and not self.source.is_compressed


def _cut(text: str, next_cut: FindCut) -> int:
    """A safe place late in `text`. Without one it is divided anyway, which may change a piece."""
    latest = max(len(text) - _CUT_WITHIN, 1)
    # Phrases have few safe places but the start of a line.
    start = text.rfind("\n", latest // 2, latest) + 1 or latest
    found = next_cut(text, start)
    return start if found is None or found == len(text) else found


def text_files(
    inputs: Inputs,
    field: str | None = None,
    input_format: InputFormat | None = None,
    skip_bad: bool = False,
) -> list[TextFile]:
    """A path may be LANG=PATH. A language that is not given is the file's name."""
    sources = find(inputs, field=field, input_format=input_format, languages=True)
    if not sources:
        raise InputError("There are no files to train on; give at least one.")
    return [TextFile(source, skip_bad) for source in sources]


def side_files(
    inputs: Inputs | None, field: str | None, input_format: InputFormat | None, skip_bad: bool
) -> list[TextFile]:
    """Optional text beside a corpus. It may be plain, though the corpus's records have a field."""
    if isinstance(inputs, str | None):
        inputs = inputs or ()
    sources = find(inputs, input_format=input_format, languages=True)
    return [TextFile(replace(source, field=field), skip_bad) for source in sources]


def make_rereadable(files: Iterable[TextFile], reader: str) -> None:
    for file in files:
        if isinstance(documents := file.source.documents, Iterator):
            file.source = replace(file.source, documents=list(documents))
        elif not file.source.is_rereadable:
            raise InputError(
                f"{file.source.name} can be read only once, but {reader} reads the text again; "
                "save it to a file."
            )


def named(files: Sequence[TextFile]) -> str:
    return files[0].source.name + " and the files after it" * (len(files) > 1)


def no_text(files: Sequence[TextFile], purpose: str) -> InputError:
    return InputError(
        f"There is no text to {purpose} in {named(files)}; give a file that has some."
    )


def skipped_notes(files: Iterable[TextFile]) -> list[str]:
    return [
        f"Left out {counted(file.skipped, 'bad record')} of {file.source.name}."
        for file in files
        if file.skipped
    ]


class Reading:
    """`passes` passes over some files, with their progress."""

    def __init__(
        self, files: Sequence[TextFile], stage: str, progress: Progress, passes: int = 1
    ) -> None:
        check_progress(progress)
        sizes = [file.source.size for file in files]
        self._total = 0 if None in sizes else passes * sum(filter(None, sizes))
        self._done = self._position = 0
        self._stage, self._progress = stage, progress

    def blocks(self, file: TextFile, next_cut: FindCut) -> Iterator[Block]:
        """The blocks depend on nothing but the text and `next_cut`."""
        rest, continues = "", False
        file.skipped = file.text_bytes = 0
        skip = file.skip if file.skip_bad else None
        for text, position in running_text(file.source, _BLOCK_CHARS, skip):
            rest += text
            if not file.is_plain():
                file.text_bytes += len(text.encode())
            if len(rest) >= _BLOCK_CHARS:
                cut = _cut(rest, next_cut)
                yield rest[:cut], continues
                rest, continues = rest[cut:], True
            self.reach(position)
        if rest:
            yield rest, continues
        self.end(file)

    def reach(self, position: int) -> None:
        """In the stored bytes of the file that is being read."""
        self._position = position
        self._progress(self._stage, self._done + position, self._total)

    def end(self, file: TextFile) -> None:
        self._done += file.source.size or self._position
        self.reach(0)
