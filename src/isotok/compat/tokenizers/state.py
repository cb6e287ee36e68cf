"""All that can change in a tokenizer, and the engine that is compiled from it when next needed."""

import copy
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from isotok import spec
from isotok.arguments import check_type
from isotok.compat.tokenizers import document
from isotok.compat.tokenizers.document import library
from isotok.compat.tokenizers.inputs import checked
from isotok.compat.tokenizers.layout import Padding, Truncation
from isotok.compat.tokenizers.pipeline import Pipeline
from isotok.compile.engine import check_findable

# NLLB's and mBART's classes assign the source's and the target's post-processor at every call.
_KEPT_ENGINES = 4


class _Watch(NamedTuple):
    component: Any
    read_settings: Callable[[], object]
    settings: object


class State:
    """A caller who holds a component can change it in place, and nothing tells its tokenizer.

    So each component that has been handed out or assigned is watched: every use compares its
    settings with those that were last seen.
    """

    def __init__(
        self,
        model: spec.Model,
        added: Iterable[spec.AddedToken],
        shell: Any,
        source: str = str(document.UNNAMED),
        special: Iterable[str] = (),
    ) -> None:
        self._model, self.shell, self._source = model, shell, source
        # Replaced and never changed in place, as other threads may be reading them.
        self.added = {token.content: token for token in added}
        # In tokenizers, a special token that is added again as an ordinary one acts as before.
        self.special = frozenset(special).union(t.content for t in self.added.values() if t.special)
        self._watched: dict[str, _Watch] = {}
        # Counts changes, so that an engine whose compiling overlapped one is known to be stale.
        self._version = 0
        self._pipeline: tuple[int, Pipeline] | None = None
        # The last engines that differ only in their post-processor, by its JSON.
        self._recent: dict[bytes | None, Pipeline] = {}
        self._size: tuple[int, int] | None = None
        self._adding = threading.Lock()
        self.read_truncation()
        self.read_padding()

    def copy(self) -> "State":
        """It shares the vocabulary and the engine, which never change."""
        model = self.model()
        twin = State(model, (), library.Tokenizer.from_str(self.shell.to_str()), self._source)
        twin.added, twin.special = self.added, self.special
        twin._version, twin._pipeline = self._version, self._pipeline
        twin._recent = dict(self._recent)
        return twin

    def frozen(self) -> "State":
        """For one call that runs later: it encodes and decodes as this state does now."""
        self.pipeline()
        twin = copy.copy(self)
        twin._watched = {}
        return twin

    def read_truncation(self) -> None:
        truncation = self.shell.truncation
        self.truncation: Truncation | None = truncation and Truncation(**truncation)

    def read_padding(self) -> None:
        padding = self.shell.padding
        self.padding: Padding | None = padding and Padding(**padding)

    def pipeline(self, decodes: bool = False) -> Pipeline:
        """As in tokenizers, a call that only `decodes` sees no other change in place."""
        if self._watched:
            self._notice_changes(decodes)
        version, last = self._version, self._pipeline
        if last is None or last[0] != version:
            recent, processor = self._recent, self.shell.post_processor
            key = None if processor is None else document.serialized(processor)
            kin = next(iter(list(recent.values())), None)
            recent[key] = pipeline = recent.pop(key, None) or self._compile(kin)
            for oldest in list(recent)[:-_KEPT_ENGINES]:
                recent.pop(oldest, None)
            self._pipeline = last = version, pipeline
        return last[1]

    def _compile(self, kin: Pipeline | None) -> Pipeline:
        added = [
            replace(token, special=True) if not token.special and text in self.special else token
            for text, token in self.added.items()
        ]
        return Pipeline(self.shell.to_str(), self._model, added, self._source, kin)

    def model(self) -> spec.Model:
        self._notice_changes()
        return self._model

    def component(self, name: str) -> Any:
        if name not in self._watched:
            if name == "model":
                self.watch(name, document.real_model(self.shell, self._model))
            else:
                self.watch(name, getattr(self.shell, name))
        return self._watched[name].component

    def assign(self, name: str, component: Any) -> None:
        if name == "model":
            self._model, shell = read_model(component)
            self.shell.model, self._pipeline = shell.model, None
        else:
            # On a shell of its own first, so that a refusal changes nothing.
            checked(name, setattr, library.Tokenizer(self.shell.model), name, component)
            document.settings_reader(component)()
            setattr(self.shell, name, component)
        if name != "post_processor":
            self._recent = {}
        self._version += 1
        self.watch(name, component)

    def watch(self, name: str, component: Any) -> None:
        read = document.settings_reader(component)
        self._watched = self._watched | {name: _Watch(component, read, read())}

    def token_id(self, text: str) -> int | None:
        if token := self.added.get(text):
            return token.id
        # A stale engine knows the model as well, so a loop that adds tokens compiles no other.
        _, pipeline = self._pipeline or (0, self.pipeline())
        return pipeline.core.lookup.id_of(text)

    def model_size(self) -> int:
        model = self._model
        return len(model.tokens if isinstance(model, spec.Unigram) else model.vocab)

    def vocab(self, with_added_tokens: bool) -> dict[str, int]:
        vocab = dict(spec.ids_by_token(self._model))
        if with_added_tokens:
            vocab.update((text, token.id) for text, token in self.added.items())
        return vocab

    def size(self) -> int:
        version, last = self._version, self._size
        if last is None or last[0] != version:
            known = spec.ids_by_token(self._model)
            self._size = last = version, self.model_size() + sum(t not in known for t in self.added)
        return last[1]

    def add(self, tokens: list[spec.AddedToken]) -> int:
        """Numbers `tokens` as tokenizers does, and tells how many were new or had other flags."""
        if (normalizer := self.shell.normalizer) is not None:
            # Compiling would refuse these too, but no call takes a token out again.
            for content in (token.content for token in tokens if token.normalized):
                check_findable(content, normalizer.normalize_str(content))
        known = spec.ids_by_token(self._model)
        with self._adding:
            added, count = dict(self.added), 0
            next_id = max(self.model_size(), max((t.id + 1 for t in added.values()), default=0))
            for token in tokens:
                earlier = added.get(token.content)
                token_id = earlier.id if earlier else known.get(token.content, next_id)
                numbered = replace(token, id=token_id)
                if token.content and numbered != earlier:
                    next_id += not (earlier or token.content in known)
                    added[token.content] = numbered
                    count += 1
            if count:
                self.special |= {token.content for token in tokens if token.special}
                self.added, self._recent = added, {}
                self._version += 1
        return count

    def _notice_changes(self, decodes: bool = False) -> None:
        for name, (component, read_settings, settings) in self._watched.items():
            if (not decodes or name == "decoder") and read_settings() != settings:
                self.assign(name, component)


def read_model(model: Any) -> tuple[spec.Model, Any]:
    """A model of tokenizers as isotok's, and a shell for it."""
    check_type("model", model, library.models.Model, "one of tokenizers.models")
    document.check_not_sampling(model)
    root = document.parse(b'{"model":%b}' % document.serialized(model))
    described, _, shell = document.read(root, exact=True)
    return described, shell
