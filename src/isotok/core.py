"""What stands behind a `Tokenizer`. isotok's own tools reach it by `tokenizer.core_of`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, TypeVar

from isotok._native import Engine
from isotok.compiled import Compiled
from isotok.description import Description

if TYPE_CHECKING:
    from isotok.chat import ChatRenderer
    from isotok.decoding import Decoder
    from isotok.model_inputs.options import Requests
    from isotok.model_inputs.texts import TextInputs
    from isotok.spec import Spec
    from isotok.token_lookup import TokenLookup

T = TypeVar("T")


class _OnFirstUse(Generic[T]):
    """`cached_property` without the lock of Python 3.11, which a fork leaves locked for good."""

    def __init__(self, make: Callable[["Core"], T]) -> None:
        self._make = make

    def __get__(self, core: "Core", _: object = None) -> T:
        setattr(core, self._make.__name__, made := self._make(core))
        return made


class Core:
    """The engine, and the parts that are imported and made only for a program that uses them."""

    def __init__(
        self, compiled: Compiled, engine: Engine, description: Description, key: str | None = None
    ) -> None:
        """`key` is that of its image, if it may have one."""
        self.compiled, self.engine, self.description, self.key = compiled, engine, description, key

    @property
    def skeleton(self) -> "Spec":
        """The `Spec`, whose model may lack the tokens, merges and scores."""
        return self.description.skeleton()

    @_OnFirstUse
    def lookup(self) -> "TokenLookup":
        from isotok.token_lookup import TokenLookup

        return TokenLookup(self.skeleton, self.compiled.vocabulary)

    @_OnFirstUse
    def requests(self) -> "Requests":
        from isotok.model_inputs.options import Requests

        return Requests(self.skeleton.config, self.lookup.id_of)

    @_OnFirstUse
    def text_inputs(self) -> "TextInputs":
        from isotok.model_inputs.texts import TextInputs

        return TextInputs(self.engine, self.skeleton, self.requests)

    @_OnFirstUse
    def decoder(self) -> "Decoder":
        from isotok.decoding import Decoder

        return Decoder(self.skeleton, self.compiled.vocabulary)

    @_OnFirstUse
    def renderer(self) -> "ChatRenderer":
        from isotok.chat import ChatRenderer

        return ChatRenderer(self.skeleton)
