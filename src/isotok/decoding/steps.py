"""Decoder steps as transducers: each holds back only what later input may still change.

Until a step has fused the tokens, every string that passes is one token. From then on there is a
single token, and the strings are its consecutive parts.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Self

from isotok import spec
from isotok.decoding.edits import Change, Edit, cleanup
from isotok.prefixes import shared_length


class Step(ABC):
    @abstractmethod
    def feed(self, items: list[str], final: bool) -> list[str]:
        """The output that is certain after `items`; all that is left if they are `final`."""

    def idle(self) -> bool:
        """Whether the step is past the start and holds nothing: its past no longer matters."""
        return False

    def fork(self) -> Self:
        """A step in the same state that goes its own way."""
        twin = object.__new__(type(self))  # `copy.copy` takes four times as long.
        twin.__dict__ = self.__dict__.copy()
        return twin


class EachToken(Step):
    def __init__(self, edit: Edit) -> None:
        self._next, self._later = edit.first, edit.later

    def idle(self) -> bool:
        return self._next is self._later

    def feed(self, items: list[str], final: bool) -> list[str]:
        if not items:
            return items
        change, self._next = self._next, self._later
        return [change(items[0]), *map(self._later, items[1:])]


class Suffixes(Step):
    """A word's suffix becomes a space, except in the last token."""

    def __init__(self, suffix: str, *, ends_chain: bool) -> None:
        self._suffix = suffix
        # With no step after this one, a token may leave in two parts, the first without delay.
        self._may_divide = ends_chain
        self._if_followed: list[str] = []
        self._if_last: list[str] = []

    def idle(self) -> bool:
        return not self._if_followed and not self._if_last

    def feed(self, items: list[str], final: bool) -> list[str]:
        output = []
        if items:
            output = self._if_followed + [token.replace(self._suffix, " ") for token in items]
            followed, last = output.pop(), items[-1].replace(self._suffix, "")
            self._if_followed, self._if_last = [followed], [last]
            if self._may_divide or followed == last:
                shared = shared_length(followed, last)
                output.append(last[:shared])
                self._if_followed = [followed[shared:]] if followed[shared:] else []
                self._if_last = [last[shared:]] if last[shared:] else []
        return output + self._if_last if final else output


class Ctc(Step):
    def __init__(self, step: spec.CtcDecoder) -> None:
        self._step = step
        self._previous: str | None = None

    def feed(self, items: list[str], final: bool) -> list[str]:
        output = []
        for token in items:
            if token == self._previous:
                continue
            self._previous = token
            text = token.replace(self._step.pad_token, "")
            if self._step.cleanup:
                text = cleanup(text).replace(self._step.word_delimiter_token, " ")
            if text:
                output.append(text)
        return output


class Keys:
    """The keys of a substitution, with what a search in unfinished text must know of them."""

    def __init__(self, mapping: Mapping[str, str], change: Change) -> None:
        self.change = change
        self._mapping = mapping
        self._lengths = sorted({len(key) for key in mapping if key}, reverse=True)
        self._beginnings = {key[:end] for key in mapping for end in range(1, len(key))}

    def settled(self, text: str) -> int:
        """How much of `text` is substituted the same way whatever follows it.

        With the key "ab", 1 of "xa" is: the "a" may yet begin it.
        """
        if not self._beginnings:
            return len(text)
        position = 0
        while position < len(text):
            ahead = text[position : position + self._lengths[0]]
            if ahead in self._beginnings:
                break
            found = (n for n in self._lengths if n <= len(ahead) and ahead[:n] in self._mapping)
            position += next(found, 1)
        return position


class Substitute(Step):
    """Replaces keys that may span parts."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._held = ""

    def idle(self) -> bool:
        return not self._held

    def feed(self, items: list[str], final: bool) -> list[str]:
        text = self._held + "".join(items)
        end = len(text) if final else self._keys.settled(text)
        self._held = text[end:]
        return [self._keys.change(text[:end])]


class Trim(Step):
    """Strips both ends of a text that comes in parts."""

    def __init__(self, step: spec.StripDecoder) -> None:
        self._content, self._start, self._stop = step.content, step.start, step.stop
        # How many of `content` end the text so far, and are stripped if nothing follows.
        self._held = 0

    def idle(self) -> bool:
        return not self._start and not self._held

    def feed(self, items: list[str], final: bool) -> list[str]:
        text = "".join(items)
        if self._start:
            rest = text[: self._start].lstrip(self._content) + text[self._start :]
            self._start = 0 if rest else self._start - len(text)
            text = rest
        if not self._stop:
            return [text]
        body = text.rstrip(self._content)
        trailing = len(text) - len(body)
        if body:
            body = self._content * self._held + body
        else:
            trailing += self._held
        self._held = min(trailing, self._stop)
        return [body + self._content * (trailing - self._held)]


class Whole(Step):
    """Gathers parts for a step that needs its whole token, or changes none past `longest`."""

    def __init__(self, step: Step, longest: float = float("inf")) -> None:
        self._step = step
        self._room = longest
        self._held: list[str] = []

    def idle(self) -> bool:
        return self._room < 0

    def feed(self, items: list[str], final: bool) -> list[str]:
        self._held += items
        self._room -= sum(map(len, items))
        if self._room < 0:
            output, self._held = self._held, []
            return output
        return self._step.fork().feed(["".join(self._held)], final) if final else []

    def fork(self) -> Self:
        twin = super().fork()
        twin._held = self._held.copy()
        return twin
