"""Tiny, sound tokenizer files for the targets to damage."""

import json
import tempfile
from functools import cache
from pathlib import Path

import sentencepiece
from google.protobuf import message
from sentencepiece import sentencepiece_model_pb2

from isotok.spec.byte_alphabet import ALPHABET
from tests.support import random_pipelines, tokenizer_files

_RULES = {"A": "a", "ﬁ": "fi", "e\u0301": "é", "\t": " ", "\x01": "", "２": "2", "ab": "b a"}
_RULES |= {"abc": "中", "😀": "\u0301  ", "कि": "▁"}
_DECODERS = [
    {"type": "ByteFallback"},
    {"type": "Fuse"},
    tokenizer_files.BYTE_LEVEL,
    {"type": "Metaspace", "replacement": "▁"},
    {"type": "Strip", "content": " ", "start": 1, "stop": 1},
    {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
    {"type": "Replace", "pattern": {"Regex": "a+|\\s"}, "content": "b"},
    {"type": "WordPiece", "prefix": "##", "cleanup": True},
    {"type": "BPEDecoder", "suffix": "</w>"},
    {"type": "CTC", "pad_token": "<unk>", "word_delimiter_token": "b", "cleanup": True},
]
_TRIMMING = {"trim_offsets": True, "add_prefix_space": True}


@cache
def charsmap() -> bytes:
    def points(text):
        return " ".join(f"{ord(char):X}" for char in text)

    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "rules.tsv")
        rules.write_text("".join(f"{points(old)}\t{points(new)}\n" for old, new in _RULES.items()))
        stored = tokenizer_files.sentencepiece_model(
            normalization_rule_name="user_defined", normalization_rule_tsv=str(rules)
        )
    return sentencepiece_model_pb2.ModelProto.FromString(
        stored
    ).normalizer_spec.precompiled_charsmap


def tokenizer_json(rng) -> dict:
    document = json.loads(random_pipelines.pipeline(rng, charsmap())[0])
    if rng.random() < 0.5:
        steps = [dict(step) for step in rng.choices(_DECODERS, k=rng.randint(0, 4))]
        document["decoder"] = {"type": "Sequence", "decoders": steps}
    if rng.random() < 0.2:
        document["post_processor"] = {"type": "ByteLevel", **_TRIMMING}
    return document


@cache
def _trained(seed: int) -> bytes:
    return tokenizer_files.sentencepiece_model(
        model_type=("bpe", "unigram")[seed % 2],
        byte_fallback=seed % 4 > 1,
        user_defined_symbols="<u>,ﬁa,▁▁",
    )


def sentencepiece_model(rng) -> message.Message:
    model = sentencepiece_model_pb2.ModelProto.FromString(_trained(rng.randrange(4)))
    model.normalizer_spec.precompiled_charsmap = rng.choice([b"", charsmap()])
    for name in ("add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces"):
        setattr(model.normalizer_spec, name, rng.random() < 0.7)
    model.trainer_spec.treat_whitespace_as_suffix = rng.random() < 0.2
    return model


def byte_tokens(rng) -> list[bytes]:
    """Tokens of more than a byte, many of which cut through characters."""
    data = random_pipelines.text(rng, 100).encode() + b"abc"
    starts = rng.choices(range(len(data) - 1), k=rng.choice([0, 10, 80]))
    return list(dict.fromkeys(data[at : at + rng.choice([2, 2, 3, 4, 40])] for at in starts))


def vocab_and_merges(rng) -> tuple[dict[str, int], list[str]]:
    row = [ALPHABET[byte] for byte in random_pipelines.text(rng, 80).encode() + b"abc"]
    merges = []
    for _ in range(rng.randrange(len(row))):
        at = rng.randrange(len(row) - 1)
        merges.append(f"{row[at]} {row[at + 1]}")
        row[at : at + 2] = [row[at] + row[at + 1]]
    tokens = [*ALPHABET, *(merge.replace(" ", "") for merge in merges), "<|endoftext|>"]
    return random_pipelines.numbered(tokens), ["#version: 0.2", *merges]


def vocab_lines(rng) -> list[str]:
    parts = [random_pipelines.text(rng, 3).replace("\n", "") for _ in range(30)]
    return [*parts, *(f"##{part}" for part in parts), "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def config_files(rng, classes, next_id) -> dict[str, dict]:
    token = tokenizer_files.added("<s>", lstrip=rng.random() < 0.3)
    options = {
        "tokenizer_class": rng.choice(classes),
        "added_tokens_decoder": {str(next_id): token},
        "bos_token": "<s>",
        "eos_token": {"content": "</s>", "rstrip": True},
        "unk_token": "<unk>",
        "additional_special_tokens": ["1c"],
        "extra_special_tokens": {"image_token": "<i>"},
        "extra_ids": 3,
        "model_max_length": 1e30,
        "chat_template": "{{ messages }}",
        **dict.fromkeys(("add_bos_token", "add_eos_token", "add_prefix_space"), True),
        **dict.fromkeys(("do_lower_case", "strip_accents", "tokenize_chinese_chars"), False),
    }
    files = {
        "tokenizer_config.json": dict(rng.sample(list(options.items()), rng.randint(1, 8))),
        "special_tokens_map.json": {"pad_token": {"content": "<pad>"}, "sep_token": "a"},
        "added_tokens.json": {"<s>": next_id},
        "config.json": {"model_type": rng.choice(classes).lower()},
    }
    return {name: value for name, value in files.items() if rng.random() < 0.4}


def morphemes(rng) -> dict[str, str]:
    texts = {random_pipelines.text(rng, 3) or "ab": None for _ in range(rng.randint(1, 12))}
    return {text: chr(point) for point, text in enumerate(texts, rng.choice([0xE000, 0x10FFF2]))}


def make_all() -> None:
    """Trains what is cached, so that workers forked afterwards share it."""
    sentencepiece.set_min_log_level(2)
    charsmap()
    for seed in range(4):
        _trained(seed)
