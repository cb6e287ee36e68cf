"""Decoding and streams stay linear, and a fork in the middle of the first call does no harm."""

import resource
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.forks import exit_code_in_a_fork
from support.streaming import streamed

import isotok
from isotok import spec
from isotok.decoding import shortcut

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork")

BYTE_LEVEL, BYTE_FALLBACK, FUSE = map(spec.NamedDecoder, ("ByteLevel", "ByteFallback", "Fuse"))
COUNT = 30_000
# Long tokens, so that copying all that is held at each push would take minutes.
SPACES, LETTERS = " " * 1000, "a" * 200


def tokenizer_of(token, *decoders):
    return isotok.Tokenizer(spec.Spec(spec.WordLevel({token: 0}, token), decoders=decoders))


def replacing(old, dialect="literal"):
    return spec.Replace(spec.Pattern(old, dialect), "")


# A token, steps that hold text back when it is repeated, the repeats, and what each one gives.
HELD_BACK = {
    "strip": (SPACES, (FUSE, spec.StripDecoder(" ", 0, 2**32 - 1)), COUNT, ""),
    "regex": (LETTERS, (FUSE, replacing("a*b", "oniguruma")), COUNT, LETTERS),
    "long key": ("a", (FUSE, replacing("a" * 1023 + "b")), COUNT, "a"),
    "byte run": ("<0x41>", (BYTE_FALLBACK, FUSE), 10 * COUNT, "A"),
    "invalid run": ("<0xF0>", (BYTE_FALLBACK, FUSE), 10 * COUNT, "\ufffd"),
    "first bytes": ("\xf0", (BYTE_LEVEL,), 10 * COUNT, "\ufffd"),
}


@pytest.mark.parametrize("name", HELD_BACK)
def test_text_that_is_held_back_is_not_read_again(name):
    token, decoders, count, text = HELD_BACK[name]

    def work():
        resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
        tokenizer, ids = tokenizer_of(token, *decoders), [0] * count
        assert {tokenizer.decode(ids), streamed(tokenizer, [], ids)} == {text * count}

    assert exit_code_in_a_fork(work) == 0


def test_a_fork_while_another_thread_prepares_the_decoder(monkeypatch):
    tokenizer, plan = tokenizer_of("a", FUSE), shortcut.plan
    entered, forked = threading.Event(), threading.Event()

    def slow_plan(decoders):
        if not entered.is_set():
            entered.set()
            forked.wait()
        return plan(decoders)

    def work():
        assert tokenizer.decode([0]) == "a"

    monkeypatch.setattr(shortcut, "plan", slow_plan)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(work)
        entered.wait()
        code = exit_code_in_a_fork(work)
        forked.set()
        first.result()
    assert code == 0
