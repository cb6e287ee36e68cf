"""What stands behind a `Tokenizer`. isotok's own tools reach it by `tokenizer.core_of`."""

from typing import TYPE_CHECKING

from isotok._native import Engine
from isotok.compiled import Compiled
from isotok.lazy_spec import LazySpec
from isotok.threads import OnFirstUse

if TYPE_CHECKING:
    from isotok.chat import ChatRenderer
    from isotok.decoding import Decoder
    from isotok.model_inputs.options import Requests
    from isotok.model_inputs.texts import TextInputs
    from isotok.spec import Spec
    from isotok.token_lookup import TokenLookup


class Core:
    """The engine, and the parts that are imported and made only for a program that uses them."""

    def __init__(
        self, compiled: Compiled, engine: Engine, lazy_spec: LazySpec, key: str | None = None
    ) -> None:
        """`key` is that of its image, if it may have one."""
        self.compiled, self.engine, self.lazy_spec, self.key = compiled, engine, lazy_spec, key

    @property
    def skeleton(self) -> "Spec":
        """The `Spec`, whose model may lack the tokens, merges and scores."""
        return self.lazy_spec.skeleton()

    @OnFirstUse
    def lookup(self) -> "TokenLookup":
        from isotok.token_lookup import TokenLookup

        return TokenLookup(self.skeleton, self.compiled.vocabulary)

    @OnFirstUse
    def requests(self) -> "Requests":
        from isotok.model_inputs.options import Requests

        return Requests(self.skeleton.config, self.lookup.id_of)

    @OnFirstUse
    def text_inputs(self) -> "TextInputs":
        from weakref import proxy

        from isotok.model_inputs.texts import TextInputs

        # A cycle would hold the tables until the collector next runs.
        core = proxy(self)
        return TextInputs(self.engine, self.skeleton, self.requests, lambda: core.renderer)

    @OnFirstUse
    def decoder(self) -> "Decoder":
        from isotok.decoding import Decoder

        return Decoder(self.skeleton, self.compiled.vocabulary)

    @OnFirstUse
    def renderer(self) -> "ChatRenderer":
        from isotok.chat import ChatRenderer

        return ChatRenderer(self.skeleton)
