"""Small random tokenizers, built with the reference."""

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, processors
from tokenizers import pre_tokenizers as splits

from isotok.spec.byte_alphabet import ALPHABET

LETTERS = "aabbc A  ▁\n\t1２.,'-#<>éeİ\u0301\u0323ﬁकि्中文か😀\x01"
BEHAVIORS = ["removed", "isolated", "merged_with_previous", "merged_with_next", "contiguous"]
REGEXES = [
    *(r"\s+", r" ?\p{L}+|\p{N}{1,2}", r"\s+(?!\S)|\s", r"a+b?", r"[.,]", r" {2,}", r"(?<=a)b"),
    *(r"\b", r"a*", r"^\s", r"\s$", r"(?i:a|é)", r"\p{L}+?(?=b)", r"\p{M}|[^\p{L}\s]++"),
]


def text(rng, longest=30, extra=()):
    choices = [*LETTERS, *extra]
    return "".join(rng.choices(choices, k=rng.randint(0, longest)))


def pattern(rng, regexes=REGEXES):
    return Regex(rng.choice(regexes)) if rng.random() < 0.6 else rng.choice([" ", "a", "ab", "▁"])


def normalizer(rng, charsmap):
    def flag():
        return rng.random() < 0.5

    # The reference panics where a replacement puts text before the first character.
    regexes = [regex for regex in REGEXES if regex not in (r"\b", r"a*")]
    makers = [
        *(normalizers.NFC, normalizers.NFD, normalizers.NFKC, normalizers.NFKD, normalizers.Nmt),
        *(normalizers.Lowercase, normalizers.StripAccents),
        lambda: normalizers.BertNormalizer(flag(), flag(), rng.choice([None, True, False]), flag()),
        lambda: normalizers.Strip(flag(), flag()),
        lambda: normalizers.Prepend(rng.choice(["▁", " ", "ab"])),
        lambda: normalizers.Replace(pattern(rng, regexes), rng.choice(["", "▁", " ", "b a"])),
        lambda: normalizers.Replace(" ", "▁"),
        lambda: normalizers.Precompiled(charsmap),
        lambda: normalizers.ByteLevel() if rng.random() < 0.3 else normalizers.NFC(),
    ]
    return normalizers.Sequence([rng.choice(makers)() for _ in range(rng.choice([0, 0, 1, 2, 3]))])


def pre_tokenizer(rng):
    def byte_level():
        return splits.ByteLevel(add_prefix_space=rng.random() < 0.3, use_regex=rng.random() < 0.6)

    def split():
        return splits.Split(pattern(rng), rng.choice(BEHAVIORS), invert=rng.random() < 0.3)

    makers = [
        *(splits.Whitespace, splits.WhitespaceSplit, splits.BertPreTokenizer),
        *(splits.UnicodeScripts, byte_level, split, split, split),
        lambda: splits.Digits(rng.random() < 0.5),
        lambda: splits.Punctuation(rng.choice(BEHAVIORS)),
        lambda: splits.CharDelimiterSplit(rng.choice(" a")),
        lambda: splits.FixedLength(rng.randint(1, 5)),
        lambda: splits.Metaspace("▁", rng.choice(["always", "first", "never"]), rng.random() < 0.6),
    ]
    steps = [rng.choice(makers)() for _ in range(rng.choice([0, 1, 1, 2, 3]))]
    return splits.Sequence(steps + [byte_level()] * (rng.random() < 0.35))


def bpe(rng, words):
    """Merges of pairs that do occur, in an order that no trainer would give."""
    prefix = rng.choice(["", "", "", "", "##"])
    suffix = rng.choice(["", "", "", "", "</w>"])
    rows = [
        [prefix * (i > 0) + char + suffix * (i == len(word) - 1) for i, char in enumerate(word)]
        for word in words
    ]
    alphabet = sorted({symbol for row in rows for symbol in row})
    lost = set(rng.sample(alphabet, min(len(alphabet), rng.choice([0, 0, 2]))))
    tokens = ["<unk>", *(symbol for symbol in alphabet if symbol not in lost)]
    if rng.random() < 0.5:
        tokens += ALPHABET
    tokens += [f"<0x{byte:02X}>" for byte in range(rng.choice([0, 0xE1, 256, 256]))]
    merges = []
    for _ in range(rng.randint(0, 120)):
        row = rng.choice(rows or [[]])
        at = rng.randrange(len(row) - 1) if len(row) > 1 else None
        if at is not None and not lost & {*row[at : at + 2]}:
            merges.append((row[at], row[at + 1]))
            row[at : at + 2] = [row[at] + row[at + 1][len(prefix) :]]
            tokens.append(row[at])
    tokens += words[:5]
    for shuffled in (merges, tokens):
        if rng.random() < 0.4:
            rng.shuffle(shuffled)
    options = {"continuing_subword_prefix": prefix, "end_of_word_suffix": suffix}
    options["unk_token"] = rng.choice(["", "<unk>"])
    options |= {name: rng.random() < 0.5 for name in ("fuse_unk", "byte_fallback", "ignore_merges")}
    return models.BPE(numbered(tokens), merges, **{k: v for k, v in options.items() if v})


def numbered(tokens):
    return {token: number for number, token in enumerate(dict.fromkeys(tokens))}


def model(rng, words):
    kind = rng.choice(["bpe", "bpe", "bpe", "unigram", "wordpiece", "wordlevel"])
    if kind == "bpe":
        return bpe(rng, words)
    parts = [word[i : i + rng.randint(1, 3)] for word in words for i in range(len(word))]
    parts = rng.sample(parts, min(len(parts), 150))
    if kind == "unigram":
        parts += [f"<0x{byte:02X}>" for byte in range(rng.choice([0, 0xE1, 256]))]
        scored = [(part, -rng.choice([1, 2, 3, 0.1, 0.2, 0.3])) for part in ["<unk>", *parts]]
        return models.Unigram(scored, 0, rng.random() < 0.5)
    if kind == "wordlevel":
        return models.WordLevel(numbered(["<unk>", *words]), "<unk>")
    prefix = rng.choice(["##", "", "a"])
    return models.WordPiece(
        numbered(["<unk>", *parts, *(prefix + part for part in parts)]),
        unk_token="<unk>",
        continuing_subword_prefix=prefix,
        max_input_chars_per_word=rng.choice([4, 100]),
    )


def added_token(rng, content):
    flags = {name: rng.random() < 0.3 for name in ("single_word", "lstrip", "rstrip", "special")}
    return AddedToken(content, normalized=rng.random() < 0.4, **flags)


def findable(tokenizer, tokens):
    """Without those that normalise to nothing, which isotok refuses, or to the text of another,
    where the order of a hash table decides what tokenizers finds."""
    normalize = tokenizer.normalizer.normalize_str if tokenizer.normalizer else str
    earlier = tokenizer.get_added_tokens_decoder().values()
    owners = {"": None} | {normalize(t.content): t.content for t in earlier if t.normalized}
    return [
        t
        for t in tokens
        if not t.normalized or owners.setdefault(normalize(t.content), t.content) == t.content
    ]


def pipeline(rng, charsmap):
    """The text of a tokenizer.json, and the contents of its added tokens."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizer(rng, charsmap)
    tokenizer.pre_tokenizer = pre_tokenizer(rng)
    if rng.random() < 0.05:
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=rng.random() < 0.5)
        tokenizer.pre_tokenizer = splits.BertPreTokenizer()
    samples = [tokenizer.normalizer.normalize_str(text(rng)) for _ in range(25)]
    words = [word for s in samples for word, _ in tokenizer.pre_tokenizer.pre_tokenize_str(s)]
    tokenizer.model = model(rng, [word for word in words if word])
    contents = rng.sample(["<s>", "<s>>", "1c", "c1c", "中中", ",,"], rng.randint(0, 3))
    tokenizer.add_tokens(findable(tokenizer, [added_token(rng, content) for content in contents]))
    tokenizer.post_processor = rng.choice(
        [
            processors.TemplateProcessing("<unk> $A", "$B:1 <unk> $A", [("<unk>", 0)]),
            processors.BertProcessing(("<unk>", 0), ("<unk>", 0)),
            processors.Sequence([]),
        ]
    )
    tokenizer.decoder = rng.choice(
        [decoders.ByteLevel(), decoders.Metaspace(), decoders.WordPiece(), decoders.ByteFallback()]
    )
    return tokenizer.to_str(), contents
