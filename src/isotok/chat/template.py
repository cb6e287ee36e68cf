"""One compiled chat template."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from jinja2 import TemplateSyntaxError, nodes

from isotok.chat import marked
from isotok.chat.budget import CURRENT, Budget, refusal
from isotok.chat.conversation import ROLES, Conversation
from isotok.chat.sandbox import Sandbox
from isotok.errors import FormatError, InputError, IsotokError
from isotok.formats.config import names_a_token
from isotok.spec import AddedToken, Spec

# Jinja's compiler cannot be stopped, so its input is bounded. It copies its table of variables at
# each statement.
_MAX_CHARS = 250_000
_MAX_NODES = 20_000
_MAX_VARIABLES_TIMES_STATEMENTS = 200_000
# Stands at the end of a message that is to be continued, to show where its rendering ends.
_CONTINUE_HERE = "ISOTOK_CONTINUES_HERE"


class ChatTemplate:
    def __init__(self, source: str, description: Spec) -> None:
        if len(source) > _MAX_CHARS:
            raise refusal(f"is longer than {_MAX_CHARS:,} characters")
        self._named_tokens = _named_tokens(description.config)
        sandbox = Sandbox()
        try:
            tree = sandbox.parse(source)
            _check_size(tree)
            used = [self._named_tokens.get(node.name, "") for node in tree.find_all(nodes.Name)]
            # The added tokens that structure this template's text, whether or not they are special.
            self.controls = _spelled(description.added_tokens, [*_constants(tree), *used])
            self._template = sandbox.build(tree, [token.content for token in self.controls])
        except TemplateSyntaxError as error:
            raise FormatError(
                f"line {error.lineno} of the chat template is not valid Jinja ({error.message}); "
                "repair it, or pass another as chat_template=."
            ) from None
        except IsotokError:
            raise
        except ValueError:
            raise refusal("holds a number of more digits than Python reads") from None
        # Python's parser reports a full stack as a MemoryError.
        except (MemoryError, RecursionError, SyntaxError):
            raise refusal("is nested too deeply") from None

    def render(self, conversation: Conversation) -> str:
        """The text, with the template's own characters marked."""
        reset = CURRENT.set(Budget(conversation.size, conversation.sizes))
        try:
            return self._template.render(self._named_tokens | conversation.variables)
        except IsotokError:
            raise
        except RecursionError:
            raise refusal("recurses too deeply") from None
        except MemoryError:
            raise
        except Exception as error:  # A template is a program, and can fail in any way.
            raise _failure(error) from error
        finally:
            CURRENT.reset(reset)

    def render_unfinished(self, conversation: Conversation) -> str:
        """The text up to the end of the last message's content."""
        holder, key = conversation.messages[-1], "content"
        if isinstance(parts := holder.get(key), list | tuple):
            texts = [part for part in parts if isinstance(part, dict) and "text" in part]
            holder, key = texts[-1] if texts else {}, "text"
        if not isinstance(holder.get(key), str):
            raise InputError("continue_final_message needs a last message with text as content.")
        # The space after the tag shows whether the template trims messages.
        holder[key] += f"{_CONTINUE_HERE} "
        text = self.render(conversation)
        end = text.rfind(_CONTINUE_HERE)
        if end < 0:
            raise InputError(
                "the chat template leaves out the end of the last message, so that cannot be "
                "continued; drop continue_final_message."
            )
        return text[:end] if text.startswith(f"{_CONTINUE_HERE} ", end) else text[:end].rstrip()


def _check_size(tree: nodes.Template) -> None:
    parts = list(islice(tree.find_all(nodes.Node), _MAX_NODES + 1))
    if len(parts) > _MAX_NODES:
        raise refusal(f"has more than {_MAX_NODES:,} syntax nodes")
    variables = {part.name for part in parts if isinstance(part, nodes.Name | nodes.Macro)}
    statements = sum(isinstance(part, nodes.Stmt) for part in parts)
    if len(variables) * statements > _MAX_VARIABLES_TIMES_STATEMENTS:
        raise refusal(f"has {len(variables):,} variables in {statements:,} statements")


def _constants(tree: nodes.Template) -> Iterator[str]:
    """Every text that the template itself holds."""
    yield from (node.data for node in tree.find_all(nodes.TemplateData))
    yield from (node.value for node in tree.find_all(nodes.Const) if isinstance(node.value, str))


def _failure(error: Exception) -> InputError:
    cause = str(error).replace("isotok.chat.marked.Marked", "str").replace("Marked", "str")
    return InputError(
        f"the chat template fails on this conversation ({type(error).__name__}: {cause}); check "
        "that the messages have the fields, and the kind of content, that it reads."
    )


def _named_tokens(config: Mapping[str, Any]) -> dict[str, str]:
    """`bos_token` and its kin, which templates read as variables."""
    extra = config.get("extra_special_tokens")
    named = {key: value for key, value in config.items() if names_a_token(key, value)}
    named |= extra if isinstance(extra, dict) else {}
    return {key: marked.own(text) for key, text in named.items() if isinstance(text, str)}


def _spelled(tokens: Sequence[AddedToken], texts: Sequence[str]) -> list[AddedToken]:
    corpus = "\0".join(dict.fromkeys(texts))

    def is_spelled(text: str) -> bool:
        around_roles = (text.replace(role, "\0") for role in ROLES if role in text)
        return text in corpus or any(pieces in corpus for pieces in around_roles)

    return [t for t in tokens if (t.special or _is_tag(t.content)) and is_spelled(t.content)]


def _is_tag(text: str) -> bool:
    """True for `<tool_call>`; false for the words and runs of white space that get added too."""
    rest = [char for char in text if not (char.isspace() or char == "\u2581")]
    return any(map(str.isalpha, rest)) and not (rest[0].isalnum() or rest[-1].isalnum())
