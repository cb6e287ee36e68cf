import importlib
from functools import cache
from pathlib import Path

import pytest
import torch
from support import causal_models


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """From a kind of model to its folder, which no test may change."""
    return cache(lambda kind: causal_models.build(tmp_path_factory.mktemp(kind), kind))


@pytest.fixture(autouse=True)
def one_thread():
    """On models this small, threads only wait for each other."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture
def benchmark(monkeypatch):
    """It scores with plain transformers, so it is the reference for isotok's own scores."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    return importlib.import_module("benchmarks.adapt")
