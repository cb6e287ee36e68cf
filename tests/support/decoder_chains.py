"""A small vocabulary with a token for each quirk of a decoder, and chains and ids for it."""

import json

import tokenizers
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
