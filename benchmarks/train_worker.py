"""One timed training, in the environment of the library that it times."""

import base64
import json
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any


def lines_of(files: Sequence[Path]) -> Iterator[str]:
    for file in files:
        with file.open(encoding="utf-8") as lines:
            yield from lines


def byte_level_bpe(pattern: str) -> tuple[Any, list[str]]:
    """An empty tokenizer of the tokenizers library, and its alphabet."""
    from tokenizers import Regex, Tokenizer, decoders, models
    from tokenizers.pre_tokenizers import ByteLevel, Sequence, Split

    tokenizer = Tokenizer(models.BPE())
    spelling = ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.pre_tokenizer = Sequence([Split(Regex(pattern), "isolated"), spelling])
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer, ByteLevel.alphabet()


def with_isotok(files: Sequence[Path], size: int, pattern: str, out: Path) -> None:
    from isotok.train import train

    train(files, size, out=out, force=True)


def with_gigabpe(files: Sequence[Path], size: int, pattern: str, out: Path) -> None:
    """It takes no pattern, and splits as GPT-2 does."""
    import gigabpe

    output = str(out / "tokenizer.json")
    gigabpe.train_tokenizer(list(map(str, files)), size, output, pretokenizer="bytelevel")


def with_rustbpe(files: Sequence[Path], size: int, pattern: str, out: Path) -> None:
    import rustbpe

    tokenizer = rustbpe.Tokenizer()
    tokenizer.train_from_iterator(lines_of(files), size, pattern=pattern)
    ranks = tokenizer.get_mergeable_ranks()
    rows = (b"%s %d\n" % (base64.b64encode(bytes(token)), rank) for token, rank in ranks)
    (out / "tokenizer.tiktoken").write_bytes(b"".join(rows))


def with_tokenizers(files: Sequence[Path], size: int, pattern: str, out: Path) -> None:
    from tokenizers.trainers import BpeTrainer

    tokenizer, alphabet = byte_level_bpe(pattern)
    trainer = BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train(list(map(str, files)), trainer)
    tokenizer.save(str(out / "tokenizer.json"))


def peak_mib() -> float:
    """Not getrusage, whose peak starts from that of the parent process."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def main() -> None:
    library, size, pattern, out, *files = sys.argv[1:]
    trainers = {
        "isotok": with_isotok,
        "gigabpe": with_gigabpe,
        "rustbpe": with_rustbpe,
        "tokenizers": with_tokenizers,
    }
    Path(out).mkdir(exist_ok=True)
    start = time.perf_counter()
    trainers[library.partition("-")[0]](list(map(Path, files)), int(size), pattern, Path(out))
    print(json.dumps({"seconds": time.perf_counter() - start, "mib": peak_mib()}))


if __name__ == "__main__":
    main()
