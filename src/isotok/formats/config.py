"""The config files that lie beside a vocabulary."""

from typing import Any

from isotok.formats.files import Fields, brief, read_json, read_text
from isotok.formats.folder import Folder

CONFIG = "tokenizer_config.json"
SPECIAL_TOKENS_MAP = "special_tokens_map.json"
CHAT_TEMPLATE = "chat_template.jinja"
TOKEN_LISTS = ("additional_special_tokens", "extra_special_tokens")


class Config:
    """tokenizer_config.json and special_tokens_map.json, either of which may be absent."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.options = self._read(CONFIG)
        # As in transformers, the older map counts only if the config does not list the tokens.
        lists_tokens = self.options is not None and "added_tokens_decoder" in self.options
        special_map = self._read(SPECIAL_TOKENS_MAP)
        order = (special_map, self.options) if lists_tokens else (self.options, special_map)
        self.files = [fields for fields in order if fields is not None]

    def _read(self, name: str) -> Fields | None:
        path = self.folder.find(name)
        return None if path is None else read_json(path)

    def plain(self) -> dict[str, Any]:
        """What goes into `Spec.config`."""
        values = {
            key: _plain(fields, key)
            for fields in self.files
            for key in fields.values
            if key != "added_tokens_decoder"
        }
        if template := self.folder.find(CHAT_TEMPLATE):
            values["chat_template"] = read_text(template).replace("\r\n", "\n")
        return values


def names_a_token(key: str, value: object) -> bool:
    """True for `eos_token` and its kin; false for switches such as `add_eos_token`."""
    return key.endswith("_token") and not key.startswith("add_") and not isinstance(value, bool)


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
