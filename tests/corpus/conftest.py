import pytest


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=[257, 1 << 21])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr("isotok.corpus.batches.BLOCK_BYTES", request.param)
