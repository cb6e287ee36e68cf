"""A spec's decoder steps as a chain of transducers. This defines what decoding gives.

Llama 2's chain takes the tokens "▁a", "<0xC3>", "<0xA9>" through Replace (" a", "<0xC3>",
"<0xA9>"), ByteFallback (" a", "é"), Fuse (" aé") and Strip ("aé").
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from isotok import spec
from isotok.decoding import characters, edits, steps
from isotok.decoding.lexicon import Lexicon
from isotok.decoding.steps import Step

BYTE_LEVEL = spec.NamedDecoder("ByteLevel")
BYTE_FALLBACK = spec.NamedDecoder("ByteFallback")
FUSE = spec.NamedDecoder("Fuse")


class Chain:
    def __init__(self, links: Iterable[Step]) -> None:
        self.links = list(links)

    def feed(self, tokens: list[str], final: bool) -> str:
        for link in self.links:
            tokens = link.feed(tokens, final)
        return "".join(tokens)

    def idle(self) -> bool:
        for link in self.links:  # noqa: SIM110 (a generator costs as much as the whole check)
            if not link.idle():
                return False
        return True

    def fork(self) -> "Chain":
        return Chain(link.fork() for link in self.links)


def build_chain(
    decoders: Sequence[spec.DecoderStep] | None, lexicon: Lexicon, *, lossless: bool
) -> Chain:
    """A chain in its starting state; fork it for each use."""
    if decoders is None:
        return Chain([steps.EachToken(edits.SPACED)])
    links: list[Step] = []
    fused = False
    for position, step in enumerate(decoders, 1):
        if step != FUSE:
            by_token = partial(_by_token, step, lexicon, lossless, position == len(decoders))
            links += _by_part(step, by_token) if fused else [by_token()]
        fused = fused or step in (FUSE, BYTE_LEVEL) or isinstance(step, spec.SentencePieceDecoder)
    return Chain(links)


def _by_token(step: spec.DecoderStep, lexicon: Lexicon, lossless: bool, ends_chain: bool) -> Step:
    match step:
        case spec.NamedDecoder("ByteLevel"):
            return characters.ByteLevel(lossless, lexicon.skipped_tokens_divide)
        case spec.NamedDecoder():
            return characters.ByteFallback(lossless)
        case spec.SentencePieceDecoder():
            return characters.SentencePiece(
                lossless, lexicon.skipped_tokens_divide, step, *lexicon.fixed_tokens(step)
            )
        case spec.SuffixDecoder():
            return steps.Suffixes(step.suffix, ends_chain=ends_chain)
        case spec.CtcDecoder():
            return steps.Ctc(step)
        case _:
            return steps.EachToken(edits.edit(step))


def _by_part(step: spec.DecoderStep, by_token: Callable[[], Step]) -> list[Step]:
    """`step` for the one token that is left after fusing, which is both the first and the last."""
    match step:
        case spec.StripDecoder():
            return [steps.Trim(step)]
        case spec.Rewrite(mapping):
            return [steps.Substitute(steps.Keys(mapping, edits.edit(step).first))]
        case spec.Replace(spec.Pattern(old, "literal"), new) if old:
            return _in_turn([(old, new)])
        case spec.Metaspace():
            return _in_turn([(step.replacement, " " if step.prepend_scheme == "never" else "")])
        case spec.SuffixDecoder():
            return _in_turn([(step.suffix, "")])
        case spec.WordPieceDecoder():
            return _in_turn(edits.CLEANUP if step.cleanup else [])
        case spec.CtcDecoder(pad, delimiter, cleanup) if delimiter or not cleanup:
            return _in_turn([(pad, ""), *edits.CLEANUP, (delimiter, " ")][: None if cleanup else 1])
        case spec.NamedDecoder("ByteFallback"):
            return [steps.Whole(by_token(), longest=len("<0x00>"))]
        case _:
            return [steps.Whole(by_token())]


def _in_turn(replacements: Iterable[tuple[str, str]]) -> list[Step]:
    return [
        steps.Substitute(steps.Keys({old: new}, edits.replace(old, new)))
        for old, new in replacements
    ]
