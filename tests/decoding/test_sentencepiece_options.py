"""sentencepiece's decoder under each of the options that it looks at."""

import random

import pytest
import sentencepiece
from support.streaming import streamed

import isotok


@pytest.mark.parametrize("dummy_prefix", [True, False])
@pytest.mark.parametrize("remove_spaces", [True, False])
@pytest.mark.parametrize("unk_surface", [" ? ", ""])
def test_decoding_equals_sentencepiece(dummy_prefix, remove_spaces, unk_surface, tmp_path):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["a b ab  ba a b", "b  a é ab"]),
        model_prefix=tmp_path / "small",
        model_type="bpe",
        vocab_size=272,
        hard_vocab_limit=False,
        byte_fallback=True,
        add_dummy_prefix=dummy_prefix,
        remove_extra_whitespaces=remove_spaces,
        unk_surface=unk_surface,
        user_defined_symbols=["▁▁", "x▁y"],
        minloglevel=2,
    )
    reference = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / "small.model"))
    tokenizer = isotok.load(tmp_path / "small.model")
    pool = [n for n in range(len(reference)) if not reference.is_byte(n)]
    pool += [reference.piece_to_id(f"<0x{byte:02X}>") for byte in " é▁".encode() + b"\xed\xa0"]
    rng = random.Random(0)
    for _ in range(3000):
        ids = rng.choices(pool, k=rng.randint(0, 5))
        expected = reference.decode(ids)
        assert tokenizer.decode(ids) == expected, ids
        assert tokenizer.decode(ids, skip_special_tokens=True) == expected, ids
        assert streamed(tokenizer, [], ids) == expected, ids
