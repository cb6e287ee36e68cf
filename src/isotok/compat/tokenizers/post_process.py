"""`Tokenizer.post_process`, which takes Encodings where every other call takes texts."""

from isotok.compat.tokenizers.encoding import Encoding, changed, own_tokens
from isotok.compat.tokenizers.layout import Settings, lay_out_lengths
from isotok.compat.tokenizers.pipeline import Pipeline


def post_process(pipeline: Pipeline, texts: list[Encoding], settings: Settings) -> Encoding:
    """The native layout decides how much of each text stays, where it goes, and the padding.

    The parts are joined by `merge`, since a text may bring windows of its own along.
    """
    engine, adds = pipeline.core.engine, settings.add_special_tokens
    rows = lay_out_lengths(list(map(len, texts)), settings, engine)
    sequences = rows.row("sequence_ids", 0)
    texts = list(map(changed, texts))
    for sequence, text in enumerate(texts):
        if cut := settings.truncation:
            text.truncate(sequences.count(sequence), cut.stride, cut.direction)
        if pipeline.has_post_processor or len(texts) > 1:
            texts[sequence] = _as_sequence(pipeline, text, sequence, adds)
    # In this row, one token stands for each whole text.
    frame = lay_out_lengths([1] * len(texts), Settings(add_special_tokens=adds), engine)
    columns = (frame.row(name, 0) for name in ("token_indices", "input_ids", "token_type_ids"))
    parts = []
    for index, token_id, type_id in zip(*columns, strict=True):
        if index is None:
            token = pipeline.template_tokens[token_id]
            parts.append(own_tokens([token_id], [token], type_id, attended=True))
        elif pipeline.has_post_processor:
            parts.append(changed(texts[index], token_type_ids=[type_id] * len(texts[index])))
        else:
            parts.append(texts[index])
    merged = Encoding.merge(parts, growing_offsets=False)
    if pad := settings.padding:
        longest = len(merged) if pad.length is None else 0
        [width] = lay_out_lengths([longest], Settings(padding=pad)).widths()
        merged.pad(width, pad.direction, pad.pad_id, pad.pad_type_id, pad.pad_token)
    return merged


def _as_sequence(pipeline: Pipeline, text: Encoding, sequence: int, adds: bool) -> Encoding:
    if adds and pipeline.post_processors & {"BertProcessing", "RobertaProcessing"}:
        # These two take all that they are given for plain text, also earlier padding.
        zeros, ones = [0] * len(text), [1] * len(text)
        text = changed(text, special_tokens_mask=zeros, attention_mask=ones, ranges={})
    if pipeline.resets_type_ids(adds):
        text = changed(text, token_type_ids=[0] * len(text))
    windows = text.overflowing
    if pipeline.has_post_processor:
        windows = [_as_sequence(pipeline, window, sequence, adds) for window in windows]
    spans = pipeline.core.engine.trim_spans(text.tokens, text.offsets)
    text = changed(text, offset_mapping=spans, overflowing=windows)
    text.set_sequence_id(sequence)
    return text
