"""The ids that a base's model has never seen, each with ids that it knows and that spell the same.

They are the new tokens, and old ones that the base's own steps kept out of reach. Qwen3 has a token
"ไม่", but its pattern cuts before the tone mark, so the model only ever saw "ไม" and that mark.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import orjson

from isotok.compile.normalizers import normalizer
from isotok.compile.pre_tokenizers import model_spells_bytes
from isotok.errors import IsotokError
from isotok.io.files import read_text
from isotok.io.presence import is_file
from isotok.sources.folder import NEW_TOKENS
from isotok.spec import ByteLevel, Metaspace, Spec
from isotok.spec.byte_alphabet import unspell
from isotok.tokenizer import Tokenizer
from isotok.train.bases import model_of
from isotok.train.pieces import BYTES
from isotok.train.scripts import JOINERS, Scripts, whole_characters

Replacements = dict[int, list[int]]


def replacements(base: Tokenizer, result: Spec, widened: Mapping[str, str]) -> Replacements:
    """New ids first. `widened` has a letter of each script that the pattern was widened for."""
    model = model_of(base.spec)
    unseen = {*_kept_whole(base.spec, result, widened), *_no_longer_normalised(base, result)}
    tokens = [token for token, n in model_of(result).vocab.items() if n >= base.vocab_size]
    tokens += sorted(unseen, key=model.vocab.__getitem__)
    merges = [pair for pair in model.merges or () if "".join(pair) not in unseen]
    # Without any step, a model takes text in its own spelling.
    seen = Tokenizer(Spec(replace(model, merges=merges, ignore_merges=False)))
    ids = map(model_of(result).vocab.__getitem__, tokens)
    return dict(zip(ids, seen.encode_batch(tokens, threads=1).tolist(), strict=True))


def _token_bytes(spec: Spec) -> Iterator[tuple[str, bytes]]:
    """Each token that a merge may give."""
    added, byte_level = {token.content for token in spec.added_tokens}, model_spells_bytes(spec)
    for token in model_of(spec).vocab:
        if len(token) > 1 and token not in added:
            yield token, (unspell(token) or b"") if byte_level else token.encode()


def _no_longer_normalised(base: Tokenizer, result: Spec) -> Iterator[str]:
    dropped = [step for step in base.spec.normalizers if step not in result.normalizers]
    normalize = normalizer(dropped)
    for token, data in _token_bytes(base.spec) if dropped else ():
        if normalize(text := whole_characters(data)[1]) != text:
            yield token


def _kept_whole(base: Spec, result: Spec, widened: Mapping[str, str]) -> Iterator[str]:
    """The tokens that the base's pattern cuts in any text, and the result's does not."""
    if not widened:
        return
    scripts, before, after = Scripts(widened), _splitter(base), _splitter(result)
    ends, starts = defaultdict(list, {b"": [""]}), defaultdict(list, {b"": [""]})
    for char in [*scripts.characters(), *JOINERS]:
        for size in range(1, len(data := char.encode())):
            starts[data[:size]].append(char)
            ends[data[size:]].append(char)
    for token, data in _token_bytes(base):
        if data.isascii() or not scripts.owns_bytes(data):
            continue
        # Where a token begins or ends inside a character, any that fits may stand there.
        end, text, start = whole_characters(data)
        texts = [first + text + last for first, last in product(ends[end], starts[start])]
        in_words = (letter + text for letter in ("", *widened.values()) for text in texts)
        if not _any_whole(before, texts) and _any_whole(after, in_words):
            yield token


def _splitter(spec: Spec) -> Tokenizer:
    """Splits as in the middle of a text, where no space is put first."""
    steps = (
        replace(step, add_prefix_space=False) if isinstance(step, ByteLevel) else step
        for step in spec.pre_tokenizers
        if not isinstance(step, Metaspace)
    )
    return Tokenizer(Spec(BYTES, pre_tokenizers=tuple(steps)))


def _any_whole(splitter: Tokenizer, texts: Iterable[str]) -> bool:
    return any(len(splitter.split(text)) == 1 for text in texts)


def earlier_replacements(base: Tokenizer) -> tuple[Replacements, list[str]]:
    """What the extension that made `base` listed, and a note if that cannot be read."""
    files = base.spec.origin.files
    if not files or not is_file(path := Path(files[0]).with_name(NEW_TOKENS)):
        return {}, []
    try:
        listed = {int(key): [*map(int, ids)] for key, ids in orjson.loads(read_text(path)).items()}
    except (IsotokError, ValueError, TypeError, AttributeError):
        return {}, [f"{path} is no map of ids, so the new one covers this extension alone."]

    def spelled(ids: Sequence[int]) -> bytes | None:
        known = all(0 <= n < base.vocab_size and base.id_to_token(n) is not None for n in ids)
        return b"".join(map(base.token_bytes, ids)) if known else None

    # A run that was killed between its files, or another tokenizer, may have left other entries.
    return {n: ids for n, ids in listed.items() if spelled([n]) == spelled(ids) is not None}, []


def listing(earlier: Replacements, latest: Mapping[int, Sequence[int]]) -> bytes:
    """Both extensions in the first base's ids, so that no entry depends on another."""
    later = {n: [old for m in ids for old in earlier.get(m, [m])] for n, ids in latest.items()}
    return orjson.dumps(earlier | later, option=orjson.OPT_NON_STR_KEYS | orjson.OPT_APPEND_NEWLINE)
