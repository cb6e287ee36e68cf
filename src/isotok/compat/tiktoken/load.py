"""Rank files for `Encoding`'s constructor, from a path or a URL."""

import os
from contextlib import suppress
from pathlib import Path

import orjson

from isotok.compat.tiktoken.openai_public import ranks_of
from isotok.errors import FormatError, UnsupportedError
from isotok.formats.ranks.reader import checked_lines
from isotok.formats.ranks.writer import rank_lines
from isotok.sources.downloads import UnsoundDownloadError, download
from isotok.sources.encodings import fetch, has_hash
from isotok.spec.byte_alphabet import ALPHABET


def read_file(blobpath: str) -> bytes:
    location = os.fspath(blobpath)
    return download(location) if _is_url(location) else Path(location).read_bytes()


def check_hash(data: bytes, expected_hash: str) -> bool:
    return bool(expected_hash) and has_hash(data, expected_hash)


def read_file_cached(blobpath: str, expected_hash: str | None = None) -> bytes:
    """Downloads are kept in tiktoken's cache folder. A local file is always read anew."""
    location = os.fspath(blobpath)
    if _is_url(location):
        with suppress(UnsoundDownloadError):
            return fetch(location, expected_hash)
    elif has_hash(data := read_file(location), expected_hash):
        return data
    raise FormatError(f"{location} does not have the hash {expected_hash}; fetch it again.")


def _is_url(location: str) -> bool:
    if "://" in location and not location.startswith(("http://", "https://")):
        raise UnsupportedError(f"{location} is neither a path nor an HTTP URL; download it first.")
    return "://" in location


def load_tiktoken_bpe(tiktoken_bpe_file: str, expected_hash: str | None = None) -> dict[bytes, int]:
    data = read_file_cached(tiktoken_bpe_file, expected_hash)
    return {token: rank for _, token, rank in checked_lines(data, tiktoken_bpe_file)}


def dump_tiktoken_bpe(bpe_ranks: dict[bytes, int], tiktoken_bpe_file: str) -> None:
    Path(tiktoken_bpe_file).write_bytes(rank_lines(bpe_ranks))


def data_gym_to_mergeable_bpe_ranks(
    vocab_bpe_file: str,
    encoder_json_file: str,
    vocab_bpe_hash: str | None = None,
    encoder_json_hash: str | None = None,
    clobber_one_byte_tokens: bool = False,
) -> dict[bytes, int]:
    """The ranks of GPT-2's pair of files, whose ids must follow the order of the merges."""
    merges = read_file_cached(vocab_bpe_file, vocab_bpe_hash).decode().splitlines()[1:]
    tokens = [*sorted(ALPHABET), *("".join(merge.split()) for merge in merges if merge)]
    ranks = {token: rank for rank, token in enumerate(tokens)}
    listed = orjson.loads(read_file_cached(encoder_json_file, encoder_json_hash))
    for special in ("<|endoftext|>", "<|startoftext|>"):
        listed.pop(special, None)
    if clobber_one_byte_tokens:
        ranks |= {token: rank for token, rank in listed.items() if len(token) == 1}
    if ranks != listed:
        raise AssertionError(
            f"the ids in {encoder_json_file} do not follow the merges in {vocab_bpe_file}."
        )
    return ranks_of(ranks)
