"""Text of a byte a character, and the caches that grow and give way to one another."""

import random
import string
import subprocess
import sys

import pytest
import tokenizers
from support import shared_data
from support.latin_texts import latin_texts
from support.shortcuts import SHORTCUTS, with_shortcuts

import isotok

GPT2 = "openai-community/gpt2"


@pytest.fixture(scope="module", params=[GPT2, "google-bert/bert-base-uncased"])
def pair(request):
    return shared_data.load(request.param), tokenizers.Tokenizer.from_pretrained(request.param)


@pytest.mark.parametrize("shortcuts", SHORTCUTS)
def test_batches_that_change_between_the_two_forms(pair, shortcuts):
    tok, reference = pair
    texts = latin_texts(0, 200, tok.special_tokens) + ["नमस्ते दुनिया " * 200, "中"] * 10
    random.Random(0).shuffle(texts)
    tok = with_shortcuts(tok, **SHORTCUTS[shortcuts])
    batch = tok.encode_batch(texts, parse_special=True, add_special_tokens=True)
    assert batch.tolist() == [each.ids for each in reference.encode_batch(texts)]
    assert tok.count_pieces(texts).tolist() == [len(tok.split(text)) for text in texts]


def test_a_surrogate_among_ascii_is_named(pair):
    with pytest.raises(isotok.InputError, match=r"text 1 .* U\+D800, at index 500"):
        pair[0].encode_batch(["word", "word " * 100 + "\ud800" + " word" * 100])


def test_caches_grow_and_give_way_without_changing_ids():
    rng = random.Random(0)

    def words(letters, count, sizes):
        return "".join(
            " " + "".join(rng.choices(letters, k=rng.choice(sizes))) for _ in range(count)
        )

    tok = with_shortcuts(shared_data.load(GPT2))
    uncached = with_shortcuts(tok, cache=False)
    latin = words(string.ascii_letters, 1_200_000, [4, 5])
    russian = words("абвгдеклмнопрст", 200_000, [4, 5])
    long = words(string.ascii_lowercase, 20_000, [14, 15, 16, 40, 130, 600])
    for text in latin, russian, long, long, latin[:100_000], russian:
        assert tok.encode(text) == uncached.encode(text)


@pytest.mark.skipif(sys.platform != "linux", reason="It limits the address space as Linux does.")
def test_a_cache_that_finds_no_memory_stays_as_it_was():
    script = f"""
import resource, isotok
tok = isotok.load({GPT2!r})
text = " ".join(f"w{{n}}ord" for n in range(100_000))
expected = tok.encode(text[:9000])
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
_, hard = resource.getrlimit(resource.RLIMIT_AS)
resource.setrlimit(resource.RLIMIT_AS, (size + (3 << 20), hard))
try:
    tok.count(text)
except MemoryError:
    resource.setrlimit(resource.RLIMIT_AS, (hard, hard))
    print(tok.encode(text[:9000]) == expected)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert done.stdout == "True\n"
