"""The tokens that the end of a text may turn into once the text goes on.

" fan" may become " fan", " fantastic" or " f" and "ancy", so each is one completion.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, takewhile

from isotok import unicode
from isotok.formats.merge_order import merged


def merge_bytes(data: bytes, ranks: Mapping[bytes, int]) -> list[int]:
    """For the short pieces that are not UTF-8, and so not for the engine."""
    parts = merged([bytes([byte]) for byte in data], lambda pair: ranks.get(b"".join(pair)))
    return [ranks[part] for part in parts]


def unstable_count(tokens: Sequence[bytes], last_piece: int) -> int:
    """How many `tokens` may change: the last piece's, and the blanks that it runs on from."""
    start = len(tokens) - last_piece
    if last_piece and _is_blank(tokens[start]):
        while start and _is_blank(tokens[start - 1]):
            start -= 1
    return len(tokens) - start


def _is_blank(token: bytes) -> bool:
    return bool(token) and not token.strip(b" \t\n")


def completions(
    tail: bytes,
    ranks: Mapping[bytes, int],
    ordered: Sequence[bytes],
    encode: Callable[[bytes], list[int]],
    token_bytes: Mapping[int, bytes],
) -> list[list[int]]:
    """Each way in which the ids of a longer text can begin to cover `tail`."""
    found: set[tuple[int, ...]] = {(ranks[token],) for token in _starting_with(tail, ordered)}
    for cut in range(1, len(tail)):
        for token in _starting_with(tail[cut:], ordered):
            ids = encode(tail[:cut] + token)
            ends = list(accumulate(len(token_bytes[token_id]) for token_id in ids))
            found.add(tuple(ids[: bisect_left(ends, len(tail)) + 1]))
    # More text can take the last white space away from those before it.
    last = tail.decode(errors="replace")[-1]
    head = tail.removesuffix(last.encode())
    if head and last in unicode.white_space():
        found.add((*merge_bytes(head, ranks), *merge_bytes(last.encode(), ranks)))
    return [list(ids) for ids in sorted(found)]


def _starting_with(prefix: bytes, ordered: Sequence[bytes]) -> Iterator[bytes]:
    following = map(ordered.__getitem__, range(bisect_left(ordered, prefix), len(ordered)))
    return takewhile(lambda token: token.startswith(prefix), following)
