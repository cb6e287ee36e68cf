"""The Ray engine, on a real local Ray."""

import os
import secrets
import subprocess
import sys
from pathlib import Path

import pytest
from support.pack_corpora import GPT2, contents, documents, jsonl, write
from support.shared_data import load

import isotok

# Every Python process of the run imports this. It stops and records any step beyond loopback,
# kills the first worker that has published half of shard 1, and fails one write of shard 2.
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
    if event == "os.rename" and str(args[1]).endswith("00002.starts.npy"):
        marker = os.environ["WATCHED"] + "/faltered"
        if not os.path.exists(marker):
            open(marker, "w").close()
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
import ray
from isotok.pack.cluster import _start_local

_start_local(ray, 2)
address = ray.get_runtime_context().gcs_address
assert address.startswith("127.0.0.1:")
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
for name in ("a", "bad"):
    paths = [f"file://{os.getcwd()}/{name}.jsonl", "-o", f"file://{os.getcwd()}/{name}"]
    subprocess.run([*sys.argv[1:], *paths, "--address", address])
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
    # Otherwise Ray would make a token and keep it in the home folder.
    watched |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}

    def run(*command):
        result = subprocess.run(command, env=os.environ | watched, capture_output=True, text=True)
        assert not Path("reached").exists(), Path("reached").read_text()
        assert result.returncode == 0, result.stderr
        return result

    return run


def packed_locally(source, **options):
    tokenizer = isotok.load("gpt2")
    isotok.pack.write(tokenizer, source, "local", eos=True, shard_bytes=20_000, **options)
    return contents("local")


def test_a_local_ray_that_loses_a_worker_and_a_write_gives_the_same_bytes(run):
    run(*COMMAND, "a.jsonl", "-o", "out", "--threads", "2")
    assert Path("killed").exists() and Path("faltered").exists()
    assert contents("out") == packed_locally("a.jsonl")


def test_a_cluster_by_address_with_uris(run, tmp_path):
    write(Path("bad.jsonl"), jsonl(documents(400)) + b"{\n")
    result = run(sys.executable, "-c", ON_A_CLUSTER, *COMMAND, "--format", "parquet")
    assert contents("a") == packed_locally(f"file://{tmp_path}/a.jsonl", format="parquet")
    assert "bad.jsonl, line 401: " in result.stderr
    assert "Traceback" not in result.stderr


INTERRUPTED_START = """
import signal, ray
from isotok.cli import main

def init(start=ray.init, **options):
    signal.raise_signal(signal.SIGINT)
    start(**options)
    print(*sorted(ray._private.worker._global_node.all_processes))

ray.init = init
try:
    main()
except SystemExit as stop:
    print(stop.code, ray.is_initialized())
"""


def test_ctrl_c_while_a_local_ray_starts_shuts_all_of_it_down(run):
    result = run(sys.executable, "-c", INTERRUPTED_START, *COMMAND[3:], "a.jsonl", "-o", "out")
    processes, ending = result.stdout.splitlines()
    assert "raylet" in processes.split() and "monitor" not in processes.split()
    assert ending == "130 False"
    assert contents("out") == {}
