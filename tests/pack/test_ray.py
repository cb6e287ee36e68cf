"""The Ray engine, on a real local Ray."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support.pack_corpora import GPT2, contents, documents, jsonl, write
from support.shared_data import load

import isotok

# Every Python process of the run imports this. It stops and records any step beyond loopback,
# kills the first worker that has published half of shard 1, and fails one write of shard 2, noting
# the worker's home. As Ray starts, it notes Ray's session, and presses Ctrl-C if it is asked to.
WATCHER = """
import os, sys

def watch(event, args):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        target = args[0] if event == "socket.getaddrinfo" else args[1]
        host = target[0] if isinstance(target, tuple) else target
        if host not in (None, "127.0.0.1", "::1", "localhost") and not host.startswith("/"):
            with open(os.environ["WATCHED"] + "/reached", "a") as log:
                print(sys.argv[0], host, file=log)
            raise OSError("beyond loopback")
    if event == "subprocess.Popen" and "gcs_server" in str(args[1][0]):
        with open(os.environ["WATCHED"] + "/session", "w") as file:
            print(os.getsid(0), file=file)
        if "INTERRUPT" in os.environ:
            os.killpg(os.getpgid(os.getppid()), 2)
    if event == "os.rename" and str(args[1]).endswith("00002.starts.npy"):
        marker = os.environ["WATCHED"] + "/faltered"
        if not os.path.exists(marker):
            with open(marker, "w") as file:
                file.write(os.environ["HOME"])
            raise OSError(5, "Input/output error")
    if event == "os.rename" and str(args[1]).endswith("00001.starts.npy"):
        marker = os.environ["WATCHED"] + "/killed"
        if not os.path.exists(marker):
            open(marker, "w").close()
            os.kill(os.getpid(), 9)

sys.addaudithook(watch)
"""

ON_A_CLUSTER = """
import os, subprocess, sys
from isotok.pack.ray_driver import start_local

os.mkdir("home")
start_local(2, os.path.abspath("home"))
import ray, isotok
address = ray.get_runtime_context().gcs_address
assert address.startswith("127.0.0.1:")
for name in ("a", "bad"):
    paths = [f"file://{os.getcwd()}/{name}.jsonl", "-o", f"file://{os.getcwd()}/{name}"]
    subprocess.run([*sys.argv[1:], *paths, "--address", address])
options = dict(eos=True, shard_bytes=20_000, format="parquet", engine="ray")
isotok.pack.write(isotok.load("gpt2"), f"file://{os.getcwd()}/a.jsonl", "connected", **options)
assert ray.is_initialized()
ray.shutdown()
"""

COMMAND = [sys.executable, "-m", "isotok", "pack", "-t", "gpt2", "--eos", "--engine", "ray"]
COMMAND += ["--shard-mb", "0.02"]


@pytest.fixture
def run(tmp_path):
    load(GPT2).save("gpt2")
    write(Path("a.jsonl"), jsonl(documents(400)))
    write(Path("site/sitecustomize.py"), WATCHER.encode())
    watched = {
        "PYTHONPATH": os.pathsep.join(
            [str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")]
        ).rstrip(os.pathsep),
        "WATCHED": str(tmp_path),
    }

    def run(*command, status=0):
        options = {"capture_output": True, "text": True, "start_new_session": True}
        result = subprocess.run(command, env=os.environ | watched, **options)
        assert not Path("reached").exists(), Path("reached").read_text()
        assert result.returncode == status, result.stderr
        return result

    return run


def packed_locally(source, **options):
    tokenizer = isotok.load("gpt2")
    isotok.pack.write(tokenizer, source, "local", eos=True, shard_bytes=20_000, **options)
    return contents("local")


IN_A_HOST = """
import os, signal, sys, isotok.pack

def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return dict(os.environ), list(sys.path), sys.excepthook, handlers, "ray" in sys.modules

tokenizer, before = isotok.load("gpt2"), state()
isotok.pack.write(tokenizer, "a.jsonl", "out", eos=True, shard_bytes=20_000, engine="ray")
assert state() == before
"""


def test_a_local_ray_that_loses_a_worker_and_a_write_gives_the_same_bytes_and_spares_its_host(run):
    run(sys.executable, "-c", IN_A_HOST)
    assert Path("killed").exists()
    assert Path("faltered").read_text() == str(Path.home())
    assert contents("out") == packed_locally("a.jsonl")


def test_a_cluster_by_address_or_connected_already_with_uris(run, tmp_path):
    write(Path("bad.jsonl"), jsonl(documents(400)) + b"{\n")
    result = run(sys.executable, "-c", ON_A_CLUSTER, *COMMAND, "--format", "parquet")
    assert contents("a") == packed_locally(f"file://{tmp_path}/a.jsonl", format="parquet")
    assert contents("connected") == contents("a")
    assert "bad.jsonl, line 401: " in result.stderr
    assert "Traceback" not in result.stderr


def running_in(session):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, _, its_session, *_ = path.read_text().rpartition(")")[2].split()
            found += [path.parent.name] * (state != "Z" and its_session == session)
    return found


def test_ctrl_c_while_a_local_ray_starts_shuts_all_of_it_down(run, monkeypatch):
    monkeypatch.setenv("INTERRUPT", "1")
    assert run(*COMMAND, "a.jsonl", "-o", "out", status=130).stderr == ""
    assert not Path("out/manifest.json").exists()
    # Ray's agents and workers follow the raylet by themselves.
    for _ in range(200):
        if not (left := running_in(Path("session").read_text().strip())):
            break
        time.sleep(0.1)
    assert not left
