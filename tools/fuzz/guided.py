"""libFuzzer's way into the engine; `.ci/fuzz` builds for it and runs it.

An input is five bytes of choices and then UTF-8. Bytes that UTF-8 has no use for are instructions,
so that one mutation can make a long run or a real token:

    tokenizer, kernel set, shortcuts, widest character, seed | text FF text FE n text F5 ...
"""

import ctypes
import os
import random
import re
import sys
import tempfile
import traceback
from functools import cache
from pathlib import Path

import isotok
from isotok import _native
from tests.support import shared_data
from tests.support.shortcuts import SHORTCUTS, with_shortcuts

from . import exercise, seeds, targets

# A vocabulary of each family, and of each pattern that the word kernels know.
_REAL = [
    *("openai-community/gpt2", "vocab/qwen3", "vocab/gptoss", "vocab/deepseek_v3", "cl100k_base"),
    *("vocab/llama2", "vocab/gemma3", "vocab/mistral/tokenizer.model.v1"),
    *("google-t5/t5-small", "google-t5/t5-small/spiece.model", "google-bert/bert-base-uncased"),
]
_RANDOM = 64
_TOKENIZERS = _RANDOM + len(_REAL)
_LANGUAGES = "eng", "fra", "hin", "zho-CN", "rus", "tha"
_CHOICES = 5
_NEXT_TEXT, _REPEAT_TEXT = b"\xff", b"\xfc"
# After decoding: FE and a count repeat the character before, FD the last few; the other bytes that
# are not UTF-8 each stand for a token.
_INSTRUCTION = re.compile("(?s)(.)\udcfe(.)|(.{1,5})\udcfd(.)|([\udc80-\udcff])")
_LONGEST_TEXT = 70_000
# Half of the inputs have them all on, as users do.
_SETTINGS = [*SHORTCUTS.values(), *[{}] * len(SHORTCUTS)]


@cache
def _tokenizer(number):
    """With some of its tokens. None where the dice gave one that isotok refuses."""
    rng = random.Random(number)
    if number >= _RANDOM:
        tok = isotok.load(shared_data.source(_REAL[number - _RANDOM]))
    else:
        try:
            with tempfile.TemporaryDirectory() as folder:
                tok = targets.encoder(rng, Path(folder))
        except isotok.IsotokError:
            return None
    return tok, exercise.words_of(rng, tok, 64)[:128]


def _text(content, words, widest):
    def carried_out(match):
        if match[5]:
            return words[ord(match[5]) % len(words)]
        runs = exercise.RUNS * 6 + exercise.LONG_RUNS
        return (match[1] or match[3]) * runs[ord(match[2] or match[4]) % len(runs)]

    text = _INSTRUCTION.sub(carried_out, content.decode(errors="surrogateescape"))
    text = text[:_LONGEST_TEXT] * 7 ** min(content.count(_REPEAT_TEXT), 3)
    return exercise.narrowed(text[:_LONGEST_TEXT], widest)


def _pick(options, byte):
    return options[byte % len(options)]


def check(data):
    if len(data) < _CHOICES or not (loaded := _tokenizer(data[0] % _TOKENIZERS)):
        return
    tok, words = loaded
    # A new engine, so that a finding does not depend on what earlier inputs left in a cache.
    kernels = {"kernels": _pick(_native.kernel_sets(), data[1])}
    variant = with_shortcuts(tok, **_pick(_SETTINGS, data[2]) | kernels)
    widest = _pick(exercise.WIDEST, data[3])
    texts = [_text(part, words, widest) for part in data[_CHOICES:].split(_NEXT_TEXT, 3)]
    rng = random.Random(data[4])
    rows = exercise.check_encoding(rng, variant, texts, special=data[4] % 3 > 0)
    # Decoding has no part in the engine, and its table takes long to build.
    exercise.check_decoding(rng, tok, rows)


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t)
def _on_input(address, size):
    try:
        check(ctypes.string_at(address, size))
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
        # libFuzzer saves the input of a crash.
        os.abort()
    return 0


def _sow(corpus):
    rng = random.Random(0)
    lines = [line for language in _LANGUAGES for line in shared_data.ntrex_lines(language)]
    code = Path(__file__).read_text(encoding="utf-8")
    for number in [*range(_TOKENIZERS), *list(range(_RANDOM, _TOKENIZERS)) * 4]:
        if loaded := _tokenizer(number):
            start = rng.randrange(len(code))
            texts = [exercise.text(rng, loaded[1])[:300], rng.choice(lines), code[start:][:200]]
            # Mostly Latin text is encoded a byte a character, with stand-ins for the rest.
            latin = list(rng.choice(lines[:4000]))
            for _ in range(rng.randrange(4)):
                latin.insert(rng.randrange(len(latin) + 1), rng.choice(rng.choice(lines)))
            texts = rng.choice([texts, ["".join(latin), texts[2]]])
            content = _NEXT_TEXT.join(text.encode(errors="replace") for text in texts)
            choices = bytes([number]) + rng.randbytes(_CHOICES - 1)
            (corpus / f"seed-{choices.hex()}").write_bytes(choices + content)


def main():
    corpus, *options = sys.argv[1:]
    # The sanitizer does not watch tables that are mapped from a file.
    os.environ["ISOTOK_CACHE_MB"] = "0"
    seeds.make_all()
    if all(option.startswith("-") for option in options):
        Path(corpus).mkdir(parents=True, exist_ok=True)
        _sow(Path(corpus))
        options.append(corpus)
    limits = ["-max_len=2048", "-timeout=120", "-rss_limit_mb=8000", "-print_final_stats=1"]
    # Otherwise the few long texts would take most of the time.
    limits.append("-entropic_scale_per_exec_time=1")
    # Python keeps objects between inputs, and each would be run again to look for a leak.
    limits.append("-detect_leaks=0")
    words = [*map(os.fsencode, [sys.argv[0], *limits, *options])]
    argv = ctypes.cast((ctypes.c_char_p * (len(words) + 1))(*words), ctypes.c_void_p)
    argc = ctypes.c_int(len(words))
    run = ctypes.CDLL(None).LLVMFuzzerRunDriver
    sys.exit(run(ctypes.byref(argc), ctypes.byref(argv), _on_input))


if __name__ == "__main__":
    main()
