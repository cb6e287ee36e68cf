"""Pruned models, loaded and run by transformers and sentence-transformers."""

import json

import pytest
import torch
import transformers
from support.command_line import isotok_cli
from support.shared_data import data_path, ntrex_lines, source
from support.tiny_models import KEPT, OTHER, save_model
from support.tokenizer_files import write_json
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

import isotok
from isotok.corpus import Texts
from isotok.prune import prune


@pytest.fixture
def folders(tmp_path):
    return tmp_path / "source", tmp_path / "out"


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("BertModel", {"padding": 13}),
        # Its positions count on from the padding id, which has unneeded tokens before it here.
        ("RobertaModel", {"pad_token_id": 290}),
    ],
)
def test_an_encoder_gives_the_same_bits(folders, name, settings):
    save_model(folders[0], name, **settings)
    result = prune(folders[0], Texts(KEPT), out=folders[1])
    models = [AutoModel.from_pretrained(folder) for folder in folders]
    tokenizers = [AutoTokenizer.from_pretrained(folder) for folder in folders]
    before, after = (
        model(**tok(KEPT, KEPT[::-1], padding=True, return_tensors="pt")).last_hidden_state
        for model, tok in zip(models, tokenizers, strict=True)
    )
    assert torch.equal(before, after)
    assert result.parameters == tuple(model.num_parameters() for model in models)
    assert result.tokens[0] > result.tokens[1] == len(tokenizers[1]) == models[1].config.vocab_size
    assert tokenizers[1](OTHER).input_ids == isotok.load(folders[1])(OTHER)["input_ids"]


@pytest.mark.parametrize("name", ["LlamaForCausalLM", "Qwen2ForCausalLM"])
def test_a_causal_model_chats_as_if_the_other_tokens_were_suppressed(folders, name):
    save_model(folders[0], name, padding=5, num_key_value_heads=2)
    new_ids = prune(folders[0], Texts([f" {KEPT[0]}"]), out=folders[1]).new_ids
    chat = [{"role": "user", "content": KEPT[0]}]
    old_prompt = isotok.load(folders[0]).encode_chat(chat, add_generation_prompt=True)
    tok = AutoTokenizer.from_pretrained(folders[1])
    prompt = tok.apply_chat_template(chat, add_generation_prompt=True).input_ids
    assert prompt == [new_ids[n] for n in old_prompt]
    old, new = (AutoModelForCausalLM.from_pretrained(folder) for folder in folders)
    dropped = [n for n in range(old.config.vocab_size) if n not in new_ids]
    before = old.generate(torch.tensor([old_prompt]), max_new_tokens=8, suppress_tokens=dropped)
    after = new.generate(torch.tensor([prompt]), max_new_tokens=8)
    assert after[0].tolist() == [new_ids[n] for n in before[0].tolist()]
    assert new.generation_config.eos_token_id == tok.eos_token_id != old.config.eos_token_id


def test_sentence_transformers_modules_and_prompts_carry_over(folders, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    save_model(tmp_path / "encoder", "BertModel")
    parts = (
        modules.Transformer(str(tmp_path / "encoder")),
        modules.Pooling(16),
        modules.Dense(16, 4),
    )
    prompts = {"query": "zwei Hunde "}
    SentenceTransformer(modules=parts, prompts=prompts).save(
        str(folders[0]), create_model_card=False
    )
    prune(folders[0], Texts(KEPT), out=folders[1])
    before, after = (SentenceTransformer(str(folder)) for folder in folders)
    assert (
        before.encode(KEPT, prompt_name="query") == after.encode(KEPT, prompt_name="query")
    ).all()


def test_a_folder_with_only_a_sentencepiece_model_stays_one(folders):
    save_model(folders[0], "LlamaForCausalLM", vocab_size=32000, pad_token_id=0, eos_token_id=2)
    (folders[0] / "tokenizer.json").unlink()
    (folders[0] / "tokenizer.model").symlink_to(source("vocab/mistral/tokenizer.model.v1"))
    write_json(folders[0] / "tokenizer_config.json", {"tokenizer_class": "LlamaTokenizer"})
    prune(folders[0], Texts(KEPT), out=folders[1])
    before, after = (AutoTokenizer.from_pretrained(folder) for folder in folders)
    assert [before.tokenize(text) for text in KEPT] == [after.tokenize(text) for text in KEPT]
    ids = isotok.load(folders[1]).encode(OTHER[0])
    assert after.encode(OTHER[0], add_special_tokens=False) == ids
    assert AutoModelForCausalLM.from_pretrained(folders[1]).config.vocab_size == len(after)


def test_whisper_keeps_its_class_and_its_prompt(tmp_path):
    new_ids = prune("openai/whisper-tiny", Texts(KEPT), out=tmp_path / "out").new_ids
    before, after = (
        transformers.AutoProcessor.from_pretrained(name).get_decoder_prompt_ids("transcribe", "de")
        for name in ("openai/whisper-tiny", tmp_path / "out")
    )
    assert after == [(place, new_ids[n]) for place, n in before]
    generation = json.loads((tmp_path / "out/generation_config.json").read_text())
    tok = isotok.load(tmp_path / "out")
    assert generation["lang_to_id"]["<|de|>"] == tok.token_to_id("<|de|>")
    assert generation["no_timestamps_token_id"] + 1 == tok.token_to_id("<|0.00|>")
    assert max(generation["suppress_tokens"]) < tok.vocab_size


def test_a_multilingual_encoder_for_two_languages_has_under_35_percent(tmp_path):
    from sentence_transformers import SentenceTransformer

    name, out = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", tmp_path / "out"
    files = [data_path(f"ntrex/newstest2019-{part}.txt") for part in ("src.eng", "ref.deu")]
    result = isotok_cli("prune", name, *files, "-o", out)
    before, after = (SentenceTransformer(str(model)) for model in (name, out))
    sizes = [sum(p.numel() for p in model.parameters()) for model in (before, after)]
    assert sizes[1] < 0.35 * sizes[0] and f"{sizes[1]:,}" in result.out
    lines = ntrex_lines("eng")[::200] + ntrex_lines("deu")[::200]
    assert (before.encode(lines) == after.encode(lines)).all()
