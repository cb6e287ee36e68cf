"""llama.cpp's four models, each with the steps before it."""

import struct
from collections.abc import Mapping
from dataclasses import replace

from isotok import spec, unicode
from isotok.formats.gguf.pre_tokenizers import PreTokenizer
from isotok.formats.gguf.tokens import FOUND_IN_TEXT, PREFIX, Kind, Tokens
from isotok.formats.merge_order import merged
from isotok.io.files import MAX_ID
from isotok.spec import METASPACE
from isotok.spec.byte_alphabet import BYTE_TOKENS
from isotok.spec.frozen import Merges
from isotok.spec.models import UNKNOWN_PENALTY
from isotok.unicode.charset import ranges

_ESCAPE = spec.Replace(spec.Pattern(" ", "literal"), METASPACE)
# Work grows with the square of these tokens' sizes. Gemma's longest run has 31 line breaks.
_MOST_LINE_BREAKS, _MOST_SQUARED_SIZES = 256, 1 << 26


def bpe(tokens: Tokens, rule: PreTokenizer, dialect: spec.Dialect, name: str | None) -> spec.Spec:
    listed = tokens.metadata.texts(PREFIX + "merges")
    if listed is None and name != "kimi-k2":
        raise tokens.metadata.damaged("has a BPE tokenizer without merges")
    # Of a merge that is listed twice, the first counts.
    merges = Merges(list(dict.fromkeys(listed or ())))
    model = spec.Bpe(
        tokens.vocab, merges, ignore_merges=rule.ignore_merges, byte_fallback=not rule.byte_level
    )
    splits = tuple(spec.Split(spec.Pattern(source, dialect)) for source in rule.patterns)
    if rule.byte_level:
        return spec.Spec(model, pre_tokenizers=(*splits, spec.ByteLevel()))
    if name == "gemma4":
        _check_line_breaks(tokens, merges)
    return spec.Spec(model, normalizers=(_ESCAPE,), pre_tokenizers=splits)


def _check_line_breaks(tokens: Tokens, merges: Merges) -> None:
    """llama.cpp takes a run of them whole if it is a token. Gemma's merges do the same."""
    listed = (merge for merge in merges.as_parsed() if merge[:1] == "\n")
    ranks = {tuple(merge.split(" ")): rank for rank, merge in enumerate(listed)}
    for n, text in enumerate(tokens.texts):
        if text[0] != "\n" or text.strip("\n") or tokens.kinds.get(n) == Kind.USER_DEFINED:
            continue
        if len(text) > _MOST_LINE_BREAKS:
            raise tokens.unsupported(f"a token of over {_MOST_LINE_BREAKS} line breaks")
        if len(merged(list(text), ranks.get)) > 1:
            raise tokens.unsupported(f"a token of {len(text)} line breaks that no merge gives")


def sentencepiece(tokens: Tokens, unk_id: int | None, prefixed: bool) -> spec.Spec:
    _check_characters(tokens)
    # Where llama.cpp has no bytes to fall back on, it aborts.
    has_bytes = unk_id is None or tokens.vocab.keys() >= BYTE_TOKENS
    model = spec.Bpe(
        tokens.vocab,
        scores=tokens.scores(),
        unk_token=None if has_bytes else tokens.texts[unk_id or 0],
        byte_fallback=True,
    )
    prefix = [spec.Prepend(METASPACE)] * prefixed
    return spec.Spec(model, normalizers=(*prefix, _ESCAPE))


def _check_characters(tokens: Tokens) -> None:
    """llama.cpp merges strings, so it can build on a character that has no id. We merge ids."""
    vocab = tokens.vocab
    strays = set("".join(vocab)).difference(vocab, " ")
    for n, text in enumerate(tokens.texts if strays else ()):
        for char, rest in ((text[0], text[1:]), (text[-1], text[:-1])):
            is_merged = char in strays and (rest in vocab or rest in strays)
            is_found_first = tokens.kinds.get(n) in FOUND_IN_TEXT and METASPACE not in text
            if is_merged and not is_found_first:
                raise tokens.unsupported(f"the token {text!r} but none for {char!r}")


def word_piece(tokens: Tokens, unk_id: int) -> spec.Spec:
    """The file writes "▁un" and "able" for BERT's "un" and "##able"."""
    spans = ranges(tuple(unicode.table("llama_cpp")["alone"]))
    # Punctuation as a class keeps the pattern short.
    alone = r"\p{P}" + "".join(rf"\x{{{start:X}}}-\x{{{stop - 1:X}}}" for start, stop in spans)
    words = spec.Pattern(rf"[{alone}]|[^\s{alone}]+", "llama.cpp")
    return spec.Spec(
        spec.WordPiece(tokens.vocab, tokens.texts[unk_id], prefix="", max_chars=MAX_ID),
        normalizers=(spec.CharFilter("LowercaseBase"),),
        pre_tokenizers=(
            spec.Split(words, "Removed", invert=True),
            spec.Metaspace(split=False, doubles=True),
        ),
    )


def unigram(tokens: Tokens, unk_id: int, prefixed: bool) -> spec.Spec:
    scores, user_defined = tokens.scores(), tokens.ids(Kind.USER_DEFINED)
    lowest = min((score for n, score in enumerate(scores) if n not in tokens.kinds), default=0.0)
    (unk_score,) = struct.unpack("f", struct.pack("f", lowest - UNKNOWN_PENALTY))
    for n in user_defined:
        scores[n] = 0.0
    reserved = frozenset(tokens.kinds.keys() - tokens.ids(Kind.USER_DEFINED, Kind.UNUSED))
    model = spec.Unigram(
        list(zip(tokens.texts, scores, strict=True)), unk_id, reserved=reserved, unk_score=unk_score
    )
    words = [spec.Metaspace(prepend_scheme="never")] * _has_independent_words(model, tokens.vocab)
    normalizers = _unigram_normalizers(tokens, [tokens.texts[n] for n in user_defined], prefixed)
    return spec.Spec(model, normalizers=normalizers, pre_tokenizers=tuple(words))


def _has_independent_words(model: spec.Unigram, vocab: Mapping[str, int]) -> bool:
    """Whether the best path through a text is that through each of its words.

    Every path must pass each metaspace, and no sum may be rounded. A 32-bit score of a half or more
    is a multiple of 2**-24, so 64 bits hold sums of up to 2**29.
    """
    return vocab.get(METASPACE) not in {None, model.unk_id, *model.reserved} and not any(
        0 < abs(score) < 0.5 or (text.rfind(METASPACE) > 0 and n not in model.reserved)
        for n, (text, score) in enumerate(model.tokens)
    )


def _unigram_normalizers(
    tokens: Tokens, user_defined: list[str], prefixed: bool
) -> tuple[spec.NormalizerStep, ...]:
    charsmap = tokens.metadata.blob(PREFIX + "precompiled_charsmap")
    if wide := next((text for text in user_defined if not text.isascii()), None):
        raise tokens.unsupported(
            f"a Unigram model with the user-defined token {wide!r}, for which llama.cpp breaks up "
            "other characters that start with the same byte"
        )
    if sum(len(text) ** 2 for text in user_defined) > _MOST_SQUARED_SIZES:
        raise tokens.unsupported("a Unigram model with too many long user-defined tokens")
    # llama.cpp keeps even the start of such a token from the charsmap.
    starts = sorted({text[: n + 1] for text in user_defined for n in range(len(text))})
    mapping = spec.SentencePieceNormalizer(charsmap, tuple(starts), False, False, False)
    if not tokens.metadata.switch(PREFIX + "remove_extra_whitespaces", False):
        prefix = [spec.Replace(spec.Pattern(r"\A(?= *[^ ])", "llama.cpp"), " ")] * prefixed
        return (mapping, *prefix, _ESCAPE)
    squeezing = replace(mapping, add_dummy_prefix=True, remove_extra_whitespaces=True)
    # sentencepiece leaves spaces in a row alone if they come from one replacement.
    replacements = charsmap[4 + int.from_bytes(charsmap[:4], "little") :]
    if b"  " in replacements or any(" " in text for text in user_defined):
        return mapping, replace(squeezing, charsmap=b"", protected=()), _ESCAPE
    return squeezing, _ESCAPE
