"""A wrong argument to the calls around files gets one of isotok's own errors."""

import pytest
from support.tokenizer_files import document, write_json

import isotok
from isotok import formats, sarf, verify

CALLS = {
    "convert spec": lambda tok, bad: formats.convert(bad, "hf", "out"),
    "convert to": lambda tok, bad: formats.convert(tok.spec, bad, "out"),
    "convert path": lambda tok, bad: formats.convert(tok.spec, "hf", bad),
    "make_map": lambda tok, bad: sarf.make_map(bad),
    "make_map avoid": lambda tok, bad: sarf.make_map(["a"], avoid=bad),
    "rewriter": lambda tok, bad: sarf.rewriter(bad),
    "rewriting": lambda tok, bad: sarf.rewriter({"a": "\ue000"})(bad),
    "add_morphemes spec": lambda tok, bad: sarf.add_morphemes(bad, {}),
    "add_morphemes map": lambda tok, bad: sarf.add_morphemes(tok.spec, bad),
    "morpheme_map": lambda tok, bad: sarf.morpheme_map(bad),
    "repair_spacing": lambda tok, bad: sarf.repair_spacing(bad),
    "its_reference": lambda tok, bad: verify.its_reference(bad),
    "auto_tokenizer": lambda tok, bad: verify.auto_tokenizer(bad),
    "other_loading first": lambda tok, bad: verify.other_loading(bad, tok),
    "other_loading second": lambda tok, bad: verify.other_loading(tok, bad),
    "Comparison": lambda tok, bad: verify.Comparison(bad),
    "examples": lambda tok, bad: verify.Comparison(verify.its_reference(tok), examples=bad),
    "files": lambda tok, bad: next(verify.Comparison(verify.its_reference(tok)).run(bad)),
    "seed": lambda tok, bad: next(verify.Comparison(verify.its_reference(tok)).run(seed=bad)),
}


@pytest.mark.parametrize("bad", [1.5, b"x", [7], object()], ids=lambda bad: type(bad).__name__)
@pytest.mark.parametrize("call", CALLS)
def test_a_wrong_type(call, bad, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(isotok.IsotokError):
        CALLS[call](isotok.load(write_json(tmp_path / "a.json", document())), bad)
