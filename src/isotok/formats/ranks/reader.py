"""tiktoken's rank files: on each line, a token in base64 and its rank, which is also its id."""

import binascii
import codecs
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from isotok import spec
from isotok.arguments import check_type
from isotok.errors import FormatError, InputError, brief
from isotok.formats.config import Settings
from isotok.formats.config.tokens import listed_tokens, wrapping
from isotok.formats.ranks.known import BY_HASH, LINE, KnownRanks
from isotok.io.files import Fields, is_id, read_bytes, read_json
from isotok.io.presence import is_file
from isotok.spec.byte_alphabet import ALPHABET, spell


def rank_spec(
    vocab: Mapping[str, int], pattern: str, added: Sequence[spec.AddedToken]
) -> spec.Spec:
    """What tiktoken does with these ranks, whose tokens are spelled in the byte alphabet."""
    return spec.Spec(
        spec.Bpe(vocab, ignore_merges=True),
        tuple(added),
        pre_tokenizers=(
            spec.Split(spec.Pattern(pattern, "tiktoken"), "Removed", invert=True),
            spec.ByteLevel(),
        ),
        decoders=(spec.NamedDecoder("ByteLevel"),),
        conventions=spec.TIKTOKEN,
    )


def read_ranks(
    path: Path, settings: Settings, pattern: str | None, special_tokens: Mapping[str, int] | None
) -> spec.Spec:
    data = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    # A known file stays known after an editor or Git has changed its line ends.
    known = BY_HASH.get(hashlib.sha256(data.replace(b"\r\n", b"\n").strip() + b"\n").hexdigest())
    if is_file(companion_path(path)):
        known = _companion(read_json(companion_path(path)))
    elif known:
        return build(path, parse(data), known, settings, pattern, special_tokens)
    vocab = _parse_checked(data, path)
    if known is None:
        if pattern is None:
            raise InputError(
                f"{path} holds no split pattern and is not a vocabulary we know; pass pattern=... "
                "(--pattern on the command line), or fetch the file again if it may be cut short."
            )
        known = KnownRanks("", pattern, dict, config={})
    return build(path, vocab, known, settings, pattern, special_tokens)


def companion_path(path: Path) -> Path:
    """Where `convert` puts what a rank file cannot hold, as `tiktoken.Encoding`'s arguments."""
    return path.with_name(path.name + ".json")


def _companion(fields: Fields) -> KnownRanks:
    listing = fields.child("special_tokens")
    ids = {text: listing.need(text, int) for text in listing.values if text}
    return KnownRanks("", fields.need("pat_str", str), lambda: ids)


def build(
    path: Path,
    vocab: Mapping[str, int],
    known: KnownRanks,
    settings: Settings,
    pattern: str | None,
    special_tokens: Mapping[str, int] | None,
) -> spec.Spec:
    """The caller's pattern and special tokens win over the config's, and those over `known`."""
    listed = listed_tokens(settings) if special_tokens is None else []
    if special_tokens is not None or not listed:
        ids = known.special_tokens() if special_tokens is None else _checked(special_tokens)
        # Qwen's code normalises the whole text before it looks for special tokens.
        listed = [spec.AddedToken(n, text, True, known.nfc) for text, n in ids.items()]
    _check_free_ids(path, vocab, listed)
    texts = {token.content for token in listed}
    named = {name: text for name, text in known.config.items() if text in texts}
    result = replace(
        rank_spec(vocab, known.pattern if pattern is None else pattern, listed),
        normalizers=(spec.UnicodeForm("NFC"),) if known.nfc else (),
        config=spec.Config(named),
        origin=spec.Origin(format="tiktoken", files=(str(path), *settings.paths)),
    )
    return replace(
        result, post_processor=wrapping(result, settings, bos="bos_token" in named, eos=False)
    )


def parse(data: bytes) -> dict[str, int]:
    return {spell(token): rank for token, rank in _entries(data)}


def _parse_checked(data: bytes, path: Path) -> dict[str, int]:
    vocab: dict[str, int] = {}
    ranks: set[int] = set()
    for number, token, rank in checked_lines(data, path):
        if rank in ranks or vocab.setdefault(spell(token), rank) != rank:
            raise _bad_line(path, number, "repeats an earlier token or rank")
        ranks.add(rank)
    check_bytes(vocab, path)
    return vocab


def _entries(data: bytes) -> Iterator[tuple[bytes, int]]:
    """Each token and its rank, from lines that are known to be sound."""
    words = data.split()
    return zip(map(binascii.a2b_base64, words[::2]), map(int, words[1::2]), strict=True)


def checked_lines(data: bytes, source: object) -> Iterator[tuple[int, bytes, int]]:
    """Each line's number, token and rank."""
    for number, line in enumerate(data.removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        try:
            if not LINE.fullmatch(line) and line.strip():
                raise ValueError(line)
            yield from ((number, *entry) for entry in _entries(line))
        except ValueError:
            raise _bad_line(source, number, "is not a token in base64 and its rank") from None


def _bad_line(source: object, number: int, problem: str) -> FormatError:
    return FormatError(f"{source}: line {number:,} {problem}; repair the file or fetch it again.")


def check_bytes(vocab: Mapping[str, int], path: Path) -> None:
    for byte, token in enumerate(ALPHABET):
        if token not in vocab:
            raise FormatError(
                f"{path} has no token for the byte 0x{byte:02X}, so it cannot encode every text; "
                "fetch it again if it is cut short, or else give all 256 bytes a rank."
            )


def _checked(special_tokens: Mapping[str, int]) -> Mapping[str, int]:
    check_type("special_tokens", special_tokens, Mapping, "a dict from each text to its id")
    for text, token_id in special_tokens.items():
        if not (isinstance(text, str) and text and is_id(token_id)):
            raise InputError(
                f"special_tokens maps {brief(text)} to {brief(token_id)}; it must map non-empty "
                "strings to ids of 0 or more."
            )
    return special_tokens


def _check_free_ids(path: Path, vocab: Mapping[str, int], added: Sequence[spec.AddedToken]) -> None:
    taken = {token.id for token in added}.intersection(vocab.values())
    for token in added:
        if token.id in taken and vocab.get(spell(token.content.encode())) != token.id:
            raise InputError(
                f"The special token {brief(token.content)} has the id {token.id}, which is the "
                f"rank of another token in {path}; give it a free id."
            )
