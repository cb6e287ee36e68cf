"""Random regexes, and their matches by the references and by walking our tree."""

import tiktoken
from tokenizers import Regex, pre_tokenizers

from isotok.compile.pattern.nodes import Atomic, Chars, Choice, Concat, Edge, Look, Repeat
from isotok.unicode.charset import contains

DIALECTS = ["oniguruma", "tiktoken"]


def ends(node, text, at):
    """Where matches of `node` from `at` end, in order of preference."""
    match node:
        case Chars(chars):
            if at < len(text) and contains(chars, ord(text[at])):
                yield at + 1
        case Concat(()):
            yield at
        case Concat((first, *rest)):
            for middle in dict.fromkeys(ends(first, text, at)):
                yield from ends(Concat(tuple(rest)), text, middle)
        case Choice(options):
            for option in options:
                yield from ends(option, text, at)
        case Repeat(body, least, most, greedy):
            if least == 0 and not greedy:
                yield at
            if most != 0:
                rest = Repeat(body, max(least - 1, 0), most and most - 1, greedy)
                yield from ends(Concat((body, rest)), text, at)
            if least == 0 and greedy:
                yield at
        case Atomic(body):
            if (end := next(ends(body, text, at), None)) is not None:
                yield end
        case Look(body, True, negated):
            if any(at in ends(body, text, start) for start in range(at + 1)) != negated:
                yield at
        case Look(body, False, negated):
            if (next(ends(body, text, at), None) is not None) != negated:
                yield at
        case Edge(start):
            if at == (0 if start else len(text)):
                yield at


def tree_matches(node, text):
    """The non-empty matches of `node`, found by backtracking."""
    found, at = [], 0
    while at < len(text):
        end = next(ends(node, text, at), at)
        if end > at:
            found.append(text[at:end])
        at = max(end, at + 1)
    return found


def reference_matches(source, dialect, texts):
    """The non-empty matches in each of `texts`, or None if the reference refuses the pattern."""
    if dialect == "oniguruma":
        try:
            step = pre_tokenizers.Split(Regex(source), "removed", invert=True)
        except Exception:  # tokenizers raises nothing narrower.
            return None
        return [[piece for piece, _ in step.pre_tokenize_str(text)] for text in texts]
    # With every substring as a token, each match comes out as one token.
    pieces = sorted(
        {text[i:j] for text in texts for j in range(len(text) + 1) for i in range(j + 1)}
    )
    ranks = {piece.encode(): rank for rank, piece in enumerate(pieces)}
    try:
        encoding = tiktoken.Encoding("", pat_str=source, mergeable_ranks=ranks, special_tokens={})
    except ValueError:
        return None
    return [[pieces[rank] for rank in encoding.encode_ordinary(text) if rank] for text in texts]


ALPHABET = "aaaabbbABsSſßkK11 \n\n\r-_'é中½\u200d\u0301"
MEMBERS = r"""a b A s k 1 é 中 _ \n \- a-z A-Z 0-9 \d \s \S \w \W \h \p{L} \p{Lu} \P{Ll} \p{^N}
    \p{Han} \p{M} [:alpha:] [:^lower:] [:word:] \x41 \x{e9} \u00df"""
ATOMS = r"a a a b b A s k 1 é ' \x20 \n \r . \d \s \S \w \W \p{L} \p{Lu} \P{Ll} \R \N"
ANCHORS = r"^ $ \A \z \Z \b \B"
GROUPS = "( (?: (?: (?: (?> (?= (?! (?<= (?<! (?i: (?-i: (?m: (?x: (?<n>"
FLAGS = {"oniguruma": ["i", "-i", "m", "x"], "tiktoken": ["i", "-i", "m", "s", "x", "U"]}
REPEATS = "? * + ? * + {2} {1} {0} {1,2} {2,3} {,2} {2,} {0,1}"


def random_class(rng, depth=2):
    def member():
        return (
            random_class(rng, depth - 1)
            if depth and rng.random() < 0.15
            else rng.choice(MEMBERS.split())
        )

    body = "".join(member() for _ in range(rng.randint(1, 3)))
    if rng.random() < 0.2:
        body += "&&" + member()
    return f"[{rng.choice(['', '', '^'])}{body}]"


def random_pattern(rng, dialect, depth=2):
    def piece():
        roll = rng.random()
        if roll < 0.08:
            return rng.choice(ANCHORS.split())
        if roll < 0.14:
            return f"(?{rng.choice(FLAGS[dialect])})"
        if roll < 0.4 and depth:
            atom = f"{rng.choice(GROUPS.split())}{random_pattern(rng, dialect, depth - 1)})"
        else:
            atom = random_class(rng) if roll > 0.85 else rng.choice(ATOMS.split())
        if rng.random() < 0.4:
            atom += rng.choice(REPEATS.split()) + rng.choice(["", "", "", "?", "+"])
        return atom

    def sequence():
        return "".join(piece() for _ in range(rng.choice([1, 1, 1, 2, 2, 3])))

    return "|".join(sequence() for _ in range(rng.choice([1, 1, 2, 3])))


def random_texts(rng, count=8, alphabet=ALPHABET):
    return ["".join(rng.choices(alphabet, k=rng.randint(1, 10))) for _ in range(count)]
