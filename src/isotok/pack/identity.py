"""A hash of all that decides which ids a tokenizer gives a text.

Packs store it, so it must not change between releases. Fields at their default are left out, so
that `Spec` can gain new ones.
"""

import hashlib
import struct
from typing import Any
from weakref import WeakKeyDictionary

import orjson
import xxhash

from isotok.arguments import check_type
from isotok.cache import images
from isotok.cache.folder import limit
from isotok.cache.keys import key_of
from isotok.spec import Spec, Unigram, stored
from isotok.spec.control_tokens import control_tokens
from isotok.tokenizer import Tokenizer, core_of

_known: WeakKeyDictionary[Tokenizer, tuple[str, str | None]] = WeakKeyDictionary()


def tokenizer_hash(spec: Spec) -> str:
    """Paths, decoders, chat templates and the file's layout play no part.

    Nor does the template, whose ids the manifest lists where they were asked for.
    """
    check_type("spec", spec, Spec, "a tokenizer's .spec")
    model = _plain(spec.model)
    if isinstance(spec.model, Unigram):
        model["pieces"] = [text for text, _ in spec.model.tokens]
        model["scores"] = [score for _, score in spec.model.tokens]
    if "scores" in model:
        # Libraries differ in how they print a float.
        model["scores"] = struct.pack(f"<{len(model['scores'])}d", *model["scores"])
    added = sorted(spec.added_tokens, key=lambda token: token.id)
    canonical = orjson.dumps(
        [spec.conventions, added, spec.normalizers, spec.pre_tokenizers, model],
        default=_plain,
        option=orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_SORT_KEYS,
    )
    return f"sha256:{hashlib.sha256(canonical).hexdigest()}"


def control_checksum(spec: Spec) -> str | None:
    """Of the control tokens that lack the special flag, if any. The hash does not cover them."""
    unflagged = control_tokens(spec) - {each.content for each in spec.added_tokens if each.special}
    return xxhash.xxh3_128_hexdigest(orjson.dumps(sorted(unflagged))) if unflagged else None


def hashes_of(tokenizer: Tokenizer) -> tuple[str, str | None]:
    """Both of the above. They need the whole `Spec`, so they are kept, also beside its image."""
    if tokenizer not in _known:
        image = core_of(tokenizer).key
        key = key_of("hashes of", image) if image and limit() else None
        hashes = images.read(key) if key else None
        if hashes is None:
            hashes = tokenizer_hash(tokenizer.spec), control_checksum(tokenizer.spec)
            if key:
                images.write(key, hashes)
        _known[tokenizer] = hashes
    return _known[tokenizer]


def _plain(value: Any) -> Any:
    return value.hex() if isinstance(value, bytes) else stored.to_json(value, defaults=False)
