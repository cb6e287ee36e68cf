"""How tokenizers' split steps class each character."""

from typing import Any

from tokenizers import PreTokenizedString, pre_tokenizers

from isotok.unicode.charset import CharSet

from .sweep import ALL, in_context, set_of, without

BLOCK = 4096


def pieces(step: Any, text: str) -> list[str]:
    split = PreTokenizedString(text)
    step.pre_tokenize(split)
    return [piece for piece, _, _ in split.get_splits(offset_type="byte")]


def _dropped(step: Any) -> CharSet:
    return set_of(without(ALL, "".join(pieces(step, ALL))))


def _joining(step: Any, sample: str) -> CharSet:
    """The characters of the runs that `step` keeps in one piece with `sample`."""
    runs = pieces(step, ALL)
    return set_of(run for run in runs if len(pieces(step, sample + run[0])) == 1)


def sets() -> dict[str, CharSet]:
    return {
        "white_space": _dropped(pre_tokenizers.WhitespaceSplit()),
        "numeric": _joining(pre_tokenizers.Digits(individual_digits=False), "1"),
        "bert_punctuation": _dropped(pre_tokenizers.Punctuation("removed")),
        "rust_word": _joining(pre_tokenizers.Whitespace(), "a"),
        "rust_space": _dropped(pre_tokenizers.Whitespace()),
    }


def script_groups() -> tuple[CharSet, list[CharSet]]:
    """The characters that join any script, and the groups of the others."""
    step = pre_tokenizers.UnicodeScripts()
    scripted = "".join(_scripted(step, ALL[at : at + BLOCK]) for at in range(0, len(ALL), BLOCK))
    groups: dict[str, str] = {}
    for run in pieces(step, scripted):
        first = next((key for key in groups if len(pieces(step, key + run[0])) == 1), run[0])
        groups[first] = groups.get(first, "") + run
    return set_of(without(ALL, scripted)), [set_of(group) for group in groups.values()]


def _scripted(step: Any, chars: str) -> str:
    """Those of `chars` that have a script: they start a piece after Latin or after Greek."""
    # The step drops what comes before the first character with a script.
    if not pieces(step, chars):
        return ""
    starts = {
        piece[0]
        for sample in "aα"
        for piece in pieces(step, in_context(chars, sample, ""))
        if piece[0] != sample
    }
    return "".join(sorted(starts))
