"""Random components and vocabularies agree with the references, with any shortcut on or off."""

import base64
import io
import itertools
import json
import random

import pytest
import sentencepiece
import tiktoken
from support import random_pipelines, shared_data
from support.shared_data import EXHAUSTIVE
from support.shortcuts import SHORTCUTS, with_shortcuts
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

import isotok
from isotok.model_inputs import Plan
from isotok.tokenizer import core_of


@pytest.fixture(scope="module")
def charsmap():
    stored = json.loads(shared_data.tokenizer_json("google-t5/t5-small").read_bytes())
    return base64.b64decode(stored["normalizer"]["precompiled_charsmap"])


def seeds(count):
    return pytest.mark.parametrize("seed", range(count * (10 if EXHAUSTIVE else 1)))


def assert_ids_with_any_shortcut(tok, rng, texts, expected):
    for name in ("all", "small blocks", rng.choice(list(SHORTCUTS))):
        variant = with_shortcuts(tok, **SHORTCUTS[name])
        for _ in ("cold", "warm"):
            rows = variant.encode_batch(texts, parse_special=True, threads=2).tolist()
            for text, ids, right in zip(texts, rows, expected, strict=True):
                assert ids == right, (name, ascii(text))


@seeds(250)
def test_tokenizer_json(seed, charsmap, tmp_path, monkeypatch):
    rng = random.Random(seed)
    description, contents = random_pipelines.pipeline(rng, charsmap)
    (tmp_path / "tokenizer.json").write_text(description, encoding="utf-8")
    tok, reference = isotok.load(tmp_path), Tokenizer.from_str(description)
    texts = [
        random_pipelines.text(rng, size, contents) for size in [6, 30] * 40 + [300] * 8 + [6000]
    ]
    expected = [reference.encode(text, add_special_tokens=False).ids for text in texts]
    assert_ids_with_any_shortcut(tok, rng, texts, expected)
    for text, ids in zip(texts[:30], expected, strict=False):
        assert tok.encode_with_offsets(text, parse_special=True)[0] == ids, ascii(text)
        assert tok.decode(ids) == reference.decode(ids, skip_special_tokens=False)
    plain = with_shortcuts(tok, **SHORTCUTS["none"])
    for parse_special in (False, True):
        plan = Plan(parse_special=parse_special)
        for variant in (tok, with_shortcuts(tok, block=1)):
            rows, plain_rows = (
                core_of(each).engine.lay_out(texts, None, plan, None, False)
                for each in (variant, plain)
            )
            for field in ("offset_mapping", "word_ids"):
                assert rows.lists(field) == plain_rows.lists(field), field
    assert rows.lists("word_ids")[:30] == [reference.encode(text).word_ids for text in texts[:30]]
    whole = [(tok.normalize(text), tok.split(text)) for text in texts[-9:]]
    monkeypatch.setattr("isotok.chunking.blocks._BLOCK", 1)
    assert [(tok.normalize(text), tok.split(text)) for text in texts[-9:]] == whole
    flags = {"add_special_tokens": True, "parse_special": True}
    assert tok.encode(texts[0], **flags) == reference.encode(texts[0]).ids
    assert tok.encode(texts[0], texts[1], **flags) == reference.encode(texts[0], texts[1]).ids


@seeds(60)
def test_ranks_that_cut_through_characters(seed, tmp_path):
    rng = random.Random(seed)
    letters = rng.sample("a éжकिा中文丁😀", 5)

    def text(size):
        return "".join(rng.choices(letters, k=rng.randint(1, size)))

    tokens = {bytes([byte]): None for byte in range(256)}
    data = text(400).encode() + b"  "
    for longest in sorted(rng.choices([2, 3, 4, 6, 9], k=rng.choice([10, 40, 300]))):
        start = rng.randrange(len(data))
        tokens[data[start : start + rng.randint(2, longest)]] = None
    ranks = {token: rank for rank, token in enumerate(rng.sample(list(tokens), len(tokens)))}
    path = tmp_path / "random.tiktoken"
    path.write_text("".join(f"{base64.b64encode(t).decode()} {n}\n" for t, n in ranks.items()))
    pattern = rng.choice([r" ?[^ ]+| ", r"[\s\S]+"])
    reference = tiktoken.Encoding(
        "random", pat_str=pattern, mergeable_ranks=ranks, special_tokens={}
    )
    texts = [text(size) for size in [3, 20] * 100 + [200] * 10 + [9000]] + [
        text(9) * 40_000,
        text(400) * 300,
    ]
    expected = [reference.encode(text) for text in texts]
    assert_ids_with_any_shortcut(isotok.load(path, pattern=pattern), rng, texts, expected)


@seeds(24)
def test_sentencepiece_models(seed, tmp_path):
    rng = random.Random(seed)
    options = ("add_dummy_prefix", "remove_extra_whitespaces", "split_by_whitespace")
    options += ("byte_fallback", "treat_whitespace_as_suffix", "allow_whitespace_only_pieces")
    settings = {name: rng.random() < 0.5 for name in options}
    stored = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([random_pipelines.text(rng) for _ in range(200)]),
        model_writer=stored,
        model_type=rng.choice(["bpe", "unigram"]),
        vocab_size=120 + 256 * settings["byte_fallback"],
        hard_vocab_limit=False,
        normalization_rule_name=rng.choice(["identity", "nmt_nfkc", "nfkc_cf"]),
        user_defined_symbols=rng.sample(["<u>", "ﬁa", "▁▁", "\n"], rng.randint(0, 2)),
        minloglevel=2,
        num_threads=1,
        **settings,
    )
    path = tmp_path / "random.model"
    path.write_bytes(stored.getvalue())
    reference = sentencepiece.SentencePieceProcessor(model_proto=stored.getvalue())
    extra = ["<u>", "<s>", "<unk>", "ж", "я", "ﬁa", "<0x41>"]
    sizes = [6, 30] * 100 + [300] * 10 + [120_000]
    texts = [random_pipelines.text(rng, size, extra) for size in sizes]
    assert_ids_with_any_shortcut(isotok.load(path), rng, texts, reference.encode(texts))


@seeds(60)
def test_special_tokens_that_merges_use_or_make(seed, tmp_path):
    rng = random.Random(seed)
    reference = Tokenizer(
        random_pipelines.bpe(rng, [random_pipelines.text(rng) for _ in range(25)])
    )
    ordinary = sorted(token for token in reference.get_vocab() if 0 < len(token) < 4)
    contents = rng.sample([token for token in ordinary if {*token} & {*"abc "}], 2)
    reference.add_special_tokens(contents)
    reference.save(str(tmp_path / "tokenizer.json"))
    reference.encode_special_tokens = True
    tok, control = isotok.load(tmp_path), {*map(reference.token_to_id, contents)}
    texts = [random_pipelines.text(rng, size) for size in [4, 12] * 60 + [300] * 4]
    rows = [tok.encode_with_offsets(text)[0] for text in texts]
    for text, ids in zip(texts, rows, strict=True):
        expected = reference.encode(text).ids
        assert not control & {*ids}, ascii(text)
        assert ids == expected or control & {*expected}, ascii(text)
    for settings in (SHORTCUTS["all"], SHORTCUTS["small blocks"]):
        variant = with_shortcuts(tok, **settings)
        variant.encode_batch(texts, parse_special=True)
        assert variant.encode_batch(texts).tolist() == [*map(variant.encode, texts)] == rows


@pytest.mark.parametrize("before", [[], [normalizers.NFKC()], [normalizers.Prepend("\x01")]])
def test_the_first_word_mark_after_characters_that_a_charsmap_deletes(before, charsmap, tmp_path):
    vocab = [(token, -1.0) for token in ["<unk>", "▁", "a", "1", "2", "⁄"]]
    reference = Tokenizer(models.Unigram(vocab, 0))
    reference.normalizer = normalizers.Sequence([*before, normalizers.Precompiled(charsmap)])
    reference.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Digits(True), pre_tokenizers.Metaspace(prepend_scheme="first")]
    )
    reference.save(str(tmp_path / "tokenizer.json"))
    texts = ["".join(chars) for chars in itertools.product(["", *"\x01a½ 1"], repeat=4)]
    expected = [reference.encode(text).ids for text in texts]
    assert_ids_with_any_shortcut(isotok.load(tmp_path), random.Random(0), texts, expected)
