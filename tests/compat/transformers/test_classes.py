"""The drop-in is the model's own class: loaded, changed, copied and saved like it."""

import copy
import json
import pickle
import subprocess
import sys
from dataclasses import replace

import pytest
import tokenizers
import transformers
from support.auto_tokenizers import BERT, GPT2, SMOL, T5, assert_same, files, fresh_pair, pair
from support.shared_data import load, source

from isotok.compat.tokenizers import Tokenizer as Backend
from isotok.compat.transformers import AutoTokenizer, wrap
from isotok.errors import InputTypeError, UnsupportedError
from isotok.tokenizer import core_of

TEXT = "Héllo  wörld, 12345 <new> नमस्ते"
WORDS = ["<s>", "<pad>", "</s>", "<unk>", "▁", "a", "b", "▁a", "▁b"]
BPE = {"vocab": {word: i for i, word in enumerate(WORDS)}, "merges": [("▁", "a"), ("▁", "b")]}


def both(stock):
    return stock, wrap(stock)


def is_ours(tok):
    return isinstance(tok.backend_tokenizer, Backend)


def test_from_pretrained_takes_transformers_arguments():
    ours = AutoTokenizer.from_pretrained(GPT2, add_prefix_space=True, padding_side="left")
    stock = transformers.AutoTokenizer.from_pretrained(GPT2, add_prefix_space=True)
    assert isinstance(ours, transformers.GPT2Tokenizer)
    assert is_ours(ours)
    assert ours.padding_side == "left"
    assert ours.encode("Hello") == stock.encode("Hello") == [18435]


def test_where_transformers_departs_from_the_file_so_does_the_drop_in():
    text = "a  1"
    ids = assert_same(pair(SMOL), lambda tok: tok.encode(text))
    assert ids != load(SMOL).encode(text)
    assert wrap(load(SMOL)).encode(text) == load(SMOL).encode(text)


def test_wrap_leaves_its_argument_alone():
    for original in fresh_pair(GPT2):
        before = repr(original), type(original), type(original.backend_tokenizer)
        wrap(original).add_special_tokens({"pad_token": "<pad>", "extra_special_tokens": ["<a>"]})
        assert (repr(original), type(original), type(original.backend_tokenizer)) == before


@pytest.mark.parametrize("name", [BERT, SMOL, T5, "FacebookAI/roberta-base"])
def test_a_changed_tokenizer_encodes_and_saves_as_the_stock_one(name, tmp_path):
    stock, ours = twins = fresh_pair(name)
    changes = [
        lambda tok: tok.add_tokens(["<new>", "wörld", "the"]),
        lambda tok: tok.add_tokens(transformers.AddedToken("123", lstrip=True, single_word=True)),
        lambda tok: tok.add_special_tokens({"pad_token": "<p>", "extra_special_tokens": ["<new>"]}),
        lambda tok: setattr(tok, "add_eos_token", True),
        lambda tok: setattr(tok.backend_tokenizer, "normalizer", tokenizers.normalizers.NFKD()),
    ]
    for change in changes:
        assert_same(twins, change)
        assert_same(twins, lambda tok: (len(tok), tok.vocab_size, repr(tok)))
        assert_same(twins, lambda tok: tok([TEXT, "a"], padding=True, truncation=True))
    assert ours.get_vocab() == stock.get_vocab()
    stock.save_pretrained(tmp_path / "stock")
    ours.save_pretrained(tmp_path / "ours")
    assert files(tmp_path / "ours") == files(tmp_path / "stock")


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda tok: pickle.loads(pickle.dumps(tok))]
)
def test_a_copy_stays_on_our_engine(duplicate):
    stock, ours = pair(BERT)
    twin = duplicate(ours)
    assert type(twin) is type(ours)
    assert is_ours(twin)
    assert_same((stock, twin), lambda tok: tok(TEXT))
    assert_same((stock(TEXT), ours(TEXT)), lambda inputs: duplicate(inputs).word_ids())


def test_a_deep_copy_changes_alone():
    _, ours = pair(BERT)
    twin = copy.deepcopy(ours)
    twin.add_tokens("<new>")
    assert twin.tokenize("<new>") == ["<new>"] != ours.tokenize("<new>")


def test_a_pickle_opens_in_a_new_process():
    _, ours = fresh_pair(BERT)
    ours.add_tokens("<new>")
    program = (
        "import pickle, sys; tok, text = pickle.load(sys.stdin.buffer);"
        "print(type(tok).__name__, type(tok.backend_tokenizer).__module__[:6], tok.encode(text))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", program], input=pickle.dumps((ours, TEXT)), text=False
    )
    assert output.decode().strip() == f"BertTokenizer isotok {ours.encode(TEXT)}"


def test_every_way_to_a_new_tokenizer_stays_on_our_engine():
    stock, ours = pair(BERT)
    ways = [
        lambda tok: type(tok).from_pretrained(BERT),
        lambda tok: type(tok)(vocab={"[UNK]": 0, "hello": 1}),
        lambda tok: tok.train_new_from_iterator(["hello hello"], 100, show_progress=False),
    ]
    for way in ways:
        made = way(ours)
        assert is_ours(made)
        assert made.tokenize("hello there") == way(stock).tokenize("hello there")
    made._tokenizer = stock.backend_tokenizer
    assert is_ours(made)
    assert made.encode(TEXT) == stock.encode(TEXT)


def test_a_subclass_made_at_run_time_keeps_its_methods():
    ours = copy.copy(pair(BERT)[1])

    class Counting(type(ours)):
        def count(self, text):
            return len(self.tokenize(text))

    ours.__class__ = Counting
    for tok in (copy.deepcopy(ours), wrap(ours), Counting.from_pretrained(BERT)):
        assert is_ours(tok)
        assert tok.count("one two") == 2


@pytest.mark.parametrize("insists", [False, True])
def test_spaces_are_cleaned_up_for_bpe_only_on_insistence(insists):
    options = {"clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output": insists}
    twins = fresh_pair(GPT2, clean_up_tokenization_spaces=True, **options)
    text = assert_same(twins, lambda tok: tok.decode(tok.encode("Yes .")))
    assert text == ("Yes." if insists else "Yes .")


def test_whisper_keeps_its_prompts_and_timestamps():
    def use(tok):
        tok.set_prefix_tokens(language="hindi", task="translate", predict_timestamps=True)
        ids = tok.encode("<|0.00|> Hello there<|1.20|>")
        return (
            ids,
            tok.get_prompt_ids("Names"),
            tok.decode(ids, decode_with_timestamps=True),
            tok.decode(ids, skip_special_tokens=True, output_offsets=True),
        )

    assert "<|hi|><|translate|>" in assert_same(fresh_pair("openai/whisper-tiny"), use)[2]


def test_t5_keeps_its_sentinels():
    twins = fresh_pair(T5)
    ids = assert_same(twins, lambda tok: tok.encode("The <extra_id_0> walks"))
    assert 32099 in ids
    assert assert_same(twins, lambda tok: tok.decode(ids, skip_special_tokens=True)) == "The walks"


def test_nllb_switches_languages():
    def use(tok):
        first = tok(["a b"], text_target=["b"])
        tok.src_lang = "hin_Deva"
        return first, tok("a b")

    stock = transformers.NllbTokenizer(**BPE, src_lang="eng_Latn", tgt_lang="fra_Latn")
    first, second = assert_same(both(stock), use)
    starts = [first.input_ids[0][0], first.labels[0][0], second.input_ids[0]]
    assert stock.convert_ids_to_tokens(starts) == ["eng_Latn", "fra_Latn", "hin_Deva"]


def test_nllb_compiles_no_engine_for_a_language_that_it_has_just_had():
    ours = wrap(transformers.NllbTokenizer(**BPE, src_lang="eng_Latn", tgt_lang="fra_Latn"))
    ours("a")
    engine = ours.backend_tokenizer.current()
    ours("a", text_target="b")
    assert ours.backend_tokenizer.current() is engine
    for language in ("hin_Deva", "deu_Latn", "spa_Latn", "rus_Cyrl", "tha_Thai"):
        ours.src_lang = language
        assert ours("a").input_ids[0] == ours.convert_tokens_to_ids(language)
        assert (
            core_of(ours.backend_tokenizer.current()).compiled.model
            is core_of(engine).compiled.model
        )
    ours.add_tokens("ab")
    assert ours.tokenize("ab") == ["ab"]


def test_an_unknown_token_that_the_text_spells():
    stock = transformers.AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base")
    text = "a <unk>n't \U000f0000<unk>k"
    assert_same(both(stock), lambda tok: tok(text, split_special_tokens=True).tokens())


def test_code_llama_fills_in():
    stock = transformers.CodeLlamaTokenizer(**BPE)
    ids = assert_same(both(stock), lambda tok: [tok("a <FILL_ME> b"), tok("a b")])[0].input_ids
    assert stock.suffix_id in ids


def test_layoutlm_gives_each_token_its_box():
    stock = transformers.LayoutLMv2Tokenizer(vocab=pair(BERT)[0].get_vocab())
    options = {"boxes": [[1, 2, 3, 4], [5, 6, 7, 8]], "word_labels": [1, 2]}
    inputs = assert_same(both(stock), lambda tok: tok(["a", "tokenizer"], **options))
    assert inputs.labels == [-100, 1, 2, -100, -100]


def test_a_class_from_the_models_folder_is_saved_with_its_code(tmp_path):
    folder = tmp_path / "model"
    pair(BERT)[0].save_pretrained(folder)
    (folder / "loud.py").write_text(
        "from transformers import TokenizersBackend\n"
        "class LoudTokenizer(TokenizersBackend):\n"
        "    def _decode(self, *args, **kwargs):\n"
        "        return super()._decode(*args, **kwargs).upper()\n"
    )
    config = json.loads((folder / "tokenizer_config.json").read_bytes())
    config["auto_map"] = {"AutoTokenizer": [None, "loud.LoudTokenizer"]}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    stock, ours = both(transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=True))
    assert ours.decode([7592]) == "HELLO"
    stock.save_pretrained(tmp_path / "stock")
    ours.save_pretrained(tmp_path / "ours")
    assert files(tmp_path / "ours") == files(tmp_path / "stock")


@pytest.mark.parametrize("name", [BERT, SMOL, "p50k_base"])
def test_wrap_takes_our_own_tokenizer(name, tmp_path):
    own = load(name).with_tokens(["<new>"])
    ours = wrap(own)
    assert is_ours(ours)
    assert (ours.name_or_path, ours.eos_token_id) == (own.spec.origin.source, own.eos_token_id)
    ours.save_pretrained(tmp_path)
    for tok in (ours, transformers.AutoTokenizer.from_pretrained(tmp_path)):
        assert tok(TEXT).data == own(TEXT, parse_special=True)


@pytest.mark.parametrize("name", [BERT, SMOL, "FacebookAI/roberta-base", "google-t5/t5-small"])
def test_wrap_gives_what_transformers_loads_from_the_saved_files(name, tmp_path):
    own = load(name)
    named = {**own.spec.config.named_tokens, "image_token": "a"}
    own = type(own)(replace(own.spec, config=replace(own.spec.config, named_tokens=named)))
    own.save(tmp_path)
    ours, stock = wrap(own), transformers.TokenizersBackend.from_pretrained(tmp_path)
    assert ours.backend_tokenizer.to_str() == stock.backend_tokenizer.to_str()
    for each in ("special_tokens_map", "all_special_tokens", "chat_template", "model_max_length"):
        assert getattr(ours, each) == getattr(stock, each), each


def test_what_transformers_could_not_load_back_is_refused():
    with pytest.raises(UnsupportedError, match=r"could not save .* from a tokenizer\.json"):
        wrap(load("vocab/mistral/tokenizer.model.v1"))


def test_a_class_that_encodes_with_its_own_code_is_refused():
    with pytest.raises(UnsupportedError, match=r"ByT5Tokenizer .* transformers' own AutoTokenizer"):
        wrap(transformers.ByT5Tokenizer())


def test_a_pipeline_with_a_part_in_python_is_refused():
    class Halves:
        def pre_tokenize(self, text):
            text.split(lambda _, part: [part[:1], part[1:]])

    stock = transformers.BertTokenizer()
    stock.backend_tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.PreTokenizer.custom(Halves())
    with pytest.raises(UnsupportedError, match="Python"):
        wrap(stock)


def test_mistrals_own_backend_is_refused_with_a_way_out(tmp_path):
    pair(BERT)[0].backend_tokenizer.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "config.json").write_text('{"model_type": "mistral"}')
    (tmp_path / "tekken.json").symlink_to(source("vocab/mistral/tekken_240718.json"))
    with pytest.raises(UnsupportedError, match="mistral_format=False"):
        AutoTokenizer.from_pretrained(tmp_path)
    assert is_ours(AutoTokenizer.from_pretrained(tmp_path, mistral_format=False))


@pytest.mark.parametrize("value", [GPT2, None, tokenizers.Tokenizer(tokenizers.models.BPE())])
def test_wrap_names_what_it_takes(value):
    with pytest.raises(InputTypeError, match="a tokenizer of transformers or isotok"):
        wrap(value)
