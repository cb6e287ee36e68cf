"""Conversations, and transformers as their reference."""

from dataclasses import replace
from functools import cache

import isotok
from isotok.spec import AddedToken
from support.shared_data import load, source

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QWEN = "vocab/qwen3"
MODELS = [SMOL, QWEN, "vocab/llama3_1", "vocab/gemma3", "vocab/deepseek_v3"]
END = "<|im_end|>"


@cache
def reference(name):
    """transformers on the file as it is: AutoTokenizer rebuilds SmolLM2's pipeline."""
    from transformers import PreTrainedTokenizerFast

    return PreTrainedTokenizerFast.from_pretrained(source(name))


def rendered(name, messages, **options):
    return reference(name).apply_chat_template(messages, tokenize=False, **options)


def user(content):
    return [{"role": "user", "content": content}]


def conversation(text, with_tools):
    """Messages and options with `text` in every place where a caller can put one."""
    messages = [{"role": role, "content": text} for role in ("system", "user", "assistant", "user")]
    if not with_tools:
        return messages, {}
    call = {"type": "function", "function": {"name": text, "arguments": {text: [text, 1.5, None]}}}
    messages += [
        {"role": "assistant", "content": text, "reasoning": text, "tool_calls": [call, call]},
        {"role": "tool", "name": text, "content": text, "tool_calls": None},
    ]
    schema = {"name": text, "description": text, "parameters": {"properties": {text: {}}}}
    return messages, {"tools": [{"type": "function", "function": schema}]}


def controls(tok, ids):
    tags = {t.id for t in tok.spec.added_tokens if t.special or t.content.startswith("<")}
    return [token for token in ids if token in tags]


def with_tokens(texts, *, special=False, base=SMOL, **config):
    """A tokenizer with more added tokens, and other settings in its config."""
    tok = load(base)
    new = [text for text in texts if text not in {t.content for t in tok.spec.added_tokens}]
    added = [AddedToken(id_, text, special) for id_, text in enumerate(new, tok.vocab_size)]
    return isotok.Tokenizer(
        replace(
            tok.spec,
            added_tokens=(*tok.spec.added_tokens, *added),
            config=replace(tok.spec.config, **config),
        )
    )
