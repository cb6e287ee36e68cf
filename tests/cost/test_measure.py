"""The measures, against the reference totals and against plain recomputations."""

import csv
import random
import shutil
import sys
import unicodedata
from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import tokenizers
from support.shared_data import data_path, load, source, tokenizer_json
from support.tokenizer_files import added, byte_vocab, document, rank_lines, write_json

import isotok
from isotok.cost import Corpus, measure, read_corpus, statistics
from isotok.cost.findings import cross_check_finding, findings
from isotok.errors import InputError

GPT2, T5, XLMR = "openai-community/gpt2", "google-t5/t5-small", "FacebookAI/xlm-roberta-base"
BERT, UNCASED = "google-bert/bert-base-multilingual-cased", "google-bert/bert-base-uncased"


def run(corpus, *names, **options):
    return measure(corpus, {name: load(name) for name in names}, cross_check=False, **options)


@cache
def built_in():
    return run("built-in", GPT2, T5, XLMR, BERT, UNCASED)


def texts(lang):
    return read_corpus().texts[lang]


def test_ntrex_totals_equal_the_references():
    with data_path("cases/ntrex_tokens.tsv").open() as file:
        totals = {row.pop("tokenizer"): row for row in csv.DictReader(file, delimiter="\t")}
    report = run(data_path("ntrex"), *totals, langs=list(totals[GPT2]), nfc=True)
    found = {name: {} for name in totals}
    for row in report.rows:
        found[row.tokenizer][row.lang] = str(row.tokens)
    assert found == totals


def test_text_is_counted_as_it_is_billed():
    yoruba = read_corpus(data_path("ntrex"), langs=["en", "yor"])
    report = run(yoruba, "o200k_base", "vocab/qwen3")
    row = report.row("o200k_base", "yor")
    assert (row.tokens, row.nfc_tokens) == (159_708, 122_688)
    # Qwen3 composes the text itself.
    assert [bool(row.nfc_saving) for row in report.rows] == [False, True, False, False]
    assert run(yoruba, "o200k_base", nfc=True).row("o200k_base", "yor").tokens == 122_688


def test_a_saving_is_told_from_one_percent(tmp_path):
    texts = {"en": ["x" * 97 + "e\u0301"], "fr": ["x" * 98 + "e\u0301"]}
    path = write_json(tmp_path / "bytes.json", document())
    rows = measure(Corpus("c", texts), path, cross_check=False).rows
    assert [row.nfc_saving for row in rows] == [0.01, None]


@pytest.mark.parametrize("name", [GPT2, T5, XLMR, BERT, UNCASED])
def test_every_figure_equals_a_plain_count_with_the_reference(name):
    reference = tokenizers.Tokenizer.from_file(str(tokenizer_json(name)))
    unknown = {reference.token_to_id("<unk>"), reference.token_to_id("[UNK]")}

    def encode(lang):
        return [row.ids for row in reference.encode_batch(texts(lang), add_special_tokens=False)]

    def content(text):
        return unicodedata.normalize("NFC", "".join(text.split()))

    english = np.array([len(ids) for ids in encode("en")])
    for row in built_in().sections[0].column(name):
        sentences, ids = texts(row.lang), encode(row.lang)
        counts = np.array([len(one) for one in ids])
        back = map(content, reference.decode_batch(ids))
        pairs = list(zip(map(content, sentences), back, strict=True))
        normalize = reference.normalizer.normalize_str if reference.normalizer else str
        pieces = [reference.pre_tokenizer.pre_tokenize_str(normalize(text)) for text in sentences]
        assert (row.n_sentences, row.tokens) == (60, counts.sum())
        assert row.chars == sum(map(len, sentences))
        assert row.bytes == sum(len(text.encode()) for text in sentences)
        assert row.words == sum(len(text.split()) for text in sentences)
        assert row.unk_tokens == sum(token in unknown for one in ids for token in one)
        assert row.floor_tokens == sum(map(len, pieces))
        assert row.lossy_sentences == sum(ours != theirs for ours, theirs in pairs)
        assert row.lost_chars == sum((Counter(a) - Counter(b)).total() for a, b in pairs)
        assert row.ratio == pytest.approx(counts.sum() / english.sum(), abs=1e-6)
        assert row.ratio_p95 == pytest.approx(np.percentile(counts / english, 95), abs=1e-6)
        assert row.ratio_low <= row.ratio <= row.ratio_high
        assert row.spaced == (row.lang not in ("zh", "ja", "th"))


def test_t5_on_hindi_has_the_fewest_tokens_and_is_never_the_best():
    report = run("built-in", T5, GPT2, langs=["hi"])
    t5, gpt2 = report.row(T5, "hi"), report.row(GPT2, "hi")
    assert t5.tokens < gpt2.tokens and t5.lost_share > 0.9
    assert (t5.lossy, t5.lossy_sentences, t5.rank_tokens, t5.rank_ratio) == (True, 60, None, None)
    assert (gpt2.lossy, gpt2.lossy_sentences, gpt2.rank_tokens, gpt2.rank_ratio) == (False, 0, 1, 1)
    said = {finding.title: finding.text for finding in findings(report, report.sections[0])}
    assert "gpt2 for English and Hindi" in said["Fewest tokens"]
    assert "t5-small loses" in said["Lost text"]


def test_folding_is_loss_but_spacing_and_composition_are_not():
    corpus = Corpus("c", {"en": ["so , we  go"], "ko": ["한국어"], "fr": ["Le cafe\u0301"]})
    report = run(corpus, UNCASED)
    assert [row.lossy_sentences for row in report.rows] == [0, 0, 1]
    french = report.row(UNCASED, "fr")
    assert (french.lost_examples, french.unk_tokens, french.chars) == (["L", "é"], 0, 8)


def test_lossy_starts_above_one_percent():
    corpus = Corpus("c", {"en": ["A" + " a" * 99], "fr": ["A" + " a" * 98]})
    assert [row.lossy for row in run(corpus, UNCASED).rows] == [False, True]


def test_a_baseline_that_gives_no_tokens_has_no_ratio():
    report = run(Corpus("c", {"en": ["\u200b"], "hi": ["क"]}), BERT, GPT2, context=10)
    row = report.row(BERT, "hi")
    assert (row.ratio, row.ratio_low, row.rank_ratio, row.rank_tokens) == (None, None, None, 1)


def test_the_cause():
    report = built_in()
    hindi, russian = report.row(GPT2, "hi"), report.row(GPT2, "ru")
    assert (russian.limited_by, hindi.limited_by) == ("vocabulary", "both")
    assert russian.cause.startswith("A larger vocabulary would help")
    assert f"{hindi.floor_ratio:.2f} times" in hindi.cause
    assert report.row(XLMR, "hi").fragment_share == report.row(GPT2, "en").fragment_share == 0


def test_the_split_pattern_as_the_limit_and_no_split_step(tmp_path):
    vocab = {"<unk>": 0, "a": 1, "b": 2, "-": 3}
    bare = {"model": {"type": "BPE", "vocab": vocab, "merges": []}, "decoder": {"type": "Fuse"}}
    split = bare | {"pre_tokenizer": {"type": "Punctuation", "behavior": "Isolated"}}
    paths = [write_json(tmp_path / f"{n}.json", value) for n, value in enumerate([bare, split])]
    report = measure(Corpus("c", {"en": ["ab"], "xx": ["a-b-a"]}), paths, cross_check=False)
    rows = report.sections[0].grid["xx"].values()
    assert [(r.floor_tokens, r.limited_by) for r in rows] == [(None, "vocabulary"), (5, "split")]


def test_fragments_are_tokens_that_are_no_whole_characters(tmp_path):
    path = write_json(tmp_path / "bytes.json", document())
    report = measure(Corpus("c", {"en": ["abc"], "hi": ["abक"]}), path, cross_check=False)
    assert [row.fragment_share for row in report.rows] == [0, 0.75]


def test_byte_fallback_gives_fragments():
    report = run(Corpus("c", {"en": ["the"], "dv": ["\u0780"]}), "vocab/llama2")
    assert [row.fragment_share for row in report.rows] == [0, pytest.approx(2 / 3, abs=1e-6)]


def test_a_low_ratio_is_not_the_fewest_tokens(tmp_path):
    plain = {"type": "BPE", "vocab": byte_vocab(), "merges": []}
    sources = {
        "merging": write_json(tmp_path / "a.json", document()),
        "bytes": write_json(tmp_path / "b.json", document(model=plain)),
    }
    report = measure(Corpus("c", {"en": ["abc"], "es": ["abxyz"]}), sources, cross_check=False)
    rows = report.sections[0].grid["es"].values()
    assert [(row.rank_tokens, row.rank_ratio) for row in rows] == [(1, 2), (2, 1)]
    assert "A ratio can flatter" in [item.title for item in findings(report, report.sections[0])]


def test_the_interval_is_paired_and_covers_the_true_ratio():
    rng = np.random.default_rng(0)
    lengths = rng.integers(5, 60, 80)
    base, double = statistics.resampled_totals([lengths, 2 * lengths])
    assert statistics.ratio_percentiles([double], base, 2.5, 97.5) == [[2, 2]]
    samples = [rng.poisson(3 * lengths) for _ in range(400)]
    base, *others = statistics.resampled_totals([lengths, *samples])
    intervals = statistics.ratio_percentiles(others, base, 2.5, 97.5)
    assert 0.91 < np.mean([low <= 3 <= high for low, high in intervals]) < 0.98


def test_a_row_does_not_depend_on_the_other_languages_or_tokenizers():
    alone, among = run("built-in", GPT2, langs=["th"]).row(GPT2, "th"), built_in().row(GPT2, "th")
    assert (alone.ratio_low, alone.ratio_high) == (among.ratio_low, among.ratio_high)


def test_gini_is_half_the_relative_mean_difference():
    totals = random.Random(0).sample(range(1, 1000), 20)
    spread = sum(abs(a - b) for a in totals for b in totals)
    assert statistics.gini(totals) == pytest.approx(spread / (2 * 20 * sum(totals)))
    rows = built_in().sections[0].column(GPT2)
    assert rows[3].gini == pytest.approx(statistics.gini([row.tokens for row in rows]), abs=1e-6)


def test_money_and_context():
    corpus = Corpus("c", {"en": ["one two", "one two three four"], "es": ["a a a a a a"] * 2})
    report = run(corpus, GPT2, BERT, prices={"gpt2": 2.5}, volume=4_000_000, context=600)
    figures = [(r.cost, r.context_sentences, r.context_chars) for r in report.rows]
    assert figures[:2] == [(30, 200, 2500), (60, 100, 1100)]
    assert figures[2][0] is None


def test_another_baseline_and_a_limit():
    report = run("built-in", GPT2, baseline="Hindi", langs=["en"], limit=5)
    hindi, english = report.rows
    assert (hindi.lang, hindi.ratio, hindi.n_sentences) == ("hi", 1, 5)
    assert english.tokens == sum(load(GPT2).count_batch(texts("en")[:5]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"langs": ["fr"]}, "There is no language fr: built-in has en, hi"),
        ({"baseline": "fr"}, "pass --baseline with one of en, hi"),
        ({"limit": 0}, "limit must be 1 or more"),
        ({"prices": {"gpt4": 1}}, "not among the tokenizers"),
        ({"prices": {"gpt2": float("nan")}}, "must be zero or more"),
        ({"prices": {"gpt2": 1, GPT2: 2}}, "two prices"),
        ({"volume": 5}, "needs a price"),
        ({"context": -1}, "must be between"),
        ({"spot": 61}, "has no sentence 61"),
        ({"preset": "nordic"}, "choose from indic"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        run("built-in", GPT2, **options)


def checks(report):
    return [(c.implementation.split()[0], c.file, c.mismatches) for c in report.cross_checks]


def test_the_cross_check_uses_every_file_that_a_library_can_read():
    report = measure("built-in", [XLMR, source("cl100k_base")], langs=["hi"])
    assert checks(report) == [
        ("tokenizers", "tokenizer.json", 0),
        ("sentencepiece", "sentencepiece.bpe.model", 0),
        ("tiktoken", "cl100k_base", 0),
    ]
    assert {check.sentences for check in report.cross_checks} == {120}


def test_llama_3_as_meta_ships_it_is_recounted_by_tiktoken(tmp_path):
    (tmp_path / "tokenizer.json").symlink_to(tokenizer_json("vocab/llama3_1"))
    (tmp_path / "original").symlink_to(data_path("vocab/llama3-meta"))
    assert checks(measure("built-in", tmp_path)) == [
        ("tokenizers", "tokenizer.json", 0),
        ("tiktoken", "original/tokenizer.model", 0),
    ]


def test_files_that_disagree_are_reported(tmp_path):
    shutil.copy(tokenizer_json(GPT2), tmp_path)
    shutil.copy(source(f"{T5}/spiece.model"), tmp_path)
    (tmp_path / "own.tiktoken").write_bytes(rank_lines(b"ab"))
    report = measure(Corpus("c", {"en": ["the"], "hi": ["नमस्ते"]}), tmp_path)
    assert checks(report) == [
        ("tokenizers", "tokenizer.json", 0),
        ("sentencepiece", "spiece.model", 1),
    ]
    assert report.cross_checks[1].mismatches_by_lang == {"hi": 1}
    assert [item.kind for item in report.skipped] == ["cross-check"]
    assert cross_check_finding(report).is_warning


def test_a_control_token_in_a_sentence_is_counted_as_text(tmp_path):
    path = write_json(tmp_path / "t.json", document(added_tokens=[added("<end>", 258)]))
    report = measure(Corpus("c", {"en": ["<end>", "abc"]}), path)
    assert (report.rows[0].tokens, report.cross_checks[0].sentences) == (6, 1)
    assert checks(report) == [("tokenizers", "t.json", 0)]


def test_without_the_references_the_run_says_so(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    report = measure("built-in", write_json(tmp_path / "t.json", document()), limit=1)
    assert report.cross_checks == []
    assert "needs the tokenizers package" in cross_check_finding(report).text


def test_a_tokenizer_made_in_memory():
    tokenizer = isotok.Tokenizer(replace(load(GPT2).spec, origin=isotok.spec.Origin()))
    row = measure("built-in", tokenizer, langs=["en"]).rows[0]
    assert (row.tokenizer, row.tokenizer_version) == ("tokenizer 1", None)
    assert row.tokens == built_in().row(GPT2, "en").tokens
