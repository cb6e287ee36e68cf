"""Chat templates, rendered so that nothing a user wrote becomes a control token."""

from isotok.chat.encoder import ChatEncoder, ChatFormat

__all__ = ["ChatEncoder", "ChatFormat"]
