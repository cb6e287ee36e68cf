"""Interrupted runs end with the bytes of an undisturbed one, and memory stays bounded."""

import resource
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from support.command_line import isotok_cli
from support.pack_corpora import GPT2, contents, documents, expected, jsonl, packed, write
from support.shared_data import load

import isotok
from isotok.spec import AddedToken, Config

ARGUMENTS = ["pack", "-t", GPT2, "a.jsonl", "--eos", "--shard-mb", "0.02", "-o"]


def start(*arguments, **options):
    command = [sys.executable, "-m", "isotok", *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def pack(folder="out", name=GPT2, inputs="a.jsonl", **options):
    options = {"eos": True, "shard_bytes": 20_000} | options
    return isotok.pack.write(load(name), inputs, folder, **options)


def interrupt(done, total):
    if Path("out/.unfinished/0.json").exists():
        raise KeyboardInterrupt


def leave_unfinished():
    with pytest.raises(KeyboardInterrupt):
        pack(progress=interrupt, threads=1)


@pytest.fixture
def corpus():
    return write(Path("a.jsonl"), jsonl(documents(300)) * 3)


@pytest.mark.parametrize("layout", ["npy", "megatron", "parquet"])
def test_threads_change_nothing(corpus, layout):
    for threads in (1, 2, 7):
        pack(str(threads), threads=threads, format=layout)
    assert contents("1") == contents("2") == contents("7")


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_run_resumes(corpus, number):
    corpus.write_bytes(corpus.read_bytes() * 3)
    with start(*ARGUMENTS, "out") as process:
        while not Path("out/.unfinished/0.json").exists() and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGSTOP)
        assert "another run" in isotok_cli(*ARGUMENTS, "out").err
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        assert process.communicate()[1] == ""
    assert process.returncode == (130 if number == signal.SIGINT else -number)
    assert not Path("out/manifest.json").exists()
    first = Path("out/00000.ids.npy").stat().st_mtime_ns
    assert isotok_cli(*ARGUMENTS, "out").status == isotok_cli(*ARGUMENTS, "whole").status == 0
    assert contents("out") == contents("whole")
    assert Path("out/00000.ids.npy").stat().st_mtime_ns == first


def test_a_run_that_ran_out_of_room_resumes(corpus):
    corpus.write_bytes(corpus.read_bytes() + jsonl(["word " * 100_000]))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    with start(*ARGUMENTS, "out", preexec_fn=limit) as process:
        assert "make room and run the same command again" in process.communicate()[1]
    assert Path("out/00000.ids.npy").exists()
    pack()
    pack("whole")
    assert contents("out") == contents("whole")


def test_damaged_shards_are_written_again(corpus):
    pack()
    whole = contents("out")
    Path("out/00001.ids.npy").write_bytes(bytes(len(whole["00001.ids.npy"])))
    Path("out/00002.starts.npy").unlink()
    pack()
    assert contents("out") == whole


@pytest.mark.parametrize("prepare", [pack, leave_unfinished])
def test_another_recipe_is_refused(corpus, prepare):
    prepare()
    before, content = contents("out"), corpus.read_bytes()

    def refused(reason, **options):
        with pytest.raises(isotok.InputError, match=reason):
            pack(**options)
        assert contents("out") == before

    refused("another tokenizer", name="FacebookAI/roberta-base")
    refused("ids_after", eos=False)
    refused("format", format="megatron")
    for other in [jsonl(["short"]), content.replace(b"fox", b"cat", 1)]:
        for _ in range(2):
            refused("other text", inputs=write(Path("other/a.jsonl"), other))


def times():
    return {path.name: path.stat().st_mtime_ns for path in Path("out").glob("0*")}


def kept_since(earlier):
    return {name for name, _ in times().items() & earlier.items()}


@pytest.mark.parametrize("mended", ["a.jsonl", "./d/../a.jsonl", "mended.jsonl"])
@pytest.mark.parametrize("threads", [1, 4])
def test_a_mended_record_costs_only_the_shards_from_there_on(corpus, mended, threads):
    content = corpus.read_bytes()
    at = content.index(b"\n", 70_000) + 1
    corpus.write_bytes(content[:at] + b"{oops\n" + content[at:])
    with pytest.raises(isotok.InputError, match="mend it"):
        pack(threads=threads)
    before = times()
    Path("d").mkdir()
    pack(inputs=write(Path(mended), content))
    assert kept_since(before) >= {f"0000{n}.ids.npy" for n in range(3)}
    pack("whole", inputs=mended)
    assert contents("out") == contents("whole")


def test_a_finished_pack_follows_its_files():
    texts = documents(200)
    for name in "abc":
        write(Path(f"in/{name}.jsonl"), jsonl(texts) + b"{\n" * (name == "b"))
    options = {"inputs": "in", "shard_bytes": len(jsonl(texts)) + 9}
    pack(skip_bad=True, **options)
    before = times()
    with pytest.raises(isotok.InputError, match=r"b\.jsonl, line 201"):
        pack(**options)
    write(Path("in/b.jsonl"), jsonl(texts[1:]))
    write(Path("in/d.jsonl"), jsonl(texts))
    assert pack(**options)["skipped_count"] == 0
    assert {name[:5] for name in kept_since(before)} == {"00000", "00002"}
    write(Path("in/d.jsonl"), b"")
    pack(**options)
    pack("whole", **options)
    assert contents("out") == contents("whole")
    # The pack may be all that is left of a file.
    Path("in/a.jsonl").unlink()
    with pytest.raises(isotok.InputError, match="from other inputs"):
        pack(**options)


def test_a_pack_that_is_being_changed_does_not_open(corpus):
    pack()
    content = corpus.read_bytes().replace(b"fox", b"cat", 1)
    corpus.write_bytes(content + b"{\n")
    with pytest.raises(isotok.InputError, match="mend it"):
        pack()
    with pytest.raises(isotok.SourceError, match="run again"):
        isotok.pack.open("out")
    before = times()
    corpus.write_bytes(content)
    pack()
    assert times() == before
    pack("whole")
    assert contents("out") == contents("whole")


def test_text_that_moves_between_files_is_noticed():
    for texts in [["one two", " three"], ["one", " two three"]]:
        paths = [write(Path(f"{n}.txt"), text.encode()) for n, text in enumerate(texts)]
        pack(inputs=paths, eos=False)
        assert packed("out") == expected(texts)


@pytest.mark.parametrize("prepare", [pack, leave_unfinished])
def test_the_spelling_of_a_path_does_not_matter(corpus, prepare, tmp_path):
    prepare()
    Path("link.jsonl").symlink_to(corpus)
    shutil.copy(corpus, "moved.jsonl")
    first = Path("out/00000.ids.npy").stat().st_mtime_ns
    for spelling in [tmp_path / corpus, "link.jsonl", (tmp_path / corpus).as_uri(), "moved.jsonl"]:
        pack(inputs=spelling)
        assert times()["00000.ids.npy"] == first
    assert packed("out") == [[*ids, 50256] for ids in expected(documents(300) * 3)]


@pytest.mark.parametrize("mine", ["", "/notes", "/.notes", "/scratch/notes", "/recipe.json"])
@pytest.mark.parametrize("is_packed", [False, True])
def test_a_users_own_unfinished_is_left_alone(corpus, mine, is_packed):
    if is_packed:
        pack()
    path = write(Path(f"out/.unfinished{mine}"), b"{}")
    with pytest.raises(isotok.InputError, match="not isotok's"):
        pack()
    assert path.read_bytes() == b"{}"


def test_a_run_killed_before_its_recipe_blocks_nothing(corpus):
    write(Path("out/.unfinished/scratch/isotok-x/json"), b"{")
    write(Path("out/.isotok.lock"), b"")
    pack()
    pack("whole")
    assert contents("out") == contents("whole")


def test_progress_reaches_the_total_and_is_logged(corpus, monkeypatch):
    calls = []
    pack(progress=lambda *call: calls.append(call))
    assert calls == sorted(calls)
    assert calls[-1] == (corpus.stat().st_size,) * 2
    monkeypatch.setattr("isotok.cli.progress._LOG_EVERY_SECONDS", 0)
    assert "MB/s, 0:00:00 left" in isotok_cli(*ARGUMENTS, "logged").err


MEASURED = """
import isotok, resource, sys
tokenizer = isotok.load(sys.argv[1])
for name in sys.argv[2:]:
    isotok.pack.write(tokenizer, name, name + ".out", threads=2, format="megatron")
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def test_memory_does_not_grow_with_a_document():
    megabyte = "Words and words, 中文 and 😀 in a line. ".encode() * 25_000
    # The small one is long enough for both threads' piece caches to reach their full size.
    for name, size in [("small.txt", 25), ("large.txt", 150)]:
        write(Path(name), megabyte * size)
    write(Path("large.jsonl"), b'{"text": "%b"}' % (megabyte * 150))
    # The peak of a process includes that of its parent at the fork, so a shell stands between.
    command = ["sh", "-c", '"$@"; :', "sh", sys.executable, "-c", MEASURED, GPT2]
    peaks = subprocess.check_output([*command, "small.txt", "large.txt", "large.jsonl"])
    small, _, large = map(int, peaks.split())
    assert large < 1.5 * small
    assert contents("large.txt.out")["00000.bin"] == contents("large.jsonl.out")["00000.bin"]


def test_a_repair_does_not_mix_in_other_ids():
    base = isotok.load("openai-community/gpt2").spec
    tagged = replace(base, added_tokens=(*base.added_tokens, AddedToken(50257, "<tag>")))
    Path("a.txt").write_text("a <tag> b")
    isotok.pack.write(isotok.Tokenizer(tagged), "a.txt", "tagged")
    Path("tagged/00000.ids.npy").unlink()
    guarded = replace(tagged, config=Config(chat_control_tokens=("<tag>",)))
    with pytest.raises(isotok.InputError, match="other control tokens"):
        isotok.pack.write(isotok.Tokenizer(guarded), "a.txt", "tagged")
