import json
from dataclasses import replace

import pytest
from support.command_line import isotok_cli
from support.shared_data import load, source
from support.trained import (
    assert_lossless,
    assert_references_agree,
    awkward_texts,
    contents,
    sample,
    sample_lines,
    write,
)

import isotok
from isotok.compile.pre_tokenizers import model_spells_bytes
from isotok.spec import ByteLevel, Pattern, Spec, Split
from isotok.spec.byte_alphabet import unspell
from isotok.train import extend, patterns, train
from isotok.train.pieces import BYTES

GPT2 = "openai-community/gpt2"
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def text(tmp_path):
    """Hindi and Tamil, with quoted English that must not be learnt."""
    lines = [*sample_lines("hi"), *sample_lines("ta"), "Zxqvw “zxqvw” 12.5%, " * 60]
    return write(tmp_path / "new.txt", "\n".join(lines) + "\n")


@pytest.mark.parametrize("name", [GPT2, "vocab/qwen3", "vocab/llama2", "p50k_base"])
def test_old_ids_stay_and_new_ones_are_reachable(tmp_path, text, name):
    old, folder = load(name), tmp_path / "out"
    result = extend(old, text, 300, out=folder)
    new, size = isotok.load(folder), old.vocab_size
    assert new.vocab_size == size + 300 and new.special_tokens == old.special_tokens
    assert all(new.id_to_token(n) == old.id_to_token(n) for n in range(size))
    english = [*sample_lines("en"), *sample_lines("es"), "Zxqvw “zxqvw” 12.5%, ❤️"]
    assert new.encode_batch(english).tolist() == old.encode_batch(english).tolist()

    replaces = json.loads((folder / "new_tokens.json").read_bytes())
    assert list(replaces) == [str(n) for n in range(size, size + 300)]
    assert result.scripts == ["Devanagari", "Tamil"]
    for new_id, old_ids in replaces.items():
        assert new.token_bytes(int(new_id)) == b"".join(map(old.token_bytes, old_ids))
    assert_reachable(folder, range(size, size + 300))

    (row,) = result.rows
    content = text.read_text(encoding="utf-8")
    assert (row.before, row.after) == (old.count(content), new.count(content))
    assert row.after < 0.8 * row.before
    texts = [t for t in awkward_texts() if model_spells_bytes(new.spec) or "\u2581" not in t]
    assert_lossless(new, [old.normalize(t) for t in texts] if "qwen" in name else texts)
    assert_references_agree(folder, texts)


def assert_reachable(folder, ids):
    """The reference's merges, run on a token's own text, end in that token."""
    from tokenizers import Tokenizer

    model = Tokenizer.from_file(str(folder / "tokenizer.json")).model
    for token_id in ids:
        assert [token.id for token in model.tokenize(model.id_to_token(token_id))] == [token_id]


def test_the_command_names_the_floor_and_ends_with_a_table(tmp_path):
    hindi, base = "\n".join(sample_lines("hi")) + "\n", load(GPT2)
    command = ["extend", "-t", GPT2, sample("hi"), "--add=500", "--held-out", sample("en")]
    cut = isotok_cli(*command, "-o", tmp_path / "cut", "--no-keep-marks")
    kept = isotok_cli(*command, "-o", tmp_path / "kept")
    assert "extended for Devanagari.\nnew_tokens.json lists the 500 new ones.\n" in kept.out
    assert (
        isotok_cli(*command, "-o", tmp_path / "same", "--keep-marks", "--keep-normalizer").status
        == 0
    )
    assert contents(tmp_path / "same") == contents(tmp_path / "kept")
    floor, lifted = (len(isotok.load(tmp_path / name).split(hindi)) for name in ("cut", "kept"))
    assert f"below {floor:,} tokens. --keep-marks lowers that floor to {lifted:,}." in cut.err
    after = isotok.load(tmp_path / "kept").count(hindi)
    assert lifted <= after < floor
    trained_on, held_out = (line.split() for line in kept.out.splitlines()[-2:])
    assert trained_on[-4:-2] == [f"{base.count(hindi):,}", f"{after:,}"]
    assert held_out[-2] == "+0.0%"


@pytest.mark.parametrize("add_prefix_space", [False, True])
def test_keeping_marks_changes_only_words_of_the_scripts(add_prefix_space):
    spec = Spec(BYTES, pre_tokenizers=(ByteLevel(add_prefix_space, use_regex=True),))
    wider = patterns.keeping_marks(spec, ["Devanagari"])
    old, new = isotok.Tokenizer(spec), isotok.Tokenizer(wider)
    for line in [*sample_lines("en"), *sample_lines("th"), " it's  ❤️ 12 cafe\u0301 \u093e\u0967\n"]:
        assert new.split(line) == old.split(line)
    assert new.split(" किताब है") == [" किताब", " है"]
    twice = isotok.Tokenizer(patterns.keeping_marks(wider, ["Thai"]))
    assert twice.split(" किताब ที่นี่ cafe\u0301") == [" किताब", " ที่นี่", " cafe", "\u0301"]


@pytest.mark.parametrize("pattern", [r"\p{L}{1,20}", r"[\p{L}+-]+", r"\\p\{L\}+|\p{L}"])
def test_a_pattern_that_cannot_be_widened_is_extended_as_it_is(pattern):
    splits = (Split(Pattern(pattern, "oniguruma")), ByteLevel())
    result = extend(isotok.Tokenizer(Spec(BYTES, pre_tokenizers=splits)), sample("hi"), 10)
    assert result.tokenizer.spec.pre_tokenizers == splits and len(result.replaces) == 10
    assert "no new token crosses a mark" in result.notes[-1]


@pytest.mark.parametrize(("name", "language"), [(GPT2, "ru"), ("vocab/gptoss", "hi")])
def test_a_pattern_that_cuts_none_of_the_marks_stays(name, language):
    assert (
        extend(load(name), sample(language), 10).tokenizer.spec.pre_tokenizers
        == load(name).spec.pre_tokenizers
    )


def test_the_normaliser_stays_unless_it_is_asked_to_go():
    base = isotok.Tokenizer(
        replace(train(sample("en"), 300).spec, normalizers=(isotok.spec.UnicodeForm("NFC"),))
    )
    kept = extend(base, sample("hi"), 10)
    assert kept.tokenizer.encode("e\u0301") == base.encode("\xe9")
    assert "does not decode every text to itself: text comes back in NFC" in kept.notes[0]
    dropped = extend(base, sample("hi"), 10, keep_normalizer=False)
    assert_lossless(dropped.tokenizer, ["e\u0301 \u095b"])
    assert "NFC normaliser is left out" in dropped.notes[0]


@pytest.mark.parametrize("name", ["vocab/llama2", SMOL])
def test_the_whole_config_survives(tmp_path, name):
    from transformers import AutoTokenizer

    result = extend(load(name), sample("hi"), 10, out=tmp_path)
    assert (
        isotok.load(tmp_path).spec.config == result.tokenizer.spec.config == load(name).spec.config
    )
    old, new = map(AutoTokenizer.from_pretrained, (source(name), tmp_path))
    for setting in (
        *("special_tokens_map", "added_tokens_decoder", "chat_template", "padding_side"),
        *("model_max_length", "model_input_names", "clean_up_tokenization_spaces"),
    ):
        assert getattr(new, setting) == getattr(old, setting)
    assert new("Hello there", "Hi") == old("Hello there", "Hi")


@pytest.mark.parametrize("content", ["<|audio|>", "Köln", "♥"])
def test_a_token_that_only_the_config_declares_keeps_its_id(tmp_path, content):
    load(SMOL).save(tmp_path)
    config = json.loads((tmp_path / "tokenizer_config.json").read_bytes())
    config["added_tokens_decoder"]["49152"] = {"content": content, "special": False}
    write(tmp_path / "tokenizer_config.json", json.dumps(config))
    write(tmp_path / "chat_template.jinja", content + "{{ messages[0].content }}")
    result = extend(tmp_path, sample("hi"), 50, out=tmp_path, force=True)
    assert list(result.replaces) == list(range(49153, 49203))
    new = isotok.load(tmp_path)
    assert new.encode_chat([{"role": "user", "content": "Hi"}]) == [49152, 26843]
    assert_references_agree(tmp_path, [content + "Hi", *sample_lines("hi")], decoding=False)


@pytest.mark.parametrize("content", ["", "2024\n"])
def test_a_file_without_letters_does_not_change_english_ids(tmp_path, text, content):
    base = train(sample("en"), 300)
    result = extend(base, [text, write(tmp_path / "more.txt", content)], 100)
    assert result.tokenizer.encode("Zxqvw “zxqvw”") == base.encode("Zxqvw “zxqvw”")
    assert result.notes == []


def test_latin_text_is_learnt_with_a_note_and_a_short_one_says_so(tmp_path):
    result = extend(train(sample("en"), 300), write(tmp_path / "sw.txt", "kwkw"), 50)
    assert [unspell(result.tokenizer.id_to_token(n)) for n in result.replaces] == [b"kw", b"kwkw"]
    assert "English text may get new ids" in result.notes[0]
    assert "only 2 of the 50 tokens" in result.notes[1]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("google-bert/bert-base-uncased", "is a WordPiece tokenizer"),
        ("vocab/mistral/tokenizer.model.v1", "use the model's tokenizer.json"),
    ],
)
def test_other_bases_are_refused(name, message):
    with pytest.raises(isotok.UnsupportedError, match=message):
        extend(source(name), sample("hi"), 10)


def test_what_cannot_be_done_is_refused():
    with pytest.raises(isotok.InputError, match="add must be 1 or more"):
        extend(GPT2, sample("hi"), 0)
    with pytest.raises(isotok.UnsupportedError, match="SARF"):
        extend(train(sample("ar"), 500, morphemes="auto", sarf=True), sample("hi"), 10)
    with pytest.raises(isotok.InputError, match="'Hindi' is no Unicode script"):
        extend(GPT2, sample("hi"), 10, scripts=["Hindi"])
    with pytest.raises(isotok.InputTypeError, match="list of names"):
        extend(GPT2, sample("hi"), 10, scripts="Deva")
