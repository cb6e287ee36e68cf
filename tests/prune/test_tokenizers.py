"""Pruning a tokenizer alone, checked with the library that reads each result."""

import json
import random
import subprocess
import sys
from functools import cache

import pytest
import sentencepiece
import tokenizers
from support import random_pipelines
from support.command_line import isotok_cli
from support.shared_data import EXHAUSTIVE, VOCABULARIES, load, ntrex_documents, ntrex_lines, source
from support.tokenizer_files import BYTE_LEVEL, TEXTS, added, byte_vocab, document, write_json

import isotok
from isotok.corpus import Texts
from isotok.prune import prune
from isotok.spec import Bpe, Spec, Unigram, WordLevel, WordPiece
from isotok.train import train

ONE_OF_EACH_KIND = [
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "vocab/llama2",
    "google-t5/t5-small",
    "google-bert/bert-base-uncased",
    "p50k_base",
    "vocab/mistral/tokenizer.model.v1",
    "google-t5/t5-small/spiece.model",
]


@cache
def other_languages():
    return ntrex_documents(every=100 if EXHAUSTIVE else 1000)


def reference(folder):
    """A function from texts to their ids."""
    if (folder / "tokenizer.json").exists():
        tok = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        return lambda texts: [row.ids for row in tok.encode_batch(texts, add_special_tokens=False)]
    if models := list(folder.glob("*.model*")):
        return sentencepiece.SentencePieceProcessor(str(models[0])).encode
    return lambda texts: isotok.load(folder).encode_batch(texts, parse_special=True).tolist()


@pytest.mark.parametrize("name", VOCABULARIES if EXHAUSTIVE else ONE_OF_EACH_KIND)
def test_the_corpus_splits_as_before_and_other_text_has_no_new_unknowns(name, tmp_path):
    step = 1 if EXHAUSTIVE else 10
    corpus = [*TEXTS, *ntrex_lines("eng")[::step], *ntrex_lines("hin")[::step]]
    old, result = load(name), prune(source(name), Texts(corpus), out=tmp_path)
    new, encode = isotok.load(tmp_path), reference(tmp_path)
    new_ids = {int(k): n for k, n in json.loads((tmp_path / "id_map.json").read_text()).items()}
    assert new_ids == result.new_ids and new.vocab_size == len(new_ids) < old.vocab_size
    assert all(old.id_to_token(k) == new.id_to_token(n) for k, n in new_ids.items())

    def renumbered(**options):
        return [[new_ids[n] for n in row] for row in old.encode_batch(corpus, **options).tolist()]

    assert encode(corpus) == renumbered(parse_special=True)
    with_template = new.encode_batch(corpus, add_special_tokens=True).tolist()
    assert with_template == renumbered(add_special_tokens=True)
    others = other_languages()
    before, after = old.encode_batch(others).tolist(), encode(others)
    assert after == new.encode_batch(others).tolist()
    assert [r.count(old.unk_id) for r in before] == [r.count(new.unk_id) for r in after]
    assert old.decode_batch(before) == new.decode_batch(after)


@pytest.mark.parametrize("seed", range(3000 if EXHAUSTIVE else 120))
def test_random_pipelines(seed, tmp_path):
    rng = random.Random(seed)
    charsmap = load("google-t5/t5-small/spiece.model").spec.normalizers[0].charsmap
    text, contents = random_pipelines.pipeline(rng, charsmap)
    if json.loads(text)["model"]["type"] == "WordLevel":
        text, contents = json.dumps(document()), []
    (tmp_path / "tokenizer.json").write_text(text, encoding="utf-8")
    corpus = ["a", *(random_pipelines.text(rng, extra=contents) for _ in range(6))]
    new_ids = prune(tmp_path, Texts(corpus), out=tmp_path / "out").new_ids
    before, after = reference(tmp_path), reference(tmp_path / "out")
    assert after(corpus) == [[new_ids[n] for n in row] for row in before(corpus)]


def random_model(rng):
    """Three letters make many ways to each token. No token holds the x."""
    words = {"".join(rng.choices("abc", k=rng.randint(2, 5))) for _ in range(60)}
    tokens = ["?", "a", "b", "c", *rng.sample(sorted(words), len(words))]
    vocab = random_pipelines.numbered(tokens)
    pairs = [(a, b) for a in tokens for b in tokens if a + b in vocab]
    scores = [-float(rng.randint(1, 12)) for _ in tokens]
    continuing = ["##" + token for token in tokens[1:] if len(token) == 1 or rng.random() < 0.7]
    options = {"unk_token": "?", "ignore_merges": rng.random() < 0.5}
    return rng.choice(
        [
            Bpe(vocab, rng.sample(pairs, len(pairs)), **options),
            Bpe(vocab, **options),
            Bpe(vocab, scores=scores, **options),
            Unigram(list(zip(tokens, scores, strict=True)), 0),
            WordPiece(random_pipelines.numbered(tokens + continuing), "?"),
        ]
    )


@pytest.mark.parametrize("seed", range(3000 if EXHAUSTIVE else 150))
def test_random_dense_vocabularies(seed):
    rng = random.Random(seed)
    old = isotok.Tokenizer(Spec(random_model(rng)))
    texts = ["".join(rng.choices("aaabbbcccx", k=rng.randint(1, 9))) for _ in range(40)]
    result = prune(old, Texts(texts[:5]))
    new = result.tokenizer
    assert new.vocab_size < old.vocab_size
    for text in texts[:5]:
        assert new.encode(text) == [result.new_ids[n] for n in old.encode(text)]
    for text in texts:
        assert new.encode(text).count(0) == old.encode(text).count(0)


@pytest.mark.parametrize("seed", range(3000 if EXHAUSTIVE else 200))
def test_a_letter_that_only_longer_tokens_hold_stays_known(seed):
    rng = random.Random(seed)
    words = sorted({"".join(rng.choices("abcde", k=rng.randint(2, 3))) for _ in range(20)})
    strays = sorted({"".join(rng.sample([*"abcde", "X", "X"], 2)) + "X" * (seed % 2) for _ in "12"})
    tokens = [*dict.fromkeys(["?", *"abcde", *words, *strays])]
    # Near the lowest score, an unknown is a real rival.
    scores = [-rng.uniform(*(25, 30) if len(token) == 1 else (1, 30)) for token in tokens]
    continuing = ["##" + token for token in tokens[1:]]
    for model in (
        Unigram(list(zip(tokens, scores, strict=True)), 0),
        WordPiece(random_pipelines.numbered(tokens + continuing), "?"),
    ):
        old = isotok.Tokenizer(Spec(model))
        new = prune(old, Texts(["a" + word for word in rng.sample(words, 3)])).tokenizer
        texts = ["".join(rng.choices(words + strays * 5, k=4)) for _ in range(300)]
        known = [text for text in texts if 0 not in old.encode(text)]
        assert 0 not in new.encode_batch(known).ids


def kept(model, *corpus):
    return set(prune(isotok.Tokenizer(Spec(model)), Texts(corpus)).tokenizer.get_vocab())


def test_bpe_keeps_what_forms_on_the_way_and_no_other_way_to_it():
    merges = [("a", "b"), ("b", "c"), ("a", "bc"), ("ab", "c")]
    vocab = random_pipelines.numbered([*"abc", "ab", "bc", "abc"])
    assert kept(Bpe(vocab, merges), "abc") == {*"abc", "ab", "abc"}


def test_unigram_keeps_the_lowest_score_which_is_that_of_the_unknown():
    # Above -20 an unknown x and "ab" would beat "xa" and "b".
    tokens = [("?", 0.0), ("a", -9.0), ("b", -19.0), ("ab", -1.0), ("xa", -19.0), ("bb", -40.0)]
    old = isotok.Tokenizer(Spec(Unigram([*tokens, ("aa", -2.0)], 0)))
    new = prune(old, Texts(["xab", "ab"])).tokenizer
    assert new.encode("xab") == old.encode("xab") == [4, 2]
    assert new.token_to_id("aa") is None


def test_wordpiece_keeps_the_dead_end_that_makes_a_word_unknown():
    vocab = random_pipelines.numbered(["[UNK]", "a", "##a", "##b", "ab", "##bb", "##bX"])
    assert kept(WordPiece(vocab), "abX") == vocab.keys() - {"##bb"}


def test_only_what_a_split_needs_to_reach_a_stray_token_stays_for_it():
    letters = [prefix + letter for prefix in ("", "##") for letter in "abc"]
    vocab = random_pipelines.numbered(["[UNK]", *letters, "ca", "cb", "##ab", "##bX"])
    assert vocab.keys() - kept(WordPiece(vocab), "bab") == {"cb"}
    assert vocab.keys() - kept(WordPiece(vocab), "b") == {"ca", "cb", "##ab"}


@pytest.fixture
def tiny(tmp_path):
    merges = [["Ġ", "a"], ["Ċ", "a"], ["b", "Ċ"], ["b", "č"], ["c", "c"], ["<", "s"], ["x", "y"]]
    model = {"type": "BPE", "vocab": byte_vocab(*map("".join, merges)), "merges": merges}
    steps = {"pre_tokenizer": BYTE_LEVEL | {"use_regex": False}}
    content = document(model=model, added_tokens=[added("<s>", 263)], **steps)
    return write_json(tmp_path / "tiny/tokenizer.json", content).parent


def test_a_text_file_splits_as_before_however_it_is_read(tiny, tmp_path):
    (path := tmp_path / "corpus.txt").write_bytes(b"\xef\xbb\xbf ab\r\nab <s>\r\n")
    vocab = prune(tiny, path).tokenizer.get_vocab()
    assert {token for token in vocab if len(token) > 1} == {"Ġa", "Ċa", "bĊ", "bč", "<s", "<s>"}


def test_a_token_across_two_blocks_of_a_document_is_kept(tiny):
    from isotok.corpus.batches import BLOCK_BYTES

    text = ("z" * 1023 + "\n") * (BLOCK_BYTES // 1024) + "a"
    assert prune(tiny, Texts([text])).tokenizer.token_to_id("Ċa") is not None


def test_a_tokenizer_needs_neither_torch_nor_transformers(tiny, tmp_path):
    script = (
        "import sys; sys.modules.update(torch=None, transformers=None, safetensors=None)\n"
        "from isotok.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "prune", tiny, "-", "-o", tmp_path / "out"]
    result = subprocess.run(command, input="xy", capture_output=True, text=True)
    assert result.returncode == 0 and "258" in result.stdout, result.stderr


def test_a_model_without_its_libraries_names_the_extra(tiny, tmp_path, monkeypatch):
    write_json(tiny / "config.json", {})
    (tiny / "model.safetensors").touch()
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(isotok.MissingExtraError, match=r"\[models\]"):
        prune(tiny, Texts(["a"]))


def test_what_cannot_be_done_is_refused_and_writes_nothing(tiny, tmp_path):
    out = tmp_path / "out"
    for arguments, text, message in [
        (["-o", out], b" \n", "no text"),
        (["-o", out], b"\xff\xfa", "not UTF-8"),
        (["-o", tiny, "--force"], b"a", "never changes"),
        (["-o", tmp_path], b"a", "holds files"),
    ]:
        result = isotok_cli("prune", tiny, "-", *arguments, stdin=text)
        assert result.status == 1 and message in result.err
    assert [path.name for path in tmp_path.rglob("*")] == ["tiny", "tokenizer.json"]
    with pytest.raises(isotok.UnsupportedError, match="WordLevel"):
        kept(WordLevel({"<unk>": 0, "a": 1}), "a")


def test_force_clears_an_earlier_map_of_ids_and_leaves_the_users_files(tmp_path):
    (own := tmp_path / "spiece.model").write_bytes(b"the user's own")
    for _ in range(2):
        prune(load("openai-community/gpt2"), Texts(TEXTS), out=tmp_path, force=True)
    assert (tmp_path / "id_map.json").exists()
    train(Texts(TEXTS), 300, out=tmp_path, force=True)
    assert own.exists() and not (tmp_path / "id_map.json").exists()
