"""From a source or a pickle to compiled tables: mapped from the cache, or made and kept there."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from isotok.cache import images
from isotok.cache.folder import limit
from isotok.cache.keys import FileKeys, key_of
from isotok.compiled import Compiled
from isotok.core import Core
from isotok.errors import SourceError
from isotok.lazy_spec import LazySpec, Portable, Skeleton, from_portable
from isotok.sources.locate import Located, check_source, is_encoding, locate

if TYPE_CHECKING:
    from isotok.spec import Spec


class _Image(NamedTuple):
    compiled: Compiled
    skeleton: Skeleton
    format: str
    # The origin's, from the main file's folder.
    files: tuple[str, ...]


def from_spec(spec: "Spec", skeleton: Skeleton | None = None) -> Core:
    from isotok.compile.engine import compile_spec

    compiled, engine = compile_spec(spec)
    origin = spec.origin.source, spec.origin.format, spec.origin.files, spec.origin.revision
    return Core(compiled, engine, LazySpec(compiled, origin, spec, skeleton))


def edited(core: Core, spec: "Spec") -> Core:
    """`spec` is `core`'s, or its skeleton, with other added tokens, config or post-processor."""
    from isotok.spec.control_tokens import control_tokens

    compiled, old = core.compiled, core.skeleton
    if spec.post_processor != old.post_processor:
        from isotok.compile.engine import with_post_processor

        compiled = with_post_processor(compiled, spec.post_processor)
    lazy_spec = core.lazy_spec.with_settings(compiled, spec)
    # All that the tables take from a config is which tokens are control tokens.
    if spec.added_tokens != old.added_tokens or control_tokens(spec) != control_tokens(old):
        return from_spec(lazy_spec.whole())
    return Core(compiled, compiled.engine(), lazy_spec)


def from_source(
    source: str | os.PathLike[str],
    revision: str | None,
    pattern: str | None,
    special_tokens: Mapping[str, int] | None,
) -> Core:
    check_source(source, revision, pattern)
    name, file_keys = os.fspath(source), FileKeys()
    options = (pattern, special_tokens) if limit() and _is_plain(special_tokens) else None
    for found in [None] if is_encoding(source) else _places(source, revision, bool(options)):
        key = options and _key(file_keys, name, found, options)
        if core := _mapped(key, name, found):
            return core
    from isotok.formats.reading import read_located

    core = from_spec(read_located(source, found, pattern, special_tokens))
    settled = options and _key(file_keys, name, found, options)
    # Reading fetches more of a commit's files. A local file that changed meanwhile is of no key.
    if not settled or (settled != key and not (found and found.folder.revision)):
        return core
    core.key = settled
    _keep(settled, core, found)
    return core


def pickled(core: Core) -> tuple[Portable, tuple[Any, ...]]:
    """The arguments of `from_pickle`, which need no cache."""
    portable = core.lazy_spec.portable()
    if core.key and limit() and images.read(key := key_of(data=portable)) != core.key:
        # So that workers map the image that this process has.
        images.write(key, core.key)
    return portable, core.lazy_spec.origin


def from_pickle(portable: Portable, origin: tuple[Any, ...]) -> Core:
    key, skeleton = key_of(data=portable), Skeleton(portable.skeleton, portable.scores)
    image = images.read(key) if limit() else None
    if isinstance(image, str):
        image = images.read(image)
    if image:
        lazy_spec = LazySpec(image.compiled, origin, skeleton=skeleton)
        return Core(image.compiled, image.compiled.engine(), lazy_spec)
    core = from_spec(from_portable(portable, origin), skeleton)
    if limit():
        _keep(key, core, None)
    return core


def _places(
    source: str | os.PathLike[str], revision: str | None, tries_fetched: bool
) -> Iterator[Located]:
    """Where the files are. For a hub name, a cheap guess comes first."""
    fetched = None
    if tries_fetched:
        with suppress(SourceError):
            fetched = locate(source, revision, fetched_only=True)
    if fetched:
        yield fetched
    if not fetched or fetched.folder.revision:
        yield locate(source, revision)


def _is_plain(special_tokens: Any) -> bool:
    """Whether its text says all about it, as a key needs."""
    if type(special_tokens) is not dict:
        return special_tokens is None
    return all(
        type(token) is str and type(token_id) is int and 0 <= token_id < 2**32
        for token, token_id in special_tokens.items()
    )


def _key(
    file_keys: FileKeys, name: str, found: Located | None, options: tuple[Any, ...]
) -> str | None:
    if found:
        return file_keys.of(found, found.folder.revision, *options)
    from isotok.sources.encodings import CACHE_SETTINGS

    # The build holds the hash of each encoding's file; the settings say where the origin's is.
    places = [os.environ.get(setting) for setting in CACHE_SETTINGS]
    return key_of(name, places, *options)


def _mapped(key: str | None, name: str, found: Located | None) -> Core | None:
    if not key or not (image := images.read(key)):
        return None
    files = tuple(str(found.path.parent / file) for file in image.files) if found else image.files
    origin = name, image.format, files, found and found.folder.revision
    lazy_spec = LazySpec(image.compiled, origin, skeleton=image.skeleton)
    return Core(image.compiled, image.compiled.engine(), lazy_spec, key)


def _keep(key: str, core: Core, found: Located | None) -> None:
    _, format_name, files, _ = core.lazy_spec.origin
    if found:
        files = tuple(str(Path(file).relative_to(found.path.parent)) for file in files)
    images.write(key, _Image(core.compiled, core.lazy_spec.packed(), format_name, files))
