"""The error for a binary file that holds no tokenizer, such as a model's weights."""

import codecs
import re
from pathlib import Path

from isotok.errors import FormatError

_UNPACK = "unpack it first"
_WEIGHTS = "give the folder that holds the model's tokenizer"
_TOKENIZER = "give a tokenizer's file or folder"
# How each starts, what it is, and the way out.
_KINDS = (
    (rb"PK\x03\x04", "a zip archive, as PyTorch's weights are", _WEIGHTS),
    (rb'....\0\0\0\0\{[\s"}]', "a safetensors file of weights", _WEIGHTS),
    (rb"\x80[\x02-\x05]", "a Python pickle, as PyTorch's older weights are", _WEIGHTS),
    (rb"\x89HDF|\x93NUMPY", "a file of arrays", _WEIGHTS),
    (rb"(?:lmgg|fmgg|tjgg).[\0-\3]\0\0", "a GGML model, from before GGUF", "convert it to GGUF"),
    (rb"\x1f\x8b", "a gzip file", _UNPACK),
    (rb"\x28\xb5\x2f\xfd|\xfd7zXZ|BZh[1-9]1AY|7z\xbc\xaf", "a compressed file", _UNPACK),
    (rb".{257}ustar[\0 ]", "a tar archive", _UNPACK),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", "an image", _TOKENIZER),
    (rb"%PDF-[12]\.", "a PDF document", _TOKENIZER),
    (rb"PAR1\x15", "a Parquet table", _TOKENIZER),
)
_CONTROLS = re.compile(rb"[\0-\x08\x0e-\x1a]")


def refuse_binary(path: Path, head: bytes) -> None:
    """Returns if `head` may start a text, in whatever encoding."""
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return
    known = (kind for start, *kind in _KINDS if re.match(start, head, re.DOTALL))
    what, way_out = next(known, (None, _TOKENIZER))
    # A vocab.txt may well have control characters among its tokens.
    if what or (path.suffix != ".txt" and _CONTROLS.search(head)):
        raise FormatError(
            f"{path} is {what or 'a binary file'}, and not a GGUF file, a SentencePiece model or "
            f"a tokenizer in JSON or text; {way_out}."
        )
