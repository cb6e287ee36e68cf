"""Replacing a mapped file as Windows allows it. .ci/windows runs the real calls."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from isotok.errors import SourceError
from isotok.io import atomic


def test_the_old_file_returns_if_the_new_one_cannot_take_its_name(tmp_path, monkeypatch):
    def refuse(self, target):
        raise PermissionError(13, "Access is denied")

    path = tmp_path / "file"
    path.write_bytes(b"old")
    monkeypatch.setattr(atomic, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(SourceError, match="Access is denied"):
        atomic.write_all({path: b"new"})
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"file": b"old"}
