"""What users stored with a release keeps its meaning."""

import dataclasses
import json
from dataclasses import replace

import pytest
from support.shared_data import data_path, load

import isotok
from isotok import spec
from isotok.pack import tokenizer_hash
from isotok.spec import stored

RELEASE = "released/f8ecc5a"
TOKENIZERS = [
    "plain",
    "superwords",
    "sarf",
    "extended",
    "own-sentencepiece",
    "ranks/plain.tiktoken",
]


def reading(tokenizer, texts):
    ids = [tokenizer.encode(text, add_special_tokens=True, parse_special=True) for text in texts]
    decoded = [tokenizer.decode(row, skip_special_tokens=False) for row in ids]
    return [ids, decoded, tokenizer.vocab_size, tokenizer_hash(tokenizer.spec)]


@pytest.mark.parametrize("name", TOKENIZERS)
def test_a_released_tokenizer_opens_and_can_be_saved_again(name, tmp_path):
    expected = json.loads(data_path(f"{RELEASE}/expected.json").read_bytes())[name]
    tokenizer = isotok.load(data_path(f"{RELEASE}/{name}"))
    assert reading(tokenizer, expected[1]) == expected
    tokenizer.save(tmp_path)
    assert reading(isotok.load(tmp_path), expected[1])[:3] == expected[:3]


def test_every_field_of_a_spec_has_a_stored_name():
    kinds = {kind for kind in vars(spec).values() if isinstance(kind, type)}
    assert kinds - stored.RECORDS.keys() == {spec.Config, spec.Conventions, spec.Origin}
    for kind, record in stored.RECORDS.items():
        unstored = {f.name for f in dataclasses.fields(kind)} - {f.attribute for f in record.fields}
        assert unstored == ({"origin"} if kind is spec.Spec else set())


# As the release gave them. Gemma's differ, since its `<mask>` has become special.
HASHES = {
    "openai-community/gpt2": "aa18cd1264eda9d6",
    "openai/whisper-tiny": "8da6c120e31211ef",
    "FacebookAI/roberta-base": "4a7348bcb810c267",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "31f522614f9033ef",
    "vocab/qwen3": "8521790459198b65",
    "vocab/llama3_1": "c4ce99cfdb588c45",
    "vocab/gptoss": "f04ea371ee56960c",
    "vocab/deepseek_v3": "c10d71472a609d90",
    "vocab/llama2": "5b279f0d40277937",
    "FacebookAI/xlm-roberta-base": "daf0125f83bc0759",
    "google-t5/t5-small": "9030139513451e67",
    "google-bert/bert-base-uncased": "7bc5a298bbf91140",
    "google-bert/bert-base-multilingual-cased": "fadee439d416aceb",
    "sentence-transformers/all-MiniLM-L6-v2": "7bc5a298bbf91140",
    "p50k_base": "099fec2965d7fadb",
    "cl100k_base": "9fe1a1be7ed51f98",
    "o200k_base": "da58869ce0d24049",
    "vocab/tiktoken/qwen.tiktoken": "d7483bf843a6f62b",
    "vocab/tiktoken/whisper-multilingual.tiktoken": "83018fa3bfde0aca",
    "vocab/llama3-meta/tokenizer.model": "b02b5c8364202dec",
    "vocab/llama4-meta/tokenizer.model": "0fd2715d828ca8a2",
    "vocab/mistral/tekken_240718.json": "1cffe321a2fe80f0",
    "vocab/mistral/tokenizer.model.v1": "b63143260ca8a699",
    "vocab/mistral/mistral_instruct_tokenizer_240323.model.v3": "162f187d34df9cf9",
    "FacebookAI/xlm-roberta-base/sentencepiece.bpe.model": "6e455bd49405c8d0",
    "google-t5/t5-small/spiece.model": "e26eb1b72b65306c",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "7bc5a298bbf91140",
}


@pytest.mark.parametrize("name", HASHES)
def test_packs_of_published_tokenizers_are_still_recognised(name):
    assert tokenizer_hash(load(name).spec).startswith(f"sha256:{HASHES[name]}")


def test_conventions_of_no_library_have_their_own_hash_and_are_not_saved(tmp_path):
    usual = spec.Spec(spec.Bpe({"a": 0}, []))
    changed = replace(usual, conventions=replace(spec.TOKENIZERS, drops_unknown=False))
    assert tokenizer_hash(changed) != tokenizer_hash(usual)
    with pytest.raises(isotok.UnsupportedError, match="conventions"):
        isotok.Tokenizer(changed).save(tmp_path)
    assert not list(tmp_path.iterdir())
