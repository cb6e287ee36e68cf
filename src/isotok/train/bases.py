"""The tokenizer that `extend` starts from: whether it will do, and what holds it back."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace

from isotok import formats
from isotok.byte_alphabet import ALPHABET
from isotok.errors import UnsupportedError
from isotok.sarf import morpheme_map
from isotok.spec import Bpe, Spec, UnicodeForm
from isotok.splits import model_spells_bytes
from isotok.tokenizer import Tokenizer, load
from isotok.train import patterns
from isotok.train.files import PathLike, Reading, TextFile
from isotok.train.progress import Progress
from isotok.train.words import PieceCounter

# A Hindi word of letters and vowel signs.
_MARKED_WORD = "किताब"
# Cuts at marks are worth a note if they add this share to the pieces.
_NOTICEABLE = 0.02
_AWKWARD_TEXTS = ("Aa  ﬁ e\u0301 \xe9\r\n", " \t\0\x04\x7f\xa0\u200d😀", "a\u2581b")


def load_base(base: Tokenizer | PathLike) -> Tokenizer:
    """The base as tokenizer.json holds it, where merges are listed."""
    tokenizer = base if isinstance(base, Tokenizer) else load(base)
    spec = tokenizer.spec
    model, name = model_of(spec), _name(spec)
    if morpheme_map(spec) is not None:
        raise UnsupportedError(
            f"{name} is a SARF tokenizer, whose map would have to grow too; use isotok train."
        )
    if not (model_spells_bytes(spec) or model.byte_fallback) or model.prefix or model.suffix:
        raise UnsupportedError(
            f"{name} is neither a plain byte-level BPE nor one with byte fallback, so it cannot "
            "be extended without loss; use isotok train."
        )
    if spec.reference == "tokenizers":
        return tokenizer
    with tempfile.TemporaryDirectory() as folder:
        try:
            formats.convert(spec, "hf", folder)
        except UnsupportedError as error:
            raise UnsupportedError(
                f"{name} cannot be extended, since {error.__cause__}; use the model's "
                "tokenizer.json as the base."
            ) from error
        return Tokenizer(replace(formats.read(folder), origin=spec.origin))


def model_of(spec: Spec) -> Bpe:
    if not isinstance(spec.model, Bpe):
        raise UnsupportedError(
            f"{_name(spec)} is a {type(spec.model).__name__} tokenizer, and "
            "only BPE can be extended; use isotok train."
        )
    return spec.model


def prepare(base: Tokenizer, keep_marks: bool, keep_normalizer: bool) -> tuple[Spec, list[str]]:
    """The steps of the extended tokenizer, and notes on how they differ from the base's."""
    spec, notes = base.spec, []
    forms = [step for step in spec.normalizers if isinstance(step, UnicodeForm)]
    if composing := [] if keep_normalizer else [s for s in forms if s.form in ("NFC", "NFKC")]:
        spec = replace(spec, normalizers=tuple(s for s in spec.normalizers if s not in composing))
        notes.append(
            f"The base's {composing[0].form} normaliser is left out, so that any text decodes to "
            f"itself. Text that is not in {composing[0].form} gets other ids than before; "
            "--keep-normalizer keeps it."
        )
    if keep_marks and _cuts_at_marks(spec):
        if _cuts_at_marks(spec := patterns.keeping_marks(spec)):
            raise UnsupportedError(
                f"{_name(spec)} cuts words at marks, but not with a \\p{{L}}+ that isotok can "
                "widen; edit its pattern, or leave out --keep-marks."
            )
    elif keep_marks:
        notes.append("The base keeps marks with their letters already; its pattern is unchanged.")
    if loss := _loss(spec):
        notes.append(f"Like the base, the result does not decode every text to itself: {loss}.")
    return spec, notes


def _name(spec: Spec) -> str:
    return spec.origin.source or "The base"


def _cuts_at_marks(spec: Spec) -> bool:
    return PieceCounter(spec, 1).count_sentences([_MARKED_WORD]).total() > 1


def _loss(spec: Spec) -> str | None:
    if model_spells_bytes(spec) and (absent := {*ALPHABET} - model_of(spec).vocab.keys()):
        return f"it has no token for {len(absent)} of the 256 bytes"
    tokenizer = Tokenizer(spec)
    for text in _AWKWARD_TEXTS:
        if (back := tokenizer.decode(tokenizer.encode(text))) != text:
            return f"{text!r} comes back as {back!r}"
    return None


def floor_note(
    base: Tokenizer, result: Spec, files: Sequence[TextFile], threads: int, progress: Progress
) -> list[str]:
    """Says what floor the base's cuts at marks set for these files, if it is worth saying."""
    steps = replace(result, splits=base.spec.splits)
    if not _cuts_at_marks(steps) or _cuts_at_marks(kept := patterns.keeping_marks(steps)):
        return []
    reading = Reading(files, "Counting pieces", progress, passes=2)
    floor, lifted = (
        PieceCounter(s, threads).count_files(files, reading).total() for s in (steps, kept)
    )
    if floor <= (1 + _NOTICEABLE) * lifted:
        return []
    return [
        "The base's pattern cuts words at vowel signs and other marks, so with it no vocabulary "
        f"gets the training text below {floor:,} tokens. --keep-marks "
        f"{'lowers' if steps == result else 'has lowered'} that floor to {lifted:,}."
    ]
