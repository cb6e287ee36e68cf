"""Files and texts that once raised something other than an isotok error, or gave a wrong result."""

import json
from dataclasses import replace

import pytest
from support.streaming import streamed
from support.tokenizer_files import byte_vocab, write_json

import isotok
from isotok import spec
from isotok.compile.pre_tokenizers import BYTE_LEVEL_PATTERN
from isotok.formats import own_json

BARE = spec.Spec(spec.Bpe(byte_vocab("ab")), pre_tokenizers=(spec.ByteLevel(),))


def sentencepiece_decoder(byte_id):
    return spec.SentencePieceDecoder(None, "", frozenset(), frozenset([byte_id]), True, True)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"pre_tokenizers": (spec.Metaspace(""),)}, r"splits\[0\] needs one character"),
        ({"decoders": (spec.Metaspace("ab"),)}, r"decoders\[0\] needs one character"),
        ({"decoders": (spec.StripDecoder("", 1, 1),)}, "needs one character"),
        ({"pre_tokenizers": (spec.FixedLength(0),)}, "length must be at least 1"),
        ({"normalizers": (spec.Rewrite({"a": 1}),)}, "mapping must map"),
        ({"decoders": (spec.Rewrite({"": "a"}),)}, "mapping must map"),
        ({"model": spec.Bpe({"a": 0}, scores=[None])}, "scores must hold only numbers"),
        ({"decoders": (sentencepiece_decoder(97),)}, "takes id 97 for a byte"),
        ({"decoders": (sentencepiece_decoder(999),)}, "takes id 999 for a byte"),
    ],
)
def test_damaged_fields_of_isotok_json(tmp_path, fields, message):
    document = json.loads(own_json.dumps(replace(BARE, **fields)))
    with pytest.raises(isotok.FormatError, match=message):
        isotok.load(write_json(tmp_path / "isotok.json", document)).decode([0])


def with_pieces(pieces, decoders, added_tokens=()):
    model = spec.Unigram([(piece, -1.0) for piece in pieces], 0)
    fields = {"decoders": decoders, "added_tokens": added_tokens, "conventions": spec.SENTENCEPIECE}
    return isotok.Tokenizer(spec.Spec(model, **fields))


def assert_decodes(tok, ids, expected, **options):
    assert tok.decode(ids, **options) == streamed(tok, [], ids, **options) == expected


def test_a_piece_that_decodes_to_a_control_piece_is_still_text():
    decoder = spec.SentencePieceDecoder(0, "?", frozenset([1]), frozenset(), False, False)
    assert_decodes(with_pieces(["<unk>", "  ", "▁▁", "a"], (decoder,)), [3, 1, 2, 3], "a  a")


def test_an_unknown_piece_with_a_word_mark_keeps_its_surface():
    decoder = spec.SentencePieceDecoder(0, " ? ", frozenset(), frozenset(), True, True)
    assert_decodes(with_pieces(["▁u", "▁a"], (decoder,)), [0, 1], " ?  a")


def test_a_skipped_token_that_divides_is_seen_by_the_edits():
    tok = with_pieces(["<unk>", "</s>", "a"], None, (spec.AddedToken(1, "</s>", special=True),))
    assert_decodes(tok, [2, 1, 2], "a  a", skip_special_tokens=True)


@pytest.mark.parametrize("contents", [[""], ["<s>", ""]])
def test_an_empty_added_token_survives_saving(tmp_path, contents):
    tokens = tuple(spec.AddedToken(257 + n, text, special=True) for n, text in enumerate(contents))
    isotok.Tokenizer(replace(BARE, added_tokens=tokens)).save(tmp_path)
    assert isotok.load(tmp_path).spec.added_tokens == tokens


def test_a_split_step_may_leave_nothing_for_the_next():
    spelled = (spec.NamedPreTokenizer("WhitespaceSplit"), spec.ByteLevel(False, False))
    words = spec.Split(BYTE_LEVEL_PATTERN, "Isolated", False)
    for call in ("encode", "split"):
        assert (
            getattr(isotok.Tokenizer(replace(BARE, pre_tokenizers=(*spelled, words))), call)(" ")
            == []
        )


def test_the_limit_on_growth_holds_for_each_stretch():
    grow = spec.Replace(spec.Pattern("x", "literal"), "b" * 5000)
    tok = isotok.Tokenizer(replace(BARE, normalizers=(grow,)))
    assert tok.encode("a" * 100 + "x") == tok.encode("a" * 100 + "b" * 5000)
    with pytest.raises(isotok.UnsupportedError, match="256 times as long"):
        tok.encode("x")
