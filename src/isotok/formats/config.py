"""The config files that lie beside a vocabulary."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from isotok.errors import FormatError
from isotok.formats import chat_templates
from isotok.formats.files import Fields, brief, read_settings
from isotok.formats.folder import Folder
from isotok.formats.json_template import wrapping_template
from isotok.formats.roles import ROLES
from isotok.formats.tokenizer_json import added_token
from isotok.spec import AddedToken, Template

T = TypeVar("T")

CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS_MAP = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
TOKEN_LISTS = ("additional_special_tokens", "extra_special_tokens")
# Settings that no reader looks at, but that users of `Spec.config` rely on.
_SETTING_TYPES: dict[str, tuple[type, ...]] = {
    "chat_template": (str, list, dict),
    "model_max_length": (int, float),
    "padding_side": (str,),
    "truncation_side": (str,),
}


class Config:
    """The config files of `folder`, any of which may be absent. Without a folder it is empty."""

    def __init__(self, folder: Folder | None) -> None:
        self._folder = folder
        self.paths: list[str] = []
        self._options = self._read(CONFIG)
        special_map = self._read(SPECIAL_TOKENS_MAP)
        # As in transformers, the older map wins only if the config does not list the tokens.
        order = (special_map, self._options) if self._lists_tokens else (self._options, special_map)
        self._owners = {key: fields for fields in order if fields for key in fields.values}
        self._owners.pop("added_tokens_decoder", None)
        self.values = {key: _plain(fields, key) for key, fields in self._owners.items()}
        if folder and (templates := chat_templates.read(folder)) is not None:
            self.values["chat_template"] = templates

    def __str__(self) -> str:
        return f"The config of {self._folder}"

    @property
    def _lists_tokens(self) -> bool:
        return self._options is not None and "added_tokens_decoder" in self._options

    def _read(self, name: str) -> Fields | None:
        path = self._folder.find(name) if self._folder else None
        if path is None:
            return None
        self.paths.append(str(path))
        return read_settings(path)

    def option(self, key: str, kind: type[T]) -> T | None:
        return self._owners[key].optional(key, kind) if key in self._owners else None

    def switch(self, key: str, default: bool) -> bool:
        value = self.option(key, bool)
        return default if value is None else value

    def family(self) -> str | None:
        """The tokenizer's class, or else the model's type, as one lower-case word: `xlmroberta`."""
        name = self.option("tokenizer_class", str)
        if name is None and (model := self._read("config.json")):
            name = model.optional("tokenizer_class", str) or model.optional("model_type", str)
        if name is None:
            return None
        name = name.removesuffix("Fast").removesuffix("Tokenizer")
        return name.replace("-", "").replace("_", "").lower()

    def listed_tokens(self) -> list[AddedToken]:
        """The added tokens that the files give an id, in the order of their ids."""
        tokens = []
        if self._options and self._lists_tokens:
            listing = self._options.child("added_tokens_decoder")
            for key in listing.values:
                if not (key.isascii() and key.isdecimal() and len(key) < 10):
                    raise listing.error(f"must have ids as its keys, not {brief(key)}")
                tokens.append(added_token(listing.child(key), int(key)))
        elif ids := self._read(ADDED_TOKENS):
            named = self._named_tokens({})
            for text in ids.values:
                token = named.get(text, AddedToken(0, text, normalized=True))
                tokens.append(replace(token, id=ids.need(text, int)))
        return sorted(tokens, key=lambda token: token.id)

    def _named_tokens(self, defaults: Mapping[str, AddedToken]) -> dict[str, AddedToken]:
        """The tokens that have a role such as `eos_token`, by their text and still without ids."""
        roles = self.with_roles(defaults)
        keys = [key for key in ROLES if key in roles]
        keys += [key for key, value in roles.items() if names_a_token(key, value)]
        tokens: dict[str, AddedToken] = {}
        for key in [*keys, *(key for key in TOKEN_LISTS if key in roles)]:
            for token in self._tokens_of(key, defaults.get(key)):
                tokens.setdefault(token.content, token)
        return tokens

    def _tokens_of(self, key: str, default: AddedToken | None) -> list[AddedToken]:
        if key not in self._owners:
            return [default] if default else []
        fields = self._owners[key]
        entries = fields.values[key] or []
        if entries and key not in TOKEN_LISTS:
            entries = [entries]
        plain = default or AddedToken(0, "", special=True)
        return [
            replace(plain, content=entry)
            if isinstance(entry, str)
            else replace(
                added_token(Fields(entry, fields.path, key), 0, special=True), special=True
            )
            for entry in (entries.values() if isinstance(entries, dict) else entries)
        ]

    def added_tokens(
        self, vocab: Mapping[str, int], defaults: Mapping[str, AddedToken]
    ) -> tuple[AddedToken, ...]:
        """The listed tokens, then the named ones. `defaults` fill the roles that no file names.

        As in transformers, a token keeps its id in `vocab` or else takes the next free one.
        """
        listed = {token.content: token for token in self.listed_tokens()}
        named = self._named_tokens(defaults)
        next_id = max(vocab.values(), default=-1) + 1
        tokens = []
        for text, token in {**listed, **named, **listed}.items():
            token_id = vocab.get(text, next_id)
            next_id += text not in vocab
            if text in listed and token.id != token_id:
                raise FormatError(
                    f"{self} gives {brief(text)} the id {token.id}, but after the vocabulary it "
                    f"has the id {token_id}; the files do not belong together."
                )
            tokens.append(replace(token, id=token_id, special=token.special or text in named))
        return tuple(token for token in tokens if token.content)

    def role_ids(
        self, role: str, defaults: Mapping[str, AddedToken], tokens: Sequence[AddedToken]
    ) -> tuple[int]:
        """The id of the token with this role, as a template wants it."""
        text = self.with_roles(defaults).get(role)
        for token in tokens:
            if token.content == text:
                return (token.id,)
        raise FormatError(f"{self} needs a {role} for its template but has none; name one there.")

    def with_roles(self, defaults: Mapping[str, AddedToken]) -> dict[str, Any]:
        return {key: token.content for key, token in defaults.items()} | self.values

    def wrapping(
        self,
        defaults: Mapping[str, AddedToken],
        tokens: Sequence[AddedToken],
        *,
        bos: bool,
        eos: bool,
    ) -> Template:
        """BOS text EOS, each if the config asks for it; `bos` and `eos` hold where it is silent."""
        before, after = (
            self.role_ids(role, defaults, tokens) if self.switch(f"add_{role}", wanted) else ()
            for role, wanted in (("bos_token", bos), ("eos_token", eos))
        )
        return wrapping_template(before, after)


def names_a_token(key: str, value: object) -> bool:
    """True for `eos_token` and its kin; false for switches such as `add_eos_token`."""
    return key in ROLES or (key.endswith("_token") and isinstance(value, str | dict))


def _plain(fields: Fields, key: str) -> Any:
    value = fields.values[key]
    if value is None:
        return None
    if not isinstance(value, _SETTING_TYPES.get(key, object)):
        raise fields.error(f"cannot be {brief(value)}", key)
    if names_a_token(key, value):
        return _content(value, fields, key)
    if key in TOKEN_LISTS:
        if isinstance(value, dict):
            return {name: _content(entry, fields, key) for name, entry in value.items()}
        return [_content(entry, fields, key) for entry in fields.need(key, list)]
    return value


def _content(entry: object, fields: Fields, key: str) -> str:
    content = entry.get("content") if isinstance(entry, dict) else entry
    if not isinstance(content, str):
        raise fields.error(f"must name tokens, not {brief(entry)}", key)
    return content
