"""Added tokens and rewrites of many characters, in texts that almost match them."""

import random
import re
import resource

import pytest
import tokenizers
from support.forks import exit_code_in_a_fork

import isotok
from isotok import spec
from isotok.compile.normalizers import normalizer

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork")


def with_added(keys, folder):
    reference = tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0, "b": 1, "é": 2}, []))
    reference.add_tokens(keys)
    reference.save(str(folder / "tokenizer.json"))
    return isotok.load(folder / "tokenizer.json"), reference


@pytest.mark.parametrize("seed", range(20))
def test_the_leftmost_and_longest_is_found(seed, tmp_path):
    rng = random.Random(seed)
    source = "".join(rng.choices(["a" * 30, "a" * 63, "ab" * 20, "a", "b", "é"], k=12)) * 9

    def part(size):
        return source[rng.randrange(len(source) // 2) :][:size]

    keys = sorted({part(rng.choice([2, 63, 64, 65, 66, 90, 200])) for _ in range(8)})
    _, reference = with_added(keys, tmp_path)
    tokenizer = isotok.load(tmp_path / "tokenizer.json")  # This one is mapped from the cache.
    mapping = {key: f"<{n}>" for n, key in enumerate(keys)}
    rewrite = normalizer([spec.Rewrite(mapping)])
    pattern = re.compile("|".join(sorted(keys, key=len, reverse=True)))
    for _ in range(40):
        parts = [rng.choice([*keys, part(rng.randint(1, 150))]) for _ in range(rng.randint(1, 5))]
        text = "".join(each[: rng.choice([None, None, -1])] for each in parts)
        assert tokenizer.encode(text) == reference.encode(text).ids, (keys, text)
        assert rewrite(text) == pattern.sub(lambda match: mapping[match[0]], text), (keys, text)


def test_near_matches_are_not_read_again(tmp_path):
    key, text = "a" * 8000 + "b", "a" * 2_000_000 + "b"

    def work():
        resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
        assert with_added([key], tmp_path)[0].count(text) == len(text) - len(key) + 1
        assert normalizer([spec.Rewrite({key: "é"})])(text) == text[: -len(key)] + "é"

    assert exit_code_in_a_fork(work) == 0
