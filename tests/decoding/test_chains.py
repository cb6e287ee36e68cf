"""Decoder chains on a small vocabulary, against tokenizers."""

import json
import os
import random

import pytest
import tokenizers
from support.streaming import streamed
from tokenizers import AddedToken, Regex, decoders, models, normalizers

import isotok
from isotok.spec.byte_alphabet import spell

BYTES = b"A \n\xc3\xa9\xe2\x96\x81\xef\xbf\xbd\xf0\x9f\x98\x80\xed\xa0\xff"
TOKENS = [
    *("a", "b", "ab", "aa", "é", "日", " ", "  ", " a ", "_", "__a_", "\ufffd", ""),
    *("▁", "▁a", "▁▁", "a▁b", "##", "##a", "####b", "a</w>", "</w>", "a</w>b</w>", "</", "w>"),
    *(".", "?", "'", "' ", "n't", "'m", "'s", "do", "do not", " not", "<pad>", "|", "a|<pad>"),
    *("<0x", "41>", "<0xc3>", "<0x+A>", "<0xZZ>", "<0x411>"),
    *(f"<0x{byte:02X}>" for byte in BYTES),
    *(spell(bytes([byte])) for byte in BYTES),
    *(spell(data) for data in (b" a", b"\xe2\x96", b"\x81a\xf0\x9f", "😀".encode())),
]
VOCAB = {token: n for n, token in enumerate(dict.fromkeys(TOKENS))}
CHARACTERS = ["é", "▁", "\ufffd", "😀"]
FALLBACK_RUNS = [[VOCAB[f"<0x{b:02X}>"] for b in char.encode()] for char in CHARACTERS]
LEVEL_RUNS = [[VOCAB[letter] for letter in spell(char.encode())] for char in CHARACTERS]

LLAMA = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
COMMON = {
    "none": None,
    "empty": [],
    "byte level": [decoders.ByteLevel()],
    "gemma": LLAMA,
    "llama": [*LLAMA, decoders.Strip(" ", 1, 0)],
    "metaspace": [decoders.Metaspace()],
    "fallback, metaspace": [decoders.ByteFallback(), decoders.Metaspace()],
    "wordpiece": [decoders.WordPiece()],
    "suffix": [decoders.BPEDecoder()],
    "byte level, suffix": [decoders.ByteLevel(), decoders.Replace("</w>", " ")],
    "ctc": [decoders.CTC()],
}


def random_step(rng):
    pick = rng.choice
    regex = Regex(pick(["a+", r"\s+", "^a", " $", "b*", "[é▁]"]))
    return pick(
        [
            decoders.ByteLevel(),
            decoders.ByteFallback(),
            decoders.Fuse(),
            decoders.Replace(pick(["▁", "a", "aa", "aba", "</w>", " ", ""]), pick(["", " ", "a"])),
            decoders.Replace(regex, pick(["", "_", "$0"])),
            decoders.Metaspace(pick("▁_"), pick(["always", "first", "never"])),
            decoders.Strip(pick(" _a"), rng.randint(0, 3), pick([0, 0, 1, 2])),
            decoders.WordPiece(pick(["##", "▁", ""]), pick([True, False])),
            decoders.BPEDecoder(pick(["</w>", "a", ""])),
            decoders.CTC(pick(["<pad>", "a"]), pick(["|", "▁", ""]), pick([True, False])),
        ]
    )


def build(steps, folder):
    reference = tokenizers.Tokenizer(models.WordLevel(VOCAB, unk_token="a"))
    reference.normalizer = normalizers.Lowercase()
    reference.add_special_tokens(["<s>", "<pad>", AddedToken("<UP>", normalized=True)])
    reference.add_tokens(["Né w", "Ġé"])
    if steps is not None:
        reference.decoder = decoders.Sequence(steps)
    path = folder / "tokenizer.json"
    reference.save(str(path))
    if any(isinstance(step, decoders.ByteLevel) for step in steps or ()):
        # tokenizers takes this added word for spelled bytes, so it is given the word's own bytes.
        document = json.loads(reference.to_str())
        document["added_tokens"][-1] |= {"content": spell("ġé".encode()), "normalized": False}
        reference = tokenizers.Tokenizer.from_str(json.dumps(document))
    return isotok.load(path), reference


def random_ids(rng, size):
    ids = []
    for _ in range(rng.randint(0, 6)):
        kind = rng.random()
        if kind < 0.25:
            ids += rng.choice(FALLBACK_RUNS + LEVEL_RUNS)
        elif kind < 0.35 and ids:
            ids.insert(rng.randrange(len(ids)), rng.choice([ids[-1], len(VOCAB)]))
        else:
            ids.append(rng.randrange(size))
    return ids


def answer(reference, ids, skip):
    """None where tokenizers panics: its Strip runs off the front of a token that it empties."""
    try:
        return reference.decode(ids, skip_special_tokens=skip)
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        return None


def compare(tokenizer, reference, rng, rounds):
    chain = json.loads(reference.to_str())["decoder"]
    compared = 0
    for _ in range(rounds):
        ids, skip = random_ids(rng, reference.get_vocab_size()), rng.random() < 0.3
        cut = rng.randint(0, len(ids))
        whole, prompt = answer(reference, ids, skip), answer(reference, ids[:cut], skip)
        if whole is None or prompt is None:
            continue
        compared += 1
        case = chain, ids, cut, skip
        assert tokenizer.decode(ids, skip_special_tokens=skip) == whole, case
        assert streamed(tokenizer, [], ids, skip_special_tokens=skip) == whole, case
        new = streamed(tokenizer, ids[:cut], ids[cut:], skip_special_tokens=skip)
        assert whole.endswith(new), case
        if answer(reference, [], skip):
            # A chain that makes text out of no tokens has no "new text" to speak of.
            continue
        if cut == len(ids):
            assert new == "", case
        if "\ufffd" not in whole + prompt:
            assert new == whole[len(os.path.commonprefix([prompt, whole])) :], case  # noqa: RUF071
        if "\ufffd" not in whole and not skip:
            assert tokenizer.decode_bytes(ids) == whole.encode(), case
    return compared


@pytest.mark.parametrize("name", COMMON)
def test_common_chains(name, tmp_path):
    assert compare(*build(COMMON[name], tmp_path), random.Random(name), 1500) == 1500


@pytest.mark.parametrize("seed", range(8))
def test_random_chains(seed, tmp_path):
    rng = random.Random(seed)
    compared = 0
    for _ in range(50):
        steps = [random_step(rng) for _ in range(rng.randint(1, 4))]
        compared += compare(*build(steps, tmp_path), rng, 60)
    assert compared > 2000
