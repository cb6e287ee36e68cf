"""Continuing the training of a BPE tokenizer on new text."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import orjson

from isotok.errors import InputError, InputTypeError
from isotok.spec import Origin, Spec
from isotok.splits import has_pieces, model_spells_bytes
from isotok.tokenizer import Tokenizer, thread_count
from isotok.train import bases, patterns
from isotok.train.files import Files, PathLike, Reading, TextFile, check_rereadable, text_files
from isotok.train.merging import Indexer, Language, Vocabulary, Worth, learn_merges
from isotok.train.output import NEW_TOKENS, OutputFolder
from isotok.train.progress import Progress, silent
from isotok.train.words import PieceCounter, Words

# First bytes of the characters that English does without: all but U+0000 to U+027F (Latin) and
# U+2000 to U+2FFF (punctuation and symbols). The byte alphabet spells these bytes as themselves.
_OTHER_SCRIPT_BYTE = re.compile("[\xca-\xe1\xe3-\xf4]")
_OTHER_SCRIPT_CHAR = re.compile("[^\0-\u027f\u2000-\u2fff]")
_LATIN_LETTER = re.compile("[A-Za-z]")
# Below this many Latin letters for each character of another script, they are only quotations.
_QUOTED_LATIN = 0.5
# A character that the base lacks is worth an id if it is at least one in this many.
_RARE_CHARACTER = 1_000_000
_LOOKS_LIKE_A_BYTE = re.compile("<0x..>")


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
    # For each new id, the old ids that it stands for.
    replaces: Mapping[int, Sequence[int]] = field(repr=False)
    rows: Sequence[Row]
    # What the user should know about the result.
    notes: Sequence[str]


def extend(
    base: Tokenizer | PathLike,
    files: Files,
    add: int,
    *,
    out: PathLike | None = None,
    force: bool = False,
    keep_marks: bool = False,
    keep_normalizer: bool = False,
    held_out: Files = (),
    threads: int | None = None,
    progress: Progress = silent,
) -> Extension:
    """Add `add` tokens to a byte-level or byte-fallback BPE, and save it to `out` if that is given.

    Old ids keep their meaning. `held_out` files are only counted, before and after.
    """
    if not isinstance(add, int) or isinstance(add, bool):
        raise InputTypeError(f"add must be a whole number, not {type(add).__name__}.")
    if add < 1:
        raise InputError(f"Cannot add {add:,} tokens; ask for at least 1.")
    texts, others = text_files(files), text_files(held_out) if held_out else []
    check_rereadable([*texts, *others], "extend")
    folder, threads = None if out is None else OutputFolder(out, force), thread_count(threads)
    old = bases.load_base(base)
    spec, notes = bases.prepare(old, keep_marks, keep_normalizer)

    vocabulary = Vocabulary(bases.model_of(spec), model_spells_bytes(spec), spec.added_tokens)
    first_new, old_merges = len(vocabulary.tokens), len(vocabulary.merges)
    notes += _grow(vocabulary, spec, texts, first_new + add, threads, progress)
    replaces = _replacements(vocabulary, first_new, old_merges)
    if len(replaces) < add:
        notes.append(
            f"The text gave only {len(replaces):,} of the {add:,} tokens asked for; train on more "
            "text to get the rest."
        )
    new = Tokenizer(replace(spec, model=vocabulary.model(), origin=Origin()))
    reading = Reading([*texts, *others], "Counting tokens", progress, 2 + has_pieces(spec))
    rows = [_row(file, file in texts, old, new, reading, threads) for file in [*texts, *others]]
    notes += bases.floor_note(old, spec, texts, threads, progress)
    if folder:
        listing = orjson.dumps(replaces, option=orjson.OPT_NON_STR_KEYS | orjson.OPT_APPEND_NEWLINE)
        folder.write(new.spec, {NEW_TOKENS: listing})
    return Extension(new, replaces, rows, notes)


def _grow(
    vocabulary: Vocabulary,
    spec: Spec,
    files: Sequence[TextFile],
    size: int,
    threads: int,
    progress: Progress,
) -> list[str]:
    if not vocabulary.byte_level:
        spec = replace(spec, splits=(*spec.splits, patterns.unsplit_words()))
    words = PieceCounter(spec, threads).count_files(
        files, Reading(files, "Counting words", progress)
    )
    words.check_text(files)
    # A file without letters, such as an empty one, says nothing of the language.
    lettered = [counts for counts in map(_count_letters, files) if any(counts)]
    is_latin = not lettered or any(latin >= _QUOTED_LATIN * other for latin, other in lettered)
    script = _OTHER_SCRIPT_BYTE if vocabulary.byte_level else _OTHER_SCRIPT_CHAR

    def allows(token: str) -> bool:
        return bool(is_latin or script.search(token)) and not _LOOKS_LIKE_A_BYTE.fullmatch(token)

    if not vocabulary.byte_level:
        _add_characters(vocabulary, words, size, allows)
    progress("Merging", 0, 0)
    language = Language(Indexer(vocabulary, Worth())(words))
    learn_merges(vocabulary, [language], size, allows, "Merging", progress)
    note = "The new text is largely in Latin letters, so English text may get new ids too."
    return [note] if is_latin else []


def _count_letters(file: TextFile) -> tuple[int, int]:
    """Latin letters, and characters of other scripts."""
    latin = other = 0
    for text, _ in file.blocks(lambda text, start: None):
        # A sample of each block is enough for a ratio.
        sample = text[:: 1 + len(text) // 4099]
        latin += len(_LATIN_LETTER.findall(sample))
        other += len(_OTHER_SCRIPT_CHAR.findall(sample))
    return latin, other


def _add_characters(
    vocabulary: Vocabulary, words: Words, size: int, allows: Callable[[str], bool]
) -> None:
    """A byte-fallback model merges only characters that are tokens, so the missing come first."""
    known = {*vocabulary.ids, *(token.content for token in vocabulary.added)}
    missing: Counter[str] = Counter()
    total = 0
    for piece, count in words.items():
        total += count * len(piece)
        for char in piece:
            if char not in known:
                missing[char] += count
    common = (char for char, count in missing.most_common() if count * _RARE_CHARACTER >= total)
    for char in list(filter(allows, common))[: size - len(vocabulary.tokens)]:
        vocabulary.add(char)


def _replacements(vocabulary: Vocabulary, first_new: int, old_merges: int) -> dict[int, list[int]]:
    parts = {left + right: (left, right) for left, right in vocabulary.merges[old_merges:]}
    replaces: dict[int, list[int]] = {}

    def old_ids(tokens: Iterable[str]) -> list[int]:
        ids = [vocabulary.ids[token] for token in tokens]
        return [old for token_id in ids for old in replaces.get(token_id, [token_id])]

    for token in filter(None, vocabulary.tokens[first_new:]):
        spelling = parts.get(token) or [f"<0x{byte:02X}>" for byte in token.encode()]
        replaces[vocabulary.ids[token]] = old_ids(spelling)
    return replaces


def _row(
    file: TextFile, trained_on: bool, old: Tokenizer, new: Tokenizer, reading: Reading, threads: int
) -> Row:
    before, after = (
        sum(
            int(tokenizer.count_batch([text], threads=threads, continues=[continues])[0])
            for text, continues in reading.blocks(file, tokenizer.safe_cut)
        )
        for tokenizer in (old, new)
    )
    pieces = (
        PieceCounter(new.spec, threads).count_files([file], reading)
        if has_pieces(new.spec)
        else None
    )
    return Row(str(file.path), trained_on, before, after, pieces.total() if pieces else None)
