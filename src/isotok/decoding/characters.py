"""The decoder steps that put bytes together into characters."""

import codecs
import string
from collections.abc import Mapping
from typing import Self

from isotok import spec
from isotok.decoding.edits import RAW_BYTE
from isotok.decoding.steps import Step
from isotok.spec.byte_alphabet import level_bytes, unspell

REPLACEMENT = "\ufffd"

# tokenizers reads the two digits with Rust's integer parser, which also takes a plus sign.
BYTE_SPELLINGS = {
    f"<0x{high}{low}>": bytes([int(high + low, 16)])
    for high in string.hexdigits + "+"
    for low in string.hexdigits
}


class Assembler(Step):
    """A step that holds bytes until it knows whether they are valid UTF-8.

    A `lossless` one gives invalid bytes as lone surrogates in place of U+FFFD.
    """

    def __init__(self, lossless: bool) -> None:
        self._lossless = lossless
        self._held = b""
        # Whether the bytes that were held at the last fork turned out valid; None until known.
        self.verdict: bool | None = None

    def idle(self) -> bool:
        return not self._held

    def fork(self) -> Self:
        self.verdict = None
        return super().fork()

    def hold(self, data: bytes) -> None:
        """Go on from idle as if it had read `data`, and given none of it yet."""
        self._held = data

    def assume(self, valid: bool | None) -> None:
        """Prepare to end as if the held bytes were `valid`, leaving out an unfinished character."""
        if valid:
            self._held = b""

    def _decode(self, data: bytes, errors: str, final: bool) -> str:
        data = self._held + data
        text, used = codecs.utf_8_decode(data, errors, final)
        if text and self._held and self.verdict is None:
            self.verdict = data.startswith(text[0].encode(errors="surrogatepass"))
        self._held = data[used:]
        return text


class ByteLevel(Assembler):
    """With `empty_divides`, no character spans an empty token."""

    def __init__(self, lossless: bool, empty_divides: bool) -> None:
        super().__init__(lossless)
        self._errors = "surrogateescape" if lossless else "replace"
        self._empty_divides = empty_divides

    def feed(self, items: list[str], final: bool) -> list[str]:
        if self._empty_divides and "" in items:
            parts = [self._decode(level_bytes(token), self._errors, not token) for token in items]
            return [*parts, self._decode(b"", self._errors, final)]
        data = unspell("".join(items))
        if data is None:
            data = b"".join(map(level_bytes, items))
        return [self._decode(data, self._errors, final)]


class ByteFallback(Assembler):
    """A run of byte tokens is one token if all of it is valid, and else a U+FFFD for each byte."""

    def __init__(self, lossless: bool) -> None:
        super().__init__(lossless)
        self._run = bytearray()
        self._spoiled = False

    def idle(self) -> bool:
        return not self._run

    def feed(self, items: list[str], final: bool) -> list[str]:
        output: list[str] = []
        for token in items:
            if byte := BYTE_SPELLINGS.get(token):
                self._run += byte
                continue
            if self._run:
                output += self._end_run()
            output.append(token)
        return output + self._end_run() if final and self._run else output

    def fork(self) -> Self:
        twin = super().fork()
        twin._run = self._run.copy()
        return twin

    def hold(self, data: bytes) -> None:
        self._run += data

    def assume(self, valid: bool | None) -> None:
        if valid:
            del self._run[codecs.utf_8_decode(self._run, "replace", False)[1] :]
        self._spoiled = valid is False and bool(self._run)

    def _end_run(self) -> list[str]:
        run, self._run = self._run, bytearray()
        text = run.decode(errors="surrogateescape")
        valid = not self._spoiled and not RAW_BYTE.search(text)
        if self.verdict is None:
            self.verdict = valid
        return [text] if valid or self._lossless else [REPLACEMENT] * len(run)


class SentencePiece(Assembler):
    """sentencepiece's decoder. `surfaces` has the text of the control and unknown tokens."""

    def __init__(
        self,
        lossless: bool,
        empty_divides: bool,
        step: spec.SentencePieceDecoder,
        surfaces: Mapping[str, str],
        byte_tokens: Mapping[str, bytes],
    ) -> None:
        super().__init__(lossless)
        self._empty_divides = empty_divides
        self._surfaces, self._byte_tokens = surfaces, byte_tokens
        self._drops_every_metaspace = step.remove_extra_whitespaces
        # Whether a metaspace at the head of the next token is dropped.
        self._at_start = step.add_dummy_prefix or step.remove_extra_whitespaces

    def idle(self) -> bool:
        return not self._held and not self._at_start

    def feed(self, items: list[str], final: bool) -> list[str]:
        output = []
        for token in items:
            if byte := self._byte_tokens.get(token):
                self._at_start = False
                output.append(self._bytes(byte, final=False))
                continue
            if self._held and (token or self._empty_divides):
                output.append(self._bytes(b"", final=True))
            output.append(self._token(token))
        return [*output, self._bytes(b"", final=True)] if final else output

    def _bytes(self, data: bytes, final: bool) -> str:
        text = self._decode(data, "surrogateescape", final)
        return text if self._lossless else RAW_BYTE.sub(REPLACEMENT, text)

    def _token(self, token: str) -> str:
        text = self._surfaces.get(token)
        if text is None:
            if self._at_start and token.startswith(spec.METASPACE):
                token, self._at_start = token[1:], self._drops_every_metaspace
            text = token.replace(spec.METASPACE, " ")
        if text:
            self._at_start = False
        return text
