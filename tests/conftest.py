import os
import signal
import threading

import pytest
from hypothesis import settings
from support.loopback import Host

# A shell starts background jobs with Ctrl-C ignored, and the programs that tests interrupt would
# inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Seeded, and never timed.
settings.register_profile("isotok", derandomize=True, deadline=None, database=None)
settings.load_profile("isotok")


@pytest.fixture(autouse=True, scope="session")
def image_cache(tmp_path_factory):
    """The tests leave the user's own alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ISOTOK_CACHE_DIR", str(tmp_path_factory.mktemp("isotok")))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything that the tests need is present, a skipped test is a failure."""
    report = yield
    if report.skipped and os.environ.get("ISOTOK_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped although ISOTOK_NO_SKIPS is set: {report.longrepr}"
    return report


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A `Host` in the hub's place, with empty caches, in an empty working directory."""
    from huggingface_hub import constants

    with Host() as host:
        files_at = host.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", host.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files_at)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        # The hub's library would add a request of its own to whichever test comes first.
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / name)
        monkeypatch.setenv("HF_TOKEN", "hf_test")
        monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "encodings"))
        monkeypatch.setenv("ISOTOK_NTREX_URL", f"{host.url}/ntrex.zip")
        monkeypatch.chdir(tmp_path)
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.shutdown()
