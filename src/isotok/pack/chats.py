"""Conversations to ids, with the mask of those that the assistant writes."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import orjson
import xxhash
from numpy.typing import NDArray

from isotok.arguments import check_type
from isotok.corpus import chats
from isotok.corpus.batches import BadRecord, RecordBatch
from isotok.encoding import IGNORED
from isotok.errors import InputError, InputTypeError, UnsupportedError, brief
from isotok.model_inputs.options import Options
from isotok.pack.encoding import Encoded
from isotok.pack.manifest import ChatSettings, Settings
from isotok.tokenizer import Tokenizer, core_of

# A variable of such a name would be taken for an option, and a record could vouch for itself.
_OPTIONS = {*inspect.signature(Tokenizer.chat_inputs).parameters, *Options._fields}
# Enough to share the cost of a call; a bad one has the others laid out again.
_CHATS_AT_ONCE = 64


def chat_settings(tokenizer: Tokenizer, template: str | None, variables: Any) -> ChatSettings:
    """All that decides the text of a conversation."""
    check_type("chat_variables", variables, Mapping | None, "a dict")
    config = core_of(tokenizer).skeleton.config
    sources = [config.template_source(template, has_tools=True)]
    if template is None:
        sources = [config.chat_templates.get(name, "") for name in ("default", "tool_use")]
    # Templates write these, and saving may name further ones.
    tokens = {name: text for name, text in config.named_tokens.items() if name in "".join(sources)}
    try:
        written = orjson.dumps([sources, tokens], option=orjson.OPT_SORT_KEYS)
        variables = orjson.loads(orjson.dumps(dict(variables or {})))
    except TypeError as error:
        raise InputTypeError(
            f"the chat template and its variables must be what JSON can hold ({error})."
        ) from None
    _check_variables(variables)
    settings = ChatSettings(template_xxh128=xxhash.xxh3_128_hexdigest(written), variables=variables)
    if any("strftime_now" in source for source in sources):
        settings["now"] = datetime.now().isoformat(timespec="seconds")
    return settings


def _check_variables(variables: Mapping[str, Any]) -> None:
    if options := sorted(variables.keys() & _OPTIONS):
        raise InputError(f"{options[0]} is no variable of a chat template; leave it out.")


class ChatEncoder:
    def __init__(
        self,
        tokenizer: Tokenizer,
        settings: Settings,
        template: str | None,
        threads: Callable[[], int],
    ) -> None:
        self._tokenizer, self._settings, self._template = tokenizer, settings, template
        self._threads = threads

    def encode(self, batches: Iterable[RecordBatch]) -> Iterator[Encoded]:
        after = np.array(self._settings["ids_after"], np.int64)
        # Each conversation's ids above its labels.
        ending = np.stack([after, np.full_like(after, IGNORED)])
        for batch in batches:
            rows, bad = [], list(batch.bad)
            for start in range(0, len(batch.chats), _CHATS_AT_ONCE):
                lines, records = zip(*batch.chats[start : start + _CHATS_AT_ONCE], strict=True)
                for line, row in zip(lines, self._labelled_rows(records), strict=True):
                    if isinstance(row, BadRecord):
                        bad.append(row._replace(line=line))
                    else:
                        rows.append(row)
            parts = [part for row in rows for part in (row, ending)]
            ids, labels = np.concatenate([ending[:, :0], *parts], axis=1)
            ends = np.cumsum([row.shape[1] + len(after) for row in rows], dtype=np.int64)
            mask = labels != IGNORED
            yield Encoded(ids.astype(np.uint32), ends, False, sorted(bad), (), batch.lines, mask)

    def _labelled_rows(self, records: Sequence[bytes]) -> list[NDArray[np.int64] | BadRecord]:
        from isotok.chat.functions import NOW  # It loads Jinja, which only chats need.

        parsed = [chats.parse(record, self._settings["field"]) for record in records]
        plain = {n: c for n, c in enumerate(parsed) if isinstance(c, chats.Chat) and _is_plain(c)}
        now = self._settings["chat"].get("now")
        reset = NOW.set(datetime.fromisoformat(now) if now else None)
        try:
            done: dict[int, NDArray[np.int64]] = {}
            with suppress(InputError, InputTypeError, UnsupportedError):
                done = dict(zip(plain, self._inputs(*plain.values()), strict=True)) if plain else {}
            return [done[n] if n in done else self._labelled(chat) for n, chat in enumerate(parsed)]
        finally:
            NOW.reset(reset)

    def _labelled(self, chat: chats.Chat | BadRecord) -> NDArray[np.int64] | BadRecord:
        if isinstance(chat, BadRecord):
            return chat
        try:
            _check_variables(chat.variables)
            row = self._inputs(chat)[0]
            for role in sorted({each["role"] for each in chat.messages} - {*chats.USUAL_ROLES}):
                if self._leaves_out(role, chat, row):
                    return BadRecord(0, f"the chat template leaves out its role {brief(role)}")
            return row
        except (InputError, InputTypeError, UnsupportedError) as error:
            return BadRecord(0, str(error).removesuffix("."))

    def _leaves_out(self, role: str, chat: chats.Chat, row: NDArray[np.int64]) -> bool:
        """Many templates pass over a role that they do not know, whatever it says."""
        changed = [
            each | {"content": f"{each.get('content')} and more"} if each["role"] == role else each
            for each in chat.messages
        ]
        with suppress(InputError, UnsupportedError):
            other = self._inputs(chat._replace(messages=changed))[0]
            return np.array_equal(row, other)
        return False

    def _inputs(self, first: chats.Chat, *others: chats.Chat) -> list[NDArray[np.int64]]:
        """All have the tools and variables of the first."""
        inputs = self._tokenizer.chat_inputs(
            [chat.messages for chat in (first, *others)],
            labels=True,
            tools=first.tools,
            chat_template=self._template,
            parse_special=self._settings["parse_special"],
            return_tensors="np",
            threads=self._threads(),
            **self._settings["chat"]["variables"] | first.variables,
        )
        return list(map(np.array, zip(inputs["input_ids"], inputs["labels"], strict=True)))


def _is_plain(chat: chats.Chat) -> bool:
    """Whether it needs no option of its own, and so can share a call with others."""
    return not (chat.tools or chat.variables) and all(
        each["role"] in chats.USUAL_ROLES for each in chat.messages
    )
