"""The fields of SentencePiece's ModelProto that decide or state ids and decoded text."""

from functools import cache
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message, message_factory

from isotok.errors import FormatError
from isotok.io.files import read_bytes

_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {
    "bool": _Field.TYPE_BOOL,
    "bytes": _Field.TYPE_BYTES,
    "float": _Field.TYPE_FLOAT,
    "int": _Field.TYPE_INT32,
}

# Each field as (name, number, type, default). Text is declared as bytes, so that bad UTF-8 fails
# in one place of ours whichever protobuf backend is installed.
_MESSAGES: dict[str, list[tuple[str, int, str, str | None]]] = {
    "Piece": [("text", 1, "bytes", None), ("score", 2, "float", None), ("kind", 3, "int", "1")],
    "Trainer": [
        ("model_type", 3, "int", "1"),
        ("vocab_size", 4, "int", None),
        ("whitespace_as_suffix", 24, "bool", None),
        ("byte_fallback", 35, "bool", None),
        ("unk_id", 40, "int", "0"),
        ("bos_id", 41, "int", "1"),
        ("eos_id", 42, "int", "2"),
        ("pad_id", 43, "int", "-1"),
        ("unk_surface", 44, "bytes", r" \342\201\207 "),
        ("bos_piece", 46, "bytes", "<s>"),
        ("eos_piece", 47, "bytes", "</s>"),
        ("pad_piece", 48, "bytes", "<pad>"),
    ],
    "Normalizer": [
        ("charsmap", 2, "bytes", None),
        ("add_dummy_prefix", 3, "bool", "true"),
        ("remove_extra_whitespaces", 4, "bool", "true"),
        ("escape_whitespaces", 5, "bool", "true"),
    ],
    "Model": [
        ("pieces", 1, "Piece", None),
        ("trainer", 2, "Trainer", None),
        ("normalizer", 3, "Normalizer", None),
        ("self_test", 4, "bytes", None),
        ("denormalizer", 5, "Normalizer", None),
    ],
}


@cache
def _model_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="sentencepiece.proto")
    for message_name, fields in _MESSAGES.items():
        described = file.message_type.add(name=message_name)
        for name, number, kind, default in fields:
            described.field.add(
                name=name,
                number=number,
                label=_Field.LABEL_REPEATED if name == "pieces" else _Field.LABEL_OPTIONAL,
                type=_SCALARS.get(kind, _Field.TYPE_MESSAGE),
                type_name=None if kind in _SCALARS else f".{kind}",
                default_value=default,
            )
    # A pool of our own cannot clash with the sentencepiece package's descriptors.
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))


def parse(path: Path) -> Any:
    damaged = FormatError(
        f"{path} is a SentencePiece model that is cut short or damaged; fetch it again."
    )
    try:
        model = _model_class().FromString(read_bytes(path))
    except message.DecodeError as error:
        raise damaged from error
    # The normaliser follows the pieces, so a file cut between two of them parses but lacks it.
    if not model.HasField("normalizer"):
        raise damaged
    return model
