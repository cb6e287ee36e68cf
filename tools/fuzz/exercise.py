"""Uses a tokenizer in every way that reaches native code, and checks what must always hold."""

import contextlib
import re

from isotok import IsotokError, UnsupportedError
from isotok.spec import Unigram
from tests.support import random_pipelines, streaming
from tests.support.shortcuts import SHORTCUTS, with_shortcuts

_ODD = ["\0", "\r\n", "\ud800", "\ufffd", "\U0010ffff", "\ue000", "\U0010fffd", "\xff"]
_ODD += ["\u200d", "\u1100\u1161\u11a8", "\ufdfa", "\U0001f1e6", "\u0344", "ß", "\u0600", "\x85"]
_ODD += ["'s", "'ll", "'RE", " \n", ".\n/"]
# Around the widths of vectors, cache keys, blocks and small counters.
RUNS = [2, 3, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257]
LONG_RUNS = [1023, 1024, 4095, 4097, 16_385, 33_000, 66_000]
# CPython stores one, two or four bytes a character, and each has its own native path.
WIDEST = "\x7f\xff\uffff\U0010ffff\U0010ffff"


def tolerant():
    """A refusal is a right answer to a damaged file; any other exception is a finding."""
    return contextlib.suppress(IsotokError)


def text(rng, words, runs=RUNS):
    parts = [random_pipelines.text(rng, 12, words) for _ in range(rng.randint(1, 4))]
    for _ in range(rng.randint(0, 3)):
        unit = rng.choice([*words, *_ODD, *random_pipelines.LETTERS, chr(rng.randrange(0x110000))])
        parts.append(unit[:8] * rng.choice([1, rng.choice(runs)]))
    rng.shuffle(parts)
    return narrowed("".join(parts), rng.choice(WIDEST))


def narrowed(text, widest):
    return re.sub(f"[^\0-{widest}]+", "", text)


def words_of(rng, tok, count=8):
    model = tok.spec.model
    tokens = [piece[0] for piece in model.tokens] if isinstance(model, Unigram) else [*model.vocab]
    added = (token.content for token in tok.spec.added_tokens)
    return [*rng.sample(tokens, min(count, len(tokens))), *added]


def _check_same_ids(rng, tok, texts, rows, special):
    plain = with_shortcuts(tok, **SHORTCUTS["none"])
    assert [plain.encode(one, parse_special=special) for one in texts] == rows, "shortcuts differ"
    for one in texts[:4]:
        fast, slow = (each.encode_with_offsets(one, parse_special=special) for each in (tok, plain))
        assert fast == slow, "offsets differ with the shortcuts off"
    other = with_shortcuts(tok, **SHORTCUTS[rng.choice(["small blocks", *SHORTCUTS])])
    batch = other.encode_batch(texts, parse_special=special, threads=rng.randint(1, 3))
    assert batch.tolist() == rows, "a batch differs"
    assert tok.encode_batch(texts, parse_special=special).tolist() == rows, "a warm batch differs"
    counts = tok.count_batch(texts, parse_special=special, threads=1)
    assert counts.tolist() == [*map(len, rows)], "counts differ"


def _check_offsets(tok, one, ids, special):
    same, spans = tok.encode_with_offsets(one, parse_special=special)
    assert same == ids, "ids with offsets differ"
    assert all(0 <= start <= end <= len(one) for start, end in spans), "a span is outside the text"


def _check_windows(rng, tok, texts):
    inputs = tok(
        texts[0][:60],
        texts[-1][:60],
        max_length=rng.randint(1, 24),
        stride=rng.randint(0, 3),
        truncation=rng.choice([True, "only_first", "only_second"]),
        truncation_side=rng.choice(["left", "right"]),
        return_overflowing_tokens=True,
        return_offsets_mapping=rng.choice([True, "bytes"]),
        return_tensors=rng.choice([None, "np"]),
        parse_special=False,
    )
    assert len(inputs.word_ids(-1)) == len(inputs.offset_mapping[-1]), "fields differ in length"


def _check_cut(rng, tok, one, ids, special):
    cut = tok.safe_cut(one, rng.randint(0, len(one)))
    if cut:
        halves = [one[:cut], one[cut:]]
        batch = tok.encode_batch(halves, parse_special=special, continues=[False, True], threads=1)
        assert batch.ids.tolist() == ids, "a safe cut changes the ids"


def _check_stream(rng, tok, ids):
    skip = rng.random() < 0.3
    whole = tok.decode(ids, skip_special_tokens=skip)
    assert streaming.streamed(tok, [], ids, skip_special_tokens=skip) == whole, "a stream differs"
    cut = rng.randint(0, len(ids))
    streaming.streamed(tok, ids[:cut], ids[cut:])
    tok.decode_bytes(ids)
    for token_id in ids[:3]:
        tok.token_bytes(token_id)
        tok.token_to_id(tok.id_to_token(token_id))


def _encode_every_way(rng, tok, one, special):
    ids = tok.encode(one, parse_special=special)
    _check_offsets(tok, one, ids, special)
    _check_cut(rng, tok, one, ids, special)
    tok.split(one, parse_special=special)
    tok.normalize(one)
    tok.encode_guarded(one, [sorted(rng.choices(range(len(one) + 1), k=2))])
    return ids


def exercise(rng, tok, rounds=3, long=False):
    words, special = words_of(rng, tok), rng.random() < 0.6
    texts = [text(rng, words) for _ in range(rounds)] + [text(rng, words, LONG_RUNS)] * long
    check_decoding(rng, tok, check_encoding(rng, tok, texts, special))


def check_encoding(rng, tok, texts, special):
    """Returns rows of ids to decode."""
    encoded, pairs = {}, []
    for one in texts:
        with tolerant():
            encoded[one] = _encode_every_way(rng, tok, one, special)
    try:
        _check_same_ids(rng, tok, [*encoded], [*encoded.values()], special)
    except UnsupportedError as error:
        # This limit holds for each segment, and other block sizes make other segments.
        if "256 times as long" not in str(error):
            raise
    with tolerant():
        tok.count_pieces(texts, threads=1)
        tok.encode_with_offsets(texts[0], add_special_tokens=True)
        pairs.append(tok.encode(texts[0], texts[:2][-1], add_special_tokens=True))
    with tolerant():
        _check_windows(rng, tok, texts)
    return [*encoded.values(), *pairs]


def check_decoding(rng, tok, rows):
    drawn = [rng.choices(range(min(tok.vocab_size, 1000) + 1), k=8) for _ in range(2)]
    for ids in [*rows, *drawn]:
        with tolerant():
            _check_stream(rng, tok, ids[:40])
        with tolerant():
            tok.decode(ids)
