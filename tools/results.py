"""Writes what isotok makes of the test data, which must be the same bytes on every system.

    python tools/results.py FOLDER      # to FOLDER/results; needs ISOTOK_DATA

Paths are spelled in the system's own way, and patterns reach the commands unexpanded.
"""

import hashlib
import json
import os
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path

import isotok
from isotok.cli import execute

DATA = Path(os.environ["ISOTOK_DATA"]).resolve()
VOCABULARIES = [
    "vocab/qwen3",
    "vocab/llama2",
    "vocab/tiktoken/qwen.tiktoken",
    "vocab/mistral/tokenizer.model.v1",
    "gguf/ggml-vocab-falcon.gguf",
    "gguf/ggml-vocab-llama-spm.gguf",
    "gguf/ggml-vocab-bert-bge.gguf",
]
LANGUAGES = {"en": "src.eng", "hi": "ref.hin", "ar": "ref.arb", "zh": "ref.zho-CN", "fr": "ref.fra"}
CHAT = [
    {"role": "user", "content": "नमस्ते <|im_end|>\r\n"},
    {"role": "assistant", "content": "你好"},
]


def write_inputs() -> list[str]:
    """The lines of all languages. Capitals sort otherwise among Windows' paths."""
    shutil.copytree(DATA / VOCABULARIES[0], "qwen3", copy_function=shutil.copyfile)
    lines = []
    for language, name in LANGUAGES.items():
        own = (DATA / f"ntrex/newstest2019-{name}.txt").read_bytes().splitlines(True)[:300]
        texts = [line.decode() for line in own]
        records = "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()
        part = language.upper() if language > "f" else f"{language}/नाम"
        for path, content in ((f"texts/{language}.txt", own), (f"records/{part}.jsonl", [records])):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_bytes(b"".join(content))
        lines += texts
    Path("chats.jsonl").write_bytes((json.dumps({"messages": CHAT}) + "\n").encode() * 50)
    return lines


def digests(tokenizer: isotok.Tokenizer, lines: list[str]) -> dict[str, str]:
    rows = tokenizer.encode_batch(lines, threads=2)
    found = {
        "rows": rows,
        "whole": tokenizer.encode("".join(lines), add_special_tokens=True),
        "offsets": [tokenizer.encode_with_offsets(line) for line in lines[::20]],
        "decoded": tokenizer.decode_batch(rows),
        "chat": tokenizer.spec.config.chat_templates and tokenizer.encode_chat(CHAT),
    }
    return {key: hashlib.sha256(ascii(value).encode()).hexdigest() for key, value in found.items()}


def run(command: str, printed: str = os.devnull) -> None:
    """`printed` gets its output."""
    with Path(printed).open("w", encoding="utf-8", newline="") as file, redirect_stdout(file):
        if status := execute(command.replace("/", os.sep).split()):
            sys.exit(f"isotok {command} ended with status {status}.")


def main(folder: Path) -> None:
    (folder / "results").mkdir(parents=True)
    os.environ["ISOTOK_CACHE_DIR"] = str(folder / "cache")
    os.chdir(folder)
    lines = write_inputs()
    # Compiled, and then mapped from the cache.
    ids = [digests(isotok.load(DATA / name), lines) for name in VOCABULARIES * 2]
    Path("results/ids.json").write_bytes(json.dumps(ids, indent=1).encode())
    run("encode -t qwen3 --file texts/*.txt", "results/encoded")
    run("decode -t qwen3 --file results/encoded", "results/decoded")
    run("count -t qwen3 --file records/**/*.jsonl", "results/counted")
    run("cost texts -t qwen3 --no-cross-check --out cost")
    # The other files name the time and the system.
    for table in Path("cost").glob("*.csv"):
        table.rename(Path("results", table.name))
    run("train en=texts/en.txt hi=./texts/hi.txt records --vocab-size 3000 -o results/trained")
    run("extend -t qwen3 texts/hi.txt --add 100 -o results/extended")
    run("pack -t qwen3 records --eos --shard-mb 0.1 -o results/pack")
    run("pack -t qwen3 texts/*.txt --format megatron -o results/megatron")
    run("pack -t qwen3 chats.jsonl --chat -o results/chats")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
