"""The drop-in beside tokenizers, over all the options of a call."""

import base64
import json
import random

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from support import random_pipelines
from support.drop_in import agree, fields, lookups
from support.shared_data import BYTE_LEVEL, EXHAUSTIVE, OTHER_FAMILIES, tokenizer_json

import isotok
from isotok.compat.tokenizers import DecodeStream, Tokenizer

VOCABULARIES = [
    *BYTE_LEVEL,
    *OTHER_FAMILIES,
    *("vocab/gemma2", "vocab/internlm2", "vocab/chatglm3", "distilbert/distilgpt2"),
    *("cross-encoder/ms-marco-MiniLM-L6-v2", "distilbert/distilbert-base-cased-distilled-squad"),
]
WORDS = ["Hello", " world", " the", "unbelievably", " ", "  ", "\n", "\t", ".", "'s", "2027", "é"]
WORDS += ["e\u0301", "½", "ﬁ", "İ", "नमस्ते", "你好", " مرحبا", "😀", "\U00013000", "\x04", "▁", "Ġ"]
EXAMPLES = 500 if EXHAUSTIVE else 20

directions = st.sampled_from(["right", "left"])
truncations = st.none() | st.fixed_dictionaries(
    {
        "max_length": st.integers(6, 16),
        "stride": st.sampled_from([0, 0, 1, 2]),
        "strategy": st.sampled_from(["longest_first"] * 3 + ["only_first", "only_second"]),
        "direction": directions,
    }
)
paddings = st.none() | st.fixed_dictionaries(
    {
        "length": st.none() | st.integers(0, 24),
        "pad_to_multiple_of": st.none() | st.integers(0, 8),
        "pad_id": st.integers(0, 3),
        "pad_type_id": st.integers(0, 2),
        "pad_token": st.sampled_from(["[PAD]", "<pad>"]),
        "direction": directions,
    }
)


def configure(tokenizer, truncation, padding, encode_special_tokens):
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = encode_special_tokens
    if truncation:
        tokenizer.enable_truncation(**truncation)
    if padding:
        tokenizer.enable_padding(**padding)


def compare_encoding(draw, real, ours, texts, spans_slip):
    """`spans_slip` tells the inputs where tokenizers' spans are wrong; see docs/encoding.md."""
    state = draw(truncations), draw(paddings), draw(st.booleans())
    options = {"is_pretokenized": draw(st.booleans()), "add_special_tokens": draw(st.booleans())}
    text = st.lists(texts, max_size=3) if options["is_pretokenized"] else texts
    batch = draw(st.lists(text | st.tuples(text, text), min_size=1, max_size=3))
    first = batch[0] if isinstance(batch[0], tuple) else batch[:1]
    spans = not spans_slip(repr(batch))

    def calls(tokenizer):
        configure(tokenizer, *state)
        encodings = [*tokenizer.encode_batch(batch, **options), tokenizer.encode(*first, **options)]
        return [(fields(e, spans=spans), spans and lookups(e)) for e in encodings]

    def fast(tokenizer):
        configure(tokenizer, *state)
        found = list(map(fields, tokenizer.encode_batch_fast(batch, **options)))
        # This call of tokenizers loses some type ids of a second text; the drop-in keeps them.
        for encoding, full in zip(found, real.encode_batch(batch, **options), strict=True):
            windows = zip(
                [encoding, *encoding["overflowing"]], [full, *full.overflowing], strict=True
            )
            for window, right in windows if tokenizer is real else ():
                window["type_ids"] = right.type_ids
        return found

    def in_two_steps(tokenizer):
        configure(tokenizer, None, None, state[2])
        bare = options | {"add_special_tokens": False}
        parts = [tokenizer.encode(part, **bare) for part in first]
        configure(tokenizer, *state)
        adds = options["add_special_tokens"]
        return fields(tokenizer.post_process(*parts, add_special_tokens=adds), spans=spans)

    for call in (calls, fast, in_two_steps):
        agree(call, real, ours)


def compare_decoding(draw, real, ours, texts):
    # The ids are ours, as tokenizers panics on some texts.
    configure(ours, None, None, False)
    size, added = real.get_vocab_size(), sorted(real.get_added_tokens_decoder()) or [0]
    one = st.integers(0, size + 3) | st.integers(0, 300) | st.sampled_from(added)
    ids = (
        draw(st.lists(one, max_size=4))
        + ours.encode(draw(texts)).ids
        + draw(st.lists(one, max_size=4))
    )
    skips, prompt, stride = draw(st.booleans()), draw(st.integers(0, 3)), draw(st.integers(1, 2))

    def streamed(tokenizer):
        kind = DecodeStream if tokenizer is ours else tokenizers.decoders.DecodeStream
        stream = kind(ids[:prompt], skip_special_tokens=skips)
        steps = [ids[n : n + stride] for n in range(prompt, len(ids), stride)]
        return [stream.step(tokenizer, step[0] if stride == 1 else step) for step in steps]

    agree(lambda tokenizer: tokenizer.decode_batch([ids, ids[1:]], skips), real, ours)
    agree(lambda tokenizer: list(map(tokenizer.id_to_token, ids)), real, ours)
    # The second stream finds what the first has learnt, but behind other ids.
    for _ in range(2):
        agree(streamed, real, ours)
        ids.reverse()


def joined(words):
    return st.lists(st.sampled_from(words), max_size=9).map("".join)


@pytest.mark.parametrize("name", VOCABULARIES)
def test_real_vocabulary(name):
    path = str(tokenizer_json(name))
    real, ours = tokenizers.Tokenizer.from_file(path), Tokenizer.from_file(path)
    assert ours.get_added_tokens_decoder() == real.get_added_tokens_decoder()
    added = [token.content for token in real.get_added_tokens_decoder().values()]
    texts = joined(WORDS + added[:5] + added[-7:])
    deletes = "SmolLM2" in name or "Precompiled" in repr(real.normalizer)

    @settings(max_examples=EXAMPLES)
    @given(st.data())
    def check(data):
        compare_encoding(data.draw, real, ours, texts, lambda shown: deletes and r"\x04" in shown)
        compare_decoding(data.draw, real, ours, texts)

    check()


@pytest.fixture(scope="module")
def charsmap():
    stored = json.loads(tokenizer_json("google-t5/t5-small").read_bytes())
    return base64.b64decode(stored["normalizer"]["precompiled_charsmap"])


def decoders(rng):
    kinds = tokenizers.decoders
    steps = [kinds.Replace("▁", " "), kinds.ByteFallback(), kinds.Fuse(), kinds.Strip(" ", 1, 0)]
    steps += [kinds.Metaspace(), kinds.BPEDecoder(), kinds.CTC(), kinds.Replace("ab", "x")]
    return rng.choice([None, kinds.Sequence([step for step in steps if rng.random() < 0.4])])


def post_processors():
    kinds = tokenizers.processors
    template = kinds.TemplateProcessing(
        single="$A:1 <e>",
        pair="<e>:2 $B:0 <two> $A:3",
        special_tokens=[("<e>", 1), {"id": "<two>", "ids": [2, 0], "tokens": ["t", "wo"]}],
    )
    return [
        None,
        template,
        kinds.BertProcessing(("[SEP]", 1), ("[CLS]", 2)),
        kinds.RobertaProcessing(("</s>", 1), ("<s>", 2), add_prefix_space=False),
        kinds.ByteLevel(trim_offsets=True),
        kinds.Sequence([kinds.ByteLevel(trim_offsets=True), template]),
    ]


@settings(max_examples=15 * EXAMPLES)
@given(st.integers(0, 10**6), st.sampled_from(post_processors()), st.data())
def test_random_pipeline(charsmap, seed, post_processor, data):
    rng = random.Random(seed)
    real = tokenizers.Tokenizer.from_str(random_pipelines.pipeline(rng, charsmap)[0])
    real.post_processor = post_processor
    real.decoder = rng.choice([real.decoder, decoders(rng)])
    ours = Tokenizer.from_tokenizers(real)
    contents = ["<s>", "<|x|>", "s>", "a", "ab", "Köln", "B"]
    normalized = {t.content: t.normalized for t in real.get_added_tokens_decoder().values()}
    for _ in range(rng.randint(0, 3)):
        tokens = [random_pipelines.added_token(rng, text) for text in rng.choices(contents, k=2)]
        tokens = random_pipelines.findable(real, tokens)
        # tokenizers would go on decoding a token as normalised, until it is saved and loaded.
        tokens = [
            t for t in tokens if normalized.setdefault(t.content, t.normalized) == t.normalized
        ]
        method = rng.choice(["add_tokens", "add_special_tokens"])
        assert getattr(ours, method)(tokens) == getattr(real, method)(tokens)
    assert ours.to_str() == real.to_str()
    assert ours.get_vocab() == real.get_vocab()
    assert ours.get_vocab_size() == real.get_vocab_size()
    texts = joined([*contents, *random_pipelines.LETTERS])
    model = json.loads(real.to_str())["model"]
    deletes = "Precompiled" in repr(real.normalizer) or model.get("unk_token", "") is None
    # tokenizers counts the bytes of a word's prefix or suffix as bytes of the text.
    has_affix = model.get("continuing_subword_prefix") or model.get("end_of_word_suffix")
    slips = bool(deletes or (has_affix and model.get("byte_fallback")))
    compare_encoding(data.draw, real, ours, texts, lambda _: slips)
    compare_decoding(data.draw, real, ours, texts)


def test_an_added_token_that_the_normaliser_deletes_is_refused():
    name = "google-bert/bert-base-uncased"
    real, token = tokenizers.Tokenizer.from_file(str(tokenizer_json(name))), "\u200d"
    ours = Tokenizer.from_tokenizers(real)
    real.add_tokens([token])
    assert real.encode("hello", add_special_tokens=False).tokens == list("hello")
    for call in (
        lambda: Tokenizer.from_tokenizers(real).encode("hello"),
        lambda: (ours.add_tokens([token]), ours.encode("hello")),
    ):
        with pytest.raises(isotok.UnsupportedError, match="deletes all of the added token"):
            call()


@pytest.mark.parametrize("name", ["vocab/llama2", "openai-community/gpt2", "google-t5/t5-small"])
def test_streams_that_meet_the_same_ids_in_every_order(name):
    path = str(tokenizer_json(name))
    real, ours = tokenizers.Tokenizer.from_file(path), Tokenizer.from_file(path)
    rng = random.Random(0)
    runs = [real.encode(text).ids for text in ["\U00013000", " a", " ", "\ufffd", "न", "\n"]]
    runs += [[n] for run in runs for n in run] + [[10**6]]
    for _ in range(1500):
        ids, skips = [n for run in rng.choices(runs, k=6) for n in run], rng.random() < 0.5

        def streamed(tokenizer, ids=ids, skips=skips):
            kind = DecodeStream if tokenizer is ours else tokenizers.decoders.DecodeStream
            stream = kind(ids[:1], skips)
            return [stream.step(tokenizer, n) for n in ids[1:]]

        agree(streamed, real, ours)
