"""Which file a source means, and what config files add to a bare vocabulary."""

import codecs
import gc
import json

import pytest
from sentencepiece import sentencepiece_model_pb2
from support.tokenizer_files import (
    added,
    byte_vocab,
    document,
    rank_lines,
    sentencepiece_model,
    tekken_document,
    write_json,
)

from isotok.errors import FormatError, InputError, InputTypeError, SourceError, UnsupportedError
from isotok.formats import read, save
from isotok.spec import AddedToken, Config

VOCAB_TXT = "[PAD]\n[UNK]\n[CLS]\n[SEP]\na\n##b\nx\u2028y\n\x1c\n"


def put(folder, files):
    for name, content in files.items():
        if isinstance(content, dict):
            write_json(folder / name, content)
        else:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def template_of(spec):
    return [part.content for part in spec.post_processor.single]


def test_formats_are_told_by_content(tmp_path):
    files = {
        "tokenizer.json": json.dumps(document(), indent=1),
        "tekken.json": tekken_document(),
        "sentencepiece": sentencepiece_model(),
        "vocab.txt": VOCAB_TXT,
    }
    for expected, content in files.items():
        assert read(put(tmp_path, {"file": content}) / "file").origin.format == expected
    put(tmp_path, {"tokenizer.model": rank_lines()})
    assert read(tmp_path, pattern=".").origin.format == "tiktoken"


def test_tokenizer_json_wins_in_a_folder_and_a_path_picks_its_file(tmp_path):
    put(tmp_path, {"tokenizer.json": document(), "tokenizer.model": sentencepiece_model()})
    assert read(tmp_path).origin.format == "tokenizer.json"
    assert read(tmp_path / "tokenizer.model").origin.format == "sentencepiece"


def test_a_folder_must_hold_one_tokenizer(tmp_path):
    with pytest.raises(SourceError, match="holds no tokenizer"):
        read(tmp_path)
    assert read(put(tmp_path, {"a.model": sentencepiece_model()})).origin.format == "sentencepiece"
    with pytest.raises(SourceError, match=r"a\.model, b\.tiktoken"):
        read(put(tmp_path, {"b.tiktoken": rank_lines()}))


def test_config_holds_tokens_as_strings_and_only_for_usual_names(tmp_path):
    config = {"eos_token": added("ab"), "add_bos_token": True, "chat_template": "old"}
    files = {
        "tokenizer.json": document(),
        "other.json": document(),
        "tokenizer_config.json": config,
        "special_tokens_map.json": {"additional_special_tokens": [added("a"), "b"]},
        "chat_template.jinja": "new\r\n",
    }
    config = read(put(tmp_path, files)).config
    assert config == Config({"eos_token": "ab"}, ("a", "b"), chat_templates={"default": "new\n"})
    assert (config["eos_token"], config["add_bos_token"]) == ("ab", True)
    assert (config["additional_special_tokens"], config["chat_template"]) == (["a", "b"], "new\n")
    assert read(tmp_path / "other.json").config == Config()


@pytest.mark.parametrize(
    "files",
    [
        {"tokenizer.json": json.dumps(document(), indent=1)},
        {"vocab.txt": VOCAB_TXT},
        {
            "vocab.json": json.dumps(byte_vocab("ab", "##")),
            "merges.txt": "#version: 0.2\na b\n# #\n",
        },
        {"a.tiktoken": rank_lines(b"ab").decode()},
    ],
)
@pytest.mark.parametrize(("line_end", "ending"), [("\r\n", ""), (" \n", "\n\n  \n")])
def test_a_bom_and_white_space_at_line_ends_change_nothing(tmp_path, files, line_end, ending):
    options = {"pattern": "."} if "a.tiktoken" in files else {}
    clean = read(put(tmp_path, files), **options)
    for name, text in files.items():
        saved = text.removesuffix("\n").replace("\n", line_end) + ending
        put(tmp_path, {name: codecs.BOM_UTF8 + saved.encode()})
    assert read(tmp_path, **options) == clean


def test_vocab_txt_lines_are_the_references(tmp_path):
    from tokenizers.models import WordPiece

    path = put(tmp_path, {"vocab.txt": VOCAB_TXT + "b \t\n\nc\n"}) / "vocab.txt"
    assert read(path).model.vocab == WordPiece.read_file(str(path))


@pytest.mark.parametrize(
    ("extra", "config", "lowercase"),
    [("", {}, True), ("A\n", {}, False), ("A\n", {"do_lower_case": True}, True)],
)
def test_a_cased_vocab_txt_is_not_lowercased_unasked(tmp_path, extra, config, lowercase):
    put(tmp_path, {"vocab.txt": VOCAB_TXT + extra, "tokenizer_config.json": config})
    assert read(tmp_path).normalizers[0].lowercase is lowercase


def test_added_tokens_come_from_the_older_config_files(tmp_path):
    files = {
        "vocab.json": byte_vocab("ab", "model", "config"),
        "merges.txt": "a b\n",
        "added_tokens.json": {"<e>": 260, "word": 259},
        "special_tokens_map.json": {"eos_token": added("<e>", rstrip=True), "pad_token": "<p>"},
        "tokenizer_config.json": {"add_eos_token": True},
    }
    spec = read(put(tmp_path, files))
    assert spec.added_tokens == (
        AddedToken(259, "word", normalized=True),
        AddedToken(260, "<e>", special=True, rstrip=True),
        AddedToken(261, "<p>", special=True),
    )
    assert template_of(spec) == ["A", (260,)]
    assert read(tmp_path / "merges.txt").model == spec.model


def test_a_sentencepiece_folder_takes_its_configs_tokens_and_the_file_alone_does_not(tmp_path):
    size = len(read(put(tmp_path, {"tokenizer.model": sentencepiece_model()})).model.tokens)
    assert not any(token.in_text for token in read(tmp_path).added_tokens)
    config = {
        "tokenizer_class": "LlamaTokenizer",
        "add_bos_token": False,
        "add_eos_token": True,
        "added_tokens_decoder": {str(size): added("<new>")},
    }
    folder = read(put(tmp_path, {"tokenizer_config.json": config}))
    in_text = {token.content: token.id for token in folder.added_tokens if token.in_text}
    assert in_text == {"<unk>": 0, "<s>": 1, "</s>": 2, "<new>": size}
    alone = read(tmp_path / "tokenizer.model")
    assert not any(token.in_text for token in alone.added_tokens)
    assert template_of(folder) == template_of(alone) == ["A", (2,)]


def test_a_rank_file_takes_special_tokens_from_the_caller_or_else_the_config(tmp_path):
    config = {"added_tokens_decoder": {"300": added("<e>")}}
    put(tmp_path, {"tiktoken.model": rank_lines(), "tokenizer_config.json": config})
    assert read(tmp_path, pattern=".").added_tokens == (AddedToken(300, "<e>", special=True),)
    given = read(tmp_path, pattern=".", special_tokens={"<f>": 256})
    assert given.added_tokens == (AddedToken(256, "<f>", special=True),)


def edited_model(edit, **options):
    model = sentencepiece_model_pb2.ModelProto.FromString(sentencepiece_model(**options))
    edit(model)
    return {"tokenizer.model": model.SerializeToString()}


def with_class(name, files):
    return {**files, "tokenizer_config.json": {"tokenizer_class": name}}


def tekken_with(**settings):
    tekken = tekken_document()
    return {"tekken.json": {**tekken, "config": tekken["config"] | settings}}


BPE_FILES = {"vocab.json": byte_vocab("ab"), "merges.txt": "a b\n"}
PAIRS = [a + b for a in "abcdefghijkl" for b in "abcdefghijkl"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"tokenizer.model": sentencepiece_model(model_type="word")}, "model type 'word'"),
        ({"tokenizer.model": sentencepiece_model(model_type="char")}, "model type 'char'"),
        (
            edited_model(lambda m: setattr(m.denormalizer_spec, "precompiled_charsmap", b"x")),
            "a denormaliser",
        ),
        (edited_model(lambda m: m.pieces.add(piece="aaa", type=5), model_type="bpe"), "UNUSED"),
        (edited_model(lambda m: m.pieces.add(piece="az"), model_type="bpe"), "hold 'z'"),
        (with_class("XLMRobertaTokenizer", edited_model(id)), "class 'xlmroberta'"),
        (with_class("Wav2Vec2CTCTokenizer", BPE_FILES), "class 'wav2vec2ctc'"),
        (with_class("BertJapaneseTokenizer", {"vocab.txt": VOCAB_TXT}), "class 'bertjapanese'"),
        ({"vocab.json": {"a": 0}, "merges.txt": "#version"}, "not GPT-2's kind"),
    ],
)
def test_what_is_unsupported_is_named(tmp_path, files, message):
    with pytest.raises(UnsupportedError, match=message):
        read(put(tmp_path, files))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"tokenizer.json": ""}, "is empty"),
        ({"tokenizer.json": json.dumps(document())[:-9]}, "not valid JSON"),
        ({"tokenizer.json": {"hidden_size": 8, "name": "x"}}, "holds no vocabulary"),
        ({"tokenizer.json": "<!DOCTYPE html>\n<p>Sign in"}, "not valid JSON"),
        ({"tokenizer.model": "<!DOCTYPE html>\n<p>Sign in"}, "not a tokenizer file"),
        ({**BPE_FILES, "merges.txt": ""}, "merges.txt is empty"),
        ({**BPE_FILES, "tokenizer_config.json": {"model_max_length": "9"}}, "cannot be '9'"),
        ({"tokenizer.model": "version https://git-lfs.github.com/spec/v1\n"}, "git lfs pull"),
        ({"vocab.txt": VOCAB_TXT.encode("utf-16")}, "not UTF-8"),
        ({"tokenizer.json": json.dumps(document()).encode("utf-16")}, "not UTF-8"),
        ({**BPE_FILES, "vocab.json": '{"é": 0}'.encode("cp1252")}, "not UTF-8"),
        ({"tokenizer.json": document(), "tokenizer_config.json": {"eos_token": 2}}, "eos_token"),
        ({**BPE_FILES, "added_tokens.json": {"<x>": 5}}, "do not belong together"),
        ({**BPE_FILES, "vocab.json": byte_vocab(*PAIRS)}, "no merge for 143 tokens"),
        ({"a.tiktoken": rank_lines() + b"YWI"}, "line 257 is not a token"),
        ({"a.tiktoken": rank_lines() + b"YWI= 25"}, "line 257 repeats"),
        ({"a.tiktoken": rank_lines()[:-9]}, "byte 0xFF"),
        (edited_model(lambda m: m.pieces.add(piece="a")), "'a' twice"),
        (edited_model(lambda m: m.pieces.add(piece="<0x00>", type=6)), "256 byte tokens"),
        (tekken_with(default_vocab_size=999), "stated size of 999"),
        (tekken_with(version="v11"), "special_tokens is missing"),
    ],
)
def test_a_damaged_file_is_named_with_the_cause(tmp_path, files, message):
    with pytest.raises(FormatError, match=message) as caught:
        read(put(tmp_path, files))
    assert str(tmp_path) in str(caught.value)


def test_a_sentencepiece_model_cut_anywhere_is_refused(tmp_path):
    model = sentencepiece_model()
    for size in range(len(model)):
        with pytest.raises(FormatError):
            read(put(tmp_path, {"tokenizer.model": model[:size]}))


def test_half_of_a_pair(tmp_path):
    with pytest.raises(SourceError, match=r"put merges\.txt beside it"):
        read(put(tmp_path, {"vocab.json": byte_vocab()}))


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("a.tiktoken", {}, InputError, "pass pattern="),
        ("a.tiktoken", {"pattern": 5}, InputTypeError, "pattern must be a string"),
        (
            "a.tiktoken",
            {"pattern": ".", "special_tokens": ["<e>"]},
            InputTypeError,
            "must be a dict",
        ),
        ("a.tiktoken", {"pattern": ".", "special_tokens": {"": 300}}, InputError, "non-empty"),
        ("a.tiktoken", {"pattern": ".", "special_tokens": {"<e>": 7}}, InputError, "free id"),
        ("b.json", {"pattern": "."}, InputError, "not a rank file"),
        ("b.json", {"revision": "main"}, InputError, "only to hub names"),
    ],
)
def test_options_that_do_not_fit(tmp_path, name, options, error, message):
    put(tmp_path, {"a.tiktoken": rank_lines(), "b.json": document()})
    with pytest.raises(error, match=message):
        read(tmp_path / name, **options)


@pytest.mark.parametrize("limit", [float("inf"), int(1e30)])
def test_a_config_without_a_length_limit_is_read_and_saved(tmp_path, limit):
    put(
        tmp_path,
        {"tokenizer.json": document(), "tokenizer_config.json": {"model_max_length": limit}},
    )
    save(read(tmp_path), tmp_path / "out")
    assert read(tmp_path / "out").config.model_max_length is None


def test_reading_leaves_the_collector_as_it_was(tmp_path):
    put(tmp_path, {"tokenizer.json": document()})
    read(tmp_path)
    assert gc.isenabled()
    gc.disable()
    try:
        read(tmp_path)
        assert not gc.isenabled()
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"isotok_format": 2}, UnsupportedError, "upgrade isotok"),
        ({"reference": "other"}, FormatError, "reference cannot be 'other'"),
        ({"splits": [{"type": "FixedLength"}]}, FormatError, r"splits\[0\].length is missing"),
        ({"colour": 1}, FormatError, "colour is not a field"),
    ],
)
def test_our_own_format_is_checked(tmp_path, change, error, message):
    (path,) = save(read(put(tmp_path, {"a.model": sentencepiece_model()})), tmp_path / "out")
    write_json(path, json.loads(path.read_bytes()) | change)
    with pytest.raises(error, match=message):
        read(path)
