"""SARF pairs, against tokenizers on text that a naive loop has rewritten."""

import json
import pickle
import random
from functools import cache

import pytest
import tokenizers
from support.command_line import isotok_cli
from support.shared_data import data_path, ntrex_documents, ntrex_lines, tokenizer_json
from support.streaming import streamed
from support.tokenizer_files import added, document, rank_lines, write_json
from tokenizers import decoders, models, pre_tokenizers, trainers

import isotok
from isotok import formats, sarf
from isotok.token_groups import token_groups

MAP = sarf.make_map(["ال", "كتاب", "ها", "ات", "الك", "ون", "end", "in", "ing", "a b"])
ESCAPE = "\U0010fffd"
WORDS = [*MAP, "ك", "ل", "ا", "x", "g", "a", " ", " ", "\n", "َ", "é", "🙂", "<|end|>"]
PRIVATE = [*MAP.values(), ESCAPE, "\U0010fffc", "\uf8ff", "\U00040000", "\U0004000a"]


def rewritten(text, morphemes=MAP):
    """The published scheme."""
    longest, out, at = max(map(len, morphemes)), [], 0
    while at < len(text):
        keys = (text[at : at + size] for size in range(longest, 0, -1))
        key = next((key for key in keys if key in morphemes), text[at])
        out.append(morphemes.get(key, key))
        at += len(key)
    return "".join(out)


def texts(parts, count=300, seed=0):
    rng = random.Random(seed)
    return ["".join(rng.choices(parts, k=rng.randrange(12))) for _ in range(count)]


@cache
def trained(family):
    bpe = tokenizers.Tokenizer(models.BPE(byte_fallback=family == "fallback"))
    options = {"vocab_size": 420, "special_tokens": ["<|end|>"], "show_progress": False}
    if family == "bytes":
        bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        bpe.decoder = decoders.ByteLevel()
        options["initial_alphabet"] = pre_tokenizers.ByteLevel.alphabet()
    else:
        bpe.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="never")
        bpe.decoder = decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback()])
        options["special_tokens"] += [f"<0x{byte:02X}>" for byte in range(256)]
    bpe.train_from_iterator(map(rewritten, texts(WORDS[:-1])), trainers.BpeTrainer(**options))
    content = json.loads(bpe.to_str())
    del content["added_tokens"][1:]
    return content


def write_pair(folder, content=None, morphemes=MAP):
    write_json(folder / "tokenizer.json", content or document())
    write_json(folder / "morf_map.json", morphemes)
    return folder


def reference(folder):
    return tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))


@pytest.fixture(params=["bytes", "fallback"])
def folder(request, tmp_path):
    return write_pair(tmp_path / "pair", trained(request.param))


def test_ids_are_those_of_the_published_scheme(folder):
    tok, bpe = isotok.load(folder), reference(folder)
    for text in texts(WORDS, seed=1):
        assert tok.encode(text) == bpe.encode(rewritten(text)).ids
    long = "".join(texts(WORDS, 20_000))
    assert tok.encode_batch([long], threads=2)[0].tolist() == bpe.encode(rewritten(long)).ids


@pytest.mark.parametrize("parse_special", [False, True])
def test_any_text_comes_back(folder, parse_special):
    tok = isotok.load(folder)
    for text in texts(WORDS + PRIVATE):
        ids = tok.encode(text, parse_special=parse_special)
        assert tok.decode(ids) == streamed(tok, [], ids) == text
        assert tok.decode_bytes(ids) == text.encode()
        groups = list(token_groups(tok, ids))
        assert "".join(group.text for group in groups) == text
        assert [n for group in groups for n in group.ids] == ids


def test_any_map_is_lossless(tmp_path):
    bare = formats.read(write_json(tmp_path / "tokenizer.json", document()))
    rng = random.Random(0)
    private = ["\ue000", "\ue001", "\U000f0000", ESCAPE, "\U0010fffc", "\U0010fffb"]
    parts = [*private, "a", "b", "\U00040000", "\U00040001"]
    for seed in range(60):
        keys = {"".join(rng.choices(parts, k=rng.randint(1, 3))) for _ in range(seed % 6)}
        morphemes = dict(zip(sorted(keys), rng.sample(private, len(keys)), strict=True))
        tok = isotok.Tokenizer(sarf.add_morphemes(bare, morphemes))
        assert sarf.morpheme_map(tok.spec) == morphemes
        for text in texts(parts, 40, seed):
            assert tok.decode(tok.encode(text)) == text


def test_the_escape_is_frozen():
    rewrite = sarf.rewriter({"b": "\ue005", "a": "\ue001"})
    assert rewrite("ab\ue000") == "\ue001\ue005\ue000"
    assert rewrite("\ue001\ue005" + ESCAPE) == "".join(ESCAPE + chr(0x40000 + n) for n in range(3))
    rewrite = sarf.rewriter({"\U0010fffc!": ESCAPE})
    assert rewrite("\U0010fffb" + ESCAPE) == "\U0010fffb\U00040000\U0010fffb\U00040001"


def test_a_real_vocabulary_on_real_text(tmp_path):
    words = " ".join(ntrex_lines("arb")[:100]).split()
    morphemes = sarf.make_map([*MAP, *words])
    write_pair(tmp_path, json.loads(tokenizer_json("vocab/qwen3").read_bytes()), morphemes)
    tok, bpe = isotok.load(tmp_path), reference(tmp_path)
    lines = ntrex_lines("arb")[::10] + ntrex_lines("eng")[::10]
    expected = [bpe.encode(rewritten(line, morphemes)).ids for line in lines]
    assert tok.encode_batch(lines).tolist() == expected

    tok = isotok.load(write_pair(tmp_path, trained("bytes"), morphemes))
    documents = [*ntrex_documents(20), data_path("eval/ar_diacritised.txt").read_text("utf-8")]
    assert tok.decode_batch(tok.encode_batch(documents)) == documents


def test_a_morphemes_token_spans_and_shows_the_morpheme(tmp_path):
    tok = isotok.load(write_pair(tmp_path, trained("fallback")))
    ids, spans = tok.encode_with_offsets("?كتاب?\ue000")
    assert spans == [(0, 1), (1, 5), (5, 6), *[(6, 7)] * 8]
    assert tok.token_bytes(ids[1]) == "كتاب".encode()
    assert tok.stream(ids[:1]).push(ids[1]) == "كتاب"
    shown = isotok_cli("show", "-t", tmp_path, "?كتاب?\ue000").out
    assert shown.startswith("?│كتاب│?│\ue000⟨8⟩\n")


@pytest.mark.parametrize("normalized", [False, True])
def test_a_morpheme_does_not_hide_a_control_token(tmp_path, normalized):
    content = document(added_tokens=[added("<|end|>", 258, normalized=normalized)])
    tok = isotok.load(write_pair(tmp_path, content))
    ids = tok.encode("end<|end|>", parse_special=True)
    assert ids == [*tok.encode("end"), 258]
    assert tok.decode(ids) == "end<|end|>"
    assert tok.decode(ids, skip_special_tokens=True) == "end"
    assert 258 not in tok.encode("<|end|>")


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("special", [False, True])
def test_added_tokens_spell_rewritten_text(tmp_path, special, normalized):
    flags = {"special": False, "normalized": normalized}
    tokens = [added(text, **flags) for text in ("<think>", "xi", "\ue001x", "zz")]
    tokens += [added(char, special=special, normalized=normalized) for char in "\ue000\ue001"]
    folder = write_pair(tmp_path / "pair", document(added_tokens=tokens))
    tok, bpe = isotok.load(folder), reference(folder)
    tok.save(tmp_path / "copy")
    assert isotok.load(tmp_path / "copy").spec.added_tokens == tok.spec.added_tokens
    parts = [*WORDS, "<think>", "xi", "n", "z"]
    for text in texts(parts):
        assert tok.encode(text) == bpe.encode(rewritten(text)).ids
    for text in texts(parts + PRIVATE):
        assert tok.decode(tok.encode(text, parse_special=True), skip_special_tokens=True) == text


@pytest.mark.parametrize(
    "normalizer", [{"type": "NFKC"}, {"type": "Lowercase"}, {"type": "Prepend", "prepend": "in"}]
)
def test_the_files_normaliser_runs_after_the_rewriting(tmp_path, normalizer):
    tokens = [added("<think>", special=False), added("gIN", special=False, normalized=True)]
    write_pair(tmp_path, document(normalizer=normalizer, added_tokens=tokens))
    tok, bpe = isotok.load(tmp_path), reference(tmp_path)
    for text in texts([*WORDS, "IN", "ﻟ", "e\u0301", "<think>"]):
        assert tok.encode(text) == bpe.encode(rewritten(text)).ids


def test_without_a_decoder_tokens_are_joined_by_spaces(tmp_path):
    content = trained("fallback") | {"decoder": None}
    tok = isotok.load(write_pair(tmp_path / "pair", content))
    ids = [tok.token_to_id(MAP[morpheme]) for morpheme in ("ال", "كتاب", "ها")]
    assert tok.decode(ids) == "ال كتاب ها"
    tok.save(tmp_path / "copy")
    assert json.loads((tmp_path / "copy/tokenizer.json").read_bytes())["decoder"] is None
    assert isotok_cli("decode", "-t", tmp_path / "copy", *ids).out == "ال كتاب ها"
    assert isotok_cli("decode", "-t", tmp_path / "copy", "--repair-spacing", *ids).out == "الكتابها"


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"normalizer": {"type": "BertNormalizer", "clean_text": True,
          "handle_chinese_chars": True, "lowercase": False}}, "removes U\\+E000"),
        ({"added_tokens": [added(ESCAPE)]}, "part of the map's escape"),
        ({"added_tokens": [added("xi", special=False)], "normalizer": {"type": "NFC"}}, "'xi'"),
        ({"added_tokens": [added("xi", special=False), added("yx", special=False)]}, "'yx'"),
    ],
)  # fmt: skip
def test_what_cannot_be_exact_is_refused(tmp_path, parts, message):
    with pytest.raises(ValueError, match=message):
        isotok.load(write_pair(tmp_path, document(**parts)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": "\ue000", "b": "\ue000"}', "both mapped to U\\+E000"),
        ('{"a": "\ue000", "a": "\ue001"}', "lists 'a' twice"),
        ('{"a": "b"}', "one private-use character"),
        ('{"a": "\ue000\ue001"}', "one private-use character"),
        ('{"a": "\U000ffffe"}', "one private-use character"),
        ('{"a": 57344}', "one private-use character"),
        ('{"a": {"b": []}}', "one private-use character"),
        ('{"": "\ue000"}', "cannot be a morpheme"),
        ('{"\\ud800": "\ue000"}', "cannot be a morpheme"),
        ('[["a", "\ue000"]]', "must be an object"),
        ('{"a": "\ue000"', "not valid JSON"),
        ("", "not valid JSON"),
    ],
)
def test_bad_maps(tmp_path, content, message):
    (write_pair(tmp_path) / "morf_map.json").write_text(content, encoding="utf-8")
    with pytest.raises(isotok.FormatError, match=f"morf_map.json.*{message}"):
        isotok.load(tmp_path)


def test_make_map():
    assert sarf.make_map(["b", "a", "b"], avoid=["<\ue001>"]) == {"b": "\ue000", "a": "\ue002"}
    assert sarf.make_map(map(str, range(6401)))["6400"] == "\U000f0000"
    with pytest.raises(isotok.InputError, match="only 137,467"):
        sarf.make_map(map(str, range(137_468)))


def test_which_files_take_the_map(tmp_path):
    write_pair(tmp_path)
    assert sarf.morpheme_map(formats.read(tmp_path / "tokenizer.json")) == MAP
    other = write_json(tmp_path / "other.json", document())
    assert sarf.morpheme_map(formats.read(other)) is None
    (tmp_path / "tokenizer.json").unlink()
    with pytest.raises(isotok.SourceError, match="lies beside a morf_map"):
        formats.read(other)


def test_saving_and_pickling(folder, tmp_path):
    tok, copy = isotok.load(folder), tmp_path / "copy"
    tok.save(copy)
    names = [path.name for path in tok.save(copy)]
    assert names == ["tokenizer.json", "tokenizer_config.json", "morf_map.json"]
    assert json.loads((copy / "morf_map.json").read_bytes()) == MAP
    text = "".join(texts(WORDS))
    assert reference(copy).encode(rewritten(text)).ids == tok.encode(text)
    text += "".join(PRIVATE)
    for other in isotok.load(copy), pickle.loads(pickle.dumps(tok)):
        assert other.encode(text) == tok.encode(text)
        assert other.decode(tok.encode(text)) == text
    (copy / "morf_map.json").unlink()
    with pytest.raises(isotok.SourceError, match="without its morf_map"):
        isotok.load(copy)


def test_a_map_is_neither_lost_nor_inherited(tmp_path):
    folder = write_pair(tmp_path / "pair")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for to, name in ("hf", "out"), ("hf", "out.json"), ("tiktoken", "out"):
        with pytest.raises(isotok.UnsupportedError, match="no other library reads its map"):
            formats.convert(formats.read(folder), to, tmp_path / name)
    plain = formats.read(write_json(tmp_path / "plain.json", document()))
    with pytest.raises(isotok.SourceError, match="belongs to another tokenizer"):
        formats.save(plain, folder)
    with pytest.raises(isotok.SourceError, match="belongs to another tokenizer"):
        formats.convert(plain, "hf", folder / "tokenizer.json", overwrite=True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_map_on_a_rank_file_survives_saving(tmp_path):
    (tmp_path / "x.tiktoken").write_bytes(rank_lines(b"\xee\x80"))
    bare = formats.read(
        tmp_path / "x.tiktoken", pattern=r"\S+|\s+", special_tokens={"<|end|>": 300}
    )
    tok = isotok.Tokenizer(sarf.add_morphemes(bare, MAP))
    tok.save(tmp_path / "copy")
    text = "".join(texts(WORDS + PRIVATE))
    assert isotok.load(tmp_path / "copy").encode(text) == tok.encode(text)


def test_verify_compares_with_tokenizers_on_rewritten_text(folder):
    sample = folder / "sample.txt"
    sample.write_text("".join(texts(WORDS + PRIVATE)), encoding="utf-8")
    result = isotok_cli("verify", "-t", folder, "--quick", sample)
    assert (result.status, result.err) == (0, ""), result.out
    assert "on text rewritten" in result.out


def test_cost_counts_the_rewritten_text_and_finds_no_loss(folder):
    corpus = isotok.cost.read_corpus(langs=["en", "ar"])
    report = isotok.cost.measure(corpus, {"sarf": folder})
    bpe = reference(folder)
    for row in report.rows:
        lines = map(tokenizers.normalizers.NFC().normalize_str, corpus.texts[row.lang])
        assert row.tokens == sum(len(bpe.encode(rewritten(line)).ids) for line in lines)
        assert row.lost_chars == 0
