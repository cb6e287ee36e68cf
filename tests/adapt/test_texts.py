import gzip
import json

from support.trained import sample, sample_lines, write

from isotok.adapt import texts
from isotok.adapt.texts import RunTexts
from isotok.corpus import Texts
from isotok.corpus.passes import text_files
from isotok.io.progress import silent


def split(corpus, keep=()):
    return RunTexts(text_files(corpus), text_files(keep) if keep else [], silent)


def test_no_copy_of_a_held_out_passage_is_learnt_and_all_else_is():
    lines = sample_lines("hi")
    run = split([Texts(lines * 2), Texts(lines[::-1])])
    held_out = run.scored["Corpus"]
    assert 0 < len(held_out) < len(lines) / 2
    assert set("".join(run.sample()).splitlines()) == {"", *lines} - {*held_out}
    assert list(run.sample()) == [block for part in run.learnt for block in part.documents]


def test_one_long_line_is_held_out_in_parts():
    for text in (" ".join(map(str, range(40_000))), "".join(map(str, range(40_000)))):
        run = split(Texts([text]))
        held_out, learnt = run.scored["Corpus"], "".join(run.sample())
        assert 11_000 < sum(map(len, held_out)) <= 12_000
        assert len(learnt) == len(text) + 1 - sum(map(len, held_out))
        assert not any(passage in learnt for passage in held_out)


def test_the_way_a_corpus_is_stored_changes_nothing(tmp_path):
    lines, plain = sample_lines("ar"), split(sample("ar"))
    records = "".join(json.dumps({"text": line}) + "\n" for line in lines)
    (tmp_path / "ar.jsonl.gz").write_bytes(gzip.compress(records.encode()))
    for path in (
        tmp_path / "ar.jsonl.gz",
        write(tmp_path / "ar.txt", "\ufeff" + "\r\n".join(lines)),
    ):
        run = split(path)
        assert (run.scored, list(run.sample())) == (plain.scored, list(plain.sample()))


def test_kept_text_is_not_scored():
    run = split(sample("hi"), Texts([f"line {n}" for n in range(50)]))
    assert len(run.scored["Kept text"]) == sum(text.startswith("line ") for text in run.kept) == 25
    assert {*run.kept}.isdisjoint([*run.scored["English"], *run.scored["Kept text"]])


def test_a_large_corpus_is_sampled_from_end_to_end(monkeypatch):
    monkeypatch.setattr(texts, "_SAMPLE_CHARS", 700_000)
    numbers = "".join(split(Texts([f"{n:0199}" for n in range(10_000)])).sample()).split()
    assert 2_000 < len(numbers) < 4_500
    assert int(numbers[0]) < 100 < 8_000 < int(numbers[-1])
