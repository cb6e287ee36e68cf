"""Each native loop that runs on several threads, small enough for ThreadSanitizer.

No reference library is imported, since the sanitizer cannot see how their threads take turns.
"""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import pytest
from support.shortcuts import with_shortcuts

import isotok
from isotok import pack, spec
from isotok.train import train

SAMPLES = [files("isotok.parallel") / "sample" / f"{tag}.txt" for tag in ("en", "hi", "zh")]
LINES = [line for path in SAMPLES for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def bpe():
    return train(list(map(str, SAMPLES)), 600, threads=1)


def with_model(kind, bpe):
    pieces = ["<unk>", "▁", *sorted({line[at : at + 2] for line in LINES for at in range(9)})]
    if kind == "unigram":
        model = spec.Unigram([(piece, -1.0 - n % 7) for n, piece in enumerate(pieces)], 0)
        steps = {"normalizers": (spec.UnicodeForm("NFKC"),), "pre_tokenizers": (spec.Metaspace(),)}
    elif kind == "wordpiece":
        model = spec.WordPiece({piece: n for n, piece in enumerate(pieces)}, "<unk>", prefix="")
        splits = (spec.NamedPreTokenizer("BertPreTokenizer"),)
        steps = {"normalizers": (spec.BertNormalizer(),), "pre_tokenizers": splits}
    else:
        return bpe
    return isotok.Tokenizer(spec.Spec(model, **steps))


@pytest.mark.parametrize("kind", ["bpe", "unigram", "wordpiece"])
def test_threads_share_a_tokenizer_from_its_first_use(kind, bpe):
    alone = with_model(kind, bpe)
    # Long enough for a call to release the GIL, and for a batch to divide it.
    texts = ["\n".join(LINES[start::6]) for start in range(6)]
    expected = [alone.encode(text) for text in texts]
    shared = with_shortcuts(alone, block=64)
    start = threading.Barrier(8)

    def work(number):
        start.wait()
        if number % 4 == 0:
            rows = [shared.encode(text) for text in texts]
        elif number % 4 == 1:
            rows = [shared.encode_with_offsets(text)[0] for text in texts]
        else:
            rows = shared.encode_batch(texts, threads=3).tolist()
        return rows, shared.split(texts[0]), shared.decode_batch(rows)

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, range(8)))
    assert results == [(expected, alone.split(texts[0]), alone.decode_batch(expected))] * 8


def test_training_on_threads(tmp_path):
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("\n".join(LINES * 30), encoding="utf-8")
    one, three = (train([corpus], 400, threads=threads).spec.model for threads in (1, 3))
    assert three == one


def test_packing_on_threads(tmp_path, bpe):
    inputs = [tmp_path / f"{number}.jsonl" for number in range(3)]
    for path in inputs:
        path.write_text("".join(json.dumps({"text": line}) + "\n" for line in LINES))
    pack.write(bpe, inputs, tmp_path / "shards", threads=3)
    assert [ids.tolist() for ids in pack.open(tmp_path / "shards")] == [*map(bpe.encode, LINES)] * 3
