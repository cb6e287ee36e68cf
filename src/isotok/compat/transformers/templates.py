"""transformers' chat templates, in its own sandbox, without the checks whose answer is known.

Once encoding is fast, most of `apply_chat_template` goes to copying the messages three times, and
to asking at each `message.role` whether a dict is a function, a frame or a generator.
"""

from functools import lru_cache
from types import BuiltinMethodType
from typing import Any

from jinja2 import Template
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment
from transformers.utils import chat_template_utils

# No public name gives transformers' sandbox. Without this one, each call takes the inherited way.
_compile_stock: Any = getattr(chat_template_utils, "_compile_jinja_template", None)

_SCALARS = frozenset((str, int, float, bool, type(None)))
# transformers copies some other fields, such as `reasoning`, to further names.
_PLAIN_FIELDS = frozenset(("role", "content", "name", "tool_calls", "tool_call_id"))
_TAKEN_NAMES = frozenset(("messages", "conversations"))
_DICT_ATTRIBUTES = frozenset(dir(dict))
# The sandbox lets a template have these, and hands them out as they are; `format` it wraps.
_STR_METHODS = frozenset(n for n in dir(str) if not n.startswith(("_", "format")))
_LOOP_ATTRIBUTES = frozenset(("first", "last", "index", "index0", "length"))


def is_plain_call(messages: Any, tools: Any, documents: Any, variables: dict[str, Any]) -> bool:
    """Whether transformers would show the template one conversation and all else just as given."""
    if not _compile_stock or type(messages) is not list or not messages or documents is not None:
        return False
    for message in messages:
        if type(message) is not dict or not _PLAIN_FIELDS.issuperset(message):
            return False
        for value in message.values():
            if type(value) is not str and (value is None or not _is_json(value)):
                return False
    if tools is not None and (type(tools) is not list or {*map(type, tools)} - {dict}):
        return False
    return _TAKEN_NAMES.isdisjoint(variables) and _is_json(variables)


def _is_json(value: Any) -> bool:
    if type(value) is dict:
        return _SCALARS.issuperset(map(type, value)) and all(map(_is_json, value.values()))
    return all(map(_is_json, value)) if type(value) is list else type(value) in _SCALARS


@lru_cache(maxsize=64)
def compiled(source: str) -> Template:
    stock: SandboxedEnvironment = _compile_stock(source).environment

    def attribute(value: Any, name: str) -> Any:
        kind = type(value)
        if kind is dict and name not in _DICT_ATTRIBUTES:
            return value[name] if name in value else stock.undefined(obj=value, name=name)
        if (kind is str and name in _STR_METHODS) or (
            kind is LoopContext and name in _LOOP_ATTRIBUTES
        ):
            return getattr(value, name)
        if kind is namespace and name[0] != "_":
            found = getattr(value, name, ())
            if type(found) in _SCALARS:
                return found
        return stock.getattr(value, name)

    def call(context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        # A method of `str` is never marked unsafe, and asks for no context.
        if type(function) is BuiltinMethodType and type(function.__self__) is str:
            # Jinja passes a loop's and a block's variables along with each call.
            kwargs.pop("_loop_vars", None)
            kwargs.pop("_block_vars", None)
            return function(*args, **kwargs)
        return stock.call(context, function, *args, **kwargs)

    namespace = stock.globals["namespace"]
    # An overlay, since other tokenizers of this process share `stock`.
    environment = stock.overlay()
    vars(environment).update(getattr=attribute, call=call)
    return environment.from_string(source)
