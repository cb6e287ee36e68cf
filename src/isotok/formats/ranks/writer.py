"""A spec as a rank file and the other arguments of `tiktoken.Encoding`.

Where these cannot be exact, UnsupportedError holds the reason as a clause for a longer message.
"""

import base64
from collections.abc import Mapping, Sequence

import orjson

from isotok.errors import UnsupportedError, brief
from isotok.formats import dialects, merge_order
from isotok.spec import TIKTOKEN, AddedToken, Bpe, ByteLevel, Pattern, Spec, Split, split_patterns
from isotok.spec.byte_alphabet import ALPHABET, unspell


def rank_files(spec: Spec) -> tuple[bytes, bytes]:
    """The rank file, and JSON with its `pat_str` and `special_tokens`."""
    model = spec.model
    if not isinstance(model, Bpe) or not spec.is_byte_level():
        raise UnsupportedError("it is not a byte-level BPE, the only model that tiktoken has")
    if model.prefix or model.suffix:
        raise UnsupportedError("its tokens show their place in a word, which tiktoken's do not")
    if spec.normalizers:
        raise UnsupportedError(f"it normalises text ({spec.normalizers[0]}) and tiktoken does not")
    added = [token for token in spec.added_tokens if token.in_text]
    if spec.conventions != TIKTOKEN:
        _check_added(added)
    arguments = {
        "pat_str": _pattern(spec),
        "special_tokens": {token.content: token.id for token in added},
    }
    ranks = {_bytes_of(token): rank for token, rank in _ranks(model, added).items()}
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE
    return rank_lines(ranks), orjson.dumps(arguments, option=options)


def rank_lines(ranks: Mapping[bytes, int]) -> bytes:
    ordered = sorted(ranks, key=ranks.__getitem__)
    return b"".join(b"%s %d\n" % (base64.b64encode(data) or b"=", ranks[data]) for data in ordered)


def _pattern(spec: Spec) -> str:
    match spec.pre_tokenizers:
        case (ByteLevel(add_prefix_space=False, use_regex=use_regex),):
            return split_patterns.GPT2 if use_regex else r"[\s\S]+"
        case (Split(Pattern(source, "tiktoken"), "Removed", True), ByteLevel(False, False)):
            return source
        case (Split(pattern, "Removed", True), ByteLevel(False, False)):
            return dialects.respell(pattern, "tiktoken")
        case (Split(pattern, "Isolated"), ByteLevel(False, False)):
            return dialects.keeping_gaps(dialects.respell(pattern, "tiktoken"))
    if any(isinstance(step, ByteLevel) and step.add_prefix_space for step in spec.pre_tokenizers):
        raise UnsupportedError("it puts a space before the text and tiktoken does not")
    names = ", ".join(type(step).__name__ for step in spec.pre_tokenizers)
    raise UnsupportedError(
        f"its pre-tokenizer steps ({names}) are more than tiktoken's one pattern"
    )


def _ranks(model: Bpe, added: Sequence[AddedToken]) -> Mapping[str, int]:
    for byte, token in enumerate(ALPHABET):
        if token not in model.vocab:
            raise UnsupportedError(f"it has no token for the byte 0x{byte:02X}; tiktoken needs all")
    if len(set(model.vocab.values())) < len(model.vocab):
        raise UnsupportedError("some of its tokens share an id, and ranks must differ")
    if model.merges is None:
        return model.vocab
    merges = list(model.merges)
    merged = {*ALPHABET, *(token for pair in merges for token in (*pair, "".join(pair)))}
    only_added = {token.content for token in added} - merged
    ranks = {token: rank for token, rank in model.vocab.items() if token not in only_added}
    merge_order.check_merges_follow_ids(model, ranks)
    return ranks


def _bytes_of(token: str) -> bytes:
    data = unspell(token)
    if data is None:
        raise UnsupportedError(f"its token {brief(token)} does not spell a sequence of bytes")
    return data


def _check_added(added: Sequence[AddedToken]) -> None:
    """tiktoken looks for all special tokens at once, and not for the longest first."""
    starts: dict[str, list[AddedToken]] = {}
    for token in added:
        if token.lstrip or token.rstrip or token.single_word:
            raise UnsupportedError(
                f"its added token {brief(token.content)} has lstrip, rstrip or single_word set, "
                "which tiktoken lacks"
            )
        for end in range(1, len(token.content) + 1):
            starts.setdefault(token.content[:end], []).append(token)
    # tokenizers finds the tokens that are not normalised first, even right of one that is.
    raw = [token for token in added if not token.normalized]
    for token in added:
        rivals = [other for other in starts[token.content] if other is not token]
        if token.normalized:
            tails = (token.content[start:] for start in range(1, len(token.content)))
            rivals += [o for tail in tails for o in starts.get(tail, ()) if not o.normalized]
            rivals += [other for other in raw if other.content in token.content]
        if rivals:
            raise UnsupportedError(
                f"its added tokens {brief(token.content)} and {brief(rivals[0].content)} can "
                "overlap, and tiktoken would choose between them differently"
            )
