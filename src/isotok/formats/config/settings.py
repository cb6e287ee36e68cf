"""tokenizer_config.json and its companions, as one set of settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from isotok.errors import brief
from isotok.formats.config import chat_templates
from isotok.formats.config.classes import TokenizerClass, chosen_class, short_name
from isotok.io.files import Fields, read_settings
from isotok.sources.folder import CONFIG, MODEL_CONFIG, SPECIAL_TOKENS_MAP, Folder
from isotok.spec import STANDARD_NAMES, Config, Side, Spec
from isotok.spec.config import length_limit
from isotok.threads import OnFirstUse

T = TypeVar("T")

TOKEN_LISTING = "added_tokens_decoder"
TOKEN_LISTS = ("additional_special_tokens", "extra_special_tokens")


class Settings:
    """The config files of `folder`, any of which may be absent. Without a folder it is empty."""

    def __init__(self, folder: Folder | None, stated: Fields | None = None) -> None:
        self._folder = folder
        self.paths: list[str] = []
        self._main = stated or self.read_file(CONFIG)
        special_map = self.read_file(SPECIAL_TOKENS_MAP)
        # As in transformers, the older map wins only if the config does not list the tokens.
        order = (special_map, self._main) if self.listing else (self._main, special_map)
        self.owners = {key: fields for fields in order if fields for key in fields.values}
        self.owners.pop(TOKEN_LISTING, None)
        self.values = {key: _plain(fields, key) for key, fields in self.owners.items()}

    def __str__(self) -> str:
        return f"The config of {self._folder}"

    @property
    def listing(self) -> Fields | None:
        """The added tokens by id, if the config lists them."""
        main = self._main
        return main.child(TOKEN_LISTING) if main and TOKEN_LISTING in main else None

    def read_file(self, name: str) -> Fields | None:
        path = self._folder.find(name) if self._folder else None
        if path is None:
            return None
        self.paths.append(str(path))
        return read_settings(path)

    def option(self, key: str, kind: type[T]) -> T | None:
        return self.owners[key].optional(key, kind) if key in self.owners else None

    def switch(self, key: str, default: bool) -> bool:
        value = self.option(key, bool)
        return default if value is None else value

    @OnFirstUse
    def _model(self) -> Fields | None:
        return self.read_file(MODEL_CONFIG)

    @property
    def model_type(self) -> str | None:
        return self._model.optional("model_type", str) if self._model else None

    @property
    def _stated_class(self) -> str | None:
        name = self.option("tokenizer_class", str)
        return name or (self._model.optional("tokenizer_class", str) if self._model else None)

    def family(self) -> str | None:
        """The tokenizer's class, or else the model's type, as one lower-case word: `xlmroberta`."""
        name = self._stated_class or self.model_type
        return name and short_name(name).replace("-", "").replace("_", "").lower()

    def tokenizer_class(self, spec: Spec) -> TokenizerClass:
        chosen = chosen_class(self._stated_class, self.model_type, "auto_map" in self.values)
        # DeepSeek and others name Llama's class for a pipeline that is not Llama's.
        return TokenizerClass() if chosen.name == "Llama" and spec.is_byte_level() else chosen

    def named_tokens(self, defaults: Mapping[str, str]) -> dict[str, str]:
        """`defaults` hold for the names that no file has; a null takes one away."""
        stated = {key: value for key, value in self.values.items() if names_a_token(key, value)}
        own_names = self.values.get("extra_special_tokens")
        named = {**defaults, **stated, **(own_names if isinstance(own_names, dict) else {})}
        return {name: text for name, text in named.items() if text}

    @OnFirstUse
    def chat_templates(self) -> dict[str, str]:
        if self._folder and (in_files := chat_templates.read(self._folder)):
            return in_files
        entries = self.values.get("chat_template") or {}
        if isinstance(entries, list):
            listed = self.owners["chat_template"].children("chat_template")
            return {entry.need("name", str): entry.need("template", str) for entry in listed}
        if entries and isinstance(entries, dict):
            named = self.owners["chat_template"].child("chat_template")
            return {name: named.need(name, str) for name in entries}
        return {"default": self.option("chat_template", str) or ""} if entries else {}

    def resolve(self, spec: Spec, *, has_side: bool = False) -> Config:
        """What the files state, over `spec`'s config and the defaults of the class.

        `has_side` says that `spec`'s own file states its padding side.
        """
        given, defaults = spec.config, self.tokenizer_class(spec)
        named = self.named_tokens(given.named_tokens)
        lists = (self.values.get(key) for key in TOKEN_LISTS)
        extra = (text for texts in lists if isinstance(texts, list) for text in texts)
        names = self._texts("model_input_names") or tuple(defaults.model_input_names)
        # With no class to ask for type ids, a template like BERT's does.
        is_told = self._stated_class or self.model_type or "model_input_names" in self.values
        if (
            not is_told
            and "cls_token" in named
            and any(p.type_id for p in spec.post_processor.pair)
        ):
            names = ("input_ids", "token_type_ids", "attention_mask")
        config = Config(
            named,
            tuple(dict.fromkeys(extra)),
            self._side("padding_side", given.padding_side if has_side else defaults.padding_side),
            self._side("truncation_side", given.truncation_side),
            self._max_length(),
            names,
            self.chat_templates,
            self._texts("chat_control_tokens"),
        )
        typed = {*config, *TOKEN_LISTS, "max_len"}
        other = {key: value for key, value in self.values.items() if key not in typed}
        if defaults.name and short_name(self._stated_class or "") != defaults.name:
            # The model's type chose the class, and config.json is not saved with the tokenizer.
            other["tokenizer_class"] = f"{defaults.name}Tokenizer"
        return replace(config, other=other)

    def _side(self, key: str, default: Side) -> Side:
        side: Side = self.owners[key].choice(key, Side, default) if key in self.owners else default
        return side

    def _texts(self, key: str) -> tuple[str, ...]:
        texts = self.option(key, list) or ()
        if not all(isinstance(text, str) for text in texts):
            raise self.owners[key].error("must hold only strings", key)
        return tuple(texts)

    def _max_length(self) -> int | None:
        key = "model_max_length" if "model_max_length" in self.values else "max_len"
        limit = self.values.get(key)
        if not isinstance(limit, int | float | None):
            raise self.owners[key].error(f"cannot be {brief(limit)}", key)
        return length_limit(limit)


def names_a_token(key: str, value: object) -> bool:
    """True for `eos_token` and its kin; false for switches such as `add_eos_token`."""
    return key in STANDARD_NAMES or (key.endswith("_token") and isinstance(value, str | dict))


def _plain(fields: Fields, key: str) -> Any:
    value = fields.values[key]
    if value is None:
        return None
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
