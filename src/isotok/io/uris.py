"""The names of files: a local path, or a URI such as `s3://key:secret@bucket/a%20b?region=x`."""

import os
import re
import sys
from typing import NamedTuple
from urllib.parse import quote, unquote

from isotok.arguments import path_name
from isotok.errors import InputError

# `urlsplit` would end the host at the first slash, and AWS secrets often hold one.
_URI = re.compile(
    r"""
    (?P<scheme> [a-z][a-z0-9+]+ ) ://
    (?: (?P<user> [^/?:]* )
        (?: : (?: (?!\d+/) | (?=[^?@]{40}@) ) (?P<secret> [^@]* [^/?]* ) )?  # not a port
    @ )?
    (?P<host> [^/?]* ) (?P<path> [^?]* ) (?P<query> .* )
    """,
    re.DOTALL | re.VERBOSE,
)


class Uri(NamedTuple):
    # All but the path, in the strict form that Arrow reads.
    root: str
    # With its percent escapes resolved.
    path: str


def parse(name: str) -> Uri | None:
    """None for a local path."""
    if not (uri := _URI.fullmatch(name)):
        return None
    given = [part for part in uri.group("user", "secret") if part is not None]
    keys = ":".join(quote(unquote(part), safe="") for part in given) + "@" * bool(given)
    return Uri(f"{uri['scheme']}://{keys}{uri['host']}/{uri['query']}", unquote(uri["path"]))


def checked_name(argument: str, given: object) -> str:
    """What a caller passed for a file or a folder."""
    if not is_nameable(name := path_name(argument, given)):
        raise InputError(f"no file or folder can be called {name!r}; choose another name.")
    return name


def is_nameable(name: str) -> bool:
    """U+DC80 to U+DCFF stand for bytes that are not UTF-8; other surrogates stand for nothing."""
    if sys.platform == "win32" and not is_uri(name):
        # After a colon, the rest would name a hidden stream of another file.
        if re.search(r'[\x01-\x1f<>:"|?*]', os.path.splitdrive(name)[1]):
            return False
    return not re.search("[\0\ud800-\udc7f\udd00-\udfff]", name)


def is_uri(name: str) -> bool:
    return bool(_URI.fullmatch(name))


def as_local(name: str) -> str:
    """A local path, or that of a `file://` URI, with forward slashes; another URI as it is."""
    if not (uri := parse(name)):
        return name.replace(os.sep, "/")
    if sys.platform == "win32" and (start := re.match("file://(localhost)?/?(?=[A-Za-z]:)", name)):
        return as_local(unquote(name[start.end() :]))
    return uri.path if uri.root in ("file:///", "file://localhost/") else name


def with_path(name: str, path: str) -> str:
    """The same URI with another path."""
    uri = _URI.fullmatch(name)
    assert uri is not None
    escaped = path.replace("%", "%25").replace("?", "%3F")
    return name[: uri.start("path")] + escaped + uri["query"]


def join(folder: str, name: str) -> str:
    uri = parse(folder)
    path = f"{(uri.path if uri else folder).rstrip('/')}/{name}"
    return with_path(folder, path) if uri else path


def absolute(name: str) -> str:
    """One spelling for a file, which holds in any working directory."""
    name = as_local(name)
    uri = parse(name)
    return with_path(name, uri.path.rstrip("/")) if uri else as_local(os.path.realpath(name))


def without_secrets(name: str) -> str:
    """A URI may hold keys, which belong in no manifest and no message."""
    uri = _URI.fullmatch(name)
    return f"{uri['scheme']}://{uri['host']}{uri['path']}" if uri else name
