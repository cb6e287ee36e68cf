"""The same documents come out of every format, compression and name."""

import bz2
import csv
import gzip
import io
import lzma
import os
import threading
from pathlib import Path

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.pack_corpora import documents, jsonl, read, write

import isotok
from isotok import corpus
from isotok.corpus.compression import zstd

pytestmark = pytest.mark.usefixtures("any_blocks")
TEXTS = [*documents(100), "", *documents(2, longest=2000, seed=1)]
COMPRESSORS = {"gz": gzip.compress, "zst": zstd.compress, "xz": lzma.compress, "bz2": bz2.compress}


def table(texts, delimiter=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, **options).writerows([("", "text"), *enumerate(texts)])
    return text.getvalue().encode()


def parquet(texts, **options):
    sink = io.BytesIO()
    pq.write_table(pa.table({"text": texts}), sink, **options)
    return sink.getvalue()


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("name", ["a.jsonl.{}", "part-00000.{}", "a.jsonl", "a.jsonl.00.{}"])
def test_compressed_streams_joined_end_to_end(name, suffix):
    content, compress = jsonl(TEXTS), COMPRESSORS[suffix]
    path = write(Path(name.format(suffix)), compress(content[:999]) + compress(content[999:]))
    assert read(path) == TEXTS


@pytest.mark.parametrize("padding", [4, 200_000])
def test_xz_streams_with_the_padding_that_the_format_allows(padding):
    padded = lzma.compress(jsonl(["a", "b"])) + bytes(padding)
    assert read(write(Path("a.jsonl.xz"), padded * 2)) == ["a", "b", "a", "b"]


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("texts", [TEXTS, ["a", "b"]], ids=["long", "short"])
def test_a_damaged_archive_is_never_read_in_part(texts, suffix):
    whole = COMPRESSORS[suffix](jsonl(texts))
    for content in [
        b"",
        whole[:-9],
        whole + whole[:5] + bytes(9) + whole[14:],
        whole + b"x" + whole,
    ]:
        with pytest.raises(isotok.InputError, match=r"^a\.jsonl.* fetch"):
            read(write(Path(f"a.jsonl.{suffix}"), content))


@pytest.mark.parametrize("window_log", [28, 31])
def test_zstd_with_a_long_window(window_log):
    content = jsonl(TEXTS)
    # A frame header that states the window, and one last block that is stored as it is.
    frame = b"\x28\xb5\x2f\xfd\x00" + bytes([window_log - 10 << 3])
    frame += (len(content) << 3 | 1).to_bytes(3, "little") + content
    with pytest.raises(zstd.ZstdError, match="too much memory"):
        zstd.decompress(frame)
    assert read(write(Path("a.jsonl.zst"), frame)) == TEXTS


@pytest.mark.parametrize("name", ["x.jl", "train.jsonl.00", "train.jsonl.aa", "xaa", "a.data"])
@pytest.mark.parametrize("texts", [TEXTS, ["one"], ["long " * 30_000, "b"]], ids=range(3))
def test_jsonl_by_any_name(name, texts):
    assert read(write(Path(name), jsonl(texts))) == texts


def test_jsonl_without_the_field_is_not_taken_for_text():
    path = write(Path("part-0"), b'{"body": "a"}')
    with pytest.raises(isotok.InputError, match="only body; name the text with --field"):
        read(path)
    assert read(path, field="body") == ["a"]


def test_jsonl_that_is_called_text_is_ambiguous():
    path = write(Path("a.txt"), jsonl(["a", "b"]))
    with pytest.raises(isotok.InputError, match="plain text or JSONL; pass --input-format"):
        read(path)
    assert read(path, field="text") == read(path, input_format="jsonl") == ["a", "b"]
    assert read(path, input_format="text") == [path.read_text()]


@pytest.mark.parametrize("name", ["a.txt", "notes"])
@pytest.mark.parametrize(
    "text", ["", "{x}", '{\n "text": "a"\n}\n', '{"a": 1}\nsaid\nhe\n', "BZh9 is", "PAR1 is"]
)
def test_text_stays_text(name, text):
    assert read(write(Path(name), text.encode())) == [text]


def test_a_field_is_refused_where_nothing_has_one():
    path = write(Path("a.dat"), b"id,body\n1,a\n")
    with pytest.raises(isotok.InputError, match="no field 'body'; say what it is"):
        read(path, field="body")
    assert read(path, field="body", input_format="csv") == ["a"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", table(TEXTS).replace(b"text", b" Text", 1) + b"  \n"),
        ("a.CSV", b"\xef\xbb\xbf\r\n" + table(TEXTS, ";", quoting=csv.QUOTE_ALL) + b";\r\n\r\n"),
        ("a.tsv.gz", gzip.compress(table(TEXTS, "\t"))),
        ("part-0", parquet(TEXTS)),
        ("a.parquet", parquet(TEXTS, use_dictionary=False, row_group_size=7)),
        ("a.pq", parquet(TEXTS, dictionary_pagesize_limit=99, write_batch_size=9)),
    ],
    ids=range(6),
)
def test_tables(name, content):
    assert read(write(Path(name), content)) == TEXTS


def test_a_long_cell_needs_no_change_to_the_hosts_limit():
    limit = csv.field_size_limit()
    texts = ["word\n" * limit]
    assert read(write(Path("a.csv"), table(texts))) == texts
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"id,body\n1,a\n", "first row has 'id', 'body'"),
        (b"id,text\n1,a\n2,b, and c\n", "row 3: the header has 2 cells and it has 3"),
        (b"id,text,n\n1,a,1\n2,b\nc,2\n", "row 3: the header has 3 cells and it has 2"),
        (b'id,text\n1,"a\nb"\n2,caf\xe9\n', "row 3: it is not UTF-8"),
        (b'\nid,text\n1,"a" b\n', "from line 3 on"),
        ("id,text\n1,a\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_table_that_cannot_be_trusted(content, named):
    with pytest.raises(isotok.InputError, match=named):
        read(write(Path("a.csv"), content))


@pytest.mark.parametrize("dictionary", [False, True])
def test_parquet_pages_whose_checksums_fail(dictionary):
    options = {"compression": "none", "write_statistics": False, "use_dictionary": dictionary}
    content = parquet(["the fox", "the dog"], write_page_checksum=True, **options)
    with pytest.raises(isotok.InputError, match="checksum"):
        read(write(Path("a.parquet"), content.replace(b"fox", b"cat")))


def test_a_text_that_repeats_in_parquet_is_held_once():
    rows = pa.DictionaryArray.from_arrays([0] * 1000, ["word " * 200_000])
    (source,) = corpus.find(write(Path("a.parquet"), parquet(rows, store_schema=False)))
    before, batches = pa.total_allocated_bytes(), corpus.read(source)
    assert next(batches).texts[0].startswith("word word")
    assert pa.total_allocated_bytes() - before < 20_000_000


def test_a_pipe_is_known_by_its_content(monkeypatch):
    monkeypatch.setattr("isotok.corpus.batches.BLOCK_BYTES", 1 << 21)
    os.mkfifo("pipe")
    (source,) = corpus.find("pipe")
    assert not source.is_rereadable
    writer = threading.Thread(target=Path("pipe").write_bytes, args=[gzip.compress(jsonl(TEXTS))])
    writer.start()
    assert read("pipe") == TEXTS
    writer.join()


def test_iterables():
    dataset = datasets.Dataset.from_dict({"body": TEXTS})
    assert read(dataset, field="body") == read(dataset.to_iterable_dataset(), field="body") == TEXTS
    assert read(corpus.Texts(dataset["body"])) == read(corpus.Texts(iter(TEXTS))) == TEXTS
    sources = corpus.find([corpus.Texts(TEXTS, language="hi"), corpus.Texts(iter(TEXTS))])
    assert [source.is_rereadable for source in sources] == [True, False]
    assert sources[0].language == "hi"


@pytest.mark.parametrize("size", [1, 100, 1 << 18])
def test_running_text_is_the_same_in_every_format(size):
    lines = [text.removesuffix("\n") + "\n" for text in TEXTS if text]
    path = write(Path("a.txt"), "".join(lines).encode("utf-8-sig"))
    whole = path.read_text("utf-8-sig")
    wanted = [whole[start : start + size] for start in range(0, len(whole), size)]
    texts = [text for text in TEXTS if text]
    files = [path, write(Path("a.jsonl"), jsonl(texts)), write(Path("a.csv"), table(texts))]
    for source in corpus.find([*files, corpus.Texts(texts)]):
        assert [text for text, _ in corpus.running_text(source, size)] == wanted


def test_running_text_leaves_out_all_of_a_skipped_record():
    content = jsonl(["a"]) + jsonl(["word " * 900]).replace(b"}\n", b"\n") + jsonl(["b"])
    (source,), skipped = corpus.find(write(Path("a.jsonl"), content)), []
    assert [text for text, _ in corpus.running_text(source, 99, skipped.append)] == ["a\nb\n"]
    assert [record.line for record in skipped] == [1]
    with pytest.raises(isotok.InputError, match="line 2"):
        list(corpus.running_text(source, 99))


@pytest.mark.parametrize("content", [table(["a", "b"]), b'[{"text":"a"}]', jsonl(["abc", "d"])[4:]])
def test_records_of_an_unknown_kind_do_not_pass_for_text_with_a_field(content):
    with pytest.raises(isotok.InputError, match="looks like plain text"):
        read(write(Path("part-0001"), content), field="text")
    assert read(write(Path("a.txt"), b"words"), field="text") == ["words"]


@pytest.mark.parametrize("texts", [["x" * 70_000, "a"], ["a", "x" * 70_000]])
def test_long_records_in_a_text_file_are_ambiguous_too(texts):
    with pytest.raises(isotok.InputError, match="plain text or JSONL"):
        read(write(Path("a.txt"), jsonl(texts)))


def test_a_tsv_that_quotes_nothing():
    rows = b'id\ttext\n1\t"Hello" he said\r\n2\tsize 5"\n'
    assert read(write(Path("a.tsv"), rows)) == ['"Hello" he said', 'size 5"']
    with pytest.raises(isotok.InputError, match=r"line 4 on .a quote joins lines"):
        read(write(Path("b.tsv"), rows + b'3\t"Hello\n4\tplain\n5\tsize 5"\n'))


@pytest.mark.parametrize("content", [b'[{"text": "a"}]', b'[\n {\n  "text": "a"\n }\n]'])
def test_a_json_array_is_named(content):
    with pytest.raises(isotok.InputError, match="one JSON array"):
        read(write(Path("a.json"), content))
