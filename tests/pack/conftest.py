import pytest


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def small_blocks(monkeypatch):
    """Sizes at which a few kilobytes take the paths that gigabytes take."""
    monkeypatch.setattr("isotok.corpus.batches.BLOCK_BYTES", 257)
    monkeypatch.setattr("isotok.corpus.open_documents._SHORT", 64)
    monkeypatch.setattr("isotok.pack.encoding._WORTH_A_THREAD", 100)
    monkeypatch.setattr("isotok.pack.units.LONGEST_UNCUT", 3000)
    monkeypatch.setattr("isotok.pack.layouts.ROW_IDS", 500)
