"""How a template opens and ends an assistant's turn, learned from a few tiny conversations.

All of it is read off outlines: texts in which only the template's own characters are left.
With `G` for what the assistant is given and `S` for what it says, ChatML's are

    a user                  <|im_start|>user\\nG<|im_end|>\\n
    and a generation prompt <|im_start|>user\\nG<|im_end|>\\n<|im_start|>assistant\\n
    or an answer            <|im_start|>user\\nG<|im_end|>\\n<|im_start|>assistant\\nS<|im_end|>\\n

What the prompt adds is the header. The last tag after `S` that a further message leaves in its
place ends the turn.
"""

import re
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from isotok.chat.outline import REST
from isotok.chat.probes import (
    ANSWER,
    CALL,
    REASONING,
    RESULT,
    TWO_CALLS,
    USER,
    Message,
    Probes,
    Settings,
)
from isotok.chat.template import ChatTemplate
from isotok.errors import UnsupportedError
from isotok.prefixes import shared_length


def undecided(cause: str) -> UnsupportedError:
    return UnsupportedError(
        f"what the assistant writes cannot be told from this chat template: {cause}; put "
        "{% generation %} and {% endgeneration %} around just that in a copy of the template, and "
        "pass it as chat_template=."
    )


@dataclass(frozen=True)
class TurnFormat:
    # The outline that stands before the first message, which may show turns as examples.
    preamble: str
    # Finds a header, after a user (group 1) or a tool (2).
    headers: re.Pattern[str]
    # For each of the two, what a generation prompt adds to it.
    prefills: tuple[tuple[str, ...], ...]
    # Finds a turn's `end`, the `next` header, or what looks like either but is inside a turn.
    inside: re.Pattern[str]


class _Header(NamedTuple):
    pattern: str
    prefill: tuple[str, ...]
    # Whether a turn that meets it is over.
    cuts_turn: bool


def learn_turn_format(template: ChatTemplate, settings: Settings) -> TurnFormat:
    return _Learner(template, settings).turn_format()


class _Learner:
    def __init__(self, template: ChatTemplate, settings: Settings) -> None:
        self._template, self._probes = template, Probes(template, settings)
        self._named = template.named_tokens
        self._tags = frozenset(template.tags)
        tags = map(re.escape, sorted(self._tags, key=len, reverse=True))
        self._atom = re.compile("|".join([*tags, r"<[^<>\s]+>", r"\w+", f"{REST}+", "(?s:.)"]))
        self._preamble = self._probes.preamble()
        # No turn is ended by the tag with which the template begins one.
        start = self._preamble.removeprefix(self._named.get("bos_token", ""))
        self._opening_tag = next(
            (atom for atom in self._atoms(start)[:1] if atom in self._tags), ""
        )

    def turn_format(self) -> TurnFormat:
        end = self._end()
        headers = self._headers(has_stop=bool(re.search(end, self._probes.after_reply(ANSWER))))
        # gpt-oss ends its reasoning as it ends a turn, and then goes on.
        mixed = (ANSWER | REASONING, CALL | REASONING, CALL | {"content": "x"})
        alternatives = [
            _pattern(gap[found.start() :])
            for gap in chain.from_iterable(map(self._probes.gaps, mixed))
            if (found := re.search(end, gap)) and found[0] != self._named.get("eos_token")
        ]
        alternatives.append(f"(?P<end>{end})")
        if cutting := [header.pattern for header in headers if header.cuts_turn]:
            alternatives.append(f"(?P<next>{'|'.join(cutting)})")
        return TurnFormat(
            self._preamble,
            re.compile("|".join(f"({header.pattern})" for header in headers)),
            tuple(header.prefill for header in headers),
            re.compile("|".join(alternatives)),
        )

    def _headers(self, has_stop: bool) -> list[_Header]:
        """The header after a user's message, and that after a tool's result if there is one."""
        before_user = self._probes.after_reply(ANSWER, USER)
        found = [self._header(asked, has_stop) for asked in ([USER], [USER, CALL, RESULT])]
        headers = [None if h and re.search(h.pattern, before_user) else h for h in found]
        if not headers[0]:
            raise undecided("its generation prompt is no header that begins an assistant's message")
        if not (header := headers[1]):
            return [headers[0]]
        # Gemma 4 writes it between two results too.
        between = self._probes.between_results()
        if going_on := "".join(re.split(header.pattern, between, maxsplit=1)[1:]):
            header = header._replace(pattern=f"{header.pattern}(?!{_pattern(going_on)})")
        return [headers[0], header]

    def _header(self, asked: list[Message], has_stop: bool) -> _Header | None:
        """What a prompt and all replies to `asked` begin with."""
        later = USER | {"content": "x"}
        replies = ([ANSWER], [ANSWER, later], [ANSWER | REASONING], [CALL])
        prompt = self._probes.after_asking(asked, [], add_generation_prompt=True)
        shown = list(filter(None, (self._probes.after_asking(asked, reply) for reply in replies)))
        # The message before may end in other ways, so what the prompt adds is best, if it recurs.
        added = prompt[len(self._common(prompt, self._probes.after_asking(asked, []))) :].lstrip()
        first = "".join(self._atoms(added)[:1])
        if is_added := bool(first) and all(first in text for text in shown):
            prompt, shown = added, [text[text.index(first) :] for text in shown]
        header = self._common(prompt, *shown).rstrip()
        if not header or not shown:
            return None
        # A model that has a token to stop with may write a prompt's header itself before it does.
        # Punctuation, such as the `]` after a list of results, is common inside turns too.
        may_be_inside = (is_added and has_stop) or not re.search(r"\w", header)
        prefill = tuple(self._atoms(prompt[len(header) :]))
        return _Header(_pattern(header.lstrip()), prefill, not may_be_inside)

    def _end(self) -> str:
        """A pattern for all that ends a turn, with an answer or with calls."""
        own = self._template.assistant_tags
        ends = self._ends(
            ANSWER, USER, set(filter(own.pattern.fullmatch, self._tags)) if own else set()
        )
        if not ends:
            raise undecided("nothing that it writes ends an assistant's message")
        between_calls = set(self._atoms("".join(self._probes.gaps(TWO_CALLS))))
        # Some templates take a call as the message's content.
        for reply in (CALL, ANSWER):
            if not re.search("|".join(ends), self._probes.after_reply(reply, RESULT)):
                ends += self._ends(reply, RESULT, between_calls)
        return "|".join(ends)

    def _ends(self, reply: Message, following: Message, inner: set[str]) -> list[str]:
        """Patterns for its end, in a text that stops there or goes on. No `inner` tag is one."""
        last, earlier = self._probes.after_reply(reply), self._probes.after_reply(reply, following)
        closing = self._common(last, earlier)
        if self._opening_tag:
            closing = closing.partition(self._opening_tag)[0]

        def stops(text: str) -> list[str]:
            tags = self._tags - inner - {self._opening_tag}
            return [re.escape(atom) for atom in self._atoms(text) if atom in tags]

        # gpt-oss ends the last turn in its own way, and GLM stops at the next speaker's tag.
        if found := stops(closing)[-1:] or stops(last)[-1:] + stops(earlier)[:1]:
            return found
        closing = closing.rstrip()
        ahead = earlier[len(closing) :]
        return [f"{_pattern(closing)}(?={_pattern(ahead)})"] if earlier.strip() else []

    def _atoms(self, text: str) -> list[str]:
        """Tags, words and single characters, so that no comparison ends inside a tag or word."""
        return self._atom.findall(text)

    def _common(self, *texts: str) -> str:
        atoms = [self._atoms(text) for text in texts]
        return "".join(atoms[0][: shared_length(*atoms)])


def _pattern(text: str) -> str:
    """Matches this part of an outline, whatever the length of its names and numbers."""
    return re.sub(f"{REST}+", f"{REST}+", re.escape(text))
