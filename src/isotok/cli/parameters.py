"""A command's parameters, declared without typer, so that a plain call need not import it.

typer, with pydantic, takes several times as long to load as a tokenizer does. It still reads
every call that is not plain, and so gives all help and all complaints about usage.
"""

from collections.abc import Callable, Sequence
from typing import Any


class Option:
    """The arguments of `typer.Option`."""

    def __init__(self, *names: str, **settings: Any) -> None:
        self.names, self.settings = names, settings


class Argument:
    """The arguments of `typer.Argument`."""

    def __init__(self, **settings: Any) -> None:
        self.settings = settings


def read_plain(run: Callable[..., None], args: Sequence[str]) -> dict[str, Any] | None:
    """The keywords for `run`, if `args` are only words, switches and options of text, each once."""
    # By spelling: the parameter, and a switch's value or None for an option that takes text.
    known: dict[str, tuple[str, bool | None]] = {}
    positional = None
    for name, annotation in run.__annotations__.items():
        declared, *_ = getattr(annotation, "__metadata__", [None])
        if isinstance(declared, Argument):
            positional = name
        elif isinstance(declared, Option):
            for on, _, off in (spelling.partition("/") for spelling in declared.names):
                if annotation.__origin__ in (str, str | None):
                    known[on] = name, None
                elif annotation.__origin__ in (bool, bool | None):
                    known |= {on: (name, True), off: (name, False)} if off else {on: (name, True)}
        elif name != "return":
            return None
    keywords: dict[str, Any] = {}
    rest = iter(args)
    for word in rest:
        if positional and (word == "-" or not word.startswith("-")):
            keywords.setdefault(positional, []).append(word)
            continue
        if word not in known:
            return None
        name, switched = known[word]
        value = next(rest, None) if switched is None else switched
        if value is None or name in keywords:
            return None
        keywords[name] = value
    code = run.__code__
    required = code.co_varnames[: code.co_argcount - len(run.__defaults__ or ())]
    return keywords if keywords.keys() >= {*required} else None
