"""The native table gives what the chain gives, in a stream at each push."""

import copy
import pickle
import random

import pytest
import tokenizers
from support.decoder_chains import COMMON, FALLBACK_RUNS, LEVEL_RUNS, build, random_ids, random_step
from support.shared_data import data_path

import isotok
from isotok.compat.tokenizers import DecodeStream, Tokenizer
from isotok.decoding import Decoder, shortcut
from isotok.tokenizer import core_of


def without_table(tokenizer, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(shortcut, "plan", lambda decoders: None)
        return Decoder(tokenizer.spec, core_of(tokenizer).compiled.vocabulary)


def pushes(stream, ids, stride):
    steps = ids if stride == 1 else [ids[n : n + stride] for n in range(0, len(ids), stride)]
    return [*map(stream.push, steps), stream.flush(), stream.flush()]


def compare(tokenizer, chain, rng, ids):
    cut, skip, stride = rng.randint(0, len(ids)), rng.random() < 0.3, rng.choice([1, 1, 1, 3])
    prompt = ids[: rng.choice([0, cut])]
    expected = pushes(chain.stream(prompt, skip), ids[cut:], stride)
    stream = tokenizer.stream(prompt or (), skip_special_tokens=skip)
    assert pushes(stream, ids[cut:], stride) == expected, (prompt, ids[cut:], skip, stride)
    assert tokenizer.decode(ids, skip_special_tokens=skip) == chain.decode(ids, skip), (ids, skip)


@pytest.mark.parametrize("name", [*COMMON, "random"])
def test_small_vocabulary(name, tmp_path, monkeypatch):
    rng = random.Random(name)
    for _ in range(1 if name in COMMON else 150):
        steps = COMMON.get(name, [random_step(rng) for _ in range(rng.randint(1, 3))])
        tokenizer, _ = build(steps, tmp_path)
        chain = without_table(tokenizer, monkeypatch)
        for _ in range(1000 if name in COMMON else 30):
            ids = random_ids(rng, tokenizer.vocab_size) + random_ids(rng, tokenizer.vocab_size)
            compare(tokenizer, chain, rng, ids)


@pytest.mark.parametrize(
    "name", ["qwen3", "llama2", "mistral/tokenizer.model.v1", "mistral/tekken_240718.json"]
)
def test_real_vocabulary(name, monkeypatch):
    tokenizer, rng = isotok.load(data_path(f"vocab/{name}")), random.Random(name)
    chain = without_table(tokenizer, monkeypatch)
    whole = tokenizer.encode("Hi  नमस्ते 🦜𓀀 é\ufffd 你好\n" + "=" * 70)
    strays = [*list(tokenizer.special_tokens.values())[:5], *range(300), *range(1000, 1256)]
    for _ in range(1000):
        ids = whole[rng.randrange(len(whole)) :][: rng.randint(1, 12)]
        for _ in range(rng.randint(0, 2)):
            ids.insert(rng.randint(0, len(ids)), rng.choice(rng.choice([strays, strays[:5]])))
        compare(tokenizer, chain, rng, ids)


def test_a_refused_id_leaves_the_held_bytes(tmp_path):
    tokenizer, _ = build(COMMON["byte level"], tmp_path)
    stream, (first, second) = tokenizer.stream([0]), LEVEL_RUNS[0]
    assert stream.push(token_id=first) == ""
    for wrong in (-1, tokenizer.vocab_size, 2**70, [second, -1], "a"):
        with pytest.raises(isotok.IsotokError):
            stream.push(wrong)
    assert stream.push(second) == "é"


def steps_until_failure(stream, tokenizer, ids):
    steps = []
    for token_id in ids:
        try:
            steps.append(stream.step(tokenizer, token_id))
        except Exception as error:
            return [*steps, str(error)[:14]]
    return steps


@pytest.mark.parametrize("name", COMMON)
def test_the_drop_in_steps_as_tokenizers_does(name, tmp_path):
    _, real = build(COMMON[name], tmp_path)
    ours, rng = Tokenizer.from_str(real.to_str()), random.Random(name)
    for _ in range(600):
        ids = [n for _ in range(3) for n in random_ids(rng, real.get_vocab_size() + 1)]
        ids += rng.choice(FALLBACK_RUNS + LEVEL_RUNS)
        cut, skip = rng.randint(0, 2), rng.random() < 0.3
        expected = steps_until_failure(
            tokenizers.decoders.DecodeStream(ids[:cut], skip), real, ids[cut:]
        )
        found = steps_until_failure(DecodeStream(ids[:cut], skip), ours, ids[cut:])
        assert found == expected, (ids, cut, skip)


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))]
)
def test_a_drop_in_stream_is_cloned_amid_a_character(clone, tmp_path):
    ours = Tokenizer.from_str(build(COMMON["llama"], tmp_path)[1].to_str())
    stream, (first, second) = DecodeStream(), FALLBACK_RUNS[0]
    assert [stream.step(ours, n) for n in (0, 1, first)] == ["a", "b", None]
    assert clone(stream).step(ours, second) == stream.step(ours, second) == "é"


def test_a_drop_in_stream_sees_a_token_that_became_special(tmp_path):
    ours = Tokenizer.from_str(build(COMMON["llama"], tmp_path)[1].to_str())
    stream = DecodeStream(skip_special_tokens=True)
    assert [stream.step(ours, n) for n in (0, 1, 0)] == ["a", "b", "a"]
    ours.add_special_tokens(["b"])
    assert stream.step(ours, 1) is None
