"""Chat templates, rendered so that nothing a user wrote becomes a control token."""

from isotok.chat.options import Options
from isotok.chat.renderer import ChatRenderer

__all__ = ["ChatRenderer", "Options"]
