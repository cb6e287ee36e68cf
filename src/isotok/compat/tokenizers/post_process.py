"""`Tokenizer.post_process`, which takes Encodings where every other call takes texts."""

from isotok.compat.tokenizers.compiled import Compiled
from isotok.compat.tokenizers.encoding import Encoding, own_tokens
from isotok.compat.tokenizers.layout import Settings, lay_out_lengths


def post_process(compiled: Compiled, texts: list[Encoding], settings: Settings) -> Encoding:
    """The native layout decides how much of each text stays, and how wide the padding is.

    The parts are joined by `merge`, since a text may bring windows of its own along.
    """
    post = compiled.tokenizer.spec.post_processor
    rows = lay_out_lengths(list(map(len, texts)), settings, compiled.tokenizer)
    sequences = rows.row("sequence_ids", 0)
    texts = [text._with() for text in texts]
    for sequence, text in enumerate(texts):
        if cut := settings.truncation:
            text.truncate(sequences.count(sequence), cut.stride, cut.direction)
        if compiled.has_post_processor or len(texts) > 1:
            texts[sequence] = _as_sequence(compiled, text, sequence, settings.add_special_tokens)
    parts = []
    for part in post.single if len(texts) == 1 else post.pair:
        if isinstance(part.content, str):
            text = texts[part.content == "B"]
            type_ids = [part.type_id] * len(text) if compiled.has_post_processor else text.type_ids
            parts.append(text._with(token_type_ids=type_ids))
        elif settings.add_special_tokens:
            tokens = [compiled.template_tokens[token_id] for token_id in part.content]
            parts.append(own_tokens(list(part.content), tokens, part.type_id, attended=True))
    merged = Encoding.merge(parts, growing_offsets=False)
    if pad := settings.padding:
        longest = len(merged) if pad.length is None else 0
        [width] = lay_out_lengths([longest], Settings(padding=pad)).widths()
        merged.pad(width, pad.direction, pad.pad_id, pad.pad_type_id, pad.pad_token)
    return merged


def _as_sequence(compiled: Compiled, text: Encoding, sequence: int, adds: bool) -> Encoding:
    if adds and compiled.post_processors & {"BertProcessing", "RobertaProcessing"}:
        # These two take all that they are given for plain text, also earlier padding.
        zeros, ones = [0] * len(text), [1] * len(text)
        text = text._with(special_tokens_mask=zeros, attention_mask=ones, ranges={})
    if compiled.resets_type_ids(adds):
        text = text._with(token_type_ids=[0] * len(text))
    windows = text.overflowing
    if compiled.has_post_processor:
        windows = [_as_sequence(compiled, window, sequence, adds) for window in windows]
    return text._with(
        offset_mapping=compiled.tokenizer._engine.trim_spans(text.tokens, text.offsets),
        ranges=text._kept("ranges") | {sequence: range(len(text))},
        overflowing=windows,
    )
