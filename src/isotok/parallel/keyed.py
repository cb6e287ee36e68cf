"""Texts that are matched by a key, not by their place: locale files, FLORES+, `id,lang,text`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from isotok.errors import InputError
from isotok.parallel.corpus import Rows, cell_text

Keyed = dict[str, str]


def by_key(entries: Iterable[tuple[str, object, object]], source: object) -> Keyed:
    """Each entry is a place in the file, a key and a text."""
    texts: Keyed = {}
    for place, key, text in entries:
        # Data frames write the id 1 as 1.0.
        name = cell_text(key).removesuffix(".0") if isinstance(key, float) else cell_text(key)
        if isinstance(text, list | dict | bytes):
            raise InputError(f"{source}: the text of {place} must be one text.")
        if not name or name in texts:
            fault = f"repeats id {name}" if name else "has no id"
            raise InputError(f"{source}: {place} {fault}; each text of a language needs its own.")
        texts[name] = cell_text(text)
    return texts


def messages(value: object, path: str = "") -> Iterator[tuple[str, str, str]]:
    """The entries of a locale file, whose keys may nest: `{"menu": {"open": "Open"}}`."""
    if isinstance(value, str):
        yield f"key {path}", path, value
    elif isinstance(value, list):
        yield from messages(dict(enumerate(value)), path)
    elif isinstance(value, dict):
        for key, inner in value.items():
            # Browser extensions put a note for the translator beside each message.
            if "message" not in value or key not in ("description", "placeholders"):
                yield from messages(inner, f"{path}.{key}" if path else str(key))


def align(texts: Mapping[str, Keyed], tags: Sequence[str]) -> Rows:
    # Ordering by length first puts numbers in order whether or not they are quoted.
    keys = sorted({key for tag in tags for key in texts[tag]}, key=lambda key: (len(key), key))
    columns = {tag: [texts[tag].get(key, "") for key in keys] for tag in tags}
    return Rows([f"id {key}" for key in keys], columns)
