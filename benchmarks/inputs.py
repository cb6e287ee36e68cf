"""The vocabulary files and the texts that every library is given."""

import hashlib
import json
import os
import pickle
import random
from functools import cache
from pathlib import Path

from benchmarks import words
from benchmarks.environments import cache_folder

DOCUMENT_CHARACTERS = 4_000
TURN_CHARACTERS = 300
BATCH_BYTES = 8_000_000
# How often a text of a single batch is cut anew, to stand in for a long one.
RECUTS = 8
HUB_NAMES = {
    "gpt2": "openai-community/gpt2",
    "xlmr": "FacebookAI/xlm-roberta-base",
    "bert": "google-bert/bert-base-uncased",
    "mbert": "google-bert/bert-base-multilingual-cased",
}
RUN_CHARACTERS = {"letter": "a", "spaces": " ", "breaks": "\n", "han": "中", "marks": "\u0301"}
# GPT-2's pattern is implied by its file. This is the faster spelling that tiktoken ships.
GPT2_PATTERN = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"


def data_path(relative: str) -> Path:
    root = os.environ.get("ISOTOK_DATA")
    if not root:
        raise FileNotFoundError("The benchmark needs its data; set ISOTOK_DATA to that folder.")
    path = Path(root, relative).resolve()
    if not path.exists():
        raise FileNotFoundError(f"{path} is missing; ISOTOK_DATA must name the unpacked data.")
    return path


def store_bytes(content: bytes, suffix: str = "") -> Path:
    """A file of the cache, under a name that changes when the content does."""
    path = cache_folder("inputs") / (hashlib.sha256(content).hexdigest()[:20] + suffix)
    if not path.exists() or path.stat().st_size != len(content):
        path.write_bytes(content)
    return path


def store(value: object) -> Path:
    return store_bytes(pickle.dumps(value))


@cache
def vocabulary_file(vocabulary: str, name: str = "tokenizer.json") -> Path:
    if vocabulary not in HUB_NAMES:
        return data_path(f"vocab/{vocabulary}/{name}")
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(HUB_NAMES[vocabulary], name))


def vocabulary_folder(vocabulary: str) -> Path:
    """With the config, which has the chat template and the longest input."""
    vocabulary_file(vocabulary, "tokenizer_config.json")
    if vocabulary in HUB_NAMES:
        vocabulary_file(vocabulary, "config.json")
    return vocabulary_file(vocabulary).parent


@cache
def tiktoken_file(vocabulary: str) -> Path:
    """The pattern, the ranks and whether NFC comes first: tiktoken reads no `tokenizer.json`."""
    file = json.loads(vocabulary_file(vocabulary).read_bytes())
    printable = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
    hidden = [byte for byte in range(256) if byte not in printable]
    unhide = dict(enumerate(hidden, start=256))
    tokens = file["model"]["vocab"].items()
    ranks = {token.translate(unhide).encode("latin-1"): rank for token, rank in tokens}
    steps = file["pre_tokenizer"].get("pretokenizers")
    pattern = steps[0]["pattern"]["Regex"] if steps else GPT2_PATTERN
    return store((pattern, ranks, file["normalizer"] == {"type": "NFC"}))


@cache
def private_copy(vocabulary: str) -> Path:
    """For a library that saves its own form beside the file."""
    return store_bytes(vocabulary_file(vocabulary).read_bytes(), ".json")


def file_for(library: str, vocabulary: str) -> Path:
    if library == "tiktoken":
        return tiktoken_file(vocabulary)
    if library == "snaptokens":
        return private_copy(vocabulary)
    if library == "sentencepiece":
        return vocabulary_file(vocabulary, "sentencepiece.bpe.model")
    return vocabulary_file(vocabulary)


def whole(language: str) -> list[str]:
    return [data_path(f"mono/{language}.txt").read_bytes().decode()]


def cut_into_documents(text: str) -> list[str]:
    starts = range(0, len(text), DOCUMENT_CHARACTERS)
    return list(dict.fromkeys(text[start : start + DOCUMENT_CHARACTERS] for start in starts))


def documents(language: str) -> list[str]:
    return cut_into_documents(whole(language)[0])


def long_text(language: str) -> list[str]:
    """The documents of the longest text that there is of a language."""
    if language in ("en", "code", "ko", "ar"):
        folder = "train" if language == "ar" else "large"
        return cut_into_documents(data_path(f"{folder}/{language}.txt").read_bytes().decode())
    text, step = whole(language)[0], DOCUMENT_CHARACTERS // RECUTS
    return [document for i in range(RECUTS) for document in cut_into_documents(text[i * step :])]


def in_batches(texts: list[str]) -> list[list[str]]:
    batches: list[list[str]] = []
    size = 0
    for text in texts:
        if size >= BATCH_BYTES * len(batches):
            batches.append([])
        batches[-1].append(text)
        size += len(text.encode())
    return batches


def lines(language: str) -> list[str]:
    return list(dict.fromkeys(line for line in whole(language)[0].split("\n") if line.strip()))


def mixed_documents(_: str) -> list[str]:
    """About as many bytes of each NTREX file, shuffled."""
    files = sorted(data_path("ntrex").glob("newstest2019-*.txt"))
    generator = random.Random(0)
    chosen: list[str] = []
    size = 0
    for count, file in enumerate(files, start=1):
        candidates = cut_into_documents(file.read_text(encoding="utf-8-sig"))
        generator.shuffle(candidates)
        while candidates and size < BATCH_BYTES * count / len(files):
            chosen.append(candidates.pop())
            size += len(chosen[-1].encode())
    generator.shuffle(chosen)
    return list(dict.fromkeys(chosen))


def conversation(contents: list[str]) -> list[dict[str, str]]:
    roles = "user", "assistant"
    return [{"role": roles[i % 2], "content": text} for i, text in enumerate(contents)]


def new_words(_: str) -> list[str]:
    return words.megabyte(0)


def run_of(kind: str, megabytes: int) -> list[str]:
    character = RUN_CHARACTERS[kind]
    return [character * (megabytes * 1_000_000 // len(character.encode()))]
