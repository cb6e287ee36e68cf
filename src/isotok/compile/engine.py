"""Turns a `Spec` into the native engine."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from types import UnionType

from isotok import _native, spec, unicode
from isotok.arguments import check_type
from isotok.compile.limits import check_limits
from isotok.compile.normalizers import compile_normalizers
from isotok.compile.pre_tokenizers import (
    compile_pre_tokenizers,
    model_spells_bytes,
    split_isolates_chinese,
)
from isotok.compiled import Compiled
from isotok.errors import FormatError, UnsupportedError, brief
from isotok.spec.control_tokens import control_tokens
from isotok.spec.frozen import Merges
from isotok.spec.models import UNKNOWN_PENALTY
from isotok.unicode.charset import from_text, ranges

_PARTS: dict[str, type | UnionType] = {
    "model": spec.Model,
    "post_processor": spec.PostProcessor,
    "conventions": spec.Conventions,
    "config": spec.Config,
}
_LISTS: dict[str, type | UnionType] = {
    "added_tokens": spec.AddedToken,
    "normalizers": spec.NormalizerStep,
    "pre_tokenizers": spec.PreTokenizerStep,
    "decoders": spec.DecoderStep,
}


def compile_spec(description: spec.Spec) -> tuple[Compiled, _native.Engine]:
    try:
        compiled = _compile(description)
        return compiled, compiled.engine()
    except (FormatError, UnsupportedError) as error:
        if not description.origin.files:
            raise
        raise type(error)(f"{description.origin.files[0]}: {error}") from None


def _compile(description: spec.Spec) -> Compiled:
    _check_types(description)
    check_limits(description)
    model = description.model
    normalizers = compile_normalizers(description.normalizers)
    # The reference looks for a normalised token, and decodes it, in its normalised form.
    of_tokens = [step for step in normalizers if not isinstance(step, _native.Rewrite)]
    added = [
        (token, _native.normalize(of_tokens, token.content) if token.normalized else token.content)
        for token in description.added_tokens
    ]
    vocabulary = _native.Vocabulary(
        model.tokens if isinstance(model, spec.Unigram) else _as_dict(model.vocab),
        {token.id: text for token, text in reversed(added)},
    )
    if isinstance(model, spec.Unigram):
        unk_id = model.unk_id
    else:
        unk_id = None if model.unk_token is None else vocabulary.find(model.unk_token)
    findable = [(token, text) for token, text in added if token.in_text]
    for token, text in findable:
        check_findable(token.content, text)
    findable[:0] = _user_defined(description, vocabulary)
    verbatim = description.conventions.verbatim_added_tokens
    special = {token.content for token in description.added_tokens if token.special}
    control = special if verbatim else control_tokens(description)
    tokens = [token for token, _ in (*added, *findable)]
    control_ids = {token.id for token in tokens if token.content in control}
    ordinary_ids = {token.content: token.id for token in tokens if token.id not in control_ids}
    unspellable = {token.content for token in tokens if not token.in_text}
    built_model = _model(description, vocabulary, unk_id, [] if verbatim else list(control_ids))
    added_tokens = partial(_added_tokens, description.conventions, control_ids)
    pipeline = (
        added_tokens(pair for pair in findable if not pair[0].normalized),
        _engine_normalizers(description) or normalizers,
        added_tokens(pair for pair in findable if pair[0].normalized),
        compile_pre_tokenizers(description),
        built_model,
        *_post_processor(description.post_processor),
    )
    return Compiled(
        vocabulary, normalizers, built_model, unk_id, pipeline, ordinary_ids, unspellable
    )


def _check_types(description: spec.Spec) -> None:
    """A caller may have made it, and a step of an unknown type would be passed over."""
    for name, kind in _PARTS.items():
        check_type(f"A Spec's {name}", getattr(description, name), kind, "one of isotok.spec's")
    for name, kind in _LISTS.items():
        items = getattr(description, name)
        if items is not None or name != "decoders":
            check_type(f"A Spec's {name}", items, tuple | list, "a tuple")
            for item in items:
                check_type(f"Each of a Spec's {name}", item, kind, "one of isotok.spec's")


def check_findable(content: str, normalized: str) -> None:
    """tokenizers finds an empty one everywhere: it splits ASCII apart, and crashes on the rest."""
    if content and not normalized:
        raise UnsupportedError(
            f"The normaliser deletes all of the added token {brief(content)}; remove that token, "
            "or set its normalized to false."
        )


def _engine_normalizers(description: spec.Spec) -> list[_native.Normalizer] | None:
    """The normalisers less what the pre-tokenizer takes over, or None if it takes nothing."""
    if not split_isolates_chinese(description):
        return None
    *others, bert = description.normalizers
    assert isinstance(bert, spec.BertNormalizer)
    return compile_normalizers([*others, replace(bert, handle_chinese_chars=False)])


def with_post_processor(compiled: Compiled, post: spec.PostProcessor) -> Compiled:
    """The same tables under other templates."""
    arguments = _post_processor(post)
    return compiled._replace(pipeline=(*compiled.pipeline[: -len(arguments)], *arguments))


def _post_processor(post: spec.PostProcessor) -> tuple[object, ...]:
    trims = [trim.add_prefix_space for trim in post.trims]
    return _template(post.single), _template(post.pair), trims, *post.around_text()


def _template(parts: Iterable[spec.TemplatePart]) -> list[tuple[int, tuple[int, ...], int]]:
    return [
        ("AB".index(part.content), (), part.type_id)
        if isinstance(part.content, str)
        else (2, part.content, part.type_id)
        for part in parts
    ]


def _as_dict(vocab: Mapping[str, int]) -> dict[str, int]:
    return vocab if isinstance(vocab, dict) else dict(vocab)


def _added_tokens(
    conventions: spec.Conventions,
    control_ids: set[int],
    tokens: Iterable[tuple[spec.AddedToken, str]],
) -> _native.AddedTokens:
    fields = [
        (text, t.id, t.id in control_ids, t.single_word, t.lstrip, t.rstrip) for t, text in tokens
    ]
    is_ascii = conventions.strips_ascii_only
    stripped = from_text(" \t\n\v\f\r") if is_ascii else unicode.char_set("rust_space")
    word, space = (
        [(start, stop, 1) for start, stop in ranges(chars)]
        for chars in (unicode.char_set("rust_word"), stripped)
    )
    return _native.AddedTokens(fields, word, space, conventions.longest_added_first)


def _user_defined(
    description: spec.Spec, vocabulary: _native.Vocabulary
) -> Iterator[tuple[spec.AddedToken, str]]:
    """sentencepiece's BPE finds these first and never merges them, just like added tokens."""
    if isinstance(description.model, spec.Bpe):
        for text in description.model.user_defined:
            if (token_id := vocabulary.find(text)) is not None:
                yield spec.AddedToken(token_id, text, normalized=True), text


def _model(
    description: spec.Spec, vocabulary: _native.Vocabulary, unk_id: int | None, control: list[int]
) -> _native.Model:
    match model := description.model:
        case spec.Bpe():
            return _native.Bpe(
                vocabulary,
                control,
                merges=model.merges.as_parsed() if isinstance(model.merges, Merges) else None,
                scores=model.scores or (),
                byte_level=model_spells_bytes(description),
                unknown=unk_id,
                drop_unknown=description.conventions.drops_unknown and model.unk_token is None,
                keep_gaps=description.conventions.keeps_gaps,
                fuse_unknown=model.fuse_unk,
                byte_fallback=model.byte_fallback,
                ignore_merges=model.ignore_merges,
                prefix=model.prefix,
                suffix=model.suffix,
                reserved=list(model.reserved),
            )
        case spec.Unigram():
            scores_whole_text = description.conventions.scores_whole_text
            scores, unknown_score = _unigram_scores(model, vocabulary, scores_whole_text)
            return _native.Unigram(
                vocabulary,
                control,
                scores=scores,
                unknown=unk_id,
                unknown_score=unknown_score,
                byte_fallback=model.byte_fallback,
                scores_whole_text=scores_whole_text,
                reserved=list(model.reserved),
            )
        case spec.WordPiece():
            return _native.WordPiece(vocabulary, control, unk_id, model.prefix, model.max_chars)
        case spec.WordLevel():
            return _native.WordLevel(vocabulary, control, unk_id)


def _unigram_scores(
    model: spec.Unigram, vocabulary: _native.Vocabulary, scores_whole_text: bool
) -> tuple[list[float], float]:
    """Each token's score, and that of an unknown character."""
    scores = [score for _, score in model.tokens]
    if model.unk_score is not None:
        return scores, model.unk_score
    if not scores_whole_text:
        return scores, min(scores, default=0.0) - UNKNOWN_PENALTY
    user_defined = {vocabulary.find(text) for text in model.user_defined}
    others = user_defined | model.reserved
    lowest = min((score for id_, score in enumerate(scores) if id_ not in others), default=0.0)
    for token_id in user_defined:
        if token_id is not None:
            # Above any path through ordinary tokens, whose scores are log probabilities.
            scores[token_id] = 0.1 * (len(model.tokens[token_id][0].encode()) - 1)
    return scores, lowest - UNKNOWN_PENALTY
