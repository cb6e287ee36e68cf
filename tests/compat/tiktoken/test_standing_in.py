"""`stand_in()` changes its process for good, so each program here runs in one of its own."""

import json
import subprocess
import sys
from textwrap import dedent

import pytest
from support.shared_data import ntrex_documents, source

STAND_IN = "from isotok.compat import tiktoken as ours; ours.stand_in()\n"
WITHOUT_TIKTOKEN = """
    import sys
    from importlib.machinery import PathFinder

    find = PathFinder.find_spec
    PathFinder.find_spec = lambda name, *rest: None if "tiktoken" in name.split(".")[0] else find(
        name, *rest
    )
"""
PLUGIN = """
    from tiktoken_ext.openai_public import ENDOFTEXT, p50k_base

    def mine():
        return p50k_base() | {
            "name": "mine", "special_tokens": {ENDOFTEXT: 60000}, "explicit_n_vocab": None
        }

    ENCODING_CONSTRUCTORS = {"mine": mine}
"""


@pytest.fixture
def run(tmp_path):
    def run(*parts):
        source("p50k_base")
        script = tmp_path / "program.py"
        script.write_text("\n".join(map(dedent, parts)), encoding="utf-8")
        result = subprocess.run([sys.executable, script], capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def add_plugin(folder, code):
    (folder / "tiktoken_ext").mkdir()
    (folder / "tiktoken_ext/mine.py").write_text(dedent(code))


@pytest.mark.parametrize("before", ["", WITHOUT_TIKTOKEN], ids=["installed", "not installed"])
def test_every_way_to_import_it(run, before):
    program = """
        import importlib.util, sys
        import tiktoken, tiktoken.load, tiktoken_ext.openai_public
        from tiktoken.core import Encoding
        from tiktoken.model import MODEL_TO_ENCODING
        from tiktoken.registry import ENCODING_CONSTRUCTORS, get_encoding
        from tiktoken_ext import openai_public

        assert tiktoken is ours and Encoding is ours.Encoding and tiktoken.load is ours.load
        assert importlib.util.find_spec("tiktoken")
        assert "cl100k_base" in tiktoken.list_encoding_names()
        ENCODING_CONSTRUCTORS["alias"] = tiktoken_ext.openai_public.p50k_base
        MODEL_TO_ENCODING["my-model"] = "alias"
        assert tiktoken.encoding_for_model("my-model").encode("hello") == [31373]
        assert Encoding(**openai_public.p50k_base()).encode("hello") == [31373]
        assert "tiktoken._tiktoken" not in sys.modules
    """
    run(before, STAND_IN, STAND_IN, program)


def test_after_tiktoken_was_imported_and_used(run):
    before = """
        import copy, pickle
        import tiktoken, tiktoken_ext.openai_public as published
        from tiktoken import encoding_for_model, get_encoding

        published.ENCODING_CONSTRUCTORS["cl100k_base"] = lambda: published.p50k_base()
        old = get_encoding("p50k_base")
        stored = pickle.dumps(old)
        unnamed = tiktoken.Encoding(**published.p50k_edit() | {"name": "unnamed"})
        tiktoken.registry.ENCODINGS["registered"] = unnamed
        tiktoken.model.MODEL_TO_ENCODING["my-model"] = "registered"
    """
    after = """
        made = [
            tiktoken.get_encoding("p50k_edit"),
            tiktoken.Encoding(**published.p50k_base()),
            get_encoding("p50k_base"),
            get_encoding("cl100k_base"),
            encoding_for_model("my-model"),
            pickle.loads(stored),
            pickle.loads(pickle.dumps(unnamed)),
            copy.deepcopy(old),
        ]
        assert [type(encoding) for encoding in made] == [ours.Encoding] * len(made)
        assert get_encoding("p50k_base") is ours.get_encoding("p50k_base")
        for encoding in (old, unnamed, *made):
            assert isinstance(encoding, tiktoken.Encoding) and encoding.encode("hello") == [31373]
    """
    run(before, STAND_IN, after)


@pytest.mark.parametrize("before", ["from isotok.compat import tiktoken as ours", STAND_IN])
def test_a_plugin(run, tmp_path, before):
    add_plugin(tmp_path, PLUGIN)
    program = """
        assert ours.list_encoding_names()[-2:] == ["o200k_harmony", "mine"]
        print(ours.get_encoding("mine").encode("hello<|endoftext|>", allowed_special="all"))
    """
    assert run(before, program) == "[31373, 60000]\n"


@pytest.mark.parametrize(
    ("code", "message"),
    [("", "has no ENCODING_CONSTRUCTORS"), ("ENCODING_CONSTRUCTORS = {'gpt2': dict}", "second")],
)
def test_a_faulty_plugin_is_named(run, tmp_path, code, message):
    add_plugin(tmp_path, code)
    program = """
        try:
            ours.get_encoding("mine")
        except ValueError as error:
            print(error)
    """
    printed = run(STAND_IN, program)
    assert "tiktoken_ext.mine" in printed and message in printed


def test_langchain_splits_as_it_does_with_tiktoken(run, tmp_path):
    (tmp_path / "text").write_text("\n\n".join(ntrex_documents(every=500)), encoding="utf-8")
    before = f"""
        import json, pathlib
        from langchain_text_splitters import RecursiveCharacterTextSplitter, TokenTextSplitter

        def split():
            text = pathlib.Path({str(tmp_path / "text")!r}).read_text(encoding="utf-8")
            options = dict(model_name="gpt-4", chunk_size=50, chunk_overlap=5)
            by_token = TokenTextSplitter(**options)
            recursive = RecursiveCharacterTextSplitter.from_tiktoken_encoder(**options)
            chunks = by_token.split_text(text) + recursive.split_text(text)
            print(json.dumps([type(by_token._tokenizer).__module__, chunks]))

        split()
    """
    stock, mine = map(json.loads, run(before, STAND_IN, "split()").splitlines())
    assert (stock[0], mine[0]) == ("tiktoken.core", "isotok.compat.tiktoken.core")
    assert mine[1] == stock[1] and len(stock[1]) > 100
