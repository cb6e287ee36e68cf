"""Small corpora for the tests of reading and packing."""

import json
import random
from pathlib import Path

import isotok
from isotok import corpus
from support.shared_data import load

GPT2 = "openai-community/gpt2"
_WORDS = [
    *["the", " quick", " fox", "'s", " 1234", " ", "  ", "\n", "\r\n", "\t", ".", '"', "\\", "/"],
    *["中文", "。", " हिन्दी", " العربية", "ภาษาไทย", " e\u0301", "😀", "\u2028", "\x00", "\x7f"],
    *["<|endoftext|>", "</s>", "[SEP]"],
]


def documents(count, *, longest=60, seed=0):
    chance = random.Random(seed)
    return ["".join(chance.choices(_WORDS, k=chance.randrange(longest))) for _ in range(count)]


def jsonl(texts):
    """Every other record is written with escapes."""
    records = (
        json.dumps({"id": n, "meta": {"text": [None, 1.5]}, "text": text}, ensure_ascii=n % 2)
        for n, text in enumerate(texts)
    )
    return "".join(f"{record}\n" for record in records).encode()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def expected(texts, name=GPT2, **options):
    return load(name).encode_batch(texts, **options).tolist()


def packed(folder):
    return [ids.tolist() for ids in isotok.pack.open(folder)]


def contents(folder):
    """Everything in a folder, hidden files too."""
    return {path.name: path.is_file() and path.read_bytes() for path in Path(folder).iterdir()}


def read(inputs, **options):
    """The documents of a corpus, whole. A bad record raises."""
    found = []
    for source in corpus.find(inputs, **options):
        was_open = False
        for batch in corpus.read(source):
            for record in batch.bad:
                raise record.error(source)
            head = found.pop() if was_open else ""
            found += [head * (not n) + text for n, text in enumerate(batch.texts)]
            was_open = batch.is_open
    return found
