"""Each reader on real files, through the engine, against its reference."""

import shutil
from functools import partial

import pytest
import sentencepiece
import tiktoken
import tokenizers
from support import shared_data
from support.command_line import isotok_cli
from support.tokenizer_files import (
    TEXTS,
    byte_vocab,
    rank_lines,
    sentencepiece_model,
    tiktoken_of,
    write_json,
)

import isotok
from isotok.formats import read
from isotok.formats.ranks.known import ENCODINGS
from isotok.spec.byte_alphabet import ALPHABET


def assert_like(tok, encode, decode=None, **options):
    for text in TEXTS:
        ids = encode(text)
        assert tok.encode(text, parse_special=True, **options) == ids, text
        assert decode is None or tok.decode(ids) == decode(ids), text


def specials(spec):
    return {token.content: token.id for token in spec.added_tokens}


@pytest.mark.parametrize("name", ["p50k_base", "p50k_edit", "cl100k_base", "o200k_harmony"])
def test_encodings_are_tiktokens(name):
    spec = read(shared_data.source(name))
    reference = tiktoken.get_encoding(name)
    assert specials(spec) == reference._special_tokens
    assert spec.pre_tokenizers[0].pattern.source == reference._pat_str
    assert_like(
        isotok.Tokenizer(spec),
        lambda text: reference.encode(text, allowed_special="all"),
        reference.decode,
    )


@pytest.mark.parametrize(
    ("ranks", "twin", "names"),
    [
        ("tiktoken/whisper-multilingual.tiktoken", "openai/whisper-tiny", ["<|su|>", "<|30.00|>"]),
        ("tiktoken/qwen.tiktoken", "vocab/qwen3", ["<|im_end|>"]),
        ("llama3-meta/tokenizer.model", "vocab/llama3_1", ["<|eot_id|>", "<|end_header_id|>"]),
    ],
)
def test_known_rank_files_agree_with_their_tokenizer_json(tmp_path, ranks, twin, names):
    crlf = tmp_path / "ranks"
    crlf.write_bytes(shared_data.data_path(f"vocab/{ranks}").read_bytes().replace(b"\n", b"\r\n"))
    tok = isotok.load(crlf)
    reference = tokenizers.Tokenizer.from_file(str(shared_data.tokenizer_json(twin)))
    assert_like(tok, lambda text: reference.encode(text, add_special_tokens=False).ids)
    assert [tok.special_tokens[name] for name in names] == list(map(reference.token_to_id, names))


def test_llama4s_special_tokens_fill_their_block():
    ids = specials(read(shared_data.source("vocab/llama4-meta")))
    assert sorted(ids.values()) == list(range(200_000, 202_048))
    assert (ids["<|eot|>"], ids["<|patch|>"]) == (200_008, 200_092)
    assert ids["<|reasoning_thinking_end|>"] == 201_143


@pytest.mark.parametrize(
    "source",
    [
        "openai-community/gpt2/vocab.json",
        "openai/whisper-tiny/vocab.json",
        "FacebookAI/roberta-base/merges.txt",
        "google-bert/bert-base-uncased/vocab.txt",
        "google-bert/bert-base-multilingual-cased/vocab.txt",
    ],
)
def test_bare_vocabularies_agree_with_their_tokenizer_json(source):
    path = shared_data.tokenizer_json(source.rpartition("/")[0])
    reference = tokenizers.Tokenizer.from_file(str(path))
    assert_like(
        isotok.load(source),
        lambda text: reference.encode(text).ids,
        lambda ids: reference.decode(ids, skip_special_tokens=False),
        add_special_tokens=True,
    )


@pytest.mark.parametrize(
    "name",
    [
        "vocab/mistral/tokenizer.model.v1",
        "vocab/mistral/mistral_instruct_tokenizer_240323.model.v3",
        "google-t5/t5-small/spiece.model",
    ],
)
def test_sentencepiece_models_before_and_after_saving(tmp_path, name):
    reference = sentencepiece.SentencePieceProcessor(shared_data.source(name))
    tok = shared_data.load(name)
    tok.save(tmp_path)
    for loaded in (tok, isotok.load(tmp_path)):
        assert_like(loaded, reference.encode, reference.decode)


@pytest.mark.parametrize("model_type", ["bpe", "unigram"])
@pytest.mark.parametrize(
    "options",
    [
        {"user_defined_symbols": "ll,o w", "control_symbols": "[MASK]", "unk_surface": "?"},
        {"byte_fallback": True, "add_dummy_prefix": False, "remove_extra_whitespaces": False},
        {"treat_whitespace_as_suffix": True, "unk_id": 2, "eos_id": 0},
    ],
)
def test_sentencepiece_options(tmp_path, model_type, options):
    path = tmp_path / "small.model"
    path.write_bytes(sentencepiece_model(model_type=model_type, **options))
    reference = sentencepiece.SentencePieceProcessor(str(path))
    assert_like(isotok.load(path), reference.encode, reference.decode)


def test_t5_without_its_tokenizer_json(tmp_path):
    for name in ("spiece.model", "tokenizer_config.json"):
        shutil.copy(shared_data.source(f"google-t5/t5-small/{name}"), tmp_path)
    text = "The <extra_id_0> walks in <extra_id_99> park</s>"
    reference = tokenizers.Tokenizer.from_file(
        str(shared_data.tokenizer_json("google-t5/t5-small"))
    )
    ids = isotok.load(tmp_path).encode(text, parse_special=True, add_special_tokens=True)
    assert ids == reference.encode(text).ids


def test_tekken():
    from mistral_common.tokens.tokenizers.base import SpecialTokenPolicy
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer

    path = shared_data.source("vocab/mistral/tekken_240718.json")
    reference, tok = Tekkenizer.from_file(path), isotok.load(path)
    decode = partial(reference.decode, special_token_policy=SpecialTokenPolicy.KEEP)
    assert_like(tok, partial(reference.encode, bos=False, eos=False), decode)
    assert tok.encode("a", add_special_tokens=True) == reference.encode("a", True, False)
    assert tok.special_tokens == {reference.id_to_piece(n): n for n in range(1000)}
    assert tok.vocab_size == reference.n_words


@pytest.mark.parametrize(
    "name",
    ["FacebookAI/roberta-base", "google-t5/t5-small", "google-bert/bert-base-uncased", "p50k_edit"],
)
def test_a_saved_folder_loads_here_and_in_autotokenizer(tmp_path, name):
    from transformers import AutoTokenizer

    tok = shared_data.load(name)
    tok.save(tmp_path)
    again, auto = isotok.load(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    assert_like(tok, auto.encode, again.decode, add_special_tokens=True)
    assert_like(again, auto.encode, add_special_tokens=True)
    assert again.encode_batch(TEXTS).tolist() == tok.encode_batch(TEXTS).tolist()
    assert (again.vocab_size, again.special_tokens) == (tok.vocab_size, tok.special_tokens)


@pytest.mark.parametrize("name", ["Qwen2Tokenizer", "CLIPTokenizer"])
def test_a_class_supplies_the_pipeline_that_transformers_builds(tmp_path, name):
    from transformers import AutoTokenizer

    merges = ["1 2", "l l", "e ll", "Ġ w", "' s", "l d</w>", "Ċ Ċ", "Ã ©"]
    tokens = [*(char + "</w>" for char in ALPHABET), *(m.replace(" ", "") for m in merges)]
    named = ["<|startoftext|>", "<|endoftext|>"]
    write_json(tmp_path / "vocab.json", byte_vocab(*tokens, *named))
    write_json(tmp_path / "tokenizer_config.json", {"tokenizer_class": name})
    (tmp_path / "merges.txt").write_text("\n".join(["#version: 0.2", *merges]), encoding="utf-8")
    auto = AutoTokenizer.from_pretrained(tmp_path)
    assert_like(isotok.load(tmp_path), auto.encode, add_special_tokens=True)


def test_a_saved_special_token_stays_out_of_plain_text(tmp_path):
    (tmp_path / "ranks").write_bytes(rank_lines(b"<e"))
    tok = isotok.load(tmp_path / "ranks", pattern=r"\S+", special_tokens={"<e>": 300})
    tok.save(tmp_path / "out")
    again = isotok.load(tmp_path / "out")
    assert again.spec.model.vocab["<e>"] == 300
    assert again.encode("<e>") == tok.encode("<e>") == [256, ord(">")]


def test_the_convert_command(tmp_path):
    out = tmp_path / "gpt2.tiktoken"
    args = ("convert", "-t", "openai-community/gpt2", "--to", "tiktoken", "-o", str(out))
    assert isotok_cli(*args).out.splitlines() == [str(out), f"{out}.json"]
    assert tiktoken_of(out).encode("Hello world") == [15496, 995]
    again = isotok_cli(*args)
    assert again.status == 1
    assert "--force" in again.err
    assert isotok_cli(*args, "--force").status == 0
    # Byte for byte OpenAI's r50k_base, which is known by its hash.
    (tmp_path / "gpt2.tiktoken.json").unlink()
    assert read(out).pre_tokenizers[0].pattern.source == ENCODINGS["r50k_base"].pattern


@pytest.mark.parametrize(
    ("name", "role", "text"),
    [
        ("openai-community/gpt2", "eos_token", "<|endoftext|>"),
        ("google-bert/bert-base-uncased", "pad_token", "[PAD]"),
        ("FacebookAI/roberta-base", "mask_token", "<mask>"),
    ],
)
def test_roles_that_the_config_leaves_to_the_class(name, role, text):
    assert shared_data.load(name).spec.config[role] == text
