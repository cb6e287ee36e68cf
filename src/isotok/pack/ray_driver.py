"""Ray's driver as a process of its own: a pickled request comes in, pickled outcomes go out.

Ray changes its driver's environment, `sys.path`, exception hook and signal handlers for good.
"""

import logging
import os
import pickle
import secrets
import sys
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from isotok.errors import SourceError
from isotok.pack.cluster import run_tasks
from isotok.pack.units import Outcomes


def start_local(cores: int, home: str) -> None:
    """`home` is an empty folder that outlasts Ray."""
    # Even with usage statistics off, a head node asks the cloud metadata address which provider it
    # runs on, unless the cluster launcher's file in its home folder says so.
    Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    own_home = str(Path.home())
    os.environ.update(HOME=home, RAY_USAGE_STATS_ENABLED="0")
    # Read on import, and despite its name on Linux too: Ray then uses the loopback address, and
    # does not look for its own by opening a socket towards a public one.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    # Otherwise the token is a file in the home folder, and the workers have another.
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex())
    import ray

    ray.init(
        address="local",
        num_cpus=cores,
        # Given these, Ray does not detect accelerators, which for TPUs reads cloud metadata.
        num_gpus=0,
        resources={"TPU": 0},
        object_store_memory=200 << 20,
        include_dashboard=False,
        logging_level=logging.ERROR,
        log_to_driver=False,
        # Workers need the user's credentials for object storage.
        runtime_env={"env_vars": {"HOME": own_home}},
    )


def _outcomes(home: str) -> Outcomes:
    address, cores, work = pickle.load(sys.stdin.buffer)
    try:
        if address in (None, "local"):
            start_local(cores, home)
        import ray

        if not ray.is_initialized():
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
        yield from run_tasks(ray, *work)
    except Exception as error:
        # Ray reports a start that timed out as a plain Exception.
        yield SourceError(
            f"cannot use Ray at {address or 'this machine'} ({error}); "
            "check it and try again, or use --engine local."
        )


if __name__ == "__main__":
    home = TemporaryDirectory()
    # Each of these means that the caller has stopped.
    with (
        suppress(BrokenPipeError, EOFError, pickle.UnpicklingError),
        os.fdopen(os.dup(1), "wb") as answers,
        closing(_outcomes(home.name)) as outcomes,
    ):
        # What Ray prints must not get among the answers.
        os.dup2(2, 1)
        for outcome in outcomes:
            pickle.dump(outcome, answers)
            answers.flush()
    if ray := sys.modules.get("ray"):
        # Left to the exit, this would first wait for logs.
        ray.shutdown()
    home.cleanup()
