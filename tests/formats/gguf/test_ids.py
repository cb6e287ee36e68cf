"""GGUF files against llama.cpp itself."""

import random

import pytest
from support.gguf_files import (
    CONTROL,
    NORMAL,
    UNKNOWN,
    UNUSED,
    USER_DEFINED,
    converted,
    llama_cpp,
    shared,
    small_bpe,
    small_sentencepiece,
    telltale_bpe,
    write_gguf,
)
from support.shared_data import EXHAUSTIVE, ntrex_documents
from support.shortcuts import SHORTCUTS, with_shortcuts

import isotok
from isotok.formats.gguf.pre_tokenizers import PRE_TOKENIZERS
from isotok.spec.byte_alphabet import ALPHABET
from isotok.verify import Comparison, its_reference, samples

WITH_EXPECTED_IDS = ["bert-bge", "deepseek-llm", "falcon", "gpt-2", "llama-spm", "starcoder"]
T5 = "google-t5/t5-small/spiece.model"
CONVERTED = [
    ("vocab/qwen3", "qwen2"),
    ("google-bert/bert-base-multilingual-cased", None),
    ("vocab/mistral/mistral_instruct_tokenizer_240323.model.v3", None),
    (T5, None),
]
if EXHAUSTIVE:
    CONVERTED += [
        ("vocab/llama3_1", "llama-bpe"),
        ("vocab/gptoss", "gpt-4o"),
        ("vocab/deepseek_v3", "deepseek-v3"),
        ("vocab/gemma2", None),
        ("vocab/gemma3", None),
        ("vocab/gemma3", "gemma4"),
        ("vocab/chatglm3", None),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "smollm"),
        ("FacebookAI/roberta-base", "roberta-bpe"),
        ("FacebookAI/xlm-roberta-base/sentencepiece.bpe.model", None),
    ]
# One name for each meaning gets the long comparison.
FIRST_NAMES = {meaning: name for name, meaning in reversed(PRE_TOKENIZERS.items())}.values()
SPLITTING_PARTS = (
    *" \n\r\t\u3000\u2003\x85aAbZéÉ\u0301中ア한ก1٣²'/.,(|~`$^！。…",
    *("  ", "'s", "'LL", "'re", "123", "4567", " the", "<sentinel:1>", "IMGIMGABZ", "\U0002ebef"),
)


def mixtures(parts, count, seed=0):
    rng = random.Random(seed)
    return ["".join(rng.choices(parts, k=rng.randint(1, 12))) for _ in range(count)]


def assert_same_ids(tok, llama, texts, parse_special=True):
    ours = tok.encode_batch(texts, parse_special=parse_special).tolist()
    theirs = llama.encode(texts, parse_special=parse_special)
    wrong = [text for text, a, b in zip(texts, ours, theirs, strict=True) if a != b]
    assert min(wrong, key=len, default=None) is None


def assert_verified(tok, llama):
    for check in Comparison(its_reference(tok)).run(quick=not EXHAUSTIVE):
        assert (check.mismatches, check.examples) == (0, [])
        assert check.unanswered < check.inputs / 10
    assert_same_ids(tok, llama, ntrex_documents(every=1 if EXHAUSTIVE else 500))


@pytest.mark.parametrize("name", WITH_EXPECTED_IDS)
def test_the_ids_that_llama_cpp_publishes(name):
    path = shared(name)
    texts = path.with_suffix(".gguf.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")
    rows = path.with_suffix(".gguf.out").read_text().splitlines()
    tok = isotok.load(path)
    assert len(rows) > 40
    assert [tok.encode(text) for text in texts[:-1]] == [[*map(int, row.split())] for row in rows]


@pytest.mark.parametrize("name", [*WITH_EXPECTED_IDS, "baichuan", "gpt-neox"])
def test_shared_vocabularies(name):
    path, pattern = shared(name), "default" if name == "gpt-neox" else None
    assert_verified(isotok.load(path, pattern=pattern), llama_cpp(path))


@pytest.mark.parametrize(("name", "pre"), CONVERTED)
def test_converted_vocabularies(tmp_path, name, pre):
    path = write_gguf(tmp_path / "model.gguf", **converted(name, pre))
    assert_verified(isotok.load(path), llama_cpp(path))


@pytest.fixture(scope="module")
def telltale(tmp_path_factory):
    return write_gguf(tmp_path_factory.mktemp("gguf") / "telltale.gguf", **telltale_bpe())


@pytest.mark.parametrize("name", PRE_TOKENIZERS)
def test_each_pre_tokenizer_name(telltale, name):
    tok, llama = isotok.load(telltale, pattern=name), llama_cpp(telltale, name)
    assert [tok.encode("a", add_special_tokens=True)] == llama.encode(["a"], add_special=True)
    is_thorough = EXHAUSTIVE and name in FIRST_NAMES
    texts = mixtures(SPLITTING_PARTS, 20_000 if is_thorough else 300)
    texts += [f"a{' ' * size}{end}" for size in (3, 7, 130, 520, 700) for end in ("", "b")]
    if name in FIRST_NAMES:
        texts += samples.generated(0, 5_000 if is_thorough else 100, tok.spec)
        texts += samples.code_point_sweep(1 if is_thorough else 1009)
    assert_same_ids(tok, llama, texts)


@pytest.mark.parametrize("seed", range(20 if EXHAUSTIVE else 4))
def test_added_tokens_that_overlap_and_strip(tmp_path, seed):
    rng = random.Random(seed)
    texts = {"".join(rng.choices("abé  \n", k=rng.randint(2, 5))) for _ in range(40)}
    typed = {text: rng.choice((CONTROL, USER_DEFINED, UNKNOWN)) for text in sorted(texts)}
    typed |= dict.fromkeys(["<unk>", "<s>", "</s>", "<|endoftext|>", "[MASK]"], CONTROL)
    fields = small_sentencepiece(typed) if seed % 2 else small_bpe(typed, merges=["x y"])
    name = ["Phi-3-mini", "my modern-bert", "other"][seed % 3]
    path = write_gguf(tmp_path / "model.gguf", other={"general.name": name}, **fields)
    texts = mixtures([*"aabbéé   \n\u2003", "<s>", "</s>", "[MASK]"], 1000, seed)
    texts.append("".join(texts))
    llama = llama_cpp(path)
    for settings in SHORTCUTS.values():
        assert_same_ids(with_shortcuts(isotok.load(path), **settings), llama, texts)
    if not seed % 2:
        assert_same_ids(isotok.load(path), llama, texts, parse_special=False)


@pytest.mark.parametrize("pre", ["gpt-2", "llama-bpe"])
def test_no_merge_crosses_a_byte_without_a_token(tmp_path, pre):
    # The spellings of 0x04, of the second byte of "é" and of the first of "中".
    alphabet = [char for char in ALPHABET if char not in "Ą©ä"]
    merges = [". .", "a b", "Ã a", "a ¸", "a b", "b a", "a b"]
    path = write_gguf(tmp_path / "model.gguf", **small_bpe((), merges, alphabet, pre=pre))
    texts = [*mixtures("ab.\x04é中 ", 1000), "ab" * 20_000 + "éab"]
    llama = llama_cpp(path)
    for settings in SHORTCUTS.values():
        tok = with_shortcuts(isotok.load(path), **settings)
        assert_same_ids(tok, llama, texts)
        assert tok.encode(".\x04.") == tok.encode(".") * 2 != tok.encode("..")


@pytest.mark.parametrize("squeezes", [False, True])
@pytest.mark.parametrize("prefixed", [False, True])
def test_unigram_spaces_and_user_defined_tokens(tmp_path, squeezes, prefixed):
    fields = converted(T5) | {"add_space_prefix": prefixed, "remove_extra_whitespaces": squeezes}
    more = {"<extra>": USER_DEFINED, "zzq": UNUSED} | ({"a▁b": NORMAL} if prefixed else {})
    fields["tokens"] += more
    fields["token_type"] += more.values()
    fields["scores"] += [-3.0] * len(more)
    path = write_gguf(tmp_path / "model.gguf", **fields)
    parts = [*"  ab▁\u0301\u0338\u200b\x01\u3000¨中", "<e", "<extra>", "＜extra＞", "zzq", "</s>"]
    texts = mixtures(parts, 2000)
    texts += ["".join(texts), " " * 100 + "a"]
    llama = llama_cpp(path)
    for name in ("all", "none", "small blocks"):
        assert_same_ids(with_shortcuts(isotok.load(path), **SHORTCUTS[name]), llama, texts)


def test_tokens_whose_type_or_text_llama_cpp_changes(tmp_path):
    names = ["<|im_end|>", "<fim_prefix>", "▁<SUF>", "<MID>", "<|start|>", "<|tool_response>"]
    typed = dict.fromkeys([*names, "\0", "c\0c"], NORMAL) | {"[PAD]x": UNUSED, "odd": 0}
    fields = small_sentencepiece(typed, fim_mid_token_id=3)
    fields["tokens"][fields["tokens"].index("c")] = "d"
    path = write_gguf(tmp_path / "model.gguf", **fields)
    tok, llama = isotok.load(path), llama_cpp(path)
    assert_same_ids(tok, llama, mixtures([*names, "</s>", "<s>", *"acd \0", "[PAD]x", "odd"], 500))
    assert [tok.token_bytes(n) for n in range(tok.vocab_size)] == llama.token_bytes
