"""Folders that transformers wrote, rewritten and loaded by transformers again."""

import json
import tracemalloc

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from support.tiny_models import contents, save_model, stored_tensors, tokenizer
from support.tokenizer_files import write_json

import isotok
from isotok.checkpoint import open_checkpoint

SIZE = len(tokenizer())
UNTIED = {"tie_word_embeddings": False}
SEQ2SEQ = {
    **dict.fromkeys(("encoder_attention_heads", "decoder_attention_heads"), 2),
    **dict.fromkeys(("encoder_ffn_dim", "decoder_ffn_dim"), SIZE),
    "decoder_layers": 1,
}
# Each has tensors that are as long as the vocabulary by chance.
MODELS = {
    "LlamaForCausalLM": (
        {"intermediate_size": SIZE, **UNTIED},
        {"model.embed_tokens.weight": "input", "lm_head.weight": "output"},
    ),
    "GPT2LMHeadModel": ({"n_positions": SIZE}, {"transformer.wte.weight": "input"}),
    "PhiForCausalLM": (
        {"intermediate_size": SIZE},
        {"model.embed_tokens.weight": "input", "lm_head.weight": "output", "lm_head.bias": "bias"},
    ),
    "GPTNeoXForCausalLM": (
        {"intermediate_size": SIZE},
        {"gpt_neox.embed_in.weight": "input", "embed_out.weight": "output"},
    ),
    "MixtralForCausalLM": (
        {"intermediate_size": SIZE, "num_key_value_heads": 2, "tie_word_embeddings": True},
        {"model.embed_tokens.weight": "input"},
    ),
    "BertForMaskedLM": (
        {"max_position_embeddings": SIZE},
        {"bert.embeddings.word_embeddings.weight": "input", "cls.predictions.bias": "bias"},
    ),
    "BertForTokenClassification": (
        {"num_labels": SIZE},
        {"bert.embeddings.word_embeddings.weight": "input"},
    ),
    "BartForConditionalGeneration": (
        SEQ2SEQ,
        {"model.shared.weight": "input", "final_logits_bias": "bias"},
    ),
}


def edit(path, **changes):
    write_json(path, json.loads(path.read_text()) | changes)


def copy_to(source, out, force=False):
    checkpoint = open_checkpoint(source)
    checkpoint.write(checkpoint.output(out, force), checkpoint.spec, range(checkpoint.rows))


@pytest.fixture
def source(tmp_path):
    save_model(tmp_path / "source", "LlamaForCausalLM", **UNTIED)
    return tmp_path / "source"


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("dtype", "shard"), [(torch.float32, "1GB"), (torch.bfloat16, "12KB")])
def test_rows_are_selected_replaced_and_appended_and_nothing_else_changes(
    tmp_path, name, dtype, shard
):
    source, out, (settings, uses) = tmp_path / "source", tmp_path / "out", MODELS[name]
    save_model(source, name, dtype=dtype, shard=shard, **settings)
    files, before = contents(source), stored_tensors(source)
    checkpoint = open_checkpoint(source)
    assert {tensor.name: tensor.use for tensor in checkpoint.tensors} == uses
    copied = [*range(260), 7, *range(270, SIZE), 9, 8]
    sources = [*range(260), None, *range(270, SIZE), None, None]
    new = {t.name: checkpoint.read_rows(t, [7, 9, 8]).double() for t in checkpoint.tensors}
    checkpoint.write(checkpoint.output(out), checkpoint.spec, sources, new)

    axes = {tensor.name: tensor.axis for tensor in checkpoint.tensors}
    after = stored_tensors(out)
    assert after.keys() == before.keys() and contents(source) == files
    for key, tensor in before.items():
        wanted = tensor.index_select(axes[key], torch.tensor(copied)) if key in axes else tensor
        assert after[key].dtype == tensor.dtype and torch.equal(after[key], wanted)
    model, info = getattr(transformers, name).from_pretrained(out, output_loading_info=True)
    assert not any(info.values()) and model.config.vocab_size == len(sources)
    assert model.config.eos_token_id == sources.index(SIZE - 1)
    if shard != "1GB":
        totals = json.loads((out / "model.safetensors.index.json").read_text())["metadata"]
        assert totals["total_size"] == sum(tensor.nbytes for tensor in after.values())


def test_a_head_that_the_config_does_not_name_is_cut_and_a_stranger_is_not(tmp_path):
    save_model(tmp_path, "BertForMaskedLM")
    edit(tmp_path / "config.json", architectures=["BertModel"])
    path = tmp_path / "model.safetensors"
    tensors = load_file(path)
    table = tensors["bert.embeddings.word_embeddings.weight"]
    more = {"cls.predictions.decoder.weight": table.clone(), "probe.weight": table.clone()}
    save_file(tensors | more, path)
    assert {tensor.name for tensor in open_checkpoint(tmp_path).tensors} == {
        "bert.embeddings.word_embeddings.weight",
        "cls.predictions.bias",
        "cls.predictions.decoder.weight",
    }


def test_a_nested_config_gets_the_ids_and_the_size_that_it_left_to_defaults(tmp_path):
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    sizes["num_attention_heads"] = 2
    text = {"model_type": "llama", **sizes}
    vision = {"model_type": "clip_vision_model", "image_size": 28, "patch_size": 14, **sizes}
    config = transformers.LlavaConfig(text_config=dict(text), vision_config=vision)
    transformers.LlavaForConditionalGeneration(config).save_pretrained(tmp_path / "source")
    tokenizer().save_pretrained(tmp_path / "source")
    edit(tmp_path / "source/config.json", text_config=text)
    checkpoint = open_checkpoint(tmp_path / "source")
    checkpoint.write(checkpoint.output(tmp_path / "out"), checkpoint.spec, range(1, 400))
    config = transformers.AutoModelForImageTextToText.from_pretrained(tmp_path / "out").config
    assert (config.text_config.vocab_size, config.text_config.eos_token_id) == (399, 1)
    assert config.image_token_id == 399


def test_memory_does_not_follow_the_weights(source, tmp_path):
    path = source / "model.safetensors"
    save_file(load_file(path) | {"large": torch.zeros(1 << 24)}, path)
    checkpoint = open_checkpoint(source)
    tracemalloc.start()
    checkpoint.write(checkpoint.output(tmp_path / "out"), checkpoint.spec, range(SIZE))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 3


def test_only_files_that_stay_true_carry_over(source, tmp_path):
    stale = ["pytorch_model.bin", "onnx/model.onnx", "vocab.txt", "merges.txt", "spiece.model"]
    for name in [*stale, "consolidated.safetensors", "optimizer.pt", "LICENSE"]:
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text("old")
    copy_to(source, tmp_path / "out")
    assert sorted(contents(tmp_path / "out")) == [
        *("LICENSE", "chat_template.jinja", "config.json", "generation_config.json"),
        *("model.safetensors", "tokenizer.json", "tokenizer_config.json"),
    ]


def test_force_replaces_an_earlier_model_and_nothing_else(source, tmp_path):
    out = tmp_path / "out"
    save_model(out, "GPT2LMHeadModel", shard="12KB")
    (out / "notes.txt").write_text("mine")
    with pytest.raises(isotok.SourceError, match="holds files"):
        copy_to(source, out)
    copy_to(source, out, force=True)
    assert [path.name for path in out.glob("model*")] == ["model.safetensors"]
    assert stored_tensors(out).keys() == stored_tensors(source).keys()
    assert (out / "notes.txt").read_text() == "mine"


def test_the_source_is_never_the_output(source, tmp_path):
    (tmp_path / "link").symlink_to(source)
    for out in (source, tmp_path / "link"):
        with pytest.raises(isotok.SourceError, match="never changes"):
            copy_to(source, out, force=True)


@pytest.mark.parametrize("is_new", [True, False])
def test_an_interrupted_write_changes_nothing(source, tmp_path, is_new):
    def interrupt(*_):
        raise KeyboardInterrupt

    if not is_new:
        copy_to(source, tmp_path / "out")
    checkpoint, before = open_checkpoint(source), (contents(tmp_path), set(tmp_path.rglob("*")))
    out = checkpoint.output(tmp_path / "out", force=True)
    with pytest.raises(KeyboardInterrupt):
        checkpoint.write(out, checkpoint.spec, range(SIZE), progress=interrupt)
    assert (contents(tmp_path), set(tmp_path.rglob("*"))) == before


def quantised(folder):
    path = folder / "model.safetensors"
    save_file(load_file(path) | {"lm_head.weight_scale": torch.ones(SIZE, 1)}, path)


def with_own_code(folder):
    (folder / "modeling_own.py").write_text("raise SystemExit")
    edit(folder / "config.json", model_type="own", auto_map={"AutoConfig": "modeling_own.Config"})


def with_index(shard):
    def change(folder):
        (folder / "model.safetensors").unlink()
        write_json(folder / "model.safetensors.index.json", {"weight_map": {"a": shard}})

    return change


def cut_short(folder):
    path = folder / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-5])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (quantised, "quantised"),
        (with_own_code, "runs no code"),
        (cut_short, "cut short"),
        (with_index("model-1.safetensors"), "lacks model-1"),
        (with_index("../model.safetensors"), "a shard beside it"),
        (lambda f: (f / "model.safetensors").write_text("version https://git-lfs"), "git lfs"),
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "save_pretrained"),
        (lambda f: (f / "model.safetensors").unlink(), "without a model's weights"),
        (lambda f: (f / "config.json").unlink(), "no config.json"),
        (lambda f: (f / "config.json").rename(f / "adapter_config.json"), "merge it into"),
        (lambda f: edit(f / "config.json", vocab_size=SIZE + 1), "correct vocab_size"),
        (lambda f: edit(f / "config.json", hidden_size="wide"), "cannot build"),
        (lambda f: (f / "generation_config.json").write_text("{"), "not valid JSON"),
        (lambda f: edit(f / "generation_config.json", bad_words_ids=[3]), "not nested"),
        (lambda f: write_json(f / "modules.json", [{"type": "a.WordWeights"}]), "WordWeights"),
        (lambda f: save_model(f, "GPT2Model", vocab_size=260), "only 260 rows"),
    ],
)
def test_a_folder_that_will_not_do_says_why(source, damage, message):
    damage(source)
    with pytest.raises(isotok.IsotokError, match=message):
        open_checkpoint(source)
