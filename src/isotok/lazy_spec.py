"""A tokenizer's `Spec`, which after a warm start is made only if someone asks for it.

Its vocabulary and merges are most of it, and the compiled tables hold those already. So an image
adds only a *skeleton*: the `Spec` with an empty model, which is all that chat, decoding and model
inputs need.
"""

import pickle
from array import array
from typing import TYPE_CHECKING, Any, NamedTuple

from isotok import _native
from isotok.compiled import Compiled

if TYPE_CHECKING:
    from isotok.spec import Spec


class Skeleton(NamedTuple):
    pickled: bytes
    # Those of the model's tokens, as doubles.
    scores: bytes


class Portable(NamedTuple):
    """A whole `Spec` but for its origin, in the same bytes however it was loaded."""

    skeleton: bytes
    scores: bytes
    # A pickled list by id, and both ids of each merge.
    tokens: bytes
    merges: bytes


class LazySpec:
    def __init__(
        self,
        compiled: Compiled,
        origin: tuple[Any, ...],
        whole: "Spec | None" = None,
        skeleton: Skeleton | None = None,
    ) -> None:
        """`origin` has the fields of an `Origin`. At least one of the last two is given."""
        self.origin = origin
        self._compiled, self._whole, self._packed = compiled, whole, skeleton
        self._skeleton = whole

    def whole(self) -> "Spec":
        if self._whole is None:
            tokens = self._compiled.vocabulary.model_tokens()
            self._whole = _filled(self.skeleton(), self.packed().scores, tokens, self._merges())
        return self._whole

    def skeleton(self) -> "Spec":
        """Its model may lack the tokens, merges and scores."""
        if self._skeleton is None:
            self._skeleton = _unpickled(self.packed().pickled, self.origin)
        return self._skeleton

    def packed(self) -> Skeleton:
        if self._packed is None:
            self._packed = _without_tokens(self.whole())
        return self._packed

    def portable(self) -> Portable:
        tokens = pickle.dumps(self._compiled.vocabulary.model_tokens(), pickle.HIGHEST_PROTOCOL)
        return Portable(*self.packed(), tokens, self._merges())

    def with_settings(self, compiled: Compiled, edited: "Spec") -> "LazySpec":
        """`edited` is the whole `Spec` or the skeleton, changed in anything but its model."""
        if self._whole and edited.model is self._whole.model:
            return LazySpec(compiled, self.origin, edited)
        packed = _without_tokens(edited)._replace(scores=self.packed().scores)
        return LazySpec(compiled, self.origin, skeleton=packed)

    def _merges(self) -> bytes:
        model = self._compiled.model
        return model.listed_merges() if isinstance(model, _native.Bpe) else b""


def from_portable(portable: Portable, origin: tuple[Any, ...]) -> "Spec":
    skeleton = _unpickled(portable.skeleton, origin)
    return _filled(skeleton, portable.scores, pickle.loads(portable.tokens), portable.merges)


def _without_tokens(whole: "Spec") -> Skeleton:
    from dataclasses import replace

    from isotok import spec

    model, scores = whole.model, []
    if isinstance(model, spec.Unigram):
        scores, model = [score for _, score in model.tokens], replace(model, tokens=())
    elif isinstance(model, spec.Bpe):
        scores = list(model.scores or ())
        merges = None if model.merges is None else ()
        model = replace(model, vocab={}, merges=merges, scores=model.scores and ())
    else:
        model = replace(model, vocab={})
    skeleton = replace(whole, model=model, origin=spec.Origin())
    return Skeleton(pickle.dumps(skeleton, pickle.HIGHEST_PROTOCOL), array("d", scores).tobytes())


def _unpickled(skeleton: bytes, origin: tuple[Any, ...]) -> "Spec":
    from dataclasses import replace

    from isotok.spec import Origin

    unplaced: Spec = pickle.loads(skeleton)
    return replace(unplaced, origin=Origin(*origin))


def _filled(skeleton: "Spec", scores: bytes, tokens: list[Any], merges: bytes) -> "Spec":
    from dataclasses import replace

    from isotok import spec

    model, numbers = skeleton.model, tuple(array("d", scores))
    if isinstance(model, spec.Unigram):
        return replace(
            skeleton, model=replace(model, tokens=tuple(zip(tokens, numbers, strict=True)))
        )
    vocab = dict(zip(tokens, range(len(tokens)), strict=True))
    vocab.pop(None, None)
    if isinstance(model, spec.Bpe):
        halves = map(tokens.__getitem__, array("I", merges))
        pairs = None if model.merges is None else list(zip(halves, halves, strict=True))
        model = replace(model, merges=pairs, scores=None if model.scores is None else numbers)
    return replace(skeleton, model=replace(model, vocab=vocab))
