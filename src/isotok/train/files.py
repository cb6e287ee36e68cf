"""Training files, and their text in blocks."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from isotok.errors import InputError, InputTypeError, SourceError
from isotok.train.progress import Progress

PathLike = str | os.PathLike[str]
Files = PathLike | Iterable[PathLike]
# A stretch of a file, and whether it continues the one before.
Block = tuple[str, bool]
# Finds a place to divide a text, from an index on.
Cutter = Callable[[str, int], int | None]

_BLOCK_CHARS = 1 << 18
_CUT_WITHIN = 1 << 14
# Their keys, quotes and escapes would be learnt as if they were the language.
_RECORDS = {".jsonl", ".ndjson", ".parquet", ".arrow"}
_ARCHIVES = {".gz", ".zst", ".bz2", ".xz", ".zip"}


@dataclass(frozen=True)
class TextFile:
    path: Path
    language: str
    # None for a pipe, which can be read only once.
    size: int | None

    def blocks(self, next_cut: Cutter) -> Iterator[Block]:
        """Every line ends with LF. The blocks depend on nothing but the text and `next_cut`."""
        rest, continues = "", False
        for chunk in self._chunks():
            rest += chunk
            if len(rest) >= _BLOCK_CHARS:
                cut = _cut(rest, next_cut)
                yield rest[:cut], continues
                rest, continues = rest[cut:], True
        if rest:
            yield rest, continues

    def _chunks(self) -> Iterator[str]:
        lines, last = 1, "\n"
        try:
            with self.path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
                while chunk := file.read(_BLOCK_CHARS):
                    self._check(chunk, lines)
                    lines, last = lines + chunk.count("\n"), chunk[-1]
                    yield chunk
        except OSError as error:
            raise _unreadable(self.path, error) from error
        if last != "\n":
            yield "\n"

    def _check(self, chunk: str, first_line: int) -> None:
        """A byte that is not UTF-8 was read as a lone surrogate, which shows where it stands."""
        try:
            chunk.encode("utf-16")
        except UnicodeEncodeError as error:
            line = first_line + chunk.count("\n", 0, error.start)
            raise InputError(
                f"{self.path} is not UTF-8 (byte 0x{ord(chunk[error.start]) & 0xFF:02X} on line "
                f"{line:,}); convert it to UTF-8 first."
            ) from None


def _cut(text: str, next_cut: Cutter) -> int:
    """A safe place late in `text`. Without one it is divided anyway, which may change a piece."""
    latest = max(len(text) - _CUT_WITHIN, 1)
    # Phrases have few safe places but the start of a line.
    start = text.rfind("\n", latest // 2, latest) + 1 or latest
    found = next_cut(text, start)
    return start if found is None or found == len(text) else found


def text_files(files: Files) -> list[TextFile]:
    """Each is a path, or LANG=PATH. A language that is not given is the file's name."""
    if isinstance(files, str | os.PathLike):
        files = [files]
    if isinstance(files, bytes) or not isinstance(files, Iterable):
        raise InputTypeError(f"files must be a list of paths, not {type(files).__name__}.")
    if not (found := [_text_file(file) for file in files]):
        raise InputError("There are no files to train on; give at least one.")
    return found


def _text_file(given: PathLike) -> TextFile:
    if not isinstance(given, str | os.PathLike):
        raise InputTypeError(f"A training file must be a path, not {type(given).__name__}.")
    path, language = Path(given), None
    if isinstance(given, str) and "=" in given and not os.path.lexists(given):
        tag, _, rest = given.partition("=")
        if os.sep not in tag:
            # No shell expands a tilde after the equals sign.
            path, language = Path(os.path.expanduser(rest)), tag  # noqa: PTH111
    try:
        status = path.stat()
    except OSError as error:
        raise _unreadable(path, error) from error
    if stat.S_ISDIR(status.st_mode):
        raise SourceError(f"{path} is a folder; name its text files, as in {path / '*.txt'}.")
    if path.suffix.lower() in _RECORDS | _ARCHIVES:
        raise InputError(f"{path} is not plain text; write its text to a .txt file, or pipe it in.")
    size = status.st_size if stat.S_ISREG(status.st_mode) else None
    return TextFile(path, language or path.stem, size)


def _unreadable(path: Path, error: OSError) -> SourceError:
    return SourceError(f"Cannot read {path}: {error.strerror}.")


def check_rereadable(files: Iterable[TextFile], reader: str) -> None:
    for file in files:
        if file.size is None:
            raise InputError(
                f"{file.path} can be read only once, but {reader} reads the text again; "
                "save it to a file."
            )


class Reading:
    """`passes` passes over some files, with their progress."""

    def __init__(
        self, files: Sequence[TextFile], stage: str, progress: Progress, passes: int = 1
    ) -> None:
        sizes = [file.size for file in files]
        self._total = 0 if None in sizes else passes * sum(filter(None, sizes))
        self._done, self._stage, self._progress = 0, stage, progress

    def blocks(self, file: TextFile, next_cut: Cutter) -> Iterator[Block]:
        for block in file.blocks(next_cut):
            yield block
            self._done += len(block[0].encode())
            self._progress(self._stage, self._done, self._total)
