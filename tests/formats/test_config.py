"""A folder's config, with transformers as the reference: at load, and after saving."""

import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download
from support.shared_data import data_path, load, source
from support.tokenizer_files import added, byte_vocab, document, write_json
from transformers import AutoTokenizer

import isotok
from isotok import formats, spec
from isotok.errors import FormatError
from isotok.verify import Comparison, its_reference

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
TEXTS = ["Hello there world", "Hi"]


def copy_of(name, folder, files=("tokenizer.json",), **changes):
    """A folder with these files of the model, and its config with `changes`."""
    folder.mkdir(exist_ok=True)

    def path(file):
        return (
            data_path(f"{name}/{file}")
            if name.startswith("vocab/")
            else hf_hub_download(name, file)
        )

    for file in files:
        shutil.copyfile(path(file), folder / file)
    config = json.loads(Path(path("tokenizer_config.json")).read_bytes())
    listing = config.get("added_tokens_decoder", {}) | changes.pop("declared", {})
    write_json(
        folder / "tokenizer_config.json", config | {"added_tokens_decoder": listing} | changes
    )
    return folder


def entry(content, **flags):
    return {key: value for key, value in added(content, **flags).items() if key != "id"}


def settings_of(auto):
    limit = auto.model_max_length if auto.model_max_length < 1e20 else None
    names = list(auto.model_input_names)
    return auto.special_tokens_map, auto.padding_side, auto.truncation_side, limit, names


def resolved(tokenizer):
    config = tokenizer.spec.config
    sides = config.padding_side, config.truncation_side
    return config.named_tokens, *sides, config.model_max_length, list(config.model_input_names)


def wrong_facts(tokenizer):
    return [fact for fact in its_reference(tokenizer).facts if fact.ours != fact.theirs]


@pytest.mark.parametrize(
    "name",
    [
        *("openai-community/gpt2", "FacebookAI/roberta-base", "google-t5/t5-small", RERANKER, SMOL),
        *("distilbert/distilbert-base-cased-distilled-squad", "openai/whisper-tiny"),
        *("vocab/llama2", "vocab/gemma3", "vocab/deepseek_v3", "vocab/qwen3"),
    ],
)
def test_the_config_is_transformers_and_survives(name, tmp_path):
    tokenizer = load(name)
    expected = settings_of(AutoTokenizer.from_pretrained(source(name)))
    assert resolved(tokenizer) == expected
    assert pickle.loads(pickle.dumps(tokenizer.spec.config)) == tokenizer.spec.config
    tokenizer.save(tmp_path)
    saved = formats.read(tmp_path)
    assert (saved.config, set(saved.added_tokens)) == (
        tokenizer.spec.config,
        set(tokenizer.spec.added_tokens),
    )
    assert settings_of(AutoTokenizer.from_pretrained(tmp_path)) == expected


def test_a_saved_reranker_gives_the_same_score(tmp_path):
    transformers = pytest.importorskip("transformers")
    pytest.importorskip("torch")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(RERANKER)
    load(RERANKER).save(tmp_path)
    pair = "How many people live in Berlin?", "Berlin has 3.5 million inhabitants."
    tokenizers = [AutoTokenizer.from_pretrained(place) for place in (RERANKER, tmp_path)]
    scores = {
        model(**tokenizer(*pair, return_tensors="pt")).logits.item()
        for tokenizer in (*tokenizers, isotok.load(tmp_path))
    }
    assert len(scores) == 1


def test_gemma_pads_on_the_left():
    assert load("vocab/gemma2")(TEXTS, padding=True).input_ids[1] == [0, 0, 2, 2151]


PADDING = {
    "strategy": "BatchLongest",
    "direction": "Left",
    "pad_to_multiple_of": None,
    "pad_id": 256,
    "pad_type_id": 0,
    "pad_token": "ab",
}
TRUNCATION = {"direction": "Left", "max_length": 9, "strategy": "LongestFirst", "stride": 0}


@pytest.mark.parametrize(
    ("parts", "config", "model"),
    [
        ({"padding": PADDING, "truncation": TRUNCATION}, {"max_len": 77}, None),
        ({"padding": PADDING}, {"padding_side": "right", "pad_token": "abc"}, None),
        (
            {"padding": PADDING | {"direction": "Right"}},
            {"tokenizer_class": "GemmaTokenizer"},
            None,
        ),
        ({}, {"tokenizer_class": "CodeGenTokenizer", "max_len": 5, "model_max_length": 6}, None),
        ({}, {"tokenizer_class": "CohereTokenizerFast", "unk_token": None}, None),
        ({}, {"tokenizer_class": "LlamaTokenizer"}, None),
        ({}, {"tokenizer_class": "GemmaTokenizer"}, "phi3"),
        ({}, {"tokenizer_class": "GPT2Tokenizer"}, "qwen2"),
        ({}, {"tokenizer_class": None}, "gemma2"),
        (
            {},
            {"extra_special_tokens": {"audio": "<a>"}, "additional_special_tokens": ["<b>"]},
            None,
        ),
    ],
)
def test_defaults_come_from_the_class_and_the_file(tmp_path, parts, config, model):
    write_json(tmp_path / "tokenizer.json", document(added_tokens=[], **parts))
    write_json(
        tmp_path / "tokenizer_config.json", {"tokenizer_class": "TokenizersBackend"} | config
    )
    if model:
        write_json(tmp_path / "config.json", {"model_type": model})
    tokenizer, auto = isotok.load(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    assert resolved(tokenizer) == settings_of(auto)
    assert tokenizer.special_tokens == auto.get_added_vocab()


def test_a_config_survives_in_our_own_format(tmp_path):
    folder = copy_of("vocab/llama2", tmp_path / "in", (), model_max_length=9, chat_template="x")
    shutil.copyfile(data_path("vocab/mistral/tokenizer.model.v1"), folder / "tokenizer.model")
    tokenizer = isotok.load(folder)
    assert tokenizer.spec.config.padding_side == "left"
    assert [path.name for path in tokenizer.save(tmp_path / "out")] == ["isotok.json"]
    assert formats.read(tmp_path / "out").config == tokenizer.spec.config


def test_a_token_that_only_the_config_declares(tmp_path):
    template = "<|audio|>{{ messages[0].content }}"
    copy_of(SMOL, tmp_path, declared={"49152": entry("<|audio|>")}, chat_template=template)
    tokenizer = isotok.load(tmp_path)
    assert tokenizer.encode_chat([{"role": "user", "content": "Hi"}]) == [49152, 26843]
    assert 49152 not in tokenizer.encode("<|audio|>")
    assert tokenizer.vocab_size == 49153
    assert wrong_facts(tokenizer) == []


@pytest.mark.parametrize(
    ("name", "text", "ids"),
    [
        ("vocab/internlm2", "<|im_start|><|plugin|><|im_end|>", [92543, 92538, 92542]),
        ("vocab/chatglm3", "[gMASK]sop<|user|><|assistant|>", [64790, 64792, 64795, 64796]),
    ],
)
def test_the_configs_ids_are_the_right_ones(name, text, ids, tmp_path):
    load(name).save(tmp_path)
    for tokenizer in (load(name), isotok.load(tmp_path)):
        assert tokenizer.encode(text, parse_special=True) == ids
        assert tokenizer.decode(ids) == text
    assert AutoTokenizer.from_pretrained(tmp_path).encode(text, add_special_tokens=False) == ids


def test_a_control_token_that_is_a_word_is_not_found_in_text():
    assert 64792 not in load("vocab/chatglm3").encode("philosophy, a sop")


@pytest.mark.parametrize(
    "config",
    [
        {"added_tokens_decoder": {"258": entry("<x>")}},
        {"eos_token": "<x>"},
        {"image_token": "<x>"},
        {"additional_special_tokens": ["<x>"]},
    ],
)
def test_a_token_that_only_the_config_marks_special(tmp_path, config):
    write_json(
        tmp_path / "tokenizer.json", document(added_tokens=[added("<x>", 258, special=False)])
    )
    write_json(tmp_path / "tokenizer_config.json", config)
    tokenizer = isotok.load(tmp_path)
    assert tokenizer.special_tokens == {"<x>": 258}
    assert tokenizer.decode([258], skip_special_tokens=True) == ""


@pytest.mark.parametrize(
    ("in_file", "in_config", "outcome"),
    [
        ("<|reserved_0|>", {"258": "<a>"}, {"<a>": 258}),
        ("<a>", {"258": "<|reserved_0|>"}, {"<a>": 258}),
        ("<a>", {"300": "<a>"}, {"<a>": 258}),
        ("<a>", {"258": "<b>"}, "gives that id to '<a>'"),
        ("<a>", {"256": "<b>"}, "gives that id to 'ab'"),
        ("<a>", {"259": "ab"}, "gives it the id 256"),
        ("<a>", {"99999": "<b>"}, "ends at 258"),
    ],
)
def test_two_files_that_disagree_on_a_token(tmp_path, in_file, in_config, outcome):
    write_json(tmp_path / "tokenizer.json", document(added_tokens=[added(in_file, 258)]))
    listing = {key: entry(text) for key, text in in_config.items()}
    write_json(tmp_path / "tokenizer_config.json", {"added_tokens_decoder": listing})
    if isinstance(outcome, dict):
        assert isotok.load(tmp_path).special_tokens == outcome
    else:
        with pytest.raises(FormatError, match=outcome):
            isotok.load(tmp_path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ({"vocab": byte_vocab("<unused>") | {"x": "7"}, "merges": []}, "not a whole number"),
        ({"vocab": byte_vocab("<unused>"), "merges": [["a"]]}, "not two tokens"),
        ({"vocab": byte_vocab("<unused>"), "merges": [7]}, "not two tokens"),
    ],
)
def test_a_damaged_vocabulary_beside_declared_tokens(tmp_path, damage, message):
    write_json(tmp_path / "tokenizer.json", document(model={"type": "BPE", **damage}))
    write_json(tmp_path / "tokenizer_config.json", {"added_tokens_decoder": {"256": entry("<a>")}})
    with pytest.raises(FormatError, match=rf"tokenizer\.json.*{message}"):
        isotok.load(tmp_path)


LLAMA_TEXTS = ["Hello world", " Hello", "  a b ", "<s>Hello</s> there</s>x", "", "\nनमस्ते"]


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("openai-community/gpt2", {"add_prefix_space": True, "tokenizer_class": "GPT2Tokenizer"}),
        (
            "FacebookAI/roberta-base",
            {"add_prefix_space": True, "tokenizer_class": "RobertaTokenizer"},
        ),
        (
            "openai-community/gpt2",
            {"add_prefix_space": True, "tokenizer_class": "TokenizersBackend"},
        ),
        ("vocab/qwen3", {"add_prefix_space": True}),
        (RERANKER, {"do_lower_case": False}),
        (RERANKER, {"strip_accents": False, "tokenize_chinese_chars": False}),
        (
            "distilbert/distilbert-base-cased-distilled-squad",
            {"do_lower_case": True, "tokenizer_class": "BertTokenizer"},
        ),
        ("vocab/llama2", {"add_prefix_space": False}),
        ("vocab/llama2", {"legacy": False}),
    ],
)
def test_options_beside_a_tokenizer_json(tmp_path, name, changes):
    folder = copy_of(name, tmp_path / "in", **changes)
    auto, tokenizer = AutoTokenizer.from_pretrained(folder), isotok.load(folder)
    tokenizer.save(tmp_path / "out")
    texts = [*LLAMA_TEXTS, "Héllo WORLD, 中文"]
    expected = auto(texts, add_special_tokens=False)["input_ids"]
    for ours in (tokenizer, isotok.load(tmp_path / "out")):
        assert ours.encode_batch(texts, parse_special=True).tolist() == expected
    if not auto.unk_token_id:
        assert tokenizer.decode_batch(expected) == auto.batch_decode(expected)


@pytest.mark.parametrize("changes", [{"legacy": False}, {"add_prefix_space": False}])
def test_options_beside_a_sentencepiece_model(tmp_path, changes):
    copy_of("vocab/llama2", tmp_path, (), **changes)
    shutil.copyfile(data_path("vocab/mistral/tokenizer.model.v1"), tmp_path / "tokenizer.model")
    # From the .model itself, transformers would guess another order of merges than sentencepiece's.
    auto = AutoTokenizer.from_pretrained(copy_of("vocab/llama2", tmp_path / "json", **changes))
    tokenizer = isotok.load(tmp_path)
    expected = auto(LLAMA_TEXTS, add_special_tokens=False)["input_ids"]
    assert tokenizer.encode_batch(LLAMA_TEXTS, parse_special=True).tolist() == expected
    assert tokenizer.decode(expected[0]) == LLAMA_TEXTS[0]
    assert wrong_facts(tokenizer) == []


@pytest.fixture
def clip(tmp_path):
    ends = [f"{char}</w>" for char in byte_vocab()]
    vocab = byte_vocab(*ends, "re", "red</w>", "<|startoftext|>", "<|endoftext|>")
    write_json(tmp_path / "clip/vocab.json", vocab)
    (tmp_path / "clip/merges.txt").write_text("#version: 0.2\nr e\nre d</w>\n")
    write_json(tmp_path / "clip/tokenizer_config.json", {"tokenizer_class": "CLIPTokenizer"})
    return tmp_path / "clip"


def test_clip_decodes_with_spaces(clip, tmp_path):
    AutoTokenizer.from_pretrained(clip).save_pretrained(tmp_path / "theirs")
    isotok.load(clip).save(tmp_path / "ours")
    for folder in (clip, tmp_path / "theirs", tmp_path / "ours"):
        tokenizer, auto = isotok.load(folder), AutoTokenizer.from_pretrained(folder)
        for text in ("a red fox", "é 中 red", ""):
            ids, stream = tokenizer.encode(text), tokenizer.stream()
            assert tokenizer.decode(ids) == auto.decode(ids) == text
            assert "".join(map(stream.push, ids)) + stream.flush() == text


@pytest.mark.parametrize("special", [False, True])
def test_an_added_word_decodes_to_itself(tmp_path, special):
    tokens = [added("Köln", 258, special=special), added("é", 233, special=False)]
    tokenizer = isotok.load(write_json(tmp_path / "a.json", document(added_tokens=tokens)))
    ids = tokenizer.encode("in Köln 長", parse_special=True)
    assert 258 in ids
    assert tokenizer.decode(ids) == "in Köln 長"
    assert tokenizer.token_bytes(258) == "Köln".encode()
    assert tokenizer.decode([258], skip_special_tokens=True) == ("" if special else "Köln")
    assert all(c.mismatches == 0 for c in Comparison(its_reference(tokenizer)).run(quick=True))


def test_verify_catches_what_was_lost_from_a_config(tmp_path, clip):
    def failures(description):
        checks = Comparison(its_reference(isotok.Tokenizer(description))).run(quick=True)
        return [example.input for check in checks for example in check.examples]

    whole = formats.read(copy_of(SMOL, tmp_path, declared={"49152": entry("<|audio|>")}))
    assert failures(whole) == failures(formats.read(clip)) == []
    assert "the id of <|audio|>" in failures(replace(whole, added_tokens=whole.added_tokens[:-1]))
    assert failures(replace(whole, config=replace(whole.config, padding_side="left"))) == [
        "padding_side"
    ]
    fused = (spec.NamedDecoder("ByteLevel"), spec.SuffixDecoder())
    assert failures(replace(formats.read(clip), decoders=fused))[0].startswith("the text of")


@pytest.mark.parametrize("trusted", [None, False, True])
@pytest.mark.parametrize("name", ["vocab/qwen3", SMOL])
def test_a_changed_pipeline_is_honoured_beside_a_qwen2_model(tmp_path, monkeypatch, name, trusted):
    monkeypatch.setattr(
        "transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "code")
    )
    tokenizer = isotok.Tokenizer(replace(load(name).spec, normalizers=()))
    first, second = tmp_path / "first", tmp_path / "second"
    if name == SMOL:
        write_json(first / "config.json", {"model_type": "qwen2"})
    tokenizer.save(first)
    isotok.load(first).save(second)
    write_json(second / "config.json", {"model_type": "qwen2"})
    text = "e\u0301 1234"
    auto = AutoTokenizer.from_pretrained(second, trust_remote_code=trusted)
    assert auto.encode(text) == tokenizer.encode(text) == isotok.load(second).encode(text)


@pytest.mark.parametrize("stated", [None, "LlamaTokenizerFast", "PreTrainedTokenizerFast"])
def test_a_new_tokenizer_is_honoured_when_a_qwen2_model_joins_it(tmp_path, stated):
    text, out = data_path("ntrex/newstest2019-ref.hin.txt"), tmp_path / "out"
    if stated:
        base = copy_of("vocab/qwen3", tmp_path / "base", tokenizer_class=stated)
        write_json(base / "config.json", {"model_type": "qwen2"})
        isotok.train.extend(base, text, 50, out=out)
    else:
        isotok.train.train(text, 400, out=out)
    write_json(out / "config.json", {"model_type": "qwen2"})
    tokenizer, hindi = isotok.load(out), text.read_text(encoding="utf-8")[:1500]
    AutoTokenizer.from_pretrained(out).save_pretrained(out)
    assert AutoTokenizer.from_pretrained(out).encode(hindi) == tokenizer.encode(hindi)


def test_qwens_own_pipeline_is_saved_without_code(tmp_path):
    write_json(tmp_path / "config.json", {"model_type": "qwen2"})
    written = load("vocab/qwen3").save(tmp_path)
    assert [path.name for path in written] == ["tokenizer.json", "tokenizer_config.json"]


def test_a_sarf_folder_does_not_load_in_transformers(tmp_path):
    isotok.load(data_path("released/f8ecc5a/sarf")).save(tmp_path)
    with pytest.raises(ValueError, match=r"open it with isotok\.load"):
        AutoTokenizer.from_pretrained(tmp_path)
