"""What no reference has: the Rewrite step, and when a stream lets text go."""

import random
import re

import pytest
from support.streaming import pushes, streamed

import isotok
from isotok import spec
from isotok.spec.byte_alphabet import ALPHABET, spell

BYTE_LEVEL, BYTE_FALLBACK, FUSE = map(spec.NamedDecoder, ("ByteLevel", "ByteFallback", "Fuse"))


def with_tokens(tokens, *decoders):
    model = spec.WordLevel({token: n for n, token in enumerate(tokens)}, tokens[0])
    return isotok.Tokenizer(spec.Spec(model, decoders=decoders))


@pytest.mark.parametrize(
    "mapping",
    [{"\ue000": "ال", "\ue001": "\ue000"}, {"a": "1", "ab": "2", "abab": "3", "b\ue000": ""}],
)
@pytest.mark.parametrize("fallback", [False, True])
def test_rewrite_takes_the_leftmost_longest_key(mapping, fallback):
    tokens = [f"<0x{byte:02X}>" for byte in range(256)] if fallback else ALPHABET
    steps = (BYTE_FALLBACK, FUSE) if fallback else (BYTE_LEVEL,)
    tokenizer = with_tokens(tokens, *steps, spec.Rewrite(mapping))
    keys = re.compile("|".join(sorted(mapping, key=len, reverse=True)))
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(rng.choices("aabb\ue000\ue001", k=rng.randint(0, 9)))
        expected = keys.sub(lambda match: mapping[match[0]], text)
        ids = list(text.encode())
        assert tokenizer.decode(ids) == streamed(tokenizer, [], ids) == expected
        assert tokenizer.decode_bytes([*ids, 0xFF, *ids]) == b"\xff".join([expected.encode()] * 2)


def test_token_bytes_are_rewritten():
    tokens = [spell(" \ue000x".encode()), spell(b"\xee\x80")]
    tokenizer = with_tokens(tokens, BYTE_LEVEL, spec.Rewrite({"\ue000": "ال"}))
    assert [tokenizer.token_bytes(n) for n in (0, 1)] == [" الx".encode(), b"\xee\x80"]


@pytest.mark.parametrize("before", [(), (BYTE_LEVEL,)])
def test_a_word_with_a_suffix_does_not_wait_for_the_next(before):
    tokenizer = with_tokens(["a", "b</w>"], *before, spec.SuffixDecoder())
    space = "" if before else " "
    assert pushes(tokenizer, [1], [0, 1, 1]) == [f"{space}a", "b", f"{space}b", ""]
    assert tokenizer.token_bytes(1) == f"b{space}".encode()


def test_only_the_start_of_a_possible_match_is_held():
    replace = spec.Replace(spec.Pattern("</w>", "literal"), " ")
    tokenizer = with_tokens(["a<", "/w", ">", "b"], FUSE, replace)
    assert pushes(tokenizer, [], [0, 1, 2, 0, 3, 0]) == ["a", "", " ", "a", "<b", "a", "<"]
