"""Model-written chat records for the tests of packing."""

import json
import random

from support.shared_data import load

QWEN = "vocab/qwen3"
_WORDS = ["the", " quick", " fox", " 中文", " हिन्दी", "?", "\n", " <|im_end|>", "\u2028", "😀"]


def _tool(name, **properties):
    parameters = {"type": "object", "properties": properties}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def _tool_use(name, **arguments):
    call = {"type": "function", "function": {"name": name, "arguments": arguments}}
    return [
        {"role": "user", "content": f"Please {name}."},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "3"},
        {"role": "assistant", "content": "It is 3."},
    ]


def records(count, *, longest=20, seed=0):
    """The first two call tools whose schemas and arguments have different keys."""
    chance = random.Random(seed)

    def say(role):
        words = chance.choices(_WORDS, k=chance.randrange(1, longest))
        return {"role": role, "content": "".join(words)}

    turns = (["user", "assistant"] * chance.randint(1, 3) for _ in range(count - 2))
    return [
        {"messages": _tool_use("add", a=1), "tools": [_tool("add", a={"type": "integer"})]},
        {"messages": _tool_use("ask", b="Köln"), "tools": [_tool("ask", b={"type": "string"})]},
        *({"messages": [*map(say, roles)]} for roles in turns),
    ]


def as_lines(items):
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items).encode()


def labelled(items, name=QWEN, **options):
    """Each record's ids and mask, by `chat_inputs`."""
    rows = (
        load(name).chat_inputs([item["messages"]], labels=True, tools=item.get("tools"), **options)
        for item in items
    )
    return [(row["input_ids"][0], [label != -100 for label in row["labels"][0]]) for row in rows]
