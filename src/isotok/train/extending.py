"""Continuing the training of a BPE tokenizer on new text.

The base encodes "की" as four tokens, E0 A4 | 95 | E0 A5 | 80. Training goes on from there: three
new merges make "क", "ी" and "की". They come after the base's merges and take ids after its last,
so every old id keeps its meaning and every new token can be reached.
"""

import dataclasses
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from isotok.arguments import integer, switch
from isotok.compile.pre_tokenizers import has_pieces, model_spells_bytes
from isotok.corpus import InputFormat, Inputs
from isotok.corpus.passes import (
    Reading,
    TextFile,
    make_rereadable,
    side_files,
    skipped_notes,
    text_files,
)
from isotok.corpus.sources import StrPath
from isotok.decoding.characters import BYTE_SPELLINGS
from isotok.io.progress import Progress, silent
from isotok.sources.folder import NEW_TOKENS
from isotok.spec import Origin, Spec
from isotok.spec.byte_alphabet import spell, unspell
from isotok.threads import thread_count
from isotok.tokenizer import Tokenizer
from isotok.train import bases, new_tokens, patterns
from isotok.train.damping import damped_counts
from isotok.train.merging import Indexer, Language, Vocabulary, Worth, learn_merges
from isotok.train.output import OutputFolder
from isotok.train.pieces import PieceCounter, Pieces
from isotok.train.scripts import COMMON, LATIN, Scripts, Survey, named_scripts, script_of

# A character that the base lacks is worth an id if it is at least one in this many.
_RARE_CHARACTER = 1_000_000
# And a sign, which other languages may write too.
_RARE_SIGN = 10_000
# Cuts at marks are worth a note if they add this share to the pieces.
_NOTICEABLE = 0.02


class Choice(NamedTuple):
    """How the new tokens are chosen."""

    # If there are none, those of the text.
    scripts: Collection[str]
    keep_marks: bool = True
    keep_normalizer: bool = True
    # Suits text of another kind better, but counts several times more slowly.
    damps_counts: bool = False
    # Such as the Arabic comma. Other scripts share them, so their text may get new ids.
    learns_signs: bool = False


class Row(NamedTuple):
    """Token counts of one file. No vocabulary gets below `floor` with the result's pattern."""

    file: str
    trained_on: bool
    before: int
    after: int
    floor: int | None


@dataclass(frozen=True)
class Extension:
    tokenizer: Tokenizer
    # For each id that the base never gave, the base's ids that it stands for.
    replaces: Mapping[int, Sequence[int]] = dataclasses.field(repr=False)
    rows: Sequence[Row]
    # What the user should know about the result.
    notes: Sequence[str]
    # Text without a character of these keeps its ids.
    scripts: Sequence[str]


def extend(
    base: Tokenizer | StrPath,
    files: Inputs,
    add: int,
    *,
    out: StrPath | None = None,
    force: bool = False,
    keep_marks: bool = True,
    keep_normalizer: bool = True,
    scripts: Iterable[str] = (),
    held_out: Inputs = (),
    field: str | None = None,
    input_format: InputFormat | None = None,
    skip_bad: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
) -> Extension:
    """Add `add` tokens to a byte-level or byte-fallback BPE, and save it to `out` if that is given.

    Old ids keep their meaning, and text in other scripts keeps its ids. `scripts` are by default
    those that the text does more than quote. `held_out` files are only counted, before and after.
    """
    add = integer("add", add, least=1)
    keep_marks = switch("keep_marks", keep_marks)
    keep_normalizer = switch("keep_normalizer", keep_normalizer)
    texts = text_files(files, field, input_format, skip_bad)
    others = side_files(held_out, field, input_format, skip_bad)
    folder, threads = None if out is None else OutputFolder(out, force), thread_count(threads)
    named = named_scripts(scripts)
    make_rereadable([*texts, *others], "extend")
    old = bases.load_base(base)
    choice = Choice(named, keep_marks, keep_normalizer)
    origin = folder.origin() if folder else Origin()
    learnt = learn_tokens(old, texts, add, choice, origin, threads, progress)
    rows = _rows(texts, others, old, learnt.tokenizer, threads, progress)
    notes = [*learnt.notes, *skipped_notes([*texts, *others])]
    if folder:
        earlier, unread = new_tokens.earlier_replacements(old)
        notes += unread
        listing = new_tokens.listing(earlier, learnt.replaces)
        folder.write(learnt.tokenizer.spec, {NEW_TOKENS: listing})
    return replace(learnt, rows=rows, notes=notes)


def learn_tokens(
    old: Tokenizer,
    texts: Sequence[TextFile],
    add: int,
    choice: Choice,
    origin: Origin,
    threads: int,
    progress: Progress,
) -> Extension:
    """`old` comes from `bases.load_base`. No file is counted, so the result has no rows."""
    named, keep_marks, keep_normalizer, damps_counts, learns_signs = choice
    spec, notes = (old.spec, []) if keep_normalizer else bases.without_composing(old.spec)
    if loss := bases.loss(spec):
        notes.append(f"Like the base, the result does not decode every text to itself: {loss}.")

    def count(steps: Spec, stage: str) -> Pieces:
        return PieceCounter(steps, threads).count_files(texts, Reading(texts, stage, progress))

    by_word = PieceCounter(replace(spec, pre_tokenizers=patterns.by_word()), threads)
    reading = Reading(texts, "Finding scripts", progress)
    survey = Survey(by_word.count_files([file], reading) for file in texts)
    own = Scripts(named or survey.main_scripts())
    notes += _script_notes(own, [] if named else survey.left_out(own.names))
    cut = bases.cut_at_marks(spec, survey.marked_letters(own.names))
    wider = bases.widen(spec, cut) if cut else None
    if wider and keep_marks:
        spec = wider
    elif wider:
        floor, lifted = (count(steps, "Counting pieces").total() for steps in (spec, wider))
        if floor > (1 + _NOTICEABLE) * lifted:
            notes.append(
                "The base's pattern cuts words at vowel signs and other marks, so with it no "
                f"vocabulary gets the training text below {floor:,} tokens. --keep-marks lowers "
                f"that floor to {lifted:,}."
            )
    elif cut:
        notes.append(
            f"The base cuts {' and '.join(cut)} words at their marks, but not with a \\p{{L}}+ "
            "that isotok can widen, so no new token crosses a mark; edit its pattern to gain more."
        )

    vocabulary = Vocabulary(
        bases.holding_added_tokens(spec), model_spells_bytes(spec), spec.added_tokens
    )
    first_new = len(vocabulary.tokens)
    bounds = () if vocabulary.byte_level else (patterns.word_bounds(),)
    words = replace(spec, pre_tokenizers=(*spec.pre_tokenizers, *bounds))
    if damps_counts:
        counted = damped_counts(words, texts, Reading(texts, "Counting words", progress))
    else:
        counted = count(words, "Counting words")
    counted.check_text(texts)
    characters = survey.characters()
    if learns_signs:
        own = Scripts(own.names, _missing_signs(vocabulary, characters))
    notes += _grow(vocabulary, counted, first_new + add, own, characters, progress)
    if (added := len(vocabulary.tokens) - first_new) < add:
        notes.append(
            f"The text gave only {added:,} of the {add:,} tokens asked for; train on more text to "
            "get the rest."
        )
    new = Tokenizer(replace(spec, model=vocabulary.model(), origin=origin))
    replaces = new_tokens.replacements(old, new.spec, cut if spec is wider else {})
    spelled = b"\0".join(map(new.token_bytes, replaces))
    if signs := [f"U+{ord(sign):04X}" for sign in sorted(own.signs) if sign.encode() in spelled]:
        notes.append(
            f"Signs that the base has no token for are learnt too ({', '.join(signs)}), so text in "
            "any script that has one may get new ids."
        )
    return Extension(new, replaces, (), notes, sorted(own.names))


def _missing_signs(vocabulary: Vocabulary, characters: Counter[str]) -> list[str]:
    """The base's own text had too few of these for a token, so its model has little to lose."""
    least = characters.total() / _RARE_SIGN
    signs = (char for char, n in characters.items() if n >= least and script_of(char) == COMMON)
    return [sign for sign in signs if not (sign.isascii() or vocabulary.has_token_for(sign))]


def _script_notes(own: Scripts, left_out: Sequence[str]) -> list[str]:
    notes = []
    if COMMON in own.names:
        notes.append("Signs and digits are learnt too, so text in any script may get new ids.")
    elif LATIN in own.names:
        notes.append("Latin letters are learnt, so English text may get new ids too.")
    if left_out:
        options = " ".join(f"--script {name}" for name in [*sorted(own.names), *left_out])
        notes.append(
            f"The text's {' and '.join(left_out)} is taken for quotations and keeps its ids; to "
            f"learn it too, give {options}."
        )
    return notes


def _grow(
    vocabulary: Vocabulary,
    counted: Pieces,
    size: int,
    own: Scripts,
    characters: Counter[str],
    progress: Progress,
) -> list[str]:
    """Adds tokens of the own scripts. Gives a note if that touches another script all the same."""
    starts = own.shared_starts(characters) if vocabulary.byte_level else set()
    shared = {spell(start): start for start in starts if spell(start) not in vocabulary.ids}

    def allows(token: str) -> bool:
        if token in BYTE_SPELLINGS:
            return False
        if not vocabulary.byte_level:
            return own.owns_text(token)
        return token in shared or own.owns_bytes(unspell(token) or b"")

    if not vocabulary.byte_level:
        _add_characters(vocabulary, characters, size, allows)
    progress("Merging", 0, 0)
    language = Language(Indexer(vocabulary, Worth())(counted))
    learn_merges(vocabulary, [language], size, allows, "Merging", progress)
    return [
        f"The text's letters need a token for their first bytes, {start.hex(' ').upper()}. So the "
        f"characters of {', '.join(sorted(own.others_begun_by(start)))} that begin with the same "
        "bytes get new ids too."
        for token, start in sorted(shared.items())
        if token in vocabulary.ids
    ]


def _add_characters(
    vocabulary: Vocabulary, characters: Counter[str], size: int, allows: Callable[[str], bool]
) -> None:
    """A byte-fallback model merges only characters that are tokens, so the missing come first."""
    known = {*vocabulary.ids, *(token.content for token in vocabulary.added)}
    least = characters.total() / _RARE_CHARACTER
    missing = (char for char, n in characters.most_common() if n >= least and char not in known)
    for char in list(filter(allows, missing))[: size - len(vocabulary.tokens)]:
        vocabulary.add(char)


def _rows(
    trained_on: Sequence[TextFile],
    held_out: Sequence[TextFile],
    old: Tokenizer,
    new: Tokenizer,
    threads: int,
    progress: Progress,
) -> list[Row]:
    pieces = PieceCounter(new.spec, threads) if has_pieces(new.spec) else None
    reading = Reading([*trained_on, *held_out], "Counting tokens", progress, 3 if pieces else 2)

    def row(file: TextFile, is_trained_on: bool) -> Row:
        before, after = (
            sum(
                int(tokenizer.count_batch([text], threads=threads, continues=[continues])[0])
                for text, continues in reading.blocks(file, tokenizer.safe_cut)
            )
            for tokenizer in (old, new)
        )
        floor = pieces.count_files([file], reading).total() if pieces else None
        return Row(file.source.name, is_trained_on, before, after, floor)

    return [row(file, True) for file in trained_on] + [row(file, False) for file in held_out]
