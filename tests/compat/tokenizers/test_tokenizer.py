"""The drop-in's interface, its state and its refusals."""

import asyncio
import copy
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tokenizers
from support.drop_in import agree, fields
from support.shared_data import tokenizer_json
from tokenizers import AddedToken, decoders, models, normalizers, pre_tokenizers, processors

import isotok
from isotok import loading
from isotok.compat.tokenizers import DecodeStream, Encoding, Tokenizer, document, layout, state

TEXT = "Ab ab  Köln <s> 12 😀"


def small():
    tokens = ["<unk>", *sorted(pre_tokenizers.ByteLevel.alphabet()), "ab", "Ġab", "12"]
    merges = [("a", "b"), ("Ġ", "ab"), ("1", "2")]
    real = tokenizers.Tokenizer(
        models.BPE({t: n for n, t in enumerate(tokens)}, merges, unk_token="<unk>")
    )
    real.normalizer = normalizers.Sequence([normalizers.Strip(), normalizers.NFC()])
    real.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Digits(), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    )
    real.post_processor = processors.RobertaProcessing(("</s>", 1), ("<s>", 2))
    real.decoder = decoders.ByteLevel()
    real.add_special_tokens(["<s>"])
    return real


@pytest.fixture
def both():
    real = small()
    return real, Tokenizer.from_tokenizers(real)


def behaviour(tokenizer):
    encoding = tokenizer.encode(TEXT, "ab")
    return fields(encoding), tokenizer.decode(encoding.ids), tokenizer.to_str()


@pytest.mark.parametrize(
    ("real", "ours"),
    [
        (tokenizers.Tokenizer, Tokenizer),
        (tokenizers.Encoding, Encoding),
        (decoders.DecodeStream, DecodeStream),
    ],
)
def test_every_public_name_exists_with_its_parameters(real, ours):
    for name in (name for name in dir(real) if not name.startswith("_")):
        theirs, own = getattr(real, name), getattr(ours, name)
        assert callable(theirs) == callable(own), name
        if callable(theirs):
            wanted, found = (inspect.signature(method).parameters for method in (theirs, own))
            if not any(p.kind == p.VAR_KEYWORD for p in found.values()):
                defaults = [[(p.name, p.default) for p in ps.values()] for ps in (wanted, found)]
                assert defaults[0] == defaults[1], name


@pytest.mark.parametrize(
    "name", ["openai-community/gpt2", "google-t5/t5-small", "google-bert/bert-base-uncased"]
)
def test_writes_the_bytes_that_tokenizers_writes(name, tmp_path):
    real, ours = tokenizers.Tokenizer.from_pretrained(name), Tokenizer.from_pretrained(name)
    real.save(str(tmp_path / "real.json"))
    ours.save(tmp_path / "ours.json")
    assert (tmp_path / "ours.json").read_bytes() == (tmp_path / "real.json").read_bytes()
    assert ours.model.__getstate__() == real.model.__getstate__()
    assert ours.get_vocab(False) == real.get_vocab(False)
    assert ours.get_vocab_size(False) == real.get_vocab_size(False)
    assert ours.num_special_tokens_to_add(True) == real.num_special_tokens_to_add(True)


def test_scores_of_a_live_model_are_not_rounded():
    scores = [("<unk>", 0.0), *((chr(97 + n), -1 / (n + 3) * 31.7) for n in range(26))]
    real = tokenizers.Tokenizer(models.Unigram(scores, 0))
    assert tokenizers.Tokenizer.from_str(real.to_str()).to_str() != real.to_str()
    for ours in (Tokenizer.from_tokenizers(real), Tokenizer(real.model)):
        assert pickle.loads(pickle.dumps(ours)).to_str() == real.to_str()


def test_padding_and_truncation_of_a_file_apply(both):
    real, _ = both
    real.enable_padding(length=30, direction="left")
    real.enable_truncation(12, stride=1)
    for ours in (Tokenizer.from_str(real.to_str()), Tokenizer.from_buffer(real.to_str().encode())):
        assert (ours.padding, ours.truncation) == (real.padding, real.truncation)
        assert behaviour(ours) == behaviour(real)


CHANGES = {
    "a step's option": lambda t: setattr(t.pre_tokenizer[0], "individual_digits", True),
    "a step of a sequence": lambda t: t.normalizer.__setitem__(1, normalizers.Lowercase()),
    "the post-processor's option": lambda t: setattr(t.post_processor, "trim_offsets", False),
    "the model's option": lambda t: setattr(t.model, "end_of_word_suffix", "</w>"),
    "no pre-tokenizer": lambda t: setattr(t, "pre_tokenizer", None),
    "no post-processor": lambda t: setattr(t, "post_processor", None),
    "another decoder": lambda t: setattr(t, "decoder", decoders.Metaspace()),
    "another model": lambda t: setattr(t, "model", models.WordLevel({"?": 0, "Ab": 1}, "?")),
    "added tokens": lambda t: t.add_tokens(["Köln", AddedToken("12", lstrip=True)]),
    "special tokens as text": lambda t: setattr(t, "encode_special_tokens", True),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_change_takes_effect_and_leaves_copies_alone(both, change):
    real, ours = both
    before, copies = behaviour(ours), [copy.copy(ours), copy.deepcopy(ours)]
    change(real)
    change(ours)
    agree(behaviour, real, ours)
    assert behaviour(copy.copy(ours)) == behaviour(real) != before
    assert behaviour(pickle.loads(pickle.dumps(ours))) == behaviour(real)
    assert [behaviour(twin) for twin in copies] == [before, before]


def test_a_component_that_is_kept_can_be_changed_at_any_time():
    def story(kind):
        model, step = (
            models.WordPiece({"?": 0, "ab": 1, "▁ab": 2}, unk_token="?"),
            pre_tokenizers.Metaspace(),
        )
        tokenizer = kind(model)
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([step])
        yield tokenizer.encode("ab").ids
        step.prepend_scheme = "never"
        yield tokenizer.encode("ab").ids
        model.max_input_chars_per_word = 1
        yield tokenizer.encode("ab").ids

    assert list(story(Tokenizer)) == list(story(tokenizers.Tokenizer)) == [[2], [1], [0]]


def test_a_run_of_changes_compiles_once(both, monkeypatch):
    _, ours = both
    compiled, compile_ = [], loading.from_spec
    monkeypatch.setattr(loading, "from_spec", lambda spec: compiled.append(1) or compile_(spec))
    for n in range(5):
        ours.add_tokens([f"new{n}"])
        assert ours.token_to_id(f"new{n}") == ours.get_vocab_size() - 1
        assert ours.token_to_id("absent") is None
    ours.normalizer = normalizers.Lowercase()
    for length in (8, 9):
        assert ours.add_tokens(["new0"]) == 0
        ours.enable_padding(length=length)
        ours.encode_special_tokens = length == 8
        assert ours.pre_tokenizer is not None
        assert len(ours.encode("NEW0")) == length
    assert len(compiled) == 1


def test_a_token_that_was_special_once_stays_skipped():
    real = small()
    real.add_tokens(["<s>"])
    ours = pickle.loads(pickle.dumps(Tokenizer.from_tokenizers(real)))
    assert not ours.get_added_tokens_decoder()[ours.token_to_id("<s>")].special
    assert behaviour(ours) == behaviour(real)


def test_a_pickle_depends_only_on_the_state(both):
    real, ours = both
    fresh = pickle.dumps(ours)
    behaviour(ours)
    assert ours.model and ours.normalizer
    assert pickle.dumps(ours) == fresh == pickle.dumps(pickle.loads(fresh))
    assert pickle.dumps(Tokenizer.from_str(real.to_str())) == fresh


def test_threads_share_a_tokenizer_that_gains_tokens(both):
    real, ours = both
    expected = fields(real.encode(TEXT))

    def work(n):
        ours.add_tokens([f"new{n}"])
        assert fields(ours.encode_batch([TEXT] * 9)[-1]) == expected
        return ours.encode(f"new{n}", add_special_tokens=False).ids

    with ThreadPoolExecutor(4) as pool:
        found = sorted(pool.map(work, range(10, 50)))
    assert found == [[real.get_vocab_size() + n] for n in range(40)]


def test_the_truncation_that_is_told_is_the_one_in_use_after_threads_have_raced(both, monkeypatch):
    _, ours = both

    def overtaken(**settings):
        ours.no_truncation()
        return layout.Truncation(**settings)

    monkeypatch.setattr(state, "Truncation", overtaken)
    ours.enable_truncation(4)
    ours.enable_padding()
    assert ours.truncation["max_length"] == len(ours.encode(TEXT)) == 4


def test_the_components_that_are_not_watched_cannot_change(both):
    for kind in document._UNCHANGING:
        assert not hasattr(kind, "__getitem__")
        assert not [name for name, _ in inspect.getmembers(kind, inspect.isgetsetdescriptor)]
    member = decoders.Strip("a", 0, 0)
    for tokenizer in both:
        tokenizer.decoder = decoders.Sequence([member])
    member.start = 1
    agree(lambda tokenizer: tokenizer.decode([tokenizer.token_to_id("ab")]), *both)


def test_adding_a_token_that_normalises_to_nothing_changes_nothing(both):
    real, ours = both
    with pytest.raises(isotok.UnsupportedError, match="deletes all of the added token"):
        ours.add_tokens(["Köln", AddedToken("12", special=True), "  "])
    assert ours.to_str() == real.to_str()
    agree(lambda tokenizer: tokenizer.decode(tokenizer.encode(TEXT).ids), *both)
    agree(lambda tokenizer: tokenizer.add_tokens([AddedToken("  ", normalized=False)]), *both)


def test_a_token_that_a_later_normaliser_deletes_is_refused_in_decoding_too(both):
    _, ours = both
    ours.add_tokens(["xx"])
    ours.normalizer = normalizers.Replace("x", "")
    with pytest.raises(isotok.UnsupportedError, match="deletes all of the added token"):
        ours.decode([70])


def test_values_that_python_cannot_print_or_compare(both):
    _, ours = both
    with pytest.raises(OverflowError, match="a number of over 600 digits"):
        ours.id_to_token(10**5000)
    with pytest.raises(isotok.InputTypeError, match="direction must be a str"):
        ours.encode(TEXT).pad(40, np.ones(2))


def test_async_calls_use_the_state_at_the_time_of_the_call(both):
    async def calls(tokenizer):
        tokenizer.enable_padding(length=40)
        pending = [
            # ASCII, since this call of tokenizers counts in bytes, against its documentation.
            tokenizer.async_encode("Ab <s>", pair="ab"),
            tokenizer.async_encode_batch([TEXT], add_special_tokens=False),
            tokenizer.async_encode_batch_fast([TEXT]),
            tokenizer.async_decode_batch([[70, 260]], skip_special_tokens=False),
        ]
        tokenizer.no_padding()
        one, batch, fast, texts = await asyncio.gather(*pending)
        return fields(one), fields(batch[0]), fields(fast[0]), texts

    agree(lambda tokenizer: asyncio.run(calls(tokenizer)), *both)


CALLS = [
    lambda t: t.decode([70, 10**6, 2**32 - 1, 71]),
    lambda t: t.decode(np.array([70, 10**6])),
    lambda t: t.decode([70, -100]),
    lambda t: t.decode([2**32]),
    lambda t: t.decode([1.5]),
    lambda t: t.decode("ab"),
    lambda t: t.decode(7),
    lambda t: t.decode([[7]]),
    lambda t: t.decode(np.array([[7]])),
    lambda t: t.decode_batch([7]),
    lambda t: t.id_to_token(-1),
    lambda t: t.id_to_token(10**6),
    lambda t: t.token_to_id(None),
    lambda t: t.encode(None),
    lambda t: t.encode(b"ab"),
    lambda t: t.encode_batch(["a", "b\ud800"]),
    lambda t: t.encode(["a", "b"]),
    lambda t: t.encode("a", 7),
    lambda t: t.encode("a b", is_pretokenized=True),
    lambda t: t.encode(np.array(["a", "b"], dtype=object), is_pretokenized=True).word_ids,
    lambda t: t.encode_batch("ab"),
    lambda t: t.encode_batch([]),
    lambda t: t.encode_batch([("a", None)]),
    lambda t: t.encode_batch([("a", "b", "c")]),
    lambda t: t.encode_batch([7]),
    lambda t: t.encode_batch(np.array([["a", "b"]]))[0].ids,
    lambda t: t.encode_batch([[["a"], ["b"]], ["a", "b"]], is_pretokenized=True)[0].ids,
    lambda t: t.encode("a").truncate(1, direction="up"),
    lambda t: t.encode("a").char_to_token(-1),
    lambda t: t.post_process("a"),
    lambda t: t.add_tokens("ab"),
    lambda t: t.add_tokens([7]),
    lambda t: t.add_tokens(["", "a"]),
    lambda t: t.enable_padding(direction="up"),
    lambda t: t.enable_padding(pad_id=None),
    lambda t: t.enable_truncation(-1),
    lambda t: t.enable_truncation(4, stride=9),
    lambda t: t.enable_truncation(4, strategy="any"),
    lambda t: setattr(t, "normalizer", "NFC"),
    lambda t: setattr(t, "model", None),
    lambda t: t.from_str("{"),
    lambda t: t.from_str("[]"),
    lambda t: t.from_buffer(b"{}"),
    lambda t: t.from_file("no such file"),
]


@pytest.mark.parametrize("call", CALLS)
def test_odd_arguments_give_the_same_result_or_kind_of_error(both, call):
    agree(call, *both)
    assert behaviour(both[1]) == behaviour(both[0])


class Shouting:
    def normalize(self, text):
        text.uppercase()


def test_what_the_engine_cannot_do_is_refused(both):
    real, ours = both
    before, custom = behaviour(ours), normalizers.Normalizer.custom(Shouting())
    real.normalizer = custom
    refused = [
        ("written in Python", lambda: setattr(ours, "normalizer", custom)),
        ("written in Python", lambda: Tokenizer.from_tokenizers(real)),
        ("dropout", lambda: setattr(ours, "model", models.BPE(dropout=0.1))),
        ("sampling", lambda: Tokenizer(models.Unigram([("a", 0.0)], 0, alpha=0.5))),
        ("Tokenizer.train ", lambda: ours.train([])),
        ("Tokenizer.train_from_iterator", lambda: ours.train_from_iterator([])),
    ]
    for message, call in refused:
        with pytest.raises(isotok.UnsupportedError, match=message):
            call()
    assert behaviour(ours) == before


def test_dropout_that_is_set_in_place_is_refused_until_it_is_taken_back(both):
    real, ours = both
    ours.model.dropout = 0.1
    for _ in range(2):
        with pytest.raises(isotok.UnsupportedError, match="dropout"):
            ours.encode(TEXT)
    ours.model.dropout = None
    assert behaviour(ours) == behaviour(real)


def test_a_stream_can_be_copied(both):
    _, ours = both
    first, *rest = ours.encode("😀", add_special_tokens=False).ids
    stream = DecodeStream()
    assert stream.step(ours, first) is None
    assert copy.copy(stream).step(ours, rest) == stream.step(ours, rest) == "😀"


def test_lay_out_gives_windows_as_rows():
    path = str(tokenizer_json("google-bert/bert-base-uncased"))
    real, ours = tokenizers.Tokenizer.from_file(path), Tokenizer.from_file(path)
    for tokenizer in (real, ours):
        tokenizer.enable_truncation(8, stride=1)
        tokenizer.enable_padding()
    encodings = real.encode_batch([(TEXT, "a b c"), TEXT])
    expected = [row for encoding in encodings for row in (encoding, *encoding.overflowing)]
    batch = ours.lay_out(
        [TEXT, TEXT], ["a b c", None], ours._settings(True)._replace(overflows=True)
    )
    assert batch.rows.lists("input_ids") == [row.ids for row in expected]
    for found, row in zip(batch.encodings(), expected, strict=True):
        assert fields(found, windows=False) == fields(row, windows=False)
