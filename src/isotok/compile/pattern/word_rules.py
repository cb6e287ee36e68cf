"""Finds out whether an automaton splits by rules that the vector kernel knows.

The patterns of GPT-2, Llama 3, Qwen, o200k and their kin differ in a few choices. A few sample
texts suggest which ones an automaton makes: if it cuts "aA" it splits by case, and if it keeps "11"
whole it groups digits. The choices are then written as a regex, and are used only if its automaton
gives the same flags on every text. The kernel takes each class for one of its ASCII members, and
gives up on a class that has none.
"""

from dataclasses import dataclass
from typing import Literal

from isotok import _native
from isotok.compile.pattern.automaton import Tables, build_tables
from isotok.compile.pattern.classes import Classes
from isotok.compile.pattern.flags import CUT, Flagging
from isotok.compile.pattern.parse import parse
from isotok.compile.pattern.program import Program
from isotok.spec import Pattern

# The values of WordRules in native/image/char_table.hpp.
_MOST_CLASSES = 32
_LETTER, _UPPER, _DIGIT, _SPACE, _BLANK, _BREAK, _TAIL, _APOSTROPHE = (1 << n for n in range(8))
_FOREIGN = _LETTER | _DIGIT


@dataclass(frozen=True)
class Choices:
    contractions: Literal["none", "apart", "joined"]
    contractions_ignore_case: bool
    # Line breaks end a run of spaces or signs, and any one sign or blank may lead a word.
    knows_lines: bool
    # The rest only count with `knows_lines`.
    groups_digits: bool = False
    splits_case: bool = False
    slash_follows_breaks: bool = False
    keeps_last_spaces: bool = False

    def regex(self) -> str:
        white, sign = r"[\t-\r ]", r"[^\t-\r A-Za-z0-9]"
        contraction = f"'(?{'i' * self.contractions_ignore_case}:[stdm]|re|ve|ll)"
        word = "(?:[A-Z]*[a-z]+|[A-Z]+)" if self.splits_case else "[A-Za-z]+"
        if self.contractions == "joined":
            word += f"(?:{contraction})?"
        options = [contraction] * (self.contractions == "apart")
        if self.knows_lines:
            options += [
                rf"[^\r\nA-Za-z0-9]?{word}",
                "[0-9]{1,3}" if self.groups_digits else "[0-9]",
                rf" ?{sign}+[\r\n{'/' * self.slash_follows_breaks}]*",
                *[rf"{white}+\z"] * self.keeps_last_spaces,
                rf"{white}*[\r\n]",
            ]
        else:
            options += [f" ?{word}", " ?[0-9]+", f" ?{sign}+"]
        return "|".join([*options, rf"{white}+(?![^\t-\r ])", white])

    def kind(self, char: str) -> int:
        if char.isalpha():
            return _LETTER | _UPPER * (self.splits_case and char.isupper())
        if char.isdigit():
            return _DIGIT
        if char in "\r\n" and self.knows_lines:
            return _BREAK | _TAIL
        if char in " \t\n\v\f\r":
            return _BLANK | _SPACE * (char == " ")
        if char == "/":
            return _TAIL * self.slash_follows_breaks
        return _APOSTROPHE * (char == "'" and self.contractions != "none")


def word_rules(tables: Tables, classes: Classes) -> _native.WordRules | None:
    if tables.left or len(classes) > _MOST_CLASSES:
        return None
    examples = {classes.of(code): chr(code) for code in range(128)}
    choices = _guess(tables, classes)
    # Events have class 0 and need a kind, so no character may be foreign there.
    if choices is None or (0 not in examples and not classes.cover_everything()):
        return None
    program = Program(parse(Pattern(choices.regex(), "oniguruma")))
    own_classes = Classes(program.sets)
    own_tables = build_tables(program, [], own_classes, Flagging("Isolated"))
    twins = [(number, own_classes.of(ord(char))) for number, char in examples.items()]
    if not tables.flags_equal(own_tables, twins):
        return None
    kinds, letters = [0] + [_FOREIGN] * (_MOST_CLASSES - 1), [0] * _MOST_CLASSES
    for number, char in examples.items():
        kinds[number] = choices.kind(char)
        letters[number] = ord(char.lower() if choices.contractions_ignore_case else char)
    return _native.WordRules(
        kinds,
        letters,
        knows_lines=choices.knows_lines,
        groups_digits=choices.groups_digits,
        joins_contractions=choices.contractions == "joined",
        keeps_last_spaces=choices.keeps_last_spaces,
    )


def _guess(tables: Tables, classes: Classes) -> Choices | None:
    def flags(text: str) -> list[int]:
        return tables.flags([classes.of(ord(char)) for char in text])

    def cuts(left: str, right: str) -> bool:
        return bool(flags(left + right)[len(left)] & CUT)

    if flags("a b.") != [CUT, CUT, 0, CUT]:
        return None
    contractions: Literal["none", "apart", "joined"] = "none"
    if cuts("a's", "a"):
        contractions = "apart" if cuts("a", "'s") else "joined"
    if cuts(".", "a"):
        return Choices(contractions, cuts("a'S", "a"), knows_lines=False)
    return Choices(
        contractions,
        contractions_ignore_case=cuts("a'S", "a"),
        knows_lines=True,
        groups_digits=not cuts("1", "1"),
        splits_case=cuts("a", "A"),
        slash_follows_breaks=not cuts(".\n", "/"),
        keeps_last_spaces=not cuts("\n", " "),
    )
