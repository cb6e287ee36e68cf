import random
from functools import partialmethod

import pytest
from support.shared_data import load, ntrex_lines

import isotok
from isotok.chunking.cutter import Cutter

FAMILIES = [
    "openai-community/gpt2",
    "FacebookAI/roberta-base",
    "vocab/qwen3",
    "vocab/llama2",
    "google-t5/t5-small",
    "google-bert/bert-base-uncased",
    "cl100k_base",
    "vocab/mistral/tokenizer.model.v1",
    "google-t5/t5-small/spiece.model",
]
GPT2 = FAMILIES[0]
FRAGMENTS = [
    *("word", " the", " ", "   ", "\n", "\r\n", "12345", "e\u0301", "ﬁ", "İ", "中文", "नमस्ते"),
    *("👩‍👩‍👧‍👦", "🇮🇳", "\0", "<|endoftext|>", "</s>", "[SEP]", "x" * 130, "\u0301" * 40, "ที่นี่"),
]


@pytest.mark.parametrize("name", FAMILIES)
def test_random_texts_keep_the_limit_and_lose_nothing(name):
    tok, rng = load(name), random.Random(5)
    for _ in range(50):
        text = "".join(rng.choices(FRAGMENTS, k=rng.randrange(40)))
        limit = rng.choice([7, 8, 13, 50])
        options = {"add_special_tokens": rng.random() < 0.3, "parse_special": rng.random() < 0.3}
        chunks = tok.chunks(text, limit, **options)
        assert "".join(chunks) == text
        assert all(chunk and tok.count(chunk, **options) <= limit for chunk in chunks)
        start = tok.truncate(text, limit, **options)
        assert text.startswith(start)
        assert bool(start) == bool(text)
        assert tok.count(start, **options) <= limit
        if text and tok.count(text, **options) <= limit:
            assert chunks == [text]
        overlap, done = rng.randrange(5), 0
        spans = tok.chunk_spans(text, limit, overlap, **options)
        assert tok.chunks(text, limit, overlap, **options) == [text[a:b] for a, b in spans]
        for start, end in spans:
            assert start <= done < end
            assert tok.count(text[start:end], **options) <= limit
            assert tok.count(text[start:done], parse_special=options["parse_special"]) <= overlap
            done = end
        assert done == len(text)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("overlap", [0, 10, 60])
def test_prose_fills_its_chunks_and_overlaps_as_asked(name, overlap):
    tok = load(name)
    languages = ("eng", "hin", "zho-CN", "tha")
    lines = [line for language in languages for line in ntrex_lines(language)[:8]]
    # Numbered, so that each chunk stands in one place only.
    text = " ".join(f"{n}. {line}" for n, line in enumerate(lines))
    chunks = tok.chunks(text, 64, overlap)
    start, end, shared = -1, 0, []
    for chunk in chunks:
        start = text.index(chunk, max(start + 1, end - len(chunk) + 1))
        assert start <= end
        assert tok.count(chunk) <= 64
        shared.append(tok.count(text[start:end]))
        end = start + len(chunk)
    assert end == len(text)
    assert max(shared) == overlap
    assert sum(shared) >= 0.7 * overlap * (len(chunks) - 1)
    assert sum(map(tok.count, chunks[:-1])) >= 0.87 * 64 * (len(chunks) - 1)


@pytest.mark.parametrize("name", FAMILIES)
def test_english_is_cut_between_words_and_mostly_between_sentences(name):
    tok, text = load(name), " ".join(line.strip() for line in ntrex_lines("eng")[:500])
    spans = tok.chunk_spans(text, 256, 64)
    starts, ends = [start for start, _ in spans[1:]], [end for _, end in spans[:-1]]
    assert {text[place] for place in starts + ends} == {" "}
    assert sum(text[end - 1] in '.?!"' for end in ends) > 0.9 * len(ends)
    assert sum(text[start - 1] in '.?!"' for start in starts) > 0.7 * len(starts)
    assert min(tok.count(text[start:end]) for start, end in spans[:-1]) >= 256 - 64


@pytest.mark.parametrize(
    ("first", "rest"),
    [
        ("It rained.", " Then Mr. J. Li paid 3.5 e.g. here and there"),
        ('He said "Go."', " Then we all went"),
        ("It rained.\n", "A line that is\nwrapped here"),
        ("A heading\n\n", "A line that is\nwrapped here"),
        ("x = f(1)\n", "    y = g(2, 3)"),
        ("Шёл дождь.", " Тогда А. С. Ли ушёл"),
        ("बारिश हुई।", " फिर हम घर"),
        ("هل أمطرت؟", " ثم ذهبنا إلى"),
        ("他说：“下雨了。”", "然后，我们回家"),
        ("下雨了，", "然后我们回家"),
        ("東京の", "大学図書館"),
        ("ฝนตก", " เราไปโรงเรียน"),
        ("ฝนตกหนัก", "โรงงาน"),
        ("བོད་", "སྐད"),
        ("example.org/a/", "longername"),
    ],
)
def test_the_best_break_near_the_limit_ends_a_chunk(first, rest):
    tok, lead = load("vocab/qwen3"), "1" * 200
    limit = tok.count(lead + first + rest) - 1
    assert tok.chunks(lead + first + rest, limit) == [lead + first, rest]


def test_a_control_token_is_not_cut_at_its_slash():
    tok, text = load("FacebookAI/roberta-base"), "x</s>" * 50
    for limit in range(8, 16):
        chunks = tok.chunks(text, limit, parse_special=True)
        assert sum(chunk.count("</s>") for chunk in chunks) == 50


@pytest.mark.parametrize("name", [GPT2, "google-bert/bert-base-uncased"])
def test_blocks_do_not_change_the_chunks(name, monkeypatch):
    tok, text = load(name), " ".join(ntrex_lines("eng")[:300])
    whole = tok.chunk_spans(text, 100, 20)
    monkeypatch.setattr("isotok.chunking.cutter._BLOCK", 0)
    assert tok.chunk_spans(text, 100, 20) == whole


def test_truncate_keeps_the_first_tokens():
    tok, text = load(GPT2), "Tokenizers split text into unremarkable pieces."
    for limit in range(12):
        assert tok.truncate(text, limit) == tok.decode(tok.encode(text)[:limit])


@pytest.mark.parametrize("name", FAMILIES)
def test_a_long_start_keeps_the_first_tokens_too(name):
    tok, text = load(name), " ".join(ntrex_lines("eng")[:60])
    ids = tok.encode(text)
    kept = {limit: tok.encode(tok.truncate(text, limit)) for limit in range(300, 900, 7)}
    assert all(limit - 3 <= len(start) <= limit for limit, start in kept.items())
    assert sum(start == ids[:limit] for limit, start in kept.items()) > 0.9 * len(kept)


@pytest.mark.parametrize("cluster", ["👩‍👩‍👧", "🇮🇳", "👍🏽", "e\u0301", "कि", "น้ำ", "\r\n", "각"])
def test_what_reads_as_one_character_stays_whole(cluster):
    for limit in range(16, 24):
        chunks = load(GPT2).chunks(cluster * 30, limit)
        assert {chunk.replace(cluster, "") for chunk in chunks} == {""}


def test_a_mark_that_is_newer_than_python_stays_with_its_letter():
    cluster = "\u0628\u0897"  # Unicode 16
    assert {chunk.replace(cluster, "") for chunk in load(GPT2).chunks(cluster * 30, 18)} == {""}


def test_a_cluster_past_the_limit_parts_between_code_points():
    assert load(GPT2).chunks("👩‍👧", 3) == ["👩", "\u200d", "👧"]


@pytest.mark.parametrize("unit", ["a", " ", "中", "\u0301", "🇮", "word " + " " * 5000])
@pytest.mark.parametrize("name", [GPT2, "google-bert/bert-base-uncased", "google-t5/t5-small"])
def test_each_character_is_encoded_a_bounded_number_of_times(name, unit, monkeypatch):
    tok, text, seen = load(name), unit * (60_000 // len(unit)), []

    def counted(cutter, method, part):
        seen.append(len(part))
        return method(cutter, part)

    for method in ("_count", "_find_spans"):
        monkeypatch.setattr(Cutter, method, partialmethod(counted, getattr(Cutter, method)))
    assert "".join(tok.chunks(text, 200)) == text
    assert sum(seen) < 8 * len(text)


def test_a_character_past_the_limit():
    tok = load(GPT2)
    assert tok.truncate("𓀀 and more", 2) == ""
    with pytest.raises(isotok.InputError, match="'𓀀' at index 3 takes 4 tokens"):
        tok.chunks("ok 𓀀", 2)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("text", 4, 4), "nothing new after overlap=4"),
        (("text", 0), "room for 0 tokens"),
        (("text", -1), "max_tokens must be 0 or more"),
        (("text", 4, -1), "overlap must be 0 or more"),
        (("text", 4.0), "max_tokens must be an integer"),
        ((b"text", 4), "must be a str"),
        (("word " * 400 + "\ud800", 4), "at index 2000"),
    ],
)
def test_bad_arguments(args, message):
    with pytest.raises(isotok.IsotokError, match=message):
        load(GPT2).chunks(*args)
