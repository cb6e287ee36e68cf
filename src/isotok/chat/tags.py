"""The added tokens that structure a chat, and which of them an assistant writes itself."""

import re
from collections.abc import Callable, Iterable

from isotok.chat.conversation import ROLES, AssistantTags
from isotok.spec.control_tokens import is_tag

# No file says what a tag is for, and templates write `<think>` and the opening of a turn side by
# side. So the name decides: reasoning, tool calls and their arguments are the assistant's own.
_ASSISTANT_NAME = re.compile(
    r"think|thought|reasoning|reflect|inner_(pre|suf)fix|</?answer>|<\|channel>|<channel\|>"
    r"|(tool|function).?call|tool.sep|tools_(pre|suf)fix|python_(tag|start|end)|call_id|dsml"
    r'|(?<![a-z])(action|args?|plugin|interpreter|cite)(?![a-z])|<\|"\|>',
    re.IGNORECASE,
)
_OTHER_SPEAKER_NAME = re.compile(
    "system|developer|user|human|assistant|turn|response|result|output|observation|tools>",
    re.IGNORECASE,
)


def spelled_tags(added: set[str], control: frozenset[str], texts: Iterable[str]) -> tuple[str, ...]:
    """The control tokens and other added tags that a template with these texts can write."""
    corpus = "\0".join(dict.fromkeys(texts))

    def is_spelled(text: str) -> bool:
        around_roles = (text.replace(role, "\0") for role in ROLES if role in text)
        return text in corpus or any(frame in corpus for frame in around_roles)

    return tuple(sorted(t for t in added if is_spelled(t) and (t in control or is_tag(t))))


def assistant_tags(
    tags: Iterable[str], control: frozenset[str], between_turns: Callable[[], str | None]
) -> AssistantTags | None:
    """Finds those of `tags` that a model writes inside its own turn.

    Markup of an unknown name, which plain text may spell anyway, counts unless it is in what the
    template writes `between_turns`. A control token of an unknown name never does.
    """
    candidates = [tag for tag in tags if not _OTHER_SPEAKER_NAME.search(tag)]
    found = set(filter(_ASSISTANT_NAME.search, candidates))
    unknown = set(candidates) - found - control
    if unknown and (frame := between_turns()) is not None:
        found.update(tag for tag in unknown if tag not in frame)
    longest_first = sorted(found, key=len, reverse=True)
    pattern = re.compile("|".join(map(re.escape, longest_first)))
    return AssistantTags(pattern, "".join({tag[:1] for tag in found})) if found else None
