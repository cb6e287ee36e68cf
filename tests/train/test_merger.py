"""The native merger and counter, against the definitions of what they compute."""

import random
import threading
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from support.trained import awkward_texts, write

import isotok
from isotok import _native
from isotok.corpus import passes
from isotok.io.progress import silent
from isotok.spec import AddedToken, Spec, UnicodeForm
from isotok.train import patterns, pieces
from isotok.train.merging import Worth

FIRST_NEW = 3


def scores(corpus, worth):
    """Each word is its (symbol, opens a morpheme) and a count."""
    found = Counter()
    for word, count in corpus:
        ends = [opens for _, opens in word[2:]] + [True]
        for ((left, starts), (right, between)), ends_ in zip(pairwise(word), ends, strict=False):
            across = worth.joining if starts and ends_ else worth.crossing
            found[left, right] += count * (across if between else worth.inside)
    return found


def merged(word, pair, symbol):
    out = []
    for cell in word:
        if out and (out[-1][0], cell[0]) == pair:
            out[-1] = (symbol, out[-1][1])
        else:
            out.append(cell)
    return out


def native(corpus, worth, floor=0):
    merger = _native.Merger(FIRST_NEW, *worth)
    cells = [cell for word, _ in corpus for cell in word]
    merger.add(
        np.array([symbol for symbol, _ in cells], np.uint32),
        np.cumsum([0, *(len(word) for word, _ in corpus)]),
        np.array([count for _, count in corpus], np.uint64),
        np.array([opens for _, opens in cells]),
    )
    merger.index(floor)
    return merger


@pytest.mark.parametrize("floor", [0, 3, 300, 2**40])
@pytest.mark.parametrize("worth", [Worth(), Worth(2, 1, 0), Worth(2, 1, -2), Worth(1, 3, -5)])
def test_merges_equal_those_of_counting_everything_again(worth, floor):
    for seed in range(20):
        rng = random.Random(seed + floor)
        corpus = [
            (
                [(rng.randrange(FIRST_NEW), not n or rng.random() < 0.25) for n in range(size)],
                rng.choice([1, 1, 2, 7, 254, 255, 256, 2**33 + 5]),
            )
            for size in rng.choices(range(1, 14), k=25)
        ]
        merger, refused, symbol = native(corpus, worth, floor), set(), FIRST_NEW
        while pair := merger.take_best():
            offers = [(-n, p) for p, n in scores(corpus, worth).items() if p not in refused]
            assert pair == min(offers)[1]
            if rng.random() < 0.1:
                refused.add(pair)
                continue
            merger.merge(*pair)
            corpus = [(merged(word, pair, symbol), count) for word, count in corpus]
            symbol += 1
            assert merger.tokens == sum(len(word) * count for word, count in corpus)
        assert all(n <= 0 for pair, n in scores(corpus, worth).items() if pair not in refused)


def test_a_pair_below_the_floor_can_be_merged():
    merger = native([([(0, True), (1, False), (2, False)], 2)], Worth(), floor=9)
    merger.merge(0, 1)
    merger.merge(FIRST_NEW, 2)
    assert merger.tokens == 2


def test_a_symbol_outside_the_vocabulary_is_refused():
    with pytest.raises(isotok.InputError):
        native([([(FIRST_NEW, True)], 1)], Worth())
    with pytest.raises(isotok.InputError):
        native([([(0, True)], 1)], Worth()).merge(0, FIRST_NEW)


@pytest.mark.parametrize("steps", [patterns.by_word(), patterns.by_phrase()])
@pytest.mark.parametrize("threads", [1, 3])
def test_streamed_counts_equal_the_pieces_of_the_whole_text(tmp_path, monkeypatch, steps, threads):
    monkeypatch.setattr(passes, "_BLOCK_CHARS", 2000)
    monkeypatch.setattr(passes, "_CUT_WITHIN", 1000)
    text = "<s>\n".join(["", *awkward_texts(), ""]).replace("\r", "")
    spec = Spec(pieces.BYTES, (AddedToken(256, "<s>", special=True),), (UnicodeForm("NFC"),), steps)
    texts = passes.text_files(write(tmp_path / "a.txt", text))
    counter = pieces.PieceCounter(spec, threads)
    counted = counter.count_files(texts, passes.Reading(texts, "", silent))
    expected = Counter(isotok.Tokenizer(spec).split(text, parse_special=True))
    del expected["<s>"]
    assert sorted(counted.items()) == sorted(expected.items())


@pytest.mark.parametrize("threads", [1, 4])
def test_pieces_of_every_length_and_width_are_counted_apart(threads):
    rng = random.Random(threads)
    alphabets = ["ab", "aé", "ก한", "a\U00010400\U00010401", "!\0\uffff\U0001f600", "abcdefgh"]
    words = ["".join(rng.choices(rng.choice(alphabets), k=rng.randint(1, 18))) for _ in range(9000)]
    lines = [" ".join(rng.choices(words, k=400)) for _ in range(100)]
    spec = Spec(pieces.BYTES, pre_tokenizers=patterns.by_word())
    split = isotok.Tokenizer(spec).split
    expected = Counter(piece for line in lines for piece in split(line))
    counted = pieces.PieceCounter(spec, threads).count_sentences(lines)
    assert sorted(counted.items()) == sorted(expected.items())


def test_the_caller_alone_reads_and_its_error_ends_the_other_threads():
    readers = set()

    def sentences():
        for _ in range(200):
            readers.add(threading.current_thread())
            yield "some words " * 100
        raise LookupError

    counter = pieces.PieceCounter(Spec(pieces.BYTES, pre_tokenizers=patterns.by_word()), 4)
    with pytest.raises(LookupError):
        counter.count_sentences(sentences())
    assert readers == {threading.current_thread()}
    assert list(counter.count_sentences(["again"]).items()) == [("again", 1)]
