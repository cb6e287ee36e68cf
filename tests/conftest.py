import os
import signal

import pytest

# A shell starts background jobs with Ctrl-C ignored, and the programs that tests interrupt would
# inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything that the tests need is present, a skipped test is a failure."""
    report = yield
    if report.skipped and os.environ.get("ISOTOK_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped although ISOTOK_NO_SKIPS is set: {report.longrepr}"
    return report
