"""Ids, spans and shortcuts on every real vocabulary, against its reference."""

import json
import random
from functools import cache
from itertools import pairwise

import pytest
import sentencepiece
import tokenizers
from support import shared_data
from support.latin_texts import latin_texts
from support.shared_data import (
    BYTE_LEVEL,
    EXHAUSTIVE,
    OTHER_FAMILIES,
    SENTENCEPIECE_MODELS,
    VOCABULARIES,
)
from support.shortcuts import SHORTCUTS, with_shortcuts

import isotok
from isotok.spec.byte_alphabet import spell
from isotok.verify.references import open_reference
from isotok.verify.samples import code_point_sweep, generated

ntrex = cache(shared_data.ntrex_documents)
sweep = cache(code_point_sweep)


@pytest.fixture(scope="module", params=VOCABULARIES)
def tok(request):
    return isotok.load(shared_data.source(request.param))


@pytest.fixture(scope="module")
def reference(tok):
    return open_reference(tok.spec)


def assert_same_ids(tok, reference, texts):
    for start in range(0, len(texts), 2000):
        part = texts[start : start + 2000]
        ours = tok.encode_batch(part, parse_special=True).tolist()
        for text, ids, expected in zip(part, ours, reference.encode_batch(part), strict=True):
            assert ids == expected, ascii(text)


def test_ntrex(tok, reference):
    assert_same_ids(tok, reference, ntrex(1 if EXHAUSTIVE else 100))


def test_code_points(tok, reference):
    assert_same_ids(tok, reference, sweep(1 if EXHAUSTIVE else 101))


def test_generated_strings(tok, reference):
    assert_same_ids(tok, reference, generated(1, 50_000 if EXHAUSTIVE else 3000, tok.spec))


def test_latin_text_with_few_other_characters(tok, reference):
    added = [
        token.content for token in tok.spec.added_tokens[:: len(tok.spec.added_tokens) // 8 + 1]
    ]
    texts = latin_texts(1, 20_000 if EXHAUSTIVE else 300, added)
    assert_same_ids(tok, reference, texts)
    assert [tok.encode(text) for text in texts] == tok.encode_batch(texts).tolist()


def test_one_long_document_on_threads(tok, reference):
    parts = ntrex(400) + generated(2, 1500, tok.spec)
    random.Random(2).shuffle(parts)
    text = "".join(parts)
    expected = reference.encode_batch([text])[0]
    assert tok.encode(text, parse_special=True) == expected
    assert tok.encode_batch([text], threads=3, parse_special=True).tolist() == [expected]


@pytest.mark.parametrize(
    "unit", ["a", " ", "\n", "中", "\u0301", "7", "ab", "ก", "😀", "\0"], ids=ascii
)
def test_long_runs(tok, reference, unit):
    assert_same_ids(tok, reference, [f"x{unit * 40_003}y"])


def test_a_long_run_that_changes_on_the_way(tok, reference):
    assert_same_ids(tok, reference, ["a" * 25_001 + "b" + "a" * 25_002 + "e" * 25_003])


def test_shortcuts_change_nothing(tok):
    texts = ntrex(400) + generated(3, 1000, tok.spec)
    texts.append("".join(texts[::4]))
    plain = with_shortcuts(tok, **SHORTCUTS["none"]).encode_batch(texts, parse_special=True)
    assert tok.encode_batch(texts, parse_special=True).tolist() == plain.tolist()
    portable = with_shortcuts(tok, kernels="portable", block=5)
    assert portable.encode_batch(texts, parse_special=True).tolist() == plain.tolist()


def test_text_never_yields_a_control_token(tok):
    control = set(tok.special_tokens.values()) - {tok.unk_id}
    texts = [
        form.format(token)
        for token in list(tok.special_tokens)[:300]
        for form in ("{}", "a {} b", "a{}b", " {0}{0}\n")
    ]
    texts += [text.replace("<", "＜").replace(">", "＞") for text in texts]
    texts += generated(4, 1000, tok.spec)
    tok.encode_batch(texts, parse_special=True)  # The cache must not carry these over.
    assert not control & set(tok.encode_batch(texts).ids.tolist())
    assert not any(control & set(tok.encode_with_offsets(text)[0]) for text in texts[:200])


def test_offsets_come_with_the_same_ids(tok):
    for text in generated(5, 500, tok.spec):
        ids, spans = tok.encode_with_offsets(text, parse_special=True, add_special_tokens=True)
        assert ids == tok.encode(text, parse_special=True, add_special_tokens=True)
        assert len(spans) == len(ids)
        assert all(0 <= start <= end <= len(text) for start, end in spans)


@pytest.mark.parametrize("name", BYTE_LEVEL + OTHER_FAMILIES)
def test_offsets_templates_and_pairs_equal_tokenizers(name):
    tok = shared_data.load(name)
    reference = tokenizers.Tokenizer.from_file(str(shared_data.tokenizer_json(name)))
    reference.no_padding()
    reference.no_truncation()
    texts = generated(6, 1000, tok.spec) + ntrex(1000)
    for text in texts:
        ids, spans = tok.encode_with_offsets(text, parse_special=True, add_special_tokens=True)
        expected = reference.encode(text)
        assert ids == expected.ids, ascii(text)
        if not reference_spans_slip(tok, text):
            assert spans == expected.offsets, ascii(text)
    for first, second in zip(texts[:50], texts[50:100], strict=True):
        for special in (False, True):
            ours = tok.encode(first, second, parse_special=True, add_special_tokens=special)
            assert ours == reference.encode(first, second, add_special_tokens=special).ids


@pytest.mark.parametrize("name", SENTENCEPIECE_MODELS)
def test_offsets_equal_sentencepiece(name):
    tok = shared_data.load(name)
    reference = sentencepiece.SentencePieceProcessor(model_file=shared_data.source(name))
    for text in generated(8, 1000, tok.spec):
        expected = reference.encode(text, out_type="offset_mapping")
        ids, spans = tok.encode_with_offsets(text)
        assert ids == expected["ids"]
        for token_id, span, right in zip(ids, spans, expected["offsets"], strict=True):
            is_inner_byte = reference.is_byte(token_id) and right[0] == right[1]
            assert span[0] == right[0] if is_inner_byte else span == tuple(right), ascii(text)


def reference_spans_slip(tok, text):
    """The cases that docs/encoding.md lists."""
    if isinstance(tok.spec.model, isotok.spec.Bpe):
        return any(tok.token_to_id(char) is None for char in spell_if_bytes(tok, text))
    if isinstance(tok.spec.model, isotok.spec.Unigram):
        return any(
            not tok.normalize(char) and (before == ">" or len(tok.normalize(before)) > 1)
            for before, char in pairwise(">" + text)
        )
    return False


def spell_if_bytes(tok, text):
    return "" if tok.spec.model.byte_fallback else spell(text.encode())


@pytest.mark.parametrize("name", BYTE_LEVEL)
def test_pieces_tile_the_normalised_text(name):
    tok = shared_data.load(name)
    texts = generated(7, 500, tok.spec)
    for text, count in zip(texts, tok.count_pieces(texts), strict=True):
        pieces = tok.split(text)
        assert all(pieces)
        assert len(pieces) == count
        assert tok.normalize("".join(pieces)) == tok.normalize(text)
        if not any(token.content in text for token in tok.spec.added_tokens):
            assert "".join(pieces) == tok.normalize(text)


def test_known_hard_cases():
    lines = shared_data.data_path("cases/ids.jsonl").read_text().splitlines()
    assert lines
    for case in map(json.loads, lines):
        tok = shared_data.load(case["tokenizer"])
        assert tok.encode(case["text"], parse_special=True) == case["ids"], case["why"]


def test_stored_padding_and_truncation_are_not_applied():
    tok = shared_data.load("sentence-transformers/all-MiniLM-L6-v2")
    assert tok.count("hi") == 1
    assert tok.count("hi " * 1000) == 1000
