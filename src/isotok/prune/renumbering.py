"""A `Spec` with fewer tokens, or with other ids."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from isotok.spec import (
    Bpe,
    DecoderStep,
    Model,
    SentencePieceDecoder,
    Spec,
    TemplatePart,
    Unigram,
)


def renumbered(spec: Spec, new_ids: Mapping[int, int]) -> Spec:
    """`spec` with only the tokens of `new_ids`, which leads from each old id to its new one.

    Where the ids carry meaning, as ranks or as places in a list, it must keep their order.
    """

    def template(parts: Iterable[TemplatePart]) -> tuple[TemplatePart, ...]:
        return tuple(
            part
            if isinstance(part.content, str)
            else replace(part, content=tuple(new_ids[n] for n in part.content))
            for part in parts
        )

    post = spec.post_processor
    return replace(
        spec,
        model=_model(spec.model, new_ids),
        added_tokens=tuple(replace(token, id=new_ids[token.id]) for token in spec.added_tokens),
        post_processor=replace(post, single=template(post.single), pair=template(post.pair)),
        decoders=spec.decoders and tuple(_decoder(step, new_ids) for step in spec.decoders),
    )


def _model(model: Model, new_ids: Mapping[int, int]) -> Model:
    if isinstance(model, Unigram):
        return replace(
            model,
            tokens=[token for n, token in enumerate(model.tokens) if n in new_ids],
            unk_id=None if model.unk_id is None else new_ids[model.unk_id],
            reserved=_each(model.reserved, new_ids),
        )
    kept = ((token, new_ids[n]) for token, n in model.vocab.items() if n in new_ids)
    vocab = dict(sorted(kept, key=lambda entry: entry[1]))
    if not isinstance(model, Bpe):
        return replace(model, vocab=vocab)
    merges = model.merges and [
        pair
        for pair in model.merges
        if pair[0] in vocab and pair[1] in vocab and model.joined(pair) in vocab
    ]
    scores = model.scores and [score for n, score in enumerate(model.scores) if n in new_ids]
    reserved = _each(model.reserved, new_ids)
    return replace(model, vocab=vocab, merges=merges, scores=scores, reserved=reserved)


def _decoder(step: DecoderStep, new_ids: Mapping[int, int]) -> DecoderStep:
    if not isinstance(step, SentencePieceDecoder):
        return step
    return replace(
        step,
        unk_id=None if step.unk_id is None else new_ids[step.unk_id],
        control_ids=_each(step.control_ids, new_ids),
        byte_ids=_each(step.byte_ids, new_ids),
    )


def _each(ids: frozenset[int], new_ids: Mapping[int, int]) -> frozenset[int]:
    return frozenset(new_ids[n] for n in ids)
