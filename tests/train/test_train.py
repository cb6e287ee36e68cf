import os
import signal
import subprocess
import sys
import time

import pytest
from support.command_line import isotok_cli
from support.shared_data import data_path, ntrex_documents
from support.trained import (
    SAMPLE,
    assert_lossless,
    assert_references_agree,
    awkward_texts,
    contents,
    sample,
    sample_lines,
    write,
)

import isotok
from isotok.corpus import passes
from isotok.cost import Corpus
from isotok.train import train, training

FILES = [sample(language) for language in ("en", "ar", "hi")]
OPTIONS = {
    "plain": {},
    "balance": {"balance": str(SAMPLE)},
    "superwords": {"superwords": True},
    "morphemes": {"morphemes": "auto"},
    "sarf": {"morphemes": "auto", "sarf": True},
    "all": {"balance": "built-in", "superwords": True, "morphemes": "auto", "sarf": True},
}
each_option = pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)

WRITTEN = {"tokenizer.json", "tokenizer_config.json", "tokenization_as_saved.py"}


def token_texts(tokenizer):
    return [tokenizer.decode([n]) for n in range(256, tokenizer.vocab_size)]


@each_option
def test_output_is_lossless_and_loads_everywhere(tmp_path, options):
    special = ["<|end|>", "<｜终｜>"]
    trained = train(FILES, 900, out=tmp_path, special_tokens=special, **options)
    loaded = isotok.load(tmp_path)
    assert (loaded.vocab_size, loaded.special_tokens) == (900, {"<|end|>": 898, "<｜终｜>": 899})
    texts = [*awkward_texts(), "a<|end|> b<｜终｜>"]
    assert loaded.encode_batch(texts).tolist() == trained.encode_batch(texts).tolist()
    assert_lossless(loaded, texts)
    assert (tmp_path / "morf_map.json").exists() == ("sarf" in options)
    if "sarf" not in options:
        assert_references_agree(tmp_path, texts)


@each_option
def test_output_depends_on_neither_threads_nor_file_order(tmp_path, monkeypatch, options):
    monkeypatch.setattr(passes, "_BLOCK_CHARS", 600)
    monkeypatch.setattr(passes, "_CUT_WITHIN", 300)
    train(FILES, 800, out=tmp_path / "one", threads=1, **options)
    train(FILES[::-1], 800, out=tmp_path / "five", threads=5, **options)
    assert contents(tmp_path / "one") == contents(tmp_path / "five")


@pytest.mark.parametrize("name", ["superwords", "sarf"])
def test_all_of_ntrex_comes_back(name):
    vowelled = data_path("eval/ar_diacritised.txt").read_text(encoding="utf-8")
    assert_lossless(train(FILES, 1200, **OPTIONS[name]), [*ntrex_documents(every=20), vowelled])


def test_merges_are_the_commonest_pairs(tmp_path):
    text = write(tmp_path / "a.txt", "low\n" * 5 + "lower\n" * 2 + "new\n" * 6)
    assert token_texts(train(text, 260)) == ["lo", "low", "ew", "new"]


def test_marks_and_joiners_stay_with_their_letters():
    words = ["किताब", " مُحَمَّد", " می\u200cخواهم", " ที่นี่", " ශ්\u200dරී", " cafe\u0301"]
    assert train(FILES, 256).split("".join(words)) == words


def test_special_tokens_in_the_text_are_not_learnt(tmp_path):
    text = write(tmp_path / "a.txt", "xy<|end|>" * 50)
    with pytest.warns(UserWarning, match="only 258 of the 300 tokens"):
        assert token_texts(train(text, 300, special_tokens=["<|end|>"])) == ["xy", "<|end|>"]


def test_superwords_cross_spaces_but_not_numbers(tmp_path):
    text = write(tmp_path / "a.txt", "one of the best in 2024 and one of the worst\n" * 9)
    with pytest.warns(UserWarning):
        learnt = token_texts(train(text, 400, superwords=True))
    assert any(" of the" in token for token in learnt)
    assert max(len(token.split()) for token in learnt) == 4
    assert all(token.isdigit() for token in learnt if any(map(str.isdigit, token)))


def test_the_second_stage_samples_a_large_corpus(monkeypatch):
    monkeypatch.setattr(passes, "_BLOCK_CHARS", 600)
    whole = token_texts(train(FILES, 800, superwords=True))
    monkeypatch.setattr(training, "_SUPERWORD_BYTES", 8000)
    sampled = token_texts(train(FILES, 800, superwords=True))
    assert whole[:400] == sampled[:400] and whole != sampled and len(sampled) == len(whole)


def test_balance_evens_out_the_languages(tmp_path):
    english = write(tmp_path / "web.txt", "\n".join(sample_lines("en") * 30))
    texts = {tag: sample_lines(tag) for tag in ("en", "hi", "ar")}

    def spread(**options):
        tokenizer = train([f"English={english}", sample("hi"), sample("ar")], 900, **options)
        counts = [tokenizer.count_batch(lines).sum() for lines in texts.values()]
        return max(counts) / min(counts)

    assert spread() > 2
    assert spread(balance=Corpus("three", texts)) < 1.01


def test_windows_files_give_the_same_tokenizer(tmp_path):
    saved = write(tmp_path / "a=b.txt", "\ufeff" + "\r\n".join(sample_lines("en")))
    empty = write(tmp_path / "empty.txt", "")
    assert token_texts(train([str(saved), empty], 600)) == token_texts(train(sample("en"), 600))


def test_a_run_of_one_character_gives_tokens_of_bounded_length(tmp_path):
    with pytest.warns(UserWarning):
        tokenizer = train(write(tmp_path / "a.txt", "a" * 1_000_000), 1000)
    assert max(map(len, token_texts(tokenizer))) == 128


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["empty.txt"], "no text to train on in empty.txt"),
        (["blank.txt"], "no text to train on in blank.txt"),
        (["missing.txt"], "missing.txt: No such file"),
        (["hi=missing.txt"], "missing.txt: No such file"),
        (["latin1.txt"], "latin1.txt is not UTF-8 (byte 0xE9 on line 2)"),
        (["."], "holds files of different kinds"),
        (["rows.jsonl"], "rows.jsonl, line 1: it has no field"),
        (["en.txt", "--vocab-size=255"], "ask for at least 256"),
        (["en.txt", "--vocab-size=256", "--special=<s>"], "ask for at least 257"),
        (["en.txt", "--vocab-size=99999999999"], "past isotok's limit"),
        (["en.txt", "--special=a"], "cannot be a special token"),
        (["en.txt", "--special=<é>"], "cannot be a special token"),
        (["en.txt", "--eos-token="], "cannot be a special token"),
        (["en.txt", "--sarf"], "--sarf needs morphemes"),
        (["en.txt", "--morphemes=none.txt"], "Cannot read none.txt"),
        (["en.txt", "--balance=built-in"], "nothing to balance"),
        (["en.txt", "blank.txt", "--balance=built-in"], "write LANG=blank.txt"),
        (["en.txt", "hi=blank.txt", "--balance=built-in"], "no text to train on in blank.txt"),
        (["en.txt", "--threads=0"], "threads must be"),
        (["en.txt", "--out=en.txt/new"], "en.txt is not a folder"),
        (["pipe", "--superwords"], "can be read only once"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    for name, text in {
        "empty.txt": "",
        "blank.txt": " \n\n",
        "en.txt": "hello",
        "rows.jsonl": "{}",
    }.items():
        write(tmp_path / name, text)
    (tmp_path / "latin1.txt").write_bytes(b"one\ncaf\xe9\n")
    os.mkfifo(tmp_path / "pipe")
    result = isotok_cli("train", "--vocab-size=300", "--out=out", *arguments)
    assert result.status == 1 and message in result.err
    assert not (tmp_path / "out").exists()


def test_a_small_corpus_says_how_many_tokens_it_gave(tmp_path):
    text = write(tmp_path / "a.txt", "abc")
    result = isotok_cli("train", text, "--vocab-size=1000", "-o", tmp_path / "out")
    assert result.status == 0 and "only 258 of the 1,000 tokens" in result.err
    assert isotok.load(tmp_path / "out").vocab_size == 258


def test_only_force_replaces_a_tokenizer_and_it_keeps_other_files(tmp_path):
    train(FILES, 700, out=tmp_path, morphemes="auto", sarf=True)
    write(tmp_path / "notes.txt", "mine")
    before, command = contents(tmp_path), ["train", *FILES, "--vocab-size=500", "-o", tmp_path]
    refused = isotok_cli(*command)
    assert refused.status == 1 and "--force" in refused.err and contents(tmp_path) == before
    assert isotok_cli(*command, "--force").status == 0
    assert contents(tmp_path).keys() == {"notes.txt", *WRITTEN}
    assert isotok.load(tmp_path).vocab_size == 500


def test_an_interrupted_write_leaves_the_old_tokenizer(tmp_path, monkeypatch):
    train(FILES, 400, out=tmp_path)
    before, fsync = contents(tmp_path), os.fsync

    def interrupt(descriptor):
        if len(contents(tmp_path)) == 2 * len(before):
            raise KeyboardInterrupt
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(FILES, 500, out=tmp_path, force=True, special_tokens=["<s>"])
    assert contents(tmp_path) == before


def test_a_run_that_is_killed_as_it_writes_does_not_block_the_next(tmp_path):
    script = (
        "import os, sys, isotok; os.fsync = lambda _: os.kill(os.getpid(), 9);"
        "isotok.train.train(sys.argv[1], 300, out=sys.argv[2])"
    )
    killed = subprocess.run([sys.executable, "-c", script, FILES[0], tmp_path], check=False)
    assert killed.returncode == -signal.SIGKILL and contents(tmp_path)
    train(FILES[0], 300, out=tmp_path)
    assert contents(tmp_path).keys() == WRITTEN


@pytest.mark.parametrize(("pad", "pad_id"), [("<|pad|>", 399), ("<|end|>", 398)])
def test_the_end_and_padding_tokens_are_honoured(tmp_path, pad, pad_id):
    from transformers import AutoTokenizer

    special = ["--special=<|end|>", "--special=<|pad|>"] if pad_id == 398 else []
    named = ["--eos-token=<|end|>", f"--pad-token={pad}"]
    out = tmp_path / "out"
    assert isotok_cli("train", *FILES, "--vocab-size=400", *special, *named, "-o", out).status == 0
    auto, ours = AutoTokenizer.from_pretrained(out), isotok.load(out)
    assert (len(auto), auto.eos_token_id, auto.pad_token_id) == (400, 398, pad_id)
    for tokenizer in (auto, ours):
        assert tokenizer(["a", "a1"], padding=True)["input_ids"] == [[97, pad_id], [97, 49]]
    text = write(tmp_path / "a.jsonl", '{"text": "a"}\n')
    assert isotok_cli("pack", "-t", out, text, "--eos", "-o", tmp_path / "pack").status == 0
    assert isotok.pack.open(tmp_path / "pack")[0].tolist() == [97, 398]


def test_ctrl_c_ends_training_on_an_endless_pipe(tmp_path):
    command = [sys.executable, "-m", "isotok", "train", "/dev/stdin", "--vocab-size=999"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, "-o", tmp_path / "out"], **pipes) as process:
        process.stdin.write(b"some words\n" * 200_000)
        process.stdin.flush()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 128 + signal.SIGINT
        assert b"Traceback" not in process.stderr.read()
    assert not (tmp_path / "out").exists()


def test_progress_names_each_stage_and_reaches_its_end():
    last = {}
    options = {"superwords": True, "morphemes": "auto"}
    train(FILES, 800, progress=lambda stage, *counts: last.update({stage: counts}), **options)
    assert list(last) == [
        *("Counting words", "Finding morphemes", "Merging"),
        *("Counting phrases", "Merging across spaces"),
    ]
    assert all(done == total > 0 for done, total in last.values())
