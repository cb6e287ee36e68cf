"""The tokenizer that `extend` starts from: whether it will do, and what holds it back."""

from collections.abc import Mapping
from dataclasses import replace

from isotok.compile.pre_tokenizers import model_spells_bytes
from isotok.corpus.sources import StrPath
from isotok.errors import UnsupportedError
from isotok.extendable import why_not_extendable, with_listed_merges
from isotok.spec import Bpe, Spec, UnicodeForm
from isotok.spec.byte_alphabet import ALPHABET, reads_as_other_bytes, unspell
from isotok.token_groups import is_fragment
from isotok.tokenizer import Tokenizer, load
from isotok.train import patterns
from isotok.train.pieces import PieceCounter

_AWKWARD_TEXTS = ("Aa  ﬁ e\u0301 \xe9\r\n", " \t\0\x04\x7f\xa0\u200d😀", "a\u2581b")


def load_base(base: Tokenizer | StrPath, way_out: str = "use isotok train") -> Tokenizer:
    """The base as tokenizer.json holds it, where merges are listed."""
    tokenizer = base if isinstance(base, Tokenizer) else load(base)
    spec = tokenizer.spec
    if reason := why_not_extendable(spec):
        raise UnsupportedError(f"{_name(spec)} {reason}; {way_out}.")
    try:
        listed = with_listed_merges(spec)
        return tokenizer if listed is spec else Tokenizer(listed)
    except UnsupportedError as error:
        raise UnsupportedError(
            f"{_name(spec)} cannot be extended, since {error}; use the model's tokenizer.json, "
            "or a folder that has it."
        ) from error


def model_of(spec: Spec) -> Bpe:
    """Of a base, or of what was made from one."""
    assert isinstance(spec.model, Bpe)
    return spec.model


def holding_added_tokens(spec: Spec) -> Bpe:
    """The model with the added tokens in it, or tokenizers would move them past the new ones."""
    model = model_of(spec)

    def spells_other_text(content: str) -> bool:
        return reads_as_other_bytes(content) and not is_fragment(unspell(content) or b"")

    # No merge leads to them. Only a model that looks whole words up could give one for other text.
    held = {
        token.content: token.id
        for token in spec.added_tokens
        if not (model.ignore_merges and spells_other_text(token.content))
    }
    return replace(
        model, vocab={**model.vocab, **{t: n for t, n in held.items() if t not in model.vocab}}
    )


def without_composing(spec: Spec) -> tuple[Spec, list[str]]:
    """`spec` without its NFC or NFKC step, and a note if it had one."""
    forms = [s for s in spec.normalizers if isinstance(s, UnicodeForm) and s.form.endswith("C")]
    if not forms:
        return spec, []
    return replace(spec, normalizers=tuple(s for s in spec.normalizers if s not in forms)), [
        f"The base's {forms[0].form} normaliser is left out. Text that is not in {forms[0].form} "
        "gets other ids than the model has seen, in every script."
    ]


def cut_at_marks(spec: Spec, letters: Mapping[str, str]) -> dict[str, str]:
    """Those of `letters`, by script, that the pattern parts from a mark after them."""
    counter = PieceCounter(replace(spec, normalizers=()), 1)

    def pieces(text: str) -> int:
        return counter.count_sentences([text]).total()

    return {s: char for s, char in letters.items() if pieces(f"{char}\u0301{char}") > pieces(char)}


def widen(spec: Spec, letters: Mapping[str, str]) -> Spec | None:
    """`spec` with marks kept in the words of these scripts; None if its pattern has no way."""
    wider = patterns.keeping_marks(spec, letters)
    try:
        return None if cut_at_marks(wider, letters) else wider
    except UnsupportedError:
        return None


def _name(spec: Spec) -> str:
    return spec.origin.source or "The base"


def loss(spec: Spec) -> str | None:
    """How `spec` fails to decode a text to itself, if it does."""
    if model_spells_bytes(spec) and (absent := {*ALPHABET} - model_of(spec).vocab.keys()):
        return f"it has no token for {len(absent)} of the 256 bytes"
    if forms := [step.form for step in spec.normalizers if isinstance(step, UnicodeForm)]:
        return f"text comes back in {forms[-1]}"
    tokenizer = Tokenizer(spec)
    for text in _AWKWARD_TEXTS:
        if (back := tokenizer.decode(tokenizer.encode(text))) != text:
            return f"{text!r} comes back as {back!r}"
    return None
