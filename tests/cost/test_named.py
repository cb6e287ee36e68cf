"""The corpora that are downloaded, and gated repos, against a server on loopback."""

import hashlib
import io
import json
import zipfile

import pyarrow
import pytest
from command_line import isotok_cli
from formats.conftest import server as server
from huggingface_hub import constants
from pyarrow import parquet
from tokenizer_files import document

from isotok.cost import measure, read_corpus
from isotok.cost.presets import PRESETS
from isotok.errors import InputError, SourceError

COMMIT = "c" * 40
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
        archive.comment = COMMIT.encode()
        archive.mkdir("NTREX-main/NTREX-128")
        archive.writestr("NTREX-main/NTREX-128/newstest2019-src.eng.txt", "\r\n".join(ENGLISH))
        archive.writestr("NTREX-main/NTREX-128/newstest2019-ref.hin.txt", "\r\n".join(HINDI))
        archive.writestr("NTREX-main/NTREX-additional/newstest2019-ref.gsw-BE.txt", "Eis.")
    return output.getvalue()


@pytest.fixture
def host(server, tmp_path, monkeypatch):
    """Serves `host.repos` as the hub does, refusing the files of `host.gated`, and NTREX."""
    server.repos = {
        FLORES: {
            "dev/eng_Latn.jsonl": json_lines([(0, "Not wanted.")]),
            "devtest/eng_Latn.jsonl": json_lines(zip([1, 2, 10], ENGLISH, strict=True)),
            "devtest/hin_Deva.jsonl": json_lines(zip(["10", "2", "1"], HINDI[::-1], strict=True)),
        },
        IN22: {"data/train-00000-of-00001.parquet": in22_table()},
        "acme/open": {"tokenizer.json": TOKENIZER},
        "acme/closed": {"tokenizer.json": TOKENIZER},
    }
    server.gated = {"acme/closed"}
    server.archive = ntrex_archive()

    def answer(path):
        if path == "/ntrex.zip":
            return (200, {}, server.archive) if server.archive else (503, {}, b"")
        repo = next((repo for repo in server.repos if f"/{repo}" in path), None)
        if repo is None:
            return 401, {"X-Error-Code": "RepoNotFound"}, b""
        files = server.repos[repo]
        if "/tree/" in path:
            tree = [
                {
                    "type": "file",
                    "path": name,
                    "size": len(body),
                    "oid": hashlib.sha1(body).hexdigest(),
                }
                for name, body in files.items()
            ]
            return 200, {}, json.dumps(tree).encode()
        if path.startswith("/api/"):
            info = {"id": repo, "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
            return 200, {}, json.dumps(info).encode()
        if repo in server.gated:
            return 401, {"X-Error-Code": "GatedRepo"}, b""
        body = files[path.partition("/resolve/")[2].partition("/")[2]]
        return 200, {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha1(body).hexdigest()}, body

    server.answer = answer
    files_at = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files_at)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / name)
    monkeypatch.setenv("ISOTOK_NTREX_URL", f"{server.url}/ntrex.zip")
    monkeypatch.chdir(tmp_path)
    return server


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
    assert (corpus.provenance.licence, corpus.provenance.revision) == (licence, COMMIT)
    assert corpus.provenance.source.endswith(source)
    assert not any("/dev/" in path for _, path, _ in host.requests)
    host.requests.clear()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert (read_corpus(name), host.requests) == (corpus, [])


def test_flores_is_never_realigned(host):
    host.repos[FLORES]["devtest/hin_Deva.jsonl"] = json_lines(zip([1, 3, 10], HINDI, strict=True))
    with pytest.raises(InputError, match="id 3 has no eng_Latn text"):
        read_corpus("flores+")


def test_a_damaged_download_is_not_kept(host):
    host.archive = b"<html>Sign in to the network</html>"
    with pytest.raises(SourceError, match="NTREX cannot be downloaded"):
        read_corpus("ntrex")
    host.archive = ntrex_archive()
    assert len(read_corpus("ntrex")) == 3


def test_what_cannot_be_had_is_skipped_with_its_reason(host):
    host.gated.add(FLORES)
    host.archive = None
    report = measure(["flores+", "in22-gen", "ntrex"], ["acme/closed", "acme/open", "acme/none"])
    assert {(row.tokenizer, row.dataset) for row in report.rows} == {("acme/open", "in22-gen")}
    assert report.rows[0].tokenizer_version == COMMIT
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
    assert list(report.labels) == ["Qwen/Qwen3-0.6B", "acme/open"]
    assert "ai4bharat/IndicBARTSS/spiece.model" in [item.name for item in report.skipped]
