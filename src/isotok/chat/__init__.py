"""Chat templates, rendered so that nothing a user wrote becomes a control token."""

from isotok.chat.options import Options as Options
from isotok.chat.renderer import ChatRenderer as ChatRenderer
