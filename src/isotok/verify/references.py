"""Each format's reference library, loaded from the tokenizer's own files."""

import base64
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any

from isotok.errors import IsotokError, UnsupportedError
from isotok.extras import require
from isotok.formats import own_json, read
from isotok.formats.ranks.known import ENCODINGS
from isotok.formats.tokenizer_json.reader import read_tokenizer_json
from isotok.formats.tokenizer_json.writer import tokenizer_json
from isotok.io.files import read_json, read_text
from isotok.sarf.reference import rewritings
from isotok.sarf.steps import morpheme_map, without_morphemes
from isotok.spec import Bpe, Spec, Split
from isotok.verify import llama_cpp


@dataclass(frozen=True)
class Reference:
    """Another implementation of a tokenizer.

    `encode_batch` recognises special tokens where the library can, and applies no template, padding
    or truncation. `decode` keeps special tokens where the library can.
    """

    name: str
    encode_batch: Callable[[Sequence[str]], list[list[int]]]
    decode: Callable[[Sequence[int]], str]
    # Where the library reads them itself: the ids around a text, and those of "bos" and its kin.
    template: list[int] | None = None
    named_ids: Mapping[str, int] | None = None


def open_reference(spec: Spec) -> Reference:
    """The library that `spec` follows, reading the files that `spec` was read from."""
    if not spec.origin.files:
        raise UnsupportedError(
            "This tokenizer was not read from a file, so no reference can load it; save it, and "
            "verify what isotok.load gives for that folder."
        )
    if spec.origin.format == own_json.NAME:
        raise UnsupportedError(
            f"{spec.origin.files[0]} is in isotok's own format, which no other library reads; "
            "verify the tokenizer that it was saved from, or compare the two with --against."
        )
    try:
        return _with_rewriting(
            spec, _OPENERS[spec.conventions.library](spec, Path(spec.origin.files[0]))
        )
    except IsotokError:
        raise
    except Exception as error:  # tokenizers raises plain Exception.
        raise UnsupportedError(
            f"{spec.conventions.library} cannot load {spec.origin.files[0]} ({error}), "
            "so there is nothing to compare with; give `isotok verify` another file of the model "
            "with --against."
        ) from error


def _with_rewriting(spec: Spec, bare: Reference) -> Reference:
    morphemes = morpheme_map(spec)
    if morphemes is None:
        return bare
    rewrite, restore = rewritings(spec, morphemes)
    return Reference(
        f"{bare.name} on text rewritten by re",
        lambda texts: bare.encode_batch([rewrite(text) for text in texts]),
        lambda ids: restore(bare.decode(ids)),
    )


def library(module: str) -> ModuleType:
    return require(module, extra="verify", purpose="Comparing with the reference")


def open_auto_tokenizer(source: str | Path, revision: str | None = None) -> Any:
    auto = library("transformers").AutoTokenizer
    try:
        return auto.from_pretrained(source, revision=revision, trust_remote_code=False)
    except Exception as error:  # It has no error type of its own.
        reason = str(error).strip().partition("\n")[0]
        raise UnsupportedError(
            f"transformers cannot load {source} ({reason}); leave out --against to compare "
            "with the reference."
        ) from error


def release(package: str) -> str:
    return f"{package} {version(package)}"


def _tokenizers(spec: Spec, path: Path) -> Reference:
    tokenizers = library("tokenizers")
    if spec.origin.format in ("vocab.json", "vocab.txt"):
        tokenizer = _around_vocabulary(tokenizers, spec)
    else:
        tokenizer = tokenizers.Tokenizer.from_str(_as_configured(path))
    tokenizer.no_padding()
    tokenizer.no_truncation()

    def encode_batch(texts: Sequence[str]) -> list[list[int]]:
        rows = tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [row.ids for row in rows]

    return Reference(
        release("tokenizers"),
        encode_batch,
        lambda ids: tokenizer.decode(ids, skip_special_tokens=False),
    )


def _around_vocabulary(tokenizers: ModuleType, spec: Spec) -> Any:
    """These files hold no pipeline. tokenizers reads them itself, and gets the rest from `spec`."""
    tokenizer = tokenizers.Tokenizer.from_str(tokenizer_json(spec).decode())
    given, files = tokenizer.model, spec.origin.files
    if isinstance(spec.model, Bpe):
        options = {"unk_token": given.unk_token, "end_of_word_suffix": given.end_of_word_suffix}
        tokenizer.model = given.from_file(*files[:2], **{k: v for k, v in options.items() if v})
    else:
        tokenizer.model = given.from_file(files[0], unk_token=given.unk_token)
    return tokenizer


def _as_configured(path: Path) -> str:
    """The file, with just those parts replaced that its config changes. `facts` checks these."""
    alone, whole = read_tokenizer_json(read_json(path)), read(path)
    if morphemes := morpheme_map(whole):
        whole = without_morphemes(whole, morphemes)
    if replace(whole, config=alone.config, origin=alone.origin) == alone:
        return read_text(path)
    before, after = (json.loads(tokenizer_json(each)) for each in (alone, whole))
    changed = {part: value for part, value in after.items() if value != before[part]}
    return json.dumps(json.loads(read_text(path)) | changed)


def _tiktoken(spec: Spec, path: Path) -> Reference:
    encoding = _encoding(spec, path)
    # Qwen's code puts text in NFC first. Python's NFC changes with its version, so this takes the
    # one that Qwen's tokenizer.json runs.
    prepare = library("tokenizers").normalizers.NFC().normalize_str if spec.normalizers else str
    return Reference(
        release("tiktoken"),
        lambda texts: [encoding.encode(prepare(text), allowed_special="all") for text in texts],
        encoding.decode,
    )


def _encoding(spec: Spec, path: Path) -> Any:
    tiktoken = library("tiktoken")
    # A rank file holds neither of these. Only for its own encodings does tiktoken know them.
    pattern = next(step.pattern.source for step in spec.pre_tokenizers if isinstance(step, Split))
    special_tokens = {token.content: token.id for token in spec.added_tokens}
    known = ENCODINGS.get(spec.origin.source)
    if known and (known.pattern, known.special_tokens()) == (pattern, special_tokens):
        return tiktoken.get_encoding(spec.origin.source)
    # tiktoken's own loader would answer from its cache after the file has changed.
    entries = (line.split() for line in read_text(path).splitlines() if line.strip())
    ranks = {base64.b64decode(token): int(rank) for token, rank in entries}
    return tiktoken.Encoding(
        path.name, pat_str=pattern, mergeable_ranks=ranks, special_tokens=special_tokens
    )


def _sentencepiece(spec: Spec, path: Path) -> Reference:
    processor = library("sentencepiece").SentencePieceProcessor(model_file=str(path))
    return Reference(
        release("sentencepiece"),
        lambda texts: [processor.encode(text) for text in texts],
        lambda ids: processor.decode(list(ids)),
    )


def _mistral_common(spec: Spec, path: Path) -> Reference:
    tekken = library("mistral_common.tokens.tokenizers.tekken")
    tokenizer = tekken.Tekkenizer.from_file(path)
    return Reference(
        release("mistral-common"),
        lambda texts: [tokenizer.encode(text, bos=False, eos=False) for text in texts],
        lambda ids: tokenizer.decode(list(ids), tekken.SpecialTokenPolicy.KEEP),
    )


def _llama_cpp(spec: Spec, path: Path) -> Reference:
    llama = llama_cpp.open_llama_cpp(spec, path)
    ids = {name: llama.named_id(name) for name in ("bos", "eos", "sep", "pad", "mask")}
    return Reference(
        f"llama.cpp ({llama.library})",
        llama.encode,
        partial(llama_cpp.decode, llama, spec),
        llama.encode([""], add_special=True)[0],
        ids,
    )


_OPENERS = {
    "llama.cpp": _llama_cpp,
    "tokenizers": _tokenizers,
    "tiktoken": _tiktoken,
    "sentencepiece": _sentencepiece,
    "mistral-common": _mistral_common,
}
