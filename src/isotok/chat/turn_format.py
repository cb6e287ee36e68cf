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
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain, product, takewhile
from typing import Any, NamedTuple, Self

import numpy as np

from isotok.chat import provenance
from isotok.chat.conversation import Conversation
from isotok.chat.template import ChatTemplate
from isotok.errors import InputError, UnsupportedError

# In an outline. The rest is neither the template's nor a speaker's: a number, a name, a variable.
GIVEN, SAID, REST = "\1", "\2", "\3"
_STAND_INS = np.array(
    [
        ord(GIVEN if byte & provenance.GIVEN else SAID if byte & provenance.SAID else REST)
        for byte in range(256)
    ],
    np.uint32,
)
_SAID_RUN = re.compile(f"{SAID}+")
_TOOL = {
    "type": "function",
    "function": {
        "name": "f",
        "description": "x",
        "parameters": {
            "type": "object",
            "properties": {"a": {"type": "string", "description": "x"}},
            "required": ["a"],
        },
    },
}
_Message = dict[str, Any]
_USER: _Message = {"role": "user", "content": "ISOTOK_QUESTION"}
_ANSWER: _Message = {"role": "assistant", "content": "x"}
_REASONING: _Message = {"reasoning_content": "x"}
# Mistral's templates want an id of nine characters.
_CALLED = {
    "id": "123456789",
    "type": "function",
    "function": {"name": "f", "arguments": {"a": "x"}},
}
_CALL: _Message = {"role": "assistant", "content": "", "tool_calls": [_CALLED]}
_TWO_CALLS = _CALL | {"tool_calls": [_CALLED, _CALLED]}
_RESULT: _Message = {
    "role": "tool",
    "name": "f",
    "tool_call_id": "123456789",
    "content": "ISOTOK_RESULT",
}


def outline(text: str) -> str:
    """`text` with a stand-in for each character that is not the template's own."""
    origins = np.frombuffer(provenance.provenance_of(text), np.uint8)
    points = np.frombuffer(str.encode(text, "utf-32-le", "surrogatepass"), "<u4")
    kept = np.where(origins == provenance.TRUSTED, points, _STAND_INS[origins])
    return kept.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


def common_length(*sequences: Sequence[str]) -> int:
    return sum(
        1 for _ in takewhile(lambda items: len({*items}) == 1, zip(*sequences, strict=False))
    )


def undecided(cause: str) -> UnsupportedError:
    return UnsupportedError(
        f"what the assistant writes cannot be told from this chat template: {cause}; put "
        "{% generation %} and {% endgeneration %} around just that in a copy of the template, and "
        "pass it as chat_template=."
    )


@dataclass(frozen=True)
class Settings:
    """All of a call, but for its messages, on which the form of a turn may depend."""

    key: str
    has_tools: bool
    variables: dict[str, Any] = field(compare=False)

    @classmethod
    def of(cls, conversation: Conversation, template: ChatTemplate) -> Self:
        read = template.variables - {"add_generation_prompt", "messages", "tools"}
        variables = {name: value for name, value in conversation.variables.items() if name in read}
        key = repr((variables, conversation.is_all_vouched))
        return cls(key, bool(conversation.variables["tools"]), variables)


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
    return _Probes(template, settings).turn_format()


class _Probes:
    def __init__(self, template: ChatTemplate, settings: Settings) -> None:
        self._template, self._settings = template, settings
        self._named = template.named_tokens
        self._tags = frozenset(template.tags)
        tags = map(re.escape, sorted(self._tags, key=len, reverse=True))
        self._atom = re.compile("|".join([*tags, r"<[^<>\s]+>", r"\w+", f"{REST}+", "(?s:.)"]))
        self._preamble = outline(self._render([_USER])).partition(GIVEN)[0]
        # No turn is ended by the tag with which the template begins one.
        start = self._preamble.removeprefix(self._named.get("bos_token", ""))
        self._opening_tag = next(
            (atom for atom in self._atoms(start)[:1] if atom in self._tags), ""
        )

    def turn_format(self) -> TurnFormat:
        end = self._end()
        headers = self._headers(has_stop=bool(re.search(end, self._after_reply(_ANSWER))))
        # gpt-oss ends its reasoning as it ends a turn, and then goes on.
        mixed = (_ANSWER | _REASONING, _CALL | _REASONING, _CALL | {"content": "x"})
        marks = [
            _pattern(gap[found.start() :])
            for gap in chain.from_iterable(map(self._gaps, mixed))
            if (found := re.search(end, gap)) and found[0] != self._named.get("eos_token")
        ]
        marks.append(f"(?P<end>{end})")
        if cutting := [header.pattern for header in headers if header.cuts_turn]:
            marks.append(f"(?P<next>{'|'.join(cutting)})")
        return TurnFormat(
            self._preamble,
            re.compile("|".join(f"({header.pattern})" for header in headers)),
            tuple(header.prefill for header in headers),
            re.compile("|".join(marks)),
        )

    def _headers(self, has_stop: bool) -> list[_Header]:
        """The header after a user's message, and that after a tool's result if there is one."""
        before_user = self._after_reply(_ANSWER, _USER)
        found = [self._header(asked, has_stop) for asked in ([_USER], [_USER, _CALL, _RESULT])]
        headers = [None if h and re.search(h.pattern, before_user) else h for h in found]
        if not headers[0]:
            raise undecided("its generation prompt is no header that begins an assistant's message")
        if not (header := headers[1]):
            return [headers[0]]
        # Gemma 4 writes it between two results too.
        text = self._render([_USER, _TWO_CALLS, _RESULT, _RESULT])
        between = outline(text[text.find(_RESULT["content"]) :]).lstrip(GIVEN).partition(GIVEN)[0]
        if going_on := "".join(re.split(header.pattern, between, maxsplit=1)[1:]):
            header = header._replace(pattern=f"{header.pattern}(?!{_pattern(going_on)})")
        return [headers[0], header]

    def _header(self, asked: list[_Message], has_stop: bool) -> _Header | None:
        """What a prompt and all replies to `asked` begin with."""
        later = _USER | {"content": "x"}
        replies = ([_ANSWER], [_ANSWER, later], [_ANSWER | _REASONING], [_CALL])
        prompt = self._after_asking(asked, [], add_generation_prompt=True)
        shown = list(filter(None, (self._after_asking(asked, reply) for reply in replies)))
        # The message before may end in other ways, so what the prompt adds is best, if it recurs.
        added = prompt[len(self._common(prompt, self._after_asking(asked, []))) :].lstrip()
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
        ends = self._ends(_ANSWER, _USER, set(filter(own.fullmatch, self._tags)) if own else set())
        if not ends:
            raise undecided("nothing that it writes ends an assistant's message")
        if not re.search("|".join(ends), self._after_reply(_CALL, _RESULT)):
            between_calls = "".join(self._gaps(_TWO_CALLS))
            ends += self._ends(_CALL, _RESULT, set(self._atoms(between_calls)))
        return "|".join(ends)

    def _ends(self, reply: _Message, following: _Message, inner: set[str]) -> list[str]:
        """Patterns for its end, in a text that stops there or goes on. No `inner` tag is one."""
        last, earlier = self._after_reply(reply), self._after_reply(reply, following)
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
        ahead = rf"(?={_pattern(earlier[len(closing) :])}|\s*\Z)"
        return [_pattern(closing) + ahead] if earlier.strip() else []

    def _after_asking(
        self, asked: list[_Message], reply: list[_Message], add_generation_prompt: bool = False
    ) -> str:
        """What the template writes after the last message of `asked`, up to the reply's words."""
        text = self._render([*asked, *reply], add_generation_prompt)
        found = text.rfind(asked[-1]["content"])
        head, said, _ = outline(text[found:]).partition(SAID)
        return head.rpartition(GIVEN)[2] if found >= 0 and (said or not reply) else ""

    def _after_reply(self, reply: _Message, *following: _Message) -> str:
        _, said, after = outline(self._render([_USER, reply, *following])).rpartition(SAID)
        return after.partition(GIVEN)[0] if said else ""

    def _gaps(self, reply: _Message) -> list[str]:
        """What the template writes between the parts of `reply`."""
        return _SAID_RUN.split(outline(self._render([_USER, reply])))[1:-1]

    def _render(self, messages: list[_Message], add_generation_prompt: bool = False) -> str:
        """Empty if the template takes these messages in none of the usual shapes."""
        variables = self._settings.variables | {"add_generation_prompt": add_generation_prompt}
        tools = [_TOOL] if self._settings.has_tools else None
        for in_parts, as_json in product((False, True), repeat=2):
            conversation = Conversation(
                [_shaped(m, in_parts, as_json) for m in messages], tools, {}
            )
            conversation.mark_origins()
            conversation.variables |= variables
            try:
                text = self._template.render(conversation)
            except InputError:
                continue
            if _USER["content"] in text:
                return text
        return ""

    def _atoms(self, text: str) -> list[str]:
        """Tags, words and single characters, so that no comparison ends inside a tag or word."""
        return self._atom.findall(text)

    def _common(self, *texts: str) -> str:
        atoms = [self._atoms(text) for text in texts]
        return "".join(atoms[0][: common_length(*atoms)])


def _shaped(message: _Message, in_parts: bool, as_json: bool) -> _Message:
    """Some templates want content as a list of parts, and some want arguments as JSON text."""
    if in_parts:
        message = message | {"content": [{"type": "text", "text": message["content"]}]}
    if as_json and "tool_calls" in message:
        called = _CALLED | {"function": {"name": "f", "arguments": '{"a": "x"}'}}
        message = message | {"tool_calls": [called] * len(message["tool_calls"])}
    return message


def _pattern(text: str) -> str:
    """Matches this part of an outline, whatever the length of its names and numbers."""
    return re.sub(f"{REST}+", f"{REST}+", re.escape(text))
