import pytest

import isotok
from isotok.compile import engine


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ISOTOK_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("ISOTOK_CACHE_MB", raising=False)


@pytest.fixture
def compiled(monkeypatch):
    """The specs that have been compiled so far."""
    specs, compile_spec = [], engine.compile_spec
    monkeypatch.setattr(engine, "compile_spec", lambda s: specs.append(s) or compile_spec(s))
    return specs


@pytest.fixture
def images():
    return lambda: sorted(isotok.cache.folder().glob("*"))
