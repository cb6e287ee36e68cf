import json
import random
import struct

import pytest
import tokenizers
from support.tokenizer_files import BYTE_LEVEL, TEXTS, added, byte_vocab, document, write_json

from isotok import spec
from isotok.errors import FormatError, UnsupportedError
from isotok.formats import convert, read

REPLACE = {"type": "Replace", "pattern": {"Regex": " +"}, "content": "_"}
METASPACE = {"type": "Metaspace", "replacement": "_", "prepend_scheme": "first", "split": False}
BERT = {
    "clean_text": True,
    "handle_chinese_chars": False,
    "strip_accents": True,
    "lowercase": False,
}
FRAME = {"cls": ["a", 97], "sep": ["b", 98]}


def named(*names):
    return [{"type": name} for name in names]


STEPS = {
    "normalizer": [
        *named("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt", "ByteLevel"),
        {"type": "BertNormalizer", **BERT},
        BERT,
        REPLACE,
        {"type": "Prepend", "prepend": "_"},
        {"type": "Strip", "strip_left": True, "strip_right": False},
        {"strip_left": False, "strip_right": True},
        {"type": "Sequence", "normalizers": [REPLACE, *named("NFD")]},
    ],
    "pre_tokenizer": [
        *named("Whitespace", "WhitespaceSplit", "BertPreTokenizer", "UnicodeScripts"),
        *named("Punctuation", "FixedLength"),
        METASPACE,
        {"type": "Metaspace", "replacement": "_", "add_prefix_space": True, "str_rep": "_"},
        {"type": "Digits", "individual_digits": True},
        {"type": "Split", "pattern": {"String": "."}, "behavior": "Contiguous", "invert": True},
        {**BYTE_LEVEL, "add_prefix_space": True, "use_regex": False},
    ],
    "decoder": [
        *named("ByteFallback", "Fuse"),
        REPLACE,
        METASPACE,
        {"type": "Strip", "content": " ", "start": 1, "stop": 0},
        {"prefix": "##", "cleanup": False},
        {"type": "BPEDecoder", "suffix": "</w>"},
        {"type": "CTC", "pad_token": "a", "word_delimiter_token": "b", "cleanup": True},
        {"type": "Sequence", "decoders": []},
    ],
    "model": [
        {"vocab": byte_vocab("ab"), "merges": ["#version: 0.2", "a b"], "dropout": None},
        {"vocab": {"?": 0}, "unk_token": "?"},
        {"vocab": {"?": 0}, "unk_token": "?", "continuing_subword_prefix": "@"}
        | {"max_input_chars_per_word": 7},
        {"vocab": [["?", 0], ["a", -1.5]], "unk_id": 0},
    ],
}


def load_both(tmp_path, **parts):
    """The reference's reading of the file, and of what we write after reading it."""
    path = write_json(tmp_path / "in.json", document(**parts))
    (written,) = convert(read(path), "hf", tmp_path / "out.json")
    return [tokenizers.Tokenizer.from_file(str(file)) for file in (path, written)]


@pytest.mark.parametrize(("key", "step"), [(key, step) for key in STEPS for step in STEPS[key]])
def test_each_step_is_read_and_written_as_the_reference_reads_it(tmp_path, key, step):
    original, written = load_both(tmp_path, **{key: step})
    assert json.loads(written.to_str())[key] == json.loads(original.to_str())[key]


@pytest.mark.parametrize(
    "parts",
    [
        {"pre_tokenizer": {"type": "CharDelimiterSplit", "delimiter": "o"}},
        {"post_processor": {"type": "BertProcessing", **FRAME}},
        {"post_processor": {"type": "RobertaProcessing", **FRAME}},
        {"post_processor": {**FRAME, "trim_offsets": True, "add_prefix_space": True}},
        {"post_processor": {"type": "Sequence", "processors": [BYTE_LEVEL, FRAME]}},
    ],
)
def test_respelled_steps_keep_their_effect(tmp_path, parts):
    encodings = [tok.encode(TEXTS[1], TEXTS[2]) for tok in load_both(tmp_path, **parts)]
    original, written = ((e.ids, e.type_ids, e.offsets) for e in encodings)
    assert written == original


def test_old_metaspace_without_a_prefix(tmp_path):
    old = {"type": "Metaspace", "replacement": "_", "add_prefix_space": False}
    path = write_json(tmp_path / "t.json", document(pre_tokenizer=old))
    assert read(path).pre_tokenizers == (spec.Metaspace("_", "never"),)


@pytest.mark.parametrize("seed", range(10))
def test_added_tokens_get_the_references_ids(tmp_path, seed):
    rng = random.Random(seed)
    texts = rng.choices(["ab", "a", "<x>", "<y>", "<z>", ""], k=6)
    entries = [added(text, rng.randrange(999), lstrip=rng.random() < 0.5) for text in texts]
    path = write_json(tmp_path / "t.json", document(added_tokens=entries))
    reference = tokenizers.Tokenizer.from_file(str(path)).get_added_tokens_decoder()
    ours = {token.id: (token.content, token.lstrip) for token in read(path).added_tokens}
    assert ours == {n: (token.content, token.lstrip) for n, token in reference.items()}


def test_scores_are_read_and_written_to_the_references_last_bit(tmp_path):
    rng = random.Random(0)
    doubles = [-rng.random() * 10 ** rng.randrange(-25, 25) for _ in range(2000)]
    singles = [struct.unpack("f", struct.pack("f", -rng.random() * 20))[0] for _ in range(2000)]
    vocab = [[str(n), score] for n, score in enumerate(doubles + singles)]
    original, written = load_both(tmp_path, model={"type": "Unigram", "vocab": vocab})
    held = json.loads(original.to_str())["model"]["vocab"]
    assert held != vocab
    assert [list(piece) for piece in read(tmp_path / "in.json").model.tokens] == held
    assert json.loads(written.to_str())["model"]["vocab"] == held


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"version": "2.0"}, "version '2.0'"),
        ({"model": {"type": "Magic"}}, "model has the type 'Magic'"),
        ({"model": {**document()["model"], "dropout": 0.1}}, "BPE dropout"),
        (
            {"normalizer": {"type": "Sequence", "normalizers": named("NFC", "Stem")}},
            r"normalizer.normalizers\[1\] has the type 'Stem'",
        ),
        ({"post_processor": {"type": "Sequence", "processors": [FRAME, FRAME]}}, "several"),
    ],
)
def test_what_is_unsupported_is_named(tmp_path, parts, message):
    with pytest.raises(UnsupportedError, match=message):
        read(write_json(tmp_path / "t.json", document(**parts)))


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"model": {"type": "BPE", "vocab": {}}}, "model.merges is missing"),
        ({"model": {"vocab": [["a", "high"]]}}, "pairs of a token and its score"),
        ({"model": {"vocab": [["a", 0]], "unk_id": 1}}, "unk_id is 1"),
        ({"added_tokens": [added("x", lstrip="yes")]}, r"added_tokens\[0\].lstrip must be true"),
        ({"pre_tokenizer": {**METASPACE, "add_prefix_space": False}}, "add_prefix_space false"),
        ({"pre_tokenizer": {**METASPACE, "replacement": "__"}}, "one character"),
        ({"normalizer": {"precompiled_charsmap": "?"}}, "not base64"),
        ({"post_processor": {**FRAME, "cls": ["a", -1]}}, "cls must be a token and its id"),
    ],
)
def test_what_is_wrong_is_located(tmp_path, parts, message):
    with pytest.raises(FormatError, match=message):
        read(write_json(tmp_path / "t.json", document(**parts)))
