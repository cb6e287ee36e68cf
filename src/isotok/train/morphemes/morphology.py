"""From counted pieces to the places where their morphemes meet."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from operator import itemgetter
from pathlib import Path

from isotok import sarf
from isotok.arguments import path_name
from isotok.corpus.sources import StrPath
from isotok.errors import InputError
from isotok.io.progress import Progress
from isotok.io.uris import checked_name
from isotok.train.merging import Divider
from isotok.train.morphemes import affixes, stems
from isotok.train.morphemes.affixes import Affixes, Chain
from isotok.train.morphemes.letters import unvowelled, word_pattern
from isotok.train.morphemes.lists import read_list
from isotok.train.pieces import Pieces

# Anything longer is a phrase of a script without spaces.
_LONGEST_WORD = 32
# An automatic SARF map has at most one morpheme for this many tokens, and fits the first plane.
_TOKENS_PER_MORPHEME, _LARGEST_MAP = 16, 6000
_WORDS_TO_JUDGE_A_MAP, _PRUNING_ROUNDS = 50_000, 3


class Morphology:
    """Divides words by the list in a file, or with "auto" by what the text itself shows."""

    def __init__(self, source: StrPath) -> None:
        path_name("morphemes", source, '"auto" or the path of a file')
        self._listed = (
            None if source == "auto" else read_list(Path(checked_name("morphemes", source)))
        )
        self._counts: Counter[str] = Counter()
        self._morphemes: dict[str, Chain] = {}

    def learn(self, corpora: Iterable[Pieces], progress: Progress) -> None:
        find_word = word_pattern().search
        for counted in corpora:
            # The order of the words decides ties.
            for piece, count in sorted(counted.items(), key=itemgetter(0)):
                bare = unvowelled(word[0]) if (word := find_word(piece)) else ""
                if 0 < len(bare) <= _LONGEST_WORD:
                    self._counts[bare] += count
        done = 0

        def report(more: int) -> None:
            nonlocal done
            done += more
            progress("Finding morphemes", done, len(self._counts))

        for texts, choices in self._languages():
            counts = {text: self._counts[text] for text in texts}
            self._morphemes |= stems.divide(counts, choices, report)
        report(len(self._counts) - done)
        if self._listed:
            self._morphemes |= self._listed.divided_words()

    def _languages(self) -> list[tuple[list[str], Affixes]]:
        words = list(self._counts)
        if self._listed:
            return [(words, self._listed.affixes(words))]
        others = [word for word in words if not affixes.is_arabic(word)]
        return [
            (list(filter(affixes.is_arabic, words)), affixes.arabic()),
            (others, affixes.discovered(others)),
        ]

    def cuts(self, piece: str) -> Sequence[int]:
        """The indexes in `piece` where its word's later morphemes start."""
        if not (word := word_pattern().search(piece)):
            return ()
        bare = unvowelled(word[0])
        cuts = accumulate(map(len, self._morphemes.get(bare, ())[:-1]))
        if bare == word[0]:
            return [word.start() + cut for cut in cuts]
        letters = [n for n, char in enumerate(word[0], word.start()) if unvowelled(char)]
        return [letters[cut] for cut in cuts]

    def divider(self, morpheme_map: Mapping[str, str]) -> Divider:
        """With a map, pieces are rewritten, and a cut that falls inside a match is lost."""
        rewrite = sarf.rewriter(morpheme_map) if morpheme_map else str

        def divide(piece: str) -> tuple[str, Sequence[int]]:
            text = rewrite(piece)
            heads = (rewrite(piece[:cut]) for cut in self.cuts(piece))
            return text, [len(head.encode()) for head in heads if text.startswith(head)]

        return divide

    def sarf_map(self, vocab_size: int, special: Iterable[str]) -> dict[str, str]:
        if self._listed:
            return sarf.make_map(self._listed.morphemes, avoid=special)
        words = self._counts.most_common(_WORDS_TO_JUDGE_A_MAP)
        uses: Counter[str] = Counter()
        for word, count in words:
            for morpheme in self._morphemes.get(word, (word,)):
                # A letter is one character already.
                if len(morpheme) > 1:
                    uses[morpheme] += count
        limit = min(vocab_size // _TOKENS_PER_MORPHEME, _LARGEST_MAP)
        morphemes = [morpheme for morpheme, _ in uses.most_common(limit)]
        for _ in range(_PRUNING_ROUNDS):
            morphemes = self._mostly_right(morphemes, words)
        if not morphemes:
            raise InputError(
                "The text gives no morphemes for a SARF map; add text, or leave out --sarf."
            )
        return sarf.make_map(morphemes, avoid=special)

    def _mostly_right(self, morphemes: list[str], words: Iterable[tuple[str, int]]) -> list[str]:
        """The rewriting is blind, so a morpheme that mostly matches where it is none must go."""
        if not morphemes:
            return []
        targets = sarf.make_map(morphemes)
        rewrite, sources = sarf.rewriter(targets), {char: text for text, char in targets.items()}
        balance: Counter[str] = Counter()
        for word, count in words:
            bounds = {0, *self.cuts(word), len(word)}
            start = 0
            for char in rewrite(word):
                end = start + len(text := sources.get(char, char))
                balance[text] += count if start in bounds and end in bounds else -count
                start = end
        return [morpheme for morpheme in morphemes if balance[morpheme] > 0]
