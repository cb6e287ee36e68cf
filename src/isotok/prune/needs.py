"""Which tokens must stay so that some text splits as before, and any text still encodes.

Dropping other tokens only takes away choices that lost: a merge that never happened, a path with a
lower score, a shorter match. So each choice that won still does.
"""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from isotok.errors import InputError, UnsupportedError
from isotok.prune import neighbours
from isotok.prune.parents import Parents
from isotok.spec import Bpe, Spec, Unigram, WordLevel, WordPiece, ids_by_token
from isotok.spec.byte_alphabet import BYTE_TOKENS

Prunable = Bpe | Unigram | WordPiece


def model_of(spec: Spec) -> Prunable:
    if isinstance(spec.model, WordLevel):
        raise UnsupportedError(
            f"{spec.origin.source or 'This'} is a WordLevel tokenizer, where each word that is "
            "dropped becomes unknown; only BPE, Unigram and WordPiece can be pruned, so use it as "
            "it is."
        )
    return spec.model


def needed_ids(spec: Spec, used: Iterable[int]) -> set[int]:
    """`used`, the tokens that every text may need, and all that they are merged from."""
    model = model_of(spec)
    needed = {*used, *_essential(spec, model)}
    if not isinstance(model, Bpe):
        needed.update(_beside_strays(spec, model, needed))
    if isinstance(model, Unigram):
        # Where a token is listed twice the last counts, and must not make way for the first.
        texts = {model.tokens[n][0] for n in needed if n < len(model.tokens)}
        needed.update(n for n, (text, _) in enumerate(model.tokens) if text in texts)
    elif isinstance(model, Bpe):
        parents = Parents(spec, model)
        waiting = [token for token, n in model.vocab.items() if n in needed]
        seen = set(waiting)
        while waiting:
            unseen = parents(waiting.pop()) - seen
            seen |= unseen
            waiting += unseen
        needed.update(model.vocab[token] for token in seen)
    return needed


def _beside_strays(spec: Spec, model: Unigram | WordPiece, needed: set[int]) -> list[int]:
    """BPE needs none of these, since it gives a stray token only for a whole word."""
    vocab = ids_by_token(model)
    control = {token.id for token in spec.added_tokens if token.special}
    control.update(model.reserved if isinstance(model, Unigram) else ())
    strays = [token for token in stray_tokens(model) if vocab[token] not in control]
    kept = [token for token, n in vocab.items() if n in needed]
    if isinstance(model, Unigram):
        return [vocab[token] for token in neighbours.around(strays, kept, vocab)]
    return [vocab[token] for token in neighbours.before(strays, kept, vocab, model.prefix)]


def spare_ids(spec: Spec, count: int, used: Iterable[int]) -> list[int]:
    """The `count` ids that are best given up, of those that `used` do not need.

    A token goes only after all that are merged from it. Among those the rarest goes first, as far
    as a vocabulary tells: that of the lowest score, or else of the highest id.
    """
    model, needed = model_of(spec), needed_ids(spec, used)
    spare = {token: n for token, n in ids_by_token(model).items() if n not in needed}
    if len(spare) < count:
        raise InputError(
            f"Only {len(spare):,} tokens of {spec.origin.source or 'the tokenizer'} are not needed "
            f"by the text that is to be kept, and {count:,} were asked for; ask for fewer."
        )
    parents = Parents(spec, model) if isinstance(model, Bpe) else lambda token: set[str]()
    made_of = {token: [p for p in parents(token) if p in spare and p != token] for token in spare}
    children = Counter(parent for made in made_of.values() for parent in made)
    scores = _scores(model)

    def entry(token: str) -> tuple[float, int, str]:
        return scores[spare[token]] if scores else 0.0, -spare[token], token

    leaves = sorted(entry(token) for token in spare if not children[token])
    given_up: list[int] = []
    while len(given_up) < count:
        *_, token = heapq.heappop(leaves)
        given_up.append(spare[token])
        for parent in made_of[token]:
            children[parent] -= 1
            if not children[parent]:
                heapq.heappush(leaves, entry(parent))
    return given_up


def _scores(model: Prunable) -> Sequence[float] | None:
    if isinstance(model, Unigram):
        return [score for _, score in model.tokens]
    return model.scores if isinstance(model, Bpe) else None


def _essential(spec: Spec, model: Prunable) -> Iterator[int]:
    yield from (token.id for token in spec.added_tokens)
    for part in (*spec.post_processor.single, *spec.post_processor.pair):
        yield from () if isinstance(part.content, str) else part.content
    vocab = ids_by_token(model)
    texts = [*spec.config.named_tokens.values(), *_alphabet(model), *stray_tokens(model)]
    if not isinstance(model, WordPiece):
        yield from model.reserved
        texts += [*model.user_defined, *(BYTE_TOKENS if model.byte_fallback else ())]
    if isinstance(model, Unigram):
        yield from () if model.unk_id is None else (model.unk_id,)
        yield from _lowest_scored(model)
    elif model.unk_token is not None:
        texts.append(model.unk_token)
    yield from (vocab[text] for text in texts if text in vocab)


def _lowest_scored(model: Unigram) -> Iterator[int]:
    """An unknown character scores 10 less than these; sentencepiece looks only at plain tokens."""
    scored = [(score, n) for n, (_, score) in enumerate(model.tokens)]
    special = set(model.user_defined)
    plain = [
        (score, n)
        for score, n in scored
        if n not in model.reserved and model.tokens[n][0] not in special
    ]
    return (min(among)[1] for among in (scored, plain) if among)


def _affixes(model: Prunable) -> tuple[str, str]:
    if isinstance(model, Unigram):
        return "", ""
    return model.prefix, model.suffix if isinstance(model, Bpe) else ""


def _alphabet(model: Prunable) -> set[str]:
    """The tokens of one character, in each place of a word."""
    prefix, suffix = _affixes(model)
    return {
        token
        for token in ids_by_token(model)
        for bare in (token, token.removeprefix(prefix))
        if len(bare) == 1 or len(bare.removesuffix(suffix)) == 1
    }


def stray_tokens(model: Prunable) -> Iterator[str]:
    """Those that the alphabet cannot spell. Without one, its text would be unknown."""
    vocab = ids_by_token(model)
    if not isinstance(model, WordPiece) and model.byte_fallback and vocab.keys() >= BYTE_TOKENS:
        return
    if isinstance(model, Bpe) and not model.ignore_merges:
        return  # Merging starts from the alphabet, so no text gives these.
    prefix, suffix = _affixes(model)
    letters = _alphabet(model)
    if not isinstance(model, WordPiece):
        letters = {token for token in letters if vocab[token] not in model.reserved}
    for token in vocab:
        if not (prefix or suffix):
            symbols = list(token)
        elif isinstance(model, WordPiece) and token.startswith(prefix):
            symbols = [prefix + char for char in token.removeprefix(prefix)]
        else:
            symbols = [token[:1], *(prefix + char for char in token[1:])]
            symbols[-1] += suffix
        if not letters.issuperset(symbols):
            yield token
