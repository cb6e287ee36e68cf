"""The corpora that are downloaded, and gated repos, against a server on loopback."""

import io
import json
import zipfile

import pyarrow
import pytest
from huggingface_hub import constants
from pyarrow import parquet
from support.command_line import isotok_cli
from support.loopback import MAIN
from support.tokenizer_files import document

from isotok.cost import measure, read_corpus
from isotok.cost.presets import PRESETS
from isotok.errors import InputError, SourceError

FLORES, IN22 = "openlanguagedata/flores_plus", "ai4bharat/IN22-Gen"
ENGLISH, HINDI = ["One.", "Two.", "Ten."], ["एक।", "दो।", "दस।"]
TOKENIZER = json.dumps(document()).encode()


def json_lines(pairs):
    return "".join(json.dumps({"id": key, "text": text}) + "\n" for key, text in pairs).encode()


def in22_table():
    columns = {
        "context": ["A b.", "C d.", "E f."],
        "source": ["web"] * 3,
        "bucket": ["x y", "z w", "v u"],
    }
    columns |= {"num_words": [1] * 3, "eng_Latn": ENGLISH, "hin_Deva": HINDI}
    output = io.BytesIO()
    parquet.write_table(pyarrow.table(columns), output)
    return output.getvalue()


def ntrex_archive():
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        archive.comment = MAIN.encode()
        archive.mkdir("NTREX-main/NTREX-128")
        archive.writestr("NTREX-main/NTREX-128/newstest2019-src.eng.txt", "\r\n".join(ENGLISH))
        archive.writestr("NTREX-main/NTREX-128/newstest2019-ref.hin.txt", "\r\n".join(HINDI))
        archive.writestr("NTREX-main/NTREX-additional/newstest2019-ref.gsw-BE.txt", "Eis.")
    return output.getvalue()


@pytest.fixture
def host(host):
    host.repos = {
        FLORES: {
            "dev/eng_Latn.jsonl": json_lines([(0, "Not wanted.")]),
            "devtest/eng_Latn.jsonl": json_lines(zip([1, 2, 10], ENGLISH, strict=True)),
            "devtest/hin_Deva.jsonl": json_lines(zip(["10", "2", "1"], HINDI[::-1], strict=True)),
        },
        IN22: {"data/train-00000-of-00001.parquet": in22_table()},
        "acme/open": {"tokenizer.json": TOKENIZER},
        "acme/closed": {"tokenizer.json": TOKENIZER},
    }
    host.gated.add("acme/closed")
    host.files["/ntrex.zip"] = ntrex_archive()
    return host


@pytest.mark.parametrize(
    ("name", "tags", "licence", "source"),
    [
        ("flores+", ["eng_Latn", "hin_Deva"], "CC BY-SA 4.0", FLORES),
        ("in22-gen", ["eng_Latn", "hin_Deva"], "CC BY 4.0", IN22),
        ("ntrex", ["eng", "hin"], "CC BY-SA 4.0", "MicrosoftTranslator/NTREX"),
    ],
)
def test_a_named_corpus_is_downloaded_once(host, monkeypatch, name, tags, licence, source):
    corpus = read_corpus(name)
    assert corpus.texts == dict(zip(tags, [ENGLISH, HINDI], strict=True))
    assert (corpus.attribution.licence, corpus.attribution.revision) == (licence, MAIN)
    assert corpus.attribution.source.endswith(source)
    assert not any("/dev/" in path for _, path, _ in host.requests)
    host.requests.clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert (read_corpus(name), host.requests) == (corpus, [])


def test_flores_as_parquet(host):
    host.repos[FLORES] = {}
    for tag, texts in [("eng_Latn", ENGLISH), ("hin_Deva", HINDI)]:
        parquet.write_table(
            pyarrow.table({"id": [1, 2, 10], "text": texts}), output := io.BytesIO()
        )
        host.repos[FLORES][f"devtest/{tag}.parquet"] = output.getvalue()
    assert read_corpus("flores+").texts == {"eng_Latn": ENGLISH, "hin_Deva": HINDI}


def test_flores_is_never_realigned(host):
    host.repos[FLORES]["devtest/hin_Deva.jsonl"] = json_lines(zip([1, 3, 10], HINDI, strict=True))
    with pytest.raises(InputError, match="id 3 has no eng_Latn text"):
        read_corpus("flores+")


def test_a_damaged_download_is_not_kept(host):
    host.files["/ntrex.zip"] = b"<html>Sign in to the network</html>"
    with pytest.raises(SourceError, match="NTREX cannot be downloaded"):
        read_corpus("ntrex")
    host.files["/ntrex.zip"] = ntrex_archive()
    assert len(read_corpus("ntrex")) == 3


def test_what_cannot_be_had_is_skipped_with_its_reason(host):
    host.gated.add(FLORES)
    host.files["/ntrex.zip"] = None
    report = measure(["flores+", "in22-gen", "ntrex"], ["acme/closed", "acme/open", "acme/none"])
    assert {(row.tokenizer, row.dataset) for row in report.rows} == {("acme/open", "in22-gen")}
    assert report.rows[0].tokenizer_version == MAIN
    reasons = {item.name: item.reason for item in report.skipped}
    assert list(reasons) == ["flores+", "ntrex", "acme/closed", "acme/none"]
    assert "is gated" in reasons["flores+"] and "is gated" in reasons["acme/closed"]
    assert "HTTP 503" in reasons["ntrex"]
    assert not any("\n" in reason for reason in reasons.values())


def test_a_run_with_nothing_to_measure_fails(host):
    host.gated.add(FLORES)
    for args in (["flores+", "-t", "acme/open"], ["-t", "acme/closed"]):
        result = isotok_cli("cost", *args)
        assert (result.status, result.out) == (1, "")
        assert "is gated" in result.err


def test_a_bare_run_goes_on_with_the_default_tokenizers_that_load(host):
    host.repos["openai-community/gpt2"] = {"tokenizer.json": TOKENIZER}
    result = isotok_cli("cost")
    assert (result.status, result.err) == (0, "")
    assert "model-written" in result.out
    assert result.out.count("Skipped:") == 1 and "sarvamai/sarvam-1" in result.out
    assert max(map(len, result.out.splitlines())) <= 80


def test_the_indic_preset(host, monkeypatch):
    preset = PRESETS["indic"]
    assert preset.tokenizers[:2] == ("o200k_base", "cl100k_base")
    # The two encodings come from another host.
    monkeypatch.setitem(PRESETS, "indic", preset._replace(tokenizers=preset.tokenizers[2:]))
    host.repos["Qwen/Qwen3-0.6B"] = {"tokenizer.json": TOKENIZER}
    report = measure(["built-in", "flores+"], "acme/open", preset="indic")
    assert [list(section.grid) for section in report.sections] == [
        ["en", "hi", "hinglish", "hi_mixed"],
        ["eng_Latn", "hin_Deva"],
    ]
    assert report.settings.nfc
    assert list(report.labels) == ["Qwen/Qwen3-0.6B", "acme/open"]
    assert "ai4bharat/IndicBARTSS/spiece.model" in [item.name for item in report.skipped]


def test_a_damaged_archive_in_the_cache_is_fetched_again(host, tmp_path):
    corpus = read_corpus("ntrex")
    (cached,) = (tmp_path / "isotok").iterdir()
    cached.write_bytes(cached.read_bytes()[:-100])
    assert read_corpus("ntrex") == corpus


def test_a_download_that_broke_off_is_not_taken_for_the_corpus(host):
    serve = host.answer
    host.repos[FLORES]["devtest/tam_Taml.jsonl"] = host.repos[FLORES]["devtest/eng_Latn.jsonl"]
    host.answer = lambda path: (404, {}, b"") if "tam_Taml" in path else serve(path)
    with pytest.raises(SourceError, match="cannot be downloaded"):
        read_corpus("flores+")
    host.answer = lambda path: None
    with pytest.raises(SourceError, match="cannot be downloaded"):
        read_corpus("flores+")
