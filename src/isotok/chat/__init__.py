"""Chat templates, rendered so that nothing a user wrote becomes a control token."""

from isotok.chat.encoder import ChatEncoder

__all__ = ["ChatEncoder"]
