"""The tokens that BPE forms on its way to a token.

Until a merge crosses its edge, a span merges just as it would alone. So wherever "abc" forms, its
last merge is the one that the text "abc" ends with, say "ab" + "c". If "a" + "bc" is listed too, it
never happens, and "abc" does not need "bc".
"""

from collections import defaultdict

from isotok.formats.merge_order import merged
from isotok.spec import Bpe, Spec
from isotok.spec.byte_alphabet import BYTE_TOKENS
from isotok.spec.control_tokens import control_tokens
from isotok.spec.frozen import Pair


class Parents:
    def __init__(self, spec: Spec, model: Bpe) -> None:
        self._model = model
        # A pair that is listed twice takes its last place.
        self._ranks = {pair: rank for rank, pair in enumerate(model.merges or ())}
        self._listed: dict[str, list[Pair]] = defaultdict(list)
        for pair in self._ranks:
            self._listed[model.joined(pair)].append(pair)
        # A token's text tells how it merges, unless affixes or stand-ins for other text take part,
        # or a control token, which forms only where the caller allows it.
        stand_ins = {"", model.unk_token, *(BYTE_TOKENS if model.byte_fallback else ())}
        self._follows_text = not (
            model.prefix
            or model.suffix
            or any(left in stand_ins or right in stand_ins for left, right in self._ranks)
            or any(self._pairs(token) for token in control_tokens(spec))
        )

    def __call__(self, token: str) -> set[str]:
        pairs = self._pairs(token)
        if len(pairs) > 1 and self._follows_text:
            return self._last_merge(token)
        return {part for pair in pairs for part in pair}

    def _pairs(self, token: str) -> list[Pair]:
        if self._model.merges is not None:
            return self._listed.get(token, [])
        cuts = ((token[:n], token[n:]) for n in range(1, len(token)))
        return [pair for pair in cuts if all(map(self._merges, (token, *pair)))]

    def _merges(self, token: str) -> bool:
        token_id = self._model.vocab.get(token)
        return token_id is not None and token_id not in self._model.reserved

    def _rank(self, pair: Pair) -> float | None:
        model = self._model
        if model.merges is not None:
            return self._ranks.get(pair)
        if not (self._merges(token := pair[0] + pair[1]) and all(map(self._merges, pair))):
            return None
        return -model.scores[model.vocab[token]] if model.scores else model.vocab[token]

    def _last_merge(self, token: str) -> set[str]:
        """Empty for a token that no merge reaches."""
        parts = merged(list(token), self._rank, fewest=2)
        return (
            set(parts)
            if len(parts) == 2 and self._rank((parts[0], parts[1])) is not None
            else set()
        )
