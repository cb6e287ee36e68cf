"""A SentencePiece .model file with fewer tokens, for the library that wrote it."""

from collections.abc import Mapping
from pathlib import Path

from isotok.formats.sentencepiece.proto import parse


def pruned_model(path: Path, new_ids: Mapping[int, int]) -> bytes:
    """Fields that isotok does not know stay as they are."""
    model = parse(path)
    kept = [piece.SerializeToString() for n, piece in enumerate(model.pieces) if n in new_ids]
    del model.pieces[:]
    for piece in kept:
        model.pieces.add().MergeFromString(piece)
    model.trainer.vocab_size = len(kept)
    for name in ("unk_id", "bos_id", "eos_id", "pad_id"):
        setattr(model.trainer, name, new_ids.get(getattr(model.trainer, name), -1))
    # sentencepiece refuses a model that splits these sample texts in another way.
    model.ClearField("self_test")
    return bytes(model.SerializeToString())
