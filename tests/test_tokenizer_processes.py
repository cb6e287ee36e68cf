"""One tokenizer in threads, forks and spawned workers, and Ctrl-C."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import shared_data

import isotok
from isotok.verify.samples import generated

NAME = "openai-community/gpt2"


@pytest.fixture(scope="module")
def tok():
    return shared_data.load(NAME)


@pytest.fixture(scope="module")
def texts(tok):
    short = generated(0, 3000, tok.spec)
    return [*short, *("".join(short[start::10]) for start in range(10))]


def test_eight_threads_share_one_tokenizer(tok, texts):
    expected = [tok.encode(text) for text in texts]
    decoded = tok.decode_batch(expected)
    shared = isotok.Tokenizer(tok.spec)
    start = threading.Barrier(8)

    def work(number):
        start.wait()
        if number % 2:
            rows = shared.encode_batch(texts, threads=3).tolist()
        else:
            rows = [shared.encode(text) for text in texts]
        return rows, shared.decode_batch(rows)

    with ThreadPoolExecutor(8) as pool:
        assert all(result == (expected, decoded) for result in pool.map(work, range(8)))


@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_batches_before_during_and_after_a_fork(tok, texts):
    expected = tok.encode_batch(texts, threads=2).tolist()
    done = threading.Event()

    def keep_busy():
        while not done.is_set():
            tok.encode_batch(texts, threads=2)

    def check():
        sys.exit(tok.encode_batch(texts, threads=2).tolist() != expected)

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(keep_busy)
        children = [multiprocessing.get_context("fork").Process(target=check) for _ in range(4)]
        for child in children:
            child.start()
        done.set()
        busy.result()
    for child in children:
        child.join(60)
    assert [child.exitcode for child in children] == [0] * 4
    assert tok.encode_batch(texts, threads=2).tolist() == expected


def test_spawned_workers(tok, texts):
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        rows = pool.map(tok.encode, texts[:100], chunksize=50)
    assert rows == [tok.encode(text) for text in texts[:100]]


@pytest.mark.parametrize(
    "work",
    [
        "tok.count_batch(['one two ' * 100_000] * 10**6, threads=2)",
        "tok.count_batch(['a' * 10**8] * 1000, threads=2)",
    ],
    ids=["many texts", "pieces that cannot be divided"],
)
def test_ctrl_c_ends_a_batch_that_would_take_hours(work):
    program = f"""
import sys, threading, numpy, isotok
tok = isotok.load(sys.argv[1])
threading.Timer(1.5, print, ["working"], {{"flush": True}}).start()
try:
    {work}
except KeyboardInterrupt:
    print(tok.encode("Hello"))
"""
    command = [sys.executable, "-c", program, shared_data.tokenizer_json(NAME)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "working\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=20)[0] == "[15496]\n"
        finally:
            process.kill()


@pytest.mark.parametrize("method", ["normalize", "split", "encode_with_offsets"])
def test_a_long_text_lets_signals_in_as_it_goes(method):
    tok, text = shared_data.load("google-bert/bert-base-uncased"), "Été chaud " * 600_000
    handled = []
    previous = signal.signal(signal.SIGVTALRM, lambda *_: handled.append(True))
    try:
        # Signals that arrive during one native call count as one.
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.001, 0.001)
        getattr(tok, method)(text)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert len(handled) > 4
