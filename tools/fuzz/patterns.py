"""Random regexes in the syntax that both dialects roughly share."""

from isotok.spec import split_patterns

from .mutation import rounds, spliced

_LITERALS = [*"aabbc A\n1.é中😀ßſİǅ", r"\.", r"\n", r"\x41", r"\x{10FFFF}", r"\u00e9", r"\0", "ss"]
_SETS = [*(rf"\{name}" for name in "sSdDwWhHRN"), ".", r"\p{L}", r"\P{Lu}", r"\p{M}", r"\p{^N}"]
_SETS += [r"\p{Han}", r"\pL", r"\p{sc=Greek}", r"\p{InBasicLatin}", r"\p{Any}"]
_MEMBERS = [*"ab é中^-", "a-c", "0-9", r"\x00-\x{10FFFF}", r"\s", r"\W", r"\p{L}", "[:alpha:]"]
_MEMBERS += ["[:^space:]", "&&", "--", "~~", "[^b]", r"\]", r"\b", r"\x{D7FF}-\x{E000}"]
_ANCHORS = ["^", "$", r"\b", r"\B", r"\A", r"\z", r"\Z", "(?i)", "(?m)", "(?x)", "(?s)", "(?#c)"]
_GROUPS = ["(", "(?:", "(?:", "(?i:", "(?-i:", "(?=", "(?!", "(?<=", "(?<!", "(?>", "(?<n>"]
_REPEATS = ["?", "*", "+", "+", "??", "*?", "+?", "?+", "*+", "++", "{2}", "{1,3}", "{,2}", "{2,}"]
_REPEATS += ["{0}", "{3,1}", "{1,2}?", "{17}"]
_SCRAPS = [*"()[]{}|\\^$.*+?-&#,:<>'=!", *_GROUPS, *_REPEATS, *_ANCHORS, *_SETS, *_MEMBERS]
_SCRAPS += [rf"\{letter}" for letter in "xuUpPcCMokgGKXQEyY189"]
_SCRAPS += [r"\x{", r"\p{", r"\o{", "D800", "110000", "FFFFFFFFFF", "777", "{1000}", "(" * 200]
_SCRAPS += ["[" * 200, "\0", "²", "٣", "9" * 5000]


def _atom(rng, depth):
    dice = rng.random()
    if dice < 0.35:
        return rng.choice(_LITERALS)
    if dice < 0.6:
        return rng.choice(_SETS)
    if dice < 0.75 or depth == 0:
        members = "".join(rng.choices(_MEMBERS, k=rng.randint(1, 3)))
        return f"[{rng.choice(['', '', '^'])}{members}]"
    return f"{rng.choice(_GROUPS)}{_choice(rng, depth - 1)})"


def _part(rng, depth):
    if rng.random() < 0.1:
        return rng.choice(_ANCHORS)
    return _atom(rng, depth) + rng.choice(_REPEATS) * (rng.random() < 0.35)


def _choice(rng, depth):
    sizes = rng.choices([0, 1, 1, 1, 2, 2, 2, 3, 4], k=rng.choice([1, 1, 2, 3]))
    return "|".join("".join(_part(rng, depth) for _ in range(size)) for size in sizes)


def _near_a_published_one(rng):
    """These decide whether the vector splitter may stand in for the automaton."""
    options = getattr(split_patterns, rng.choice(["GPT2", "CL100K", "O200K", "QWEN"])).split("|")
    at = rng.randrange(len(options))
    options[at : at + rng.randint(0, 1)] = [_choice(rng, 0)] * rng.randint(0, 1)
    return "|".join(options)


def pattern(rng):
    if rng.random() < 0.1:
        return _near_a_published_one(rng)
    source = _choice(rng, rng.randint(0, 3))
    if rng.random() < 0.35:
        for _ in rounds(rng):
            source = spliced(rng, source, _SCRAPS)
    return source
