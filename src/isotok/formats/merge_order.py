"""Between ranks, where any pair that spells a token merges, and a list of merges.

With the ranks ab < bc < abc, the token abc can be cut as a + bc or as ab + c, but ab always merges
first. Until a merge crosses its edge, a span merges just as it would alone. So only one pair ever
stands side by side spelling a given token: the last two parts when that token is merged on its
own. Listing every other way to cut it changes nothing, and listing that one is enough.
"""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import AnyStr

from isotok.errors import UnsupportedError, brief
from isotok.spec import Bpe
from isotok.spec.frozen import Pair


def merges_of_ranks(ranks: Mapping[str, int]) -> list[Pair]:
    return [pair for token in sorted(ranks, key=ranks.__getitem__) for pair in _cuts(token, ranks)]


def check_merges_follow_ids(model: Bpe, ranks: Mapping[str, int]) -> None:
    """Raises unless tiktoken, given `ranks`, merges every text as `model` does."""
    # A pair that is listed twice takes its last place.
    listed = dict.fromkeys(reversed(list(model.merges or ())))
    for later, earlier in pairwise(left + right for left, right in listed):
        if ranks[later] < ranks[earlier]:
            raise UnsupportedError(
                f"it merges {brief(earlier)} before {brief(later)}, which has the lower id, and in "
                "a rank file the id is the merge order"
            )
    for token in ranks:
        if len(token) < 2 or (
            model.ignore_merges and all(p in listed for p in _cuts(token, ranks))
        ):
            continue
        parts = tuple(merged(list(token), lambda pair: ranks.get("".join(pair)), fewest=2))
        if parts not in listed and (len(parts) == 2 or not model.ignore_merges):
            raise UnsupportedError(
                f"tiktoken would produce the token {brief(token)} where its merges do not"
            )


def _cuts(token: str, ranks: Mapping[str, int]) -> list[Pair]:
    cuts = range(1, len(token))
    return [(token[:n], token[n:]) for n in cuts if token[:n] in ranks and token[n:] in ranks]


def merged(
    parts: list[AnyStr], rank: Callable[[tuple[AnyStr, AnyStr]], float | None], fewest: int = 1
) -> list[AnyStr]:
    """BPE by its definition: merges by rank until `fewest` parts are left or no pair has one."""
    ranks = list(map(rank, pairwise(parts)))
    while len(parts) > fewest and (found := [(r, n) for n, r in enumerate(ranks) if r is not None]):
        _, n = min(found)
        parts[n : n + 2] = [parts[n] + parts[n + 1]]
        first = max(n - 1, 0)
        ranks[first : n + 2] = map(rank, pairwise(parts[first : n + 2]))
    return parts
