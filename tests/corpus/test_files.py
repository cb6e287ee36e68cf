"""Which files the inputs name."""

import gzip
from pathlib import Path

import pytest
from support.pack_corpora import jsonl, read, write

import isotok
from isotok import corpus


@pytest.fixture
def job():
    """A folder as Spark leaves it."""
    for name in ["part-00000", "_temporary/0/_temporary/attempt_1/part-00001"]:
        write(Path("job", name), jsonl([name]))
    for name in ["part-00001", "_SUCCESS", "_committed_12", ".part-00000.crc"]:
        write(Path("job", name), b"")


@pytest.mark.parametrize("inputs", ["job", "job/*", "job/**", "job/**/part-*"])
def test_sparks_leftovers_are_no_documents(job, inputs):
    assert read(inputs) == read(sorted(Path("job").glob("[!.]*"))) == ["part-00000"]


def test_leftovers_are_read_when_asked_for(job):
    assert len(read("job/_temporary")) == len(read("job/_temporary/**/part-*")) == 1


def test_other_names_with_an_underscore_are_documents():
    write(Path("code/_a/__init__.py"), b"pass")
    assert read("code") == ["pass"]


@pytest.mark.parametrize("again", ["d/a.txt", "./d/../d/a.txt", "d", "d/*", "link.txt"])
def test_a_file_that_two_inputs_name(again):
    Path("link.txt").symlink_to(write(Path("d/a.txt"), b"a"))
    with pytest.raises(isotok.InputError, match=r"name d/a\.txt twice"):
        corpus.find(["d/a.txt", again])


def test_languages():
    for name in ["hi.txt.gz", "lang=en/a.txt", "d/b.txt"]:
        write(Path(name), gzip.compress(b"a"))
    sources = corpus.find(["hi.txt.gz", "lang=en/*.txt", "ta=d"], languages=True)
    assert [source.language for source in sources] == ["hi", "a", "ta"]


@pytest.mark.parametrize("text", ["Hello world", "word " * 900, "Why?\nSo.", "", "a\0b", "नमस्ते"])
def test_a_string_is_a_path_and_the_error_says_how_to_pass_text(text):
    with pytest.raises(isotok.SourceError, match=r"isotok\.corpus\.Texts") as raised:
        corpus.find([text])
    assert len(str(raised.value)) < 200


@pytest.mark.parametrize("inputs", [None, 3, b"a.txt", [3], ["a.txt", {"text": "a"}]])
def test_inputs_of_the_wrong_type(inputs):
    with pytest.raises(isotok.InputTypeError):
        corpus.find(inputs)


def test_one_string_is_not_an_iterable_of_texts():
    with pytest.raises(isotok.InputTypeError, match="in a list"):
        corpus.Texts("abc")


def test_an_archive_of_files_is_not_text():
    with pytest.raises(isotok.InputError, match="unpack it"):
        corpus.find(write(Path("a.tar.gz"), gzip.compress(bytes(1024))))
