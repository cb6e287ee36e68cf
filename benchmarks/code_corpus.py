"""Make a corpus of code from the sources of installed packages."""

import argparse
import random
import sys
from collections.abc import Iterator
from pathlib import Path

SIZE = 160_000_000
SUFFIXES = {".py", ".c", ".cc", ".cpp", ".h", ".hpp", ".js", ".ts", ".go", ".rs", ".java"}
# Past either limit a file is data or minified, which the corpora of code models leave out too.
LARGEST_FILE = 1_000_000
LONGEST_LINE = 1_000


def sources(folders: list[Path]) -> Iterator[bytes]:
    """Each distinct file once, shuffled so that every part of the corpus has the same mix."""
    paths = sorted(path for root in folders for path in root.rglob("*") if path.suffix in SUFFIXES)
    random.Random(0).shuffle(paths)
    seen = {b""}
    for path in paths:
        if not path.is_file() or path.stat().st_size > LARGEST_FILE:
            continue
        content = path.read_bytes()
        if content in seen or max(map(len, content.splitlines())) > LONGEST_LINE:
            continue
        seen.add(content)
        if content.decode(errors="replace").encode() == content:
            yield content


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.code_corpus", description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("-o", "--out", type=Path, required=True, metavar="FILE")
    arguments = parser.parse_args()
    corpus = bytearray()
    for content in sources(arguments.folders):
        corpus += content
        if len(corpus) >= SIZE:
            arguments.out.write_bytes(corpus)
            return
    sys.exit(f"These hold {len(corpus):,} bytes of distinct code, not {SIZE:,}; name more folders.")


if __name__ == "__main__":
    main()
