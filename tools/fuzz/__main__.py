"""Fuzzes isotok's readers and its encoder. A case follows from its target and its seed alone."""

import argparse
import faulthandler
import json
import mmap
import os
import random
import shutil
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from . import seeds
from .targets import TARGETS, run_case

# In CPU time, so that a busy machine makes no findings.
_HANG_SECONDS = 30
_SEED, _LOADED = range(2)


def _work(name, progress, seconds, folder):
    faulthandler.register(signal.SIGPROF, chain=True)
    while time.process_time() < seconds:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        signal.setitimer(signal.ITIMER_PROF, _HANG_SECONDS)
        progress[_LOADED] += run_case(name, random.Random(progress[_SEED]), folder)
        progress[_SEED] += 1


def _in_child(name, progress, seconds, scratch):
    """Runs cases until the time is up or one fails. Returns the exit status and the CPU time."""
    if (child := os.fork()) == 0:
        os.dup2(os.open(scratch / "report.txt", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
        try:
            _work(name, progress, seconds, scratch / "files")
        except BaseException:
            traceback.print_exc()
            sys.stderr.flush()
            os._exit(1)
        os._exit(0)
    _, status, usage = os.wait4(child, 0)
    return os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime


def fuzz(name, first_seed, seconds, findings):
    # Shared with the child, so that the seed outlives a crash.
    progress = memoryview(mmap.mmap(-1, 16)).cast("Q")
    progress[_SEED], spent, failed = first_seed, 0.0, []
    while spent < seconds:
        with tempfile.TemporaryDirectory() as scratch:
            status, used = _in_child(name, progress, seconds - spent, Path(scratch))
            spent += used
            if status == 0:
                break
            failed.append(progress[_SEED])
            kept = shutil.copytree(scratch, findings / f"{name}-{failed[-1]}", dirs_exist_ok=True)
            report = Path(kept, "report.txt").read_text(errors="replace")
            print(f"{kept}: exit status {status}\n{report[:4000]}", file=sys.stderr, flush=True)
            progress[_SEED] += 1
    cases = {"cases": progress[_SEED] - first_seed, "loaded": progress[_LOADED]}
    return {"target": name, "cpu_seconds": round(spent, 1), **cases, "failed_seeds": failed}


def main():
    parser = argparse.ArgumentParser(prog="python -m tools.fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"default: all of {', '.join(TARGETS)}")
    parser.add_argument("--seconds", type=float, default=10, help="CPU time for each target")
    parser.add_argument("--seed", type=int, default=0, help="the first case")
    parser.add_argument("--findings", type=Path, default=Path("build/findings"))
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {min(unknown)}")
    # No case comes twice, and their images would push out the user's own.
    os.environ["ISOTOK_CACHE_MB"] = "0"
    seeds.make_all()
    is_clean = True
    for name in options.targets or TARGETS:
        result = fuzz(name, options.seed, options.seconds, options.findings)
        print(json.dumps(result), flush=True)
        is_clean &= not result["failed_seeds"]
    sys.exit(0 if is_clean else 1)


if __name__ == "__main__":
    main()
