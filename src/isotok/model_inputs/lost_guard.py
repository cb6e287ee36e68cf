"""Finds a rendered chat that has become a plain `str`, as it does in JSON or Arrow.

Nothing then says whether the template or a user wrote each control token, so neither reading is
safe to assume. Such a text is known by how it opens: `<|im_start|>user`, `<s>[INST]`.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from isotok.errors import InputError, IsotokError
from isotok.guarded_text import GuardedText
from isotok.spec import Spec
from isotok.spec.control_tokens import control_tokens

if TYPE_CHECKING:
    from isotok.chat import ChatRenderer

_CONTENT = "ISOTOK"


class ChatOpenings:
    def __init__(self, description: Spec, renderer: "Callable[[], ChatRenderer]") -> None:
        self._renderer = renderer
        self._starts = tuple({token[:2] for token in control_tokens(description)})
        self._openings: tuple[str, ...] | None = None

    def refuse_among(self, texts: Iterable[Any]) -> None:
        for index, text in enumerate(texts):
            if not isinstance(text, str) or not text.startswith(self._starts):
                continue
            if self._openings is None:
                self._openings = self._find(self._renderer())
            if text.startswith(self._openings) and not isinstance(text, GuardedText):
                raise InputError(
                    f"text {index} is a rendered chat in a plain str, which does not say who wrote "
                    "its control tokens. Encode the messages, or render_chat's result before it is "
                    "stored or edited; or pass parse_special=True to read every control token, or "
                    "parse_special=False to read none."
                )

    @staticmethod
    def _find(renderer: "ChatRenderer") -> tuple[str, ...]:
        from isotok.chat import Options
        from isotok.chat.probes import TOOL

        openings = set()
        for roles in (["user"], ["system", "user"]):
            messages = [{"role": role, "content": _CONTENT} for role in roles]
            for tools in (None, [TOOL]):
                # A template may take no system message, or no tools.
                with suppress(IsotokError):
                    options = Options(False, False, False, tools, None, False, {})
                    head = renderer.render(messages, options).partition(_CONTENT)[0]
                    # A date or a schema may follow.
                    openings.add(head.partition("\n")[0].partition("{")[0].rstrip())
        return tuple(openings - {""})
