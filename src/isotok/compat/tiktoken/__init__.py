"""`from isotok.compat import tiktoken` in place of `import tiktoken`."""

from isotok.compat.tiktoken import core, load, model, registry
from isotok.compat.tiktoken.core import Encoding
from isotok.compat.tiktoken.model import encoding_for_model, encoding_name_for_model
from isotok.compat.tiktoken.registry import get_encoding, list_encoding_names
from isotok.compat.tiktoken.standing_in import stand_in

# The release whose behaviour this package has.
__version__ = "0.14.0"

__all__ = [
    "Encoding",
    "core",
    "encoding_for_model",
    "encoding_name_for_model",
    "get_encoding",
    "list_encoding_names",
    "load",
    "model",
    "registry",
    "stand_in",
]
