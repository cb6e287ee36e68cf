"""What a `Spec` compiles to: all that encoding needs, and no more."""

from typing import Any, NamedTuple

from isotok import _native
from isotok.guarded_text import guard_reader


class Compiled(NamedTuple):
    vocabulary: _native.Vocabulary
    normalizers: list[_native.Normalizer]
    model: _native.Model
    unk_id: int | None
    # `_native.Engine`'s arguments, up to the shortcuts.
    pipeline: tuple[Any, ...]
    # The added tokens that are no control tokens, and those that no text spells.
    ordinary_ids: dict[str, int]
    unspellable: set[str]

    def engine(self, shortcuts: _native.Shortcuts | None = None) -> _native.Engine:
        guard = guard_reader(self.ordinary_ids, self.unspellable)
        arguments: tuple[Any, ...] = (*self.pipeline, shortcuts or _native.Shortcuts(), guard)
        return _native.Engine(*arguments)
