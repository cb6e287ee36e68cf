"""Pinned virtual environments for peers, and processes confined to a number of cores."""

import hashlib
import os
import platform
import subprocess
import sys
import venv
from collections.abc import Mapping, Sequence
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
NUMPY = "numpy==2.4.6"


def cache_folder(name: str) -> Path:
    """A folder that outlives the run, outside the checkout."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = Path(os.environ.get("ISOTOK_BENCHMARK_CACHE") or user_cache / "isotok-benchmarks")
    folder = root.resolve() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def python_with(*requirements: str) -> Path:
    """The interpreter of an environment that holds these requirements, made on first use."""
    key = hashlib.sha256(repr((sys.version, requirements)).encode()).hexdigest()[:10]
    folder = cache_folder("environments") / f"{requirements[0].replace('==', '-')}-{key}"
    python, finished = folder / "bin" / "python", folder / "finished"
    if not finished.exists():
        print(f"Installing {' '.join(requirements)} in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        install = [str(python), "-m", "pip", "install", "--quiet", "--quiet", *requirements]
        subprocess.run(install, check=True, stdout=sys.stderr)
        finished.touch()
    return python


def last_cores(count: int) -> list[int]:
    """The first one serves most interrupts."""
    return sorted(os.sched_getaffinity(0))[-count:]


def pinned_environment(cores: int) -> dict[str, str]:
    """Thread counts, and a cache for isotok that is the benchmark's own and of the default size."""
    return {name: value for name, value in os.environ.items() if name != "ISOTOK_CACHE_MB"} | {
        "RAYON_NUM_THREADS": str(cores),
        "FASTOKENS_BPE_THREADS": str(cores),
        "TOKENIZERS_PARALLELISM": "true" if cores > 1 else "false",
        "OPENBLAS_NUM_THREADS": "1",
        "ISOTOK_CACHE_DIR": str(cache_folder("images")),
    }


def start_pinned(
    python: Path,
    module: str,
    arguments: Sequence[str],
    cores: list[int],
    *,
    variables: Mapping[str, str] | None = None,
    stderr: int = subprocess.STDOUT,
) -> subprocess.Popen[str]:
    """Start a module of this checkout in a new process that sees only these cores."""
    # A child inherits the cores of the thread that starts it.
    own = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        return subprocess.Popen(
            [str(python), "-m", module, *arguments],
            cwd=CHECKOUT,
            env=pinned_environment(len(cores)) | dict(variables or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )
    finally:
        os.sched_setaffinity(0, own)


def run_pinned(
    python: Path,
    module: str,
    arguments: Sequence[str],
    *,
    cores: int = 1,
    variables: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    process = start_pinned(
        python, module, arguments, last_cores(cores), variables=variables, stderr=subprocess.PIPE
    )
    printed, complaints = process.communicate()
    return subprocess.CompletedProcess(process.args, process.returncode, printed, complaints)


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    processor = next(names, platform.machine())
    cores = len(os.sched_getaffinity(0))
    return f"{processor}, {cores} cores, {platform.system()}, Python {platform.python_version()}"
