"""What Windows does otherwise, in tests that hold on every system."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.command_line import isotok_cli
from support.pack_corpora import contents
from support.tokenizer_files import document, write_json

import isotok
from isotok.io.atomic import write_all
from isotok.io.mapping import mapped

ISOTOK = [sys.executable, "-m", "isotok"]
TEXT = "नमस्ते\r\n你好\n\x1a🦜\r"
IS_WINDOWS = sys.platform == "win32"


@pytest.fixture(autouse=True)
def tokenizer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ISOTOK_CACHE_DIR", str(tmp_path / "कैश"))
    write_json(Path("tiny/tokenizer.json"), document())
    return isotok.load("tiny")


@pytest.fixture
def records():
    path = Path("data", "a.jsonl")
    path.parent.mkdir()
    path.write_bytes(b"".join(b'{"text": "abc %d"}\r\n' % number for number in range(3000)))
    return path


def piped(*arguments, content=b""):
    narrow = os.environ | {"PYTHONIOENCODING": "cp437"}
    return subprocess.run([*ISOTOK, *arguments], input=content, capture_output=True, env=narrow)


def interrupted(when, *arguments):
    """Ctrl-C reaches a thread of its own, as on Windows, once the file `when` is there."""
    program = (
        "import os, signal, sys, threading, time\n"
        "from isotok.cli import main\n"
        "def press():\n"
        "    while not os.path.exists(sys.argv[1]): time.sleep(0.001)\n"
        "    signal.raise_signal(signal.SIGINT)\n"
        "threading.Thread(target=press, daemon=True).start()\n"
        "main(sys.argv[2:])"
    )
    command = [sys.executable, "-c", program, when, *arguments]
    return subprocess.run(command, capture_output=True, timeout=120)


def test_pipes_carry_utf8_and_every_line_end_whatever_the_code_page(tokenizer):
    ids = piped("encode", "-t", "tiny", content=TEXT.encode()).stdout
    assert ids == " ".join(map(str, tokenizer.encode(TEXT))).encode() + b"\n"
    assert piped("encode", "-t", "tiny", TEXT).stdout == ids
    assert piped("decode", "-t", "tiny", content=ids).stdout == TEXT.encode()


def test_a_message_spells_a_name_in_any_script():
    result = subprocess.run([*ISOTOK, "encode", "-t", "./नाम"], capture_output=True)
    assert "no file or folder ./नाम" in result.stderr.decode()


@pytest.mark.parametrize("command", ["encode", "decode", "show", "count"])
def test_a_pattern_that_no_shell_expanded_names_its_files(command):
    Path("in").mkdir()
    names = [str(Path("in", name)) for name in ("B.txt", "a.txt", "a[1].txt", "a1.txt")]
    for number, name in enumerate(names):
        Path(name).write_text(str(97 + number))
    arguments = command, "-t", "tiny", "--json", "--file"
    by_pattern = isotok_cli(*arguments, str(Path("in", "*.txt")))
    assert by_pattern == isotok_cli(*arguments, *sorted(names))
    assert len(by_pattern.out.splitlines()) == 4
    assert "a[1].txt" in json.loads(isotok_cli(*arguments, names[2]).out)["input"]
    assert isotok_cli(*arguments, "in/*.none").status == 1
    assert isotok_cli(*arguments, str(Path("in", "**", "*.txt"))) == by_pattern


def test_cost_takes_a_pattern():
    Path("en.txt").write_text("abc\n")
    Path("es.txt").write_text("cab\n")
    result = isotok_cli("cost", "e?.txt", "-t", "tiny", "--no-cross-check", "--json")
    assert [row["tokens"] for row in json.loads(result.out)["rows"]] == [1, 2]


def test_every_spelling_of_a_path_is_the_same_file(records):
    whole = records.resolve()
    spellings = [records, str(whole), whole.as_posix(), whole.as_uri(), str(whole.parent / "*")]
    for given in [*spellings, f"file://{whole}"]:
        (source,) = isotok.corpus.find(f"hi={given}", languages=True)
        assert (source.location, source.language) == (whole.as_posix(), "hi")
        assert isotok.corpus.find(given, languages=True)[0].language == "a"
    with pytest.raises(isotok.SourceError, match="No such file"):
        isotok.corpus.find(str(Path("data", "lang=en")), languages=True)
    with pytest.raises(isotok.SourceError, match="no file or folder"):
        isotok.load((whole.parent / "none" / "model").as_posix())


def test_a_pack_leaves_out_its_own_folder_and_stores_forward_slashes(tokenizer, records):
    for _ in range(2):
        manifest = isotok.pack.write(tokenizer, "data", Path("data", "packs", "one"))
        assert [(file["name"], file["path"]) for file in manifest["inputs"]] == [
            ("data/a.jsonl", "../../a.jsonl")
        ]


@pytest.mark.parametrize("name", ["a:b", "a?", 'a"b', "a|b"])
def test_a_name_that_the_system_reserves_is_refused(tokenizer, name):
    if IS_WINDOWS:
        with pytest.raises(isotok.InputError, match="no file or folder can be called"):
            tokenizer.save("out" + name)
    else:
        assert tokenizer.save("out" + name)[0].parent.name == "out" + name


def test_a_mapped_file_is_replaced_and_its_mapping_stays():
    write_all({Path("file"): b"old"})
    view = mapped(Path("file"))
    write_all({Path("file"): b"newer"})
    assert (bytes(view), Path("file").read_bytes()) == (b"old", b"newer")


def test_an_open_file_leaves_no_mix_of_old_and_new():
    paths = Path("first"), Path("second"), Path("third")
    write_all(dict.fromkeys(paths, b"old"))
    with paths[1].open("rb"):
        if IS_WINDOWS:
            with pytest.raises(isotok.SourceError, match="Cannot write second"):
                write_all(dict.fromkeys(paths, b"new"))
        else:
            write_all(dict.fromkeys(paths, b"new"))
    assert {path.read_bytes() for path in paths} == {b"old" if IS_WINDOWS else b"new"}


def test_a_load_maps_its_image(monkeypatch):
    monkeypatch.delattr("isotok.compile.engine.compile_spec")
    assert isotok.load("tiny").encode("abcab") == [257, 256]


def test_a_file_that_everyone_may_write_is_not_private():
    write_all({Path("file"): b"content"}, mode=0o600)
    assert mapped(Path("file"), private=True) == b"content"
    if IS_WINDOWS:
        let_everyone_write("file")
    else:
        Path("file").chmod(0o666)
    with pytest.raises(PermissionError):
        mapped(Path("file"), private=True)


def let_everyone_write(name):
    import ctypes

    api, rights = ctypes.windll.advapi32, ctypes.c_void_p()
    parse = api.ConvertStringSecurityDescriptorToSecurityDescriptorW
    assert parse("D:(A;;FA;;;WD)", 1, ctypes.byref(rights), None)
    assert api.SetFileSecurityW(name, 4, rights)


def test_a_pack_resumes_after_ctrl_c(records):
    arguments = ["pack", "-t", "tiny", "data", "--shard-mb", "0.0005", "-o"]
    # Shards end in any order, and only one with a receipt is kept.
    result = interrupted("out/.unfinished/0.json", *arguments, "out")
    assert result.returncode == 130 and b"Traceback" not in result.stderr
    assert not Path("out/manifest.json").exists()
    first = Path("out/00000.ids.npy").stat().st_mtime_ns
    assert isotok_cli(*arguments, "out").status == isotok_cli(*arguments, "whole").status == 0
    assert contents("out") == contents("whole")
    assert Path("out/00000.ids.npy").stat().st_mtime_ns == first


def test_ctrl_c_ends_a_wait_for_a_download(host, monkeypatch):
    def answer(path):
        Path("asked").touch()
        has_ended.wait()

    host.answer, has_ended = answer, threading.Event()
    hub = {"ENDPOINT": host.url, "HUB_CACHE": "hub", "HUB_OFFLINE": "0", "HUB_ETAG_TIMEOUT": "3600"}
    for name, value in hub.items():
        monkeypatch.setenv(f"HF_{name}", value)
    try:
        assert interrupted("asked", "cost", "-t", "acme/tok").returncode == 130
    finally:
        has_ended.set()
