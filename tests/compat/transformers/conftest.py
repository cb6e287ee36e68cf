import os

import pytest
from huggingface_hub import constants

# These need whole models and more packages; .ci/clients runs them.
collect_ignore = [] if os.environ.get("ISOTOK_CLIENTS") else ["clients"]


@pytest.fixture(autouse=True)
def _no_telemetry(monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
