"""The config files that lie beside a vocabulary, read as transformers reads them."""

from isotok.formats.config.settings import Settings as Settings
