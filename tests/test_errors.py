"""What the system refuses or the installation lacks is one of isotok's own errors."""

import sys
from dataclasses import replace
from functools import partial, reduce, wraps
from inspect import signature
from pathlib import Path

import pytest
from support.bad_arguments import BytesPath, leaks
from support.command_line import isotok_cli
from support.tokenizer_files import document, write_json

import isotok
from isotok import spec
from isotok.compat.tokenizers import Tokenizer as DropIn
from isotok.formats.writing import convert

TOO_LONG = "x" * 5000


@pytest.fixture(autouse=True)
def tiny(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.txt", "a.parquet", "a.xlsx"):
        Path(name).write_text("abc")
    return isotok.load(write_json(Path("tiny/tokenizer.json"), document()))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda tiny: isotok.load(TOO_LONG), "File name too long"),
        (lambda tiny: isotok.cost.read_corpus(TOO_LONG), "File name too long"),
        (lambda tiny: isotok.cost.read_stored(TOO_LONG), "File name too long"),
        (lambda tiny: isotok.pack.open(TOO_LONG), "File name too long"),
        (lambda tiny: isotok.pack.count(tiny, TOO_LONG), "File name too long"),
        (lambda tiny: isotok.pack.write(tiny, "a.txt", "a.xlsx"), "a.xlsx: File exists"),
        (lambda tiny: tiny.save(TOO_LONG), "File name too long"),
        (lambda tiny: convert(tiny.spec, "hf", f"{TOO_LONG}/tokenizer.json"), "File name too long"),
    ],
    ids=["load", "read_corpus", "read_stored", "open", "count", "write", "save", "convert"],
)
def test_a_path_that_the_system_refuses(tiny, call, cause):
    with pytest.raises(isotok.SourceError, match=cause):
        call(tiny)


@pytest.mark.parametrize("read", [isotok.cost.read_corpus, isotok.morphscore.read_gold])
def test_each_reader_gives_the_same_advice_for_a_refused_path(read):
    with pytest.raises(isotok.SourceError, match=r"long\. Check the path and its permissions"):
        read(TOO_LONG)


TAKE_A_PATH = {
    "load": lambda tiny, path: isotok.load(path),
    "save": lambda tiny, path: tiny.save(path),
    "read_gold": lambda tiny, path: isotok.morphscore.read_gold(path),
    "read_corpus": lambda tiny, path: isotok.cost.read_corpus(path),
    "corpora": lambda tiny, path: isotok.cost.measure([path], tiny),
    "tokenizers": lambda tiny, path: isotok.cost.measure((), [path]),
    "write_report": lambda tiny, path: isotok.cost.write_report(
        isotok.cost.measure((), tiny, limit=1, cross_check=False), path
    ),
    "write_inspection": lambda tiny, path: isotok.inspect.write_inspection(
        isotok.inspect.inspect(tiny), path
    ),
    "from_file": lambda tiny, path: DropIn.from_file(path),
    "the drop-in's save": lambda tiny, path: DropIn.from_file("tiny/tokenizer.json").save(path),
}


@pytest.mark.parametrize("path", ["./a\0b", "./\ud800", BytesPath()], ids=range(3))
@pytest.mark.parametrize("call", TAKE_A_PATH)
def test_a_path_that_names_nothing(tiny, call, path):
    with pytest.raises(isotok.IsotokError):
        TAKE_A_PATH[call](tiny, path)


def test_the_current_folder_is_no_file_to_write():
    with pytest.raises(isotok.SourceError, match="it is a folder"):
        DropIn.from_file("tiny/tokenizer.json").save(".")


@pytest.mark.parametrize("token_id", [None, -1, 10**6])
def test_the_text_of_an_id_that_is_no_token(tiny, token_id):
    with pytest.raises(isotok.IsotokError):
        isotok.inspect.inspect(tiny).text(token_id)


def test_more_minutes_than_a_float_holds():
    with pytest.raises(isotok.InputError, match="minutes must be a finite number"):
        isotok.adapt.adapt("tiny", "a.txt", 1, "out", minutes=10**400)


@pytest.mark.parametrize("name", sorted({*signature(isotok.adapt.adapt).parameters} - {"model"}))
def test_what_adapt_checks_before_it_opens_the_model(name):
    good = {"model": "./missing", "files": isotok.corpus.Texts(["a"]), "add": 1, "out": "out"}
    assert leaks(isotok.adapt.adapt, good, name) == []


def test_an_input_that_vanishes_before_it_is_counted(tiny):
    counts = isotok.pack.count(tiny, "a.txt")
    Path("a.txt").unlink()
    with pytest.raises(isotok.SourceError, match="No such file"):
        next(counts)


def test_what_count_cannot_take(tiny):
    with pytest.raises(isotok.InputTypeError, match="not str"):
        isotok.pack.count("tiny", "a.txt")
    with pytest.raises(isotok.InputError, match="standard input is a stream"):
        next(isotok.pack.count(tiny, "-", input_format="parquet"))


@pytest.mark.parametrize(
    ("arguments", "package", "extra"),
    [
        ("cost a.xlsx", "openpyxl", "tables"),
        ("cost a.parquet", "pyarrow", "tables"),
        ("count -f a.parquet", "pyarrow", "tables"),
        ("count -f mock:///a.txt", "pyarrow", "tables"),
        ("pack a.parquet -o out", "pyarrow", "tables"),
        ("pack a.txt -o out --format parquet", "pyarrow", "tables"),
        ("pack a.txt -o out --engine ray", "ray", "ray"),
        ("verify", "tokenizers", "verify"),
        ("verify --against transformers", "transformers", "verify"),
    ],
)
def test_a_missing_extra_names_its_install_command(monkeypatch, arguments, package, extra):
    for module in {package, *sys.modules}:
        if module.partition(".")[0] == package:
            monkeypatch.setitem(sys.modules, module, None)
    result = isotok_cli(*arguments.split(), "-t", "tiny")
    assert (result.status, result.err.count("\n")) == (1, 1)
    assert f'needs the {package} package; run pip install ".[{extra}]"' in result.err


def test_a_number_too_long_for_python_to_print(tmp_path):
    tok = isotok.load(write_json(tmp_path / "tokenizer.json", document()))
    for call in (tok.id_to_token, lambda number: tok.truncate("a", -number)):
        with pytest.raises(isotok.InputError, match="a number of over 600 digits"):
            call(10**5000)


def test_no_switch_of_a_tool_takes_a_string(tmp_path):
    tok = isotok.load(write_json(tmp_path / "tokenizer.json", document()))
    texts, out = isotok.corpus.Texts(["a b"]), tmp_path / "out"
    calls = [
        partial(isotok.pack.write, tok, texts, out),
        partial(isotok.pack.count, tok, texts),
        partial(isotok.train.train, texts, 300, out=out),
        partial(isotok.train.extend, tok, texts, 1, out=out),
        partial(isotok.prune.prune, tok, texts, out=out),
        partial(convert, tok.spec, "hf", out),
        partial(isotok.cost.measure, tokenizers=[tok]),
    ]
    for call in calls:
        switches = [p.name for p in signature(call).parameters.values() if p.annotation is bool]
        assert switches
        for name in switches:
            with pytest.raises(isotok.InputTypeError, match=f"{name} must be True or False"):
                call(**{name: "false"})
    assert not out.exists()


@pytest.mark.parametrize(
    "call",
    [
        lambda tok, show: isotok.train.train("a.txt", 300, progress=show),
        lambda tok, show: isotok.inspect.inspect(tok, "a.txt", progress=show),
        lambda tok, show: isotok.cost.measure(tokenizers=tok, progress=show),
    ],
)
def test_a_progress_function_of_other_arguments(tiny, call):
    with pytest.raises(isotok.InputTypeError, match=r"function of \(stage, done, total\)"):
        call(tiny, lambda done, total: None)


def test_a_progress_function_is_judged_by_the_arguments_that_it_takes_itself():
    stages = []

    def note(into, stage, done, total):
        into.append(stage)

    isotok.train.train("a.txt", 257, progress=wraps(note)(lambda *told: note(stages, *told)))
    assert stages


@pytest.mark.parametrize(
    "name", ["model", "added_tokens", "normalizers", "pre_tokenizers", "post_processor", "config"]
)
@pytest.mark.parametrize("value", [None, ("NFC",), iter(())], ids=["none", "text", "iterator"])
def test_a_spec_with_a_part_of_another_type(tiny, name, value):
    with pytest.raises(isotok.InputTypeError, match=f"Spec's {name}"):
        isotok.Tokenizer(replace(tiny.spec, **{name: value}))


def test_an_added_tokens_flags_are_switches(tiny):
    added = tiny.with_tokens(spec.AddedToken(0, "xy", single_word=1)).spec.added_tokens
    assert added[-1].single_word is True
    with pytest.raises(isotok.InputTypeError, match="lstrip"):
        tiny.with_tokens(spec.AddedToken(0, "xy", lstrip="false"))


@pytest.mark.parametrize(
    ("encoded", "cause"),
    [
        ([{"input_ids": [1], 3: [1]}], "name must be a str"),
        ({"input_ids": [[1, 2], [1]], "x": [[[1], [2]], [[1, 2]]]}, "x has neither"),
    ],
)
def test_columns_that_cannot_be_padded(tiny, encoded, cause):
    with pytest.raises(isotok.IsotokError, match=cause):
        tiny.pad(encoded, pad_token="a")


def test_a_record_whose_variables_have_no_names(tiny):
    record = {"messages": [{"role": "user", "content": "a"}], "chat_template_kwargs": {1: 2}}
    with pytest.raises(isotok.InputError, match="chat_template_kwargs"):
        tiny.chat_inputs([record], chat_template="{{ messages }}")


def test_a_damaged_vocabulary_is_told_a_way_out(tiny):
    with pytest.raises(isotok.FormatError, match="same id, 0; repair the tokenizer"):
        isotok.Tokenizer(spec.Spec(spec.Bpe({"a": 0, "b": 0}, ())))


@pytest.mark.parametrize("field", ["documents", "tools", "chat_template_kwargs"])
def test_a_record_that_is_nested_too_deeply(tiny, field):
    nested = reduce(lambda inner, _: {"x": inner}, range(700), {})
    record = {"messages": [{"role": "user", "content": "a"}], field: [nested]}
    with pytest.raises(isotok.InputError, match="nested too deeply"):
        tiny.chat_inputs([record], chat_template="{{ messages }}")
