"""Files and texts that once raised something other than an isotok error, or gave a wrong result."""

import json
from dataclasses import replace

import pytest
from tokenizer_files import byte_vocab, write_json

import isotok
from isotok import spec
from isotok.formats import own_json

BARE = spec.Spec(spec.Bpe(byte_vocab("ab")), splits=(spec.ByteLevel(),))


def sentencepiece_decoder(byte_id):
    return spec.SentencePieceDecoder(None, "", frozenset(), frozenset([byte_id]), True, True)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"splits": (spec.Metaspace(""),)}, r"splits\[0\] needs one character"),
        ({"decoders": (spec.Metaspace("ab"),)}, r"decoders\[0\] needs one character"),
        ({"decoders": (spec.StripDecoder("", 1, 1),)}, "needs one character"),
        ({"splits": (spec.FixedLength(0),)}, "length must be at least 1"),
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
