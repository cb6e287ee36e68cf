"""Training a byte-level BPE tokenizer from nothing."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from isotok.arguments import integer, string, strings, switch
from isotok.corpus import InputFormat, Inputs
from isotok.corpus.passes import Reading, make_rereadable, skipped_notes, text_files
from isotok.corpus.sources import StrPath
from isotok.errors import InputError, brief
from isotok.io.progress import Progress, silent
from isotok.sarf import add_morphemes
from isotok.spec import AddedToken, Config, NamedDecoder, Spec
from isotok.spec.byte_alphabet import ALPHABET, reads_as_other_bytes, spell, unspell
from isotok.threads import thread_count
from isotok.tokenizer import Tokenizer
from isotok.train import patterns
from isotok.train.balance import Group, by_language
from isotok.train.merging import Divider, Indexer, Language, Vocabulary, Worth, learn_merges
from isotok.train.morphemes.morphology import Morphology
from isotok.train.output import OutputFolder
from isotok.train.pieces import BYTES, PieceCounter, Pieces

if TYPE_CHECKING:
    from isotok.parallel.reading import CorpusSource

_LARGEST_VOCABULARY = 2_000_000
# Merges apply to every word alike, so a pair must do more good than harm over the whole text.
# Joining counts half, which spends ids on whole stems before it spends them on their forms.
_MORPHEME_WORTH = Worth(inside=2, joining=1, crossing=-2)
_SUPERWORD_SHARE = 0.15
_WORDS_IN_A_SUPERWORD = 4
# Phrases seldom repeat, so the second stage's memory grows with its text. Beyond this, it samples.
_SUPERWORD_BYTES = 1 << 28
_SPACE = spell(b" ")
# Whole characters, or the start of one. Any other token would cut a word inside a character.
_WHOLE = rb"(?:[\0-\x7f]|[\xc2-\xdf].|[\xe0-\xef]..|[\xf0-\xf4]...)+|[\xe0-\xf4].|[\xf0-\xf4].."
_ALIGNED = re.compile(_WHOLE, re.DOTALL)


def train(
    files: Inputs,
    vocab_size: int,
    *,
    out: StrPath | None = None,
    force: bool = False,
    special_tokens: Iterable[str] = (),
    eos_token: str | None = None,
    pad_token: str | None = None,
    balance: "CorpusSource | None" = None,
    superwords: bool = False,
    morphemes: StrPath | None = None,
    sarf: bool = False,
    field: str | None = None,
    input_format: InputFormat | None = None,
    skip_bad: bool = False,
    threads: int | None = None,
    progress: Progress = silent,
) -> Tokenizer:
    """Train a lossless byte-level BPE on a corpus, and save it to `out` if that is given.

    `vocab_size` counts the 256 bytes and the special tokens, which take the last ids. The end and
    padding tokens are special tokens too. `balance` is a parallel corpus, and `morphemes` is "auto"
    or a file. Warns if the text gives too few.
    """
    names = {"eos_token": eos_token, "pad_token": pad_token}
    named = {name: text for name, text in names.items() if text is not None}
    texts = text_files(files, field, input_format, skip_bad)
    special = _special_tokens(special_tokens, named)
    _check_size(integer("vocab_size", vocab_size), len(special))
    sarf, superwords = switch("sarf", sarf), switch("superwords", superwords)
    if sarf and morphemes is None:
        raise InputError("--sarf needs morphemes; add --morphemes auto or --morphemes FILE.")
    if superwords:
        make_rereadable(texts, "--superwords")
    folder = None if out is None else OutputFolder(out, force)
    morphology = None if morphemes is None else Morphology(morphemes)
    groups = [Group(texts)] if balance is None else by_language(texts, balance)

    run = _Run(groups, special, vocab_size - len(special), thread_count(threads), progress, sarf)
    config = Config(named, other={"clean_up_tokenization_spaces": False})
    spec = replace(run.train(morphology, superwords), config=config)
    tokenizer = Tokenizer(spec)
    if folder:
        folder.write(spec, {})
    for note in skipped_notes(texts):
        warnings.warn(note, stacklevel=2)
    if tokenizer.vocab_size < vocab_size:
        warnings.warn(
            f"The text gave only {tokenizer.vocab_size:,} of the {vocab_size:,} tokens asked for; "
            "train on more text to get the rest.",
            stacklevel=2,
        )
    return tokenizer


def _special_tokens(given: Iterable[str], named: Mapping[str, str]) -> list[str]:
    given = given.keys() if isinstance(given, Mapping) else given
    texts = strings("special_tokens", given, "a list")
    texts += [string(name, text) for name, text in named.items()]
    for text in texts:
        data = text.encode(errors="ignore")
        if data.decode() != text:
            raise InputError(f"The special token {brief(text)} is not valid Unicode; retype it.")
        if len(data) < 2 or reads_as_other_bytes(text):
            raise InputError(
                f"{brief(text)} cannot be a special token, since a byte-level decoder would read "
                "it as ordinary bytes; use a name in ASCII of two or more characters."
            )
    return list(dict.fromkeys(texts))


def _check_size(size: int, special: int) -> None:
    if size < len(ALPHABET) + special:
        others = f" and the special tokens {special:,} more" if special else ""
        raise InputError(
            f"A vocabulary of {size:,} is too small: the bytes take {len(ALPHABET)} ids{others}; "
            f"ask for at least {len(ALPHABET) + special:,}."
        )
    if size > _LARGEST_VOCABULARY:
        raise InputError(
            f"A vocabulary of {size:,} is past isotok's limit; ask for at most "
            f"{_LARGEST_VOCABULARY:,}."
        )


@dataclass
class _Run:
    groups: Sequence[Group]
    special: Sequence[str]
    # Without the special tokens.
    size: int
    threads: int
    progress: Progress
    sarf: bool

    def __post_init__(self) -> None:
        self.vocabulary = Vocabulary(BYTES, byte_level=True)
        self.pre_tokenizers = patterns.by_word(private_use=self.sarf)
        self.morpheme_map: dict[str, str] = {}

    def train(self, morphology: Morphology | None, superwords: bool) -> Spec:
        share = _SUPERWORD_SHARE if superwords else 0
        self._learn_words(morphology, self.size - int(share * (self.size - len(ALPHABET))))
        if superwords:
            self._learn_phrases()
        return self._spec()

    def _spec(self) -> Spec:
        numbered = enumerate(self.special, len(self.vocabulary.tokens))
        spec = Spec(
            self.vocabulary.model(),
            tuple(AddedToken(number, text, special=True) for number, text in numbered),
            pre_tokenizers=self.pre_tokenizers,
            decoders=(NamedDecoder("ByteLevel"),),
        )
        return add_morphemes(spec, self.morpheme_map) if self.morpheme_map else spec

    def _count(self, stage: str, every: int = 1) -> tuple[list[Pieces], list[Pieces]]:
        counter = PieceCounter(self._spec(), self.threads)
        reading = Reading([f for group in self.groups for f in group.files], stage, self.progress)
        return (
            [counter.count_files(group.files, reading, every) for group in self.groups],
            [counter.count_sentences(group.sentences) for group in self.groups],
        )

    def _learn_words(self, morphology: Morphology | None, size: int) -> None:
        training, parallel = self._count("Counting words")
        for group, counted in zip(self.groups, training, strict=True):
            counted.check_text(group.files)
        divider: Divider | None = None
        if morphology:
            morphology.learn(training, self.progress)
            if self.sarf:
                self._start_with(morphology.sarf_map(size, self.special))
            divider = morphology.divider(self.morpheme_map)
        index = Indexer(self.vocabulary, _MORPHEME_WORTH if morphology else Worth(), divider)
        self._merge(index, training, parallel, size, _is_aligned if morphology else bool, "Merging")

    def _start_with(self, morpheme_map: dict[str, str]) -> None:
        """Makes each morpheme's character a token first, so that none is ever cut in two."""
        self.morpheme_map = morpheme_map
        for char in morpheme_map.values():
            spelled = spell(char.encode())
            for end in range(1, len(spelled)):
                if spelled[: end + 1] not in self.vocabulary.ids:
                    self.vocabulary.add_merge(spelled[:end], spelled[end])
        if (needed := len(self.vocabulary.tokens)) > self.size:
            raise InputError(
                f"The vocabulary is too small for a map of {len(morpheme_map):,} morphemes; ask "
                f"for well over {needed + len(self.special):,} tokens, or list fewer morphemes."
            )

    def _learn_phrases(self) -> None:
        self.pre_tokenizers = patterns.by_phrase()
        size = sum(file.size() for group in self.groups for file in group.files)
        training, parallel = self._count("Counting phrases", 1 + size // _SUPERWORD_BYTES)
        index = Indexer(self.vocabulary, Worth())
        self._merge(index, training, parallel, self.size, _is_superword, "Merging across spaces")

    def _merge(
        self,
        index: Indexer,
        training: list[Pieces],
        parallel: list[Pieces],
        size: int,
        allows: Callable[[str], bool],
        stage: str,
    ) -> None:
        self.progress(stage, 0, 0)
        # Of any `size` pieces, one is no token until the vocabulary is full, so it has a pair that
        # is worth its count. With several languages, each must also follow the others' merges.
        floor = training[0].count_at_rank(size) if len(training) == 1 else 0
        # Popped, so that the pieces' memory is free as soon as they are indexed.
        languages = [
            Language(index(training.pop(0), floor), index(counted) if counted.total() else None)
            for counted in parallel
        ]
        special = set(self.special)

        def is_allowed(token: str) -> bool:
            return token not in special and allows(token)

        learn_merges(self.vocabulary, languages, size, is_allowed, stage, self.progress)


def _is_aligned(token: str) -> bool:
    return _ALIGNED.fullmatch(unspell(token) or b"") is not None


def _is_superword(token: str) -> bool:
    return token.count(_SPACE, 1) < _WORDS_IN_A_SUPERWORD
