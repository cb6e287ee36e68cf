"""Windows, words and spans, against tokenizers on the model's own file."""

import _thread
import copy
import operator
import pickle
import random
import signal
from functools import cache, partial

import numpy as np
import pytest
import tokenizers
from support.shared_data import (
    BYTE_LEVEL,
    OTHER_FAMILIES,
    VOCABULARIES,
    load,
    ntrex_documents,
    tokenizer_json,
)
from support.shortcuts import with_shortcuts

import isotok
from isotok.model_inputs import Plan
from isotok.tokenizer import core_of

BERT = "google-bert/bert-base-uncased"
WORDS = ["the", "Tokenizers", "naïve", "नमस्ते", "中文", "🙂", "don't", "12345", "  ", "\n", "<0x41>"]
FIELDS = {
    "input_ids": "ids",
    "token_type_ids": "type_ids",
    "attention_mask": "attention_mask",
    "special_tokens_mask": "special_tokens_mask",
    "offset_mapping": "offsets",
}


@cache
def transformers_tokenizer(name):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(name)


def random_options(rng):
    truncation = rng.choice([False, "longest_first", "longest_first", "only_first", "only_second"])
    return {
        "add_special_tokens": rng.random() < 0.7,
        "is_split_into_words": rng.random() < 0.3,
        "truncation": truncation,
        "max_length": rng.choice([12, 16, 24, 40]),
        "stride": rng.choice([0, 0, 1, 3]),
        "truncation_side": rng.choice(["left", "right"]),
        "padding": rng.choice([False, "longest", "max_length"]),
        "padding_side": rng.choice(["left", "right"]),
        "pad_to_multiple_of": rng.choice([None, 4]),
        "return_overflowing_tokens": rng.random() < 0.6,
    }


def expected_rows(reference, inputs, options):
    """Each row with the number of its text; None if the reference refuses."""
    reference.no_truncation()
    reference.no_padding()
    if options["truncation"]:
        reference.enable_truncation(
            options["max_length"],
            stride=options["stride"],
            strategy=options["truncation"],
            direction=options["truncation_side"],
        )
    if options["padding"]:
        reference.enable_padding(
            direction=options["padding_side"],
            pad_id=7,
            length=options["max_length"] if options["padding"] == "max_length" else None,
            pad_to_multiple_of=options["pad_to_multiple_of"],
        )
    try:
        encodings = reference.encode_batch(
            inputs,
            is_pretokenized=options["is_split_into_words"],
            add_special_tokens=options["add_special_tokens"],
        )
    except BaseException as error:
        assert "stride" in str(error) or "Truncation error" in str(error)
        return None
    more = options["return_overflowing_tokens"]
    return [(n, row) for n, e in enumerate(encodings) for row in [e, *e.overflowing * more]]


@pytest.mark.parametrize("name", BYTE_LEVEL + OTHER_FAMILIES)
def test_every_option_equals_tokenizers(name, monkeypatch):
    monkeypatch.setenv("RUST_BACKTRACE", "0")
    tok, rng = load(name), random.Random(name)
    reference = tokenizers.Tokenizer.from_file(str(tokenizer_json(name)))
    wanted = {f"return_{mask}": True for mask in list(FIELDS)[1:4]}
    accepted = 0
    for _ in range(150):
        options = random_options(rng)
        join = list if options["is_split_into_words"] else " ".join
        firsts, seconds = (
            [join(rng.choices(WORDS, k=rng.randrange(9))) for _ in range(3)] for _ in range(2)
        )
        seconds = seconds if rng.random() < 0.5 else None
        inputs = list(zip(firsts, seconds, strict=True)) if seconds else firsts
        expected = expected_rows(reference, inputs, options)
        options |= wanted | {"pad_token": tok.id_to_token(7), "parse_special": True}
        if expected is None:
            with pytest.raises(isotok.InputError):
                tok(firsts, seconds, **options)
            continue
        accepted += 1
        ours = tok(firsts, seconds, return_offsets_mapping=True, **options)
        lazy = tok(firsts, seconds, **options)
        assert lazy.input_ids == ours.input_ids
        has_windows = len(expected) > 3
        for field, attribute in FIELDS.items():
            # tokenizers forgets the template's type ids in all windows but the first.
            if field != "token_type_ids" or not has_windows or "bert-" in name:
                assert ours[field] == [getattr(e, attribute) for _, e in expected], (field, inputs)
        for index, (_, encoding) in enumerate(expected):
            assert ours.word_ids(index) == lazy.word_ids(index) == encoding.word_ids, inputs
            owners = ours.sequence_ids(index)
            assert [n is None for n in owners] == [n is None for n in encoding.word_ids]
            # Without a post-processor, tokenizers does not number the texts of later windows.
            is_numbered = reference.post_processor or not has_windows
            if options["add_special_tokens"] and seconds and is_numbered:
                assert owners == encoding.sequence_ids
        if options["return_overflowing_tokens"]:
            assert ours.overflow_to_sample_mapping == [number for number, _ in expected]
    assert accepted > 75


@pytest.mark.parametrize("name", VOCABULARIES)
def test_spans_from_the_ids_equal_those_of_the_plain_algorithm(name):
    tok = load(name)
    odd = "a\x04b \U000f0000x <0x41><0x80>\U0001fae8 ¿ ##a \u0378\u0378 " + " " * 70 + "é́"
    texts = [*ntrex_documents(every=400), odd, *(f"{odd[n:]} word" for n in range(len(odd)))]
    texts.append("".join(texts))
    plain = core_of(with_shortcuts(tok, extents=False, block=2**40)).engine.lay_out(
        texts, None, Plan(), None, False
    )
    for variant in (tok, with_shortcuts(tok, block=1)):
        rows = core_of(variant).engine.lay_out(texts, None, Plan(), None, True)
        for field in ("input_ids", "offset_mapping", "word_ids"):
            assert np.array_equal(rows.flat(field), plain.flat(field)), field


@pytest.mark.parametrize("tensors", [None, "np", "pt"])
def test_the_windows_of_question_answering_equal_transformers(tensors):
    texts = ["Who?", "Where is it?"], ["A long answer to it, " * 9, "Here"]
    options = {"truncation": "only_second", "max_length": 20, "stride": 4, "padding": True}
    options |= {"return_overflowing_tokens": True, "return_offsets_mapping": True}
    ours = load(BERT)(*texts, return_tensors=tensors, **options)
    theirs = transformers_tokenizer(BERT)(*texts, return_tensors=tensors, **options)
    assert list(ours) == list(theirs)
    for name, value in ours.items():
        assert type(value) is type(theirs[name])
        assert np.array_equal(value, theirs[name])
    assert ours.sequence_ids(-1) == theirs.sequence_ids(len(ours.input_ids) - 1)


@pytest.mark.parametrize(
    "args",
    [
        [["Hello", "unaffable"]],
        [["a", "b"], ["c"]],
        [[["a", "b"], ["c", "d"]]],
        [[(["a"], ["b", "c"]), (["d"], ["e"])]],
        [[]],
    ],
)
def test_the_shapes_of_split_words_equal_transformers(args):
    ours = load(BERT)(*args, is_split_into_words=True)
    theirs = transformers_tokenizer(BERT)(*args, is_split_into_words=True)
    assert ours == dict(theirs)
    assert ours.word_ids() == theirs.word_ids()


def test_offsets_in_bytes_slice_the_utf8():
    texts, pairs = ["naïve नमस्ते 🙂 x", ""], ["中文 b", "é"]
    tok = load("FacebookAI/roberta-base")
    chars = tok(texts, pairs, return_offsets_mapping=True)
    in_bytes = tok(texts, pairs, return_offsets_mapping="bytes").offset_mapping
    for row, both in enumerate(zip(texts, pairs, strict=True)):
        places = zip(chars.sequence_ids(row), chars.offset_mapping[row], in_bytes[row], strict=True)
        for owner, span, byte_span in places:
            text = both[owner or 0]
            assert text.encode()[slice(*byte_span)].decode() == text[slice(*span)]


def test_word_ids_survive_copies_and_a_change_to_the_callers_list():
    texts = ["unaffable words"]
    inputs = load(BERT)(texts)
    texts[0] = "other"
    expected = [None, 0, 0, 0, 1, None]
    for each in (pickle.loads(pickle.dumps(inputs)), copy.deepcopy(inputs), inputs):
        assert each == inputs
        assert each.word_ids() == expected
        with pytest.raises(IndexError, match="no row 1"):
            each.word_ids(1)


def test_an_option_is_checked_though_an_equal_one_was_right():
    tok = load(BERT)
    assert len(tok("a", max_length=1, add_special_tokens=False).input_ids) == 1
    for wrong in (True, 1.0, [1]):
        with pytest.raises(isotok.InputTypeError, match="max_length"):
            tok("a", max_length=wrong, add_special_tokens=False)


@pytest.mark.parametrize(
    ("args", "options", "message"),
    [
        (["a b c d"], {"max_length": 4, "stride": 2}, "stride=2 is not less than the 2"),
        (["a"], {"stride": -1}, "stride must be 0 or more"),
        (["a"], {"is_split_into_words": True}, "must be a list of str"),
        ([["a"], [None]], {}, "each of pairs must be a str"),
        (["a"], {"return_offsets_mapping": "words"}, "cannot be 'words'"),
        (["a " * 9000] * 2, {"max_length": 5, "return_overflowing_tokens": True}, "windows"),
    ],
)
def test_bad_arguments(args, options, message):
    with pytest.raises(isotok.IsotokError, match=message):
        load(BERT)(*args, **options)


def test_ids_stay_whole_when_offsets_are_asked_for_while_they_are_listed():
    tok, text = load(BERT), "a cat sat " * 400_000
    rows = core_of(tok).engine.lay_out([text], None, Plan(False), 1, False)
    words = []
    before = signal.signal(signal.SIGINT, lambda *_: words.append(rows.row("word_ids", 0)))
    try:
        # No bytecode runs between the two calls, so the handler runs amid the long list.
        calls = _thread.interrupt_main, partial(rows.row, "input_ids", 0)
        _, ids = map(operator.call, calls)
    finally:
        signal.signal(signal.SIGINT, before)
    assert ids == tok.encode(text)
    assert words == [list(range(len(ids)))]
