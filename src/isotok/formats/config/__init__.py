"""The config files that lie beside a vocabulary, read as transformers reads them."""

from isotok.formats.config.settings import CONFIG as CONFIG
from isotok.formats.config.settings import SPECIAL_TOKENS_MAP as SPECIAL_TOKENS_MAP
from isotok.formats.config.settings import Settings as Settings
