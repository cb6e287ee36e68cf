"""The config files that lie beside a vocabulary, read as transformers reads them."""

from isotok.formats.config.settings import CONFIG, SPECIAL_TOKENS_MAP, Settings, names_a_token

__all__ = ["CONFIG", "SPECIAL_TOKENS_MAP", "Settings", "names_a_token"]
