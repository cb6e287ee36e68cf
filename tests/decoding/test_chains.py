"""Decoder chains on a small vocabulary, against tokenizers."""

import json
import random

import pytest
from support.decoder_chains import COMMON, build, random_ids, random_step
from support.streaming import streamed


def answer(reference, ids, skip):
    """None where tokenizers panics: its Strip runs off the front of a token that it empties."""
    try:
        return reference.decode(ids, skip_special_tokens=skip)
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        return None


def compare(tokenizer, reference, rng, rounds):
    chain = json.loads(reference.to_str())["decoder"]
    compared = 0
    for _ in range(rounds):
        ids, skip = random_ids(rng, reference.get_vocab_size()), rng.random() < 0.3
        cut = rng.randint(0, len(ids))
        whole, prompt = answer(reference, ids, skip), answer(reference, ids[:cut], skip)
        if whole is None or prompt is None:
            continue
        compared += 1
        case = chain, ids, cut, skip
        assert tokenizer.decode(ids, skip_special_tokens=skip) == whole, case
        assert streamed(tokenizer, [], ids, skip_special_tokens=skip) == whole, case
        new = streamed(tokenizer, ids[:cut], ids[cut:], skip_special_tokens=skip)
        assert whole.endswith(new), case
        if answer(reference, [], skip):
            # A chain that makes text out of no tokens has no "new text" to speak of.
            continue
        if cut == len(ids):
            assert new == "", case
        if "\ufffd" not in whole + prompt:
            shared = max(n for n in range(len(prompt) + 1) if whole.startswith(prompt[:n]))
            assert new == whole[shared:], case
        if "\ufffd" not in whole and not skip:
            assert tokenizer.decode_bytes(ids) == whole.encode(), case
    return compared


@pytest.mark.parametrize("name", COMMON)
def test_common_chains(name, tmp_path):
    assert compare(*build(COMMON[name], tmp_path), random.Random(name), 1500) == 1500


@pytest.mark.parametrize("seed", range(8))
def test_random_chains(seed, tmp_path):
    rng = random.Random(seed)
    compared = 0
    for _ in range(50):
        steps = [random_step(rng) for _ in range(rng.randint(1, 4))]
        compared += compare(*build(steps, tmp_path), rng, 60)
    assert compared > 2000
