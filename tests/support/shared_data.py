"""The real vocabularies and corpora that tests run on."""

import os
from functools import cache
from pathlib import Path

import pytest

import isotok

BYTE_LEVEL = [
    "openai-community/gpt2",
    "openai/whisper-tiny",
    "FacebookAI/roberta-base",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "vocab/qwen3",
    "vocab/llama3_1",
    "vocab/gptoss",
    "vocab/deepseek_v3",
]
OTHER_FAMILIES = [
    "vocab/gemma3",
    "vocab/llama2",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
    "google-bert/bert-base-uncased",
    "google-bert/bert-base-multilingual-cased",
    "sentence-transformers/all-MiniLM-L6-v2",
]
RANK_FILES = [
    "p50k_base",
    "cl100k_base",
    "o200k_base",
    "vocab/tiktoken/qwen.tiktoken",
    "vocab/tiktoken/whisper-multilingual.tiktoken",
    "vocab/llama3-meta/tokenizer.model",
    "vocab/llama4-meta/tokenizer.model",
    "vocab/mistral/tekken_240718.json",
]
SENTENCEPIECE_MODELS = [
    "vocab/mistral/tokenizer.model.v1",
    "vocab/mistral/mistral_instruct_tokenizer_240323.model.v3",
    "FacebookAI/xlm-roberta-base/sentencepiece.bpe.model",
    "google-t5/t5-small/spiece.model",
]
VOCABULARIES = BYTE_LEVEL + OTHER_FAMILIES + RANK_FILES + SENTENCEPIECE_MODELS

# Whole corpora and every code point, which takes several times as long.
EXHAUSTIVE = bool(os.environ.get("ISOTOK_EXHAUSTIVE"))


def data_path(relative):
    """A path under ISOTOK_DATA. Skips the test where that folder is not set."""
    root = os.environ.get("ISOTOK_DATA")
    if not root:
        pytest.skip("needs the test data; set ISOTOK_DATA to its folder")
    return Path(root, relative)


def source(name):
    """What to pass to `isotok.load` for `vocab/...`, an encoding, a hub name or a hub file."""
    if name.startswith("vocab/"):
        return str(data_path(name))
    if "/" not in name:
        os.environ["TIKTOKEN_CACHE_DIR"] = str(data_path("vocab/tiktoken"))
    if name.count("/") == 2:
        from huggingface_hub import hf_hub_download

        return hf_hub_download(*name.rsplit("/", 1))
    return name


def tokenizer_json(name):
    path = source(f"{name}/tokenizer.json")
    return Path(path)


@cache
def load(name):
    return isotok.load(source(name))


def ntrex_lines(language):
    name = "src.eng" if language == "eng" else f"ref.{language}"
    text = data_path(f"ntrex/newstest2019-{name}.txt").read_text(encoding="utf-8-sig")
    return text.removesuffix("\n").split("\n")


def ntrex_documents(every=1):
    """Each language's lines, or each `every`-th, in documents of 20 with their line ends."""
    documents = []
    for path in sorted(data_path("ntrex").glob("*.txt")):
        lines = path.read_bytes().decode().splitlines(keepends=True)[::every]
        documents += ["".join(lines[start : start + 20]) for start in range(0, len(lines), 20)]
    return documents
