"""One compiled chat template."""

from collections.abc import Iterator
from itertools import islice

from jinja2 import TemplateSyntaxError, nodes
from jinja2.runtime import Context

from isotok.chat.budget import CURRENT, Budget, past_limit
from isotok.chat.conversation import Conversation
from isotok.chat.provenance import TrackedText, trusted
from isotok.chat.sandbox import Sandbox
from isotok.chat.tags import assistant_tags, spelled_tags
from isotok.errors import FormatError, InputError, IsotokError
from isotok.spec import Spec
from isotok.spec.control_tokens import added_texts, control_tokens

# Jinja's compiler cannot be stopped, so its input is bounded. It copies its table of variables at
# each statement.
_MAX_CHARS = 250_000
_MAX_NODES = 20_000
_MAX_VARIABLES_TIMES_STATEMENTS = 200_000
_PLAIN_CONTENT = "ISOTOK_PLAIN_CONTENT"


class ChatTemplate:
    def __init__(self, source: str, description: Spec) -> None:
        if len(source) > _MAX_CHARS:
            raise past_limit(f"is longer than {_MAX_CHARS:,} characters")
        named = description.config.named_tokens
        self.named_tokens = {name: trusted(text) for name, text in named.items()}
        control = control_tokens(description)
        sandbox = Sandbox()
        try:
            tree = sandbox.parse(source)
            _check_size(tree)
            self.variables = _read_names(tree)
            self.has_generation_tags = any(
                node.name == "#generated" for node in tree.find_all(nodes.Filter)
            )
            texts = [*_constants(tree), *(named.get(name, "") for name in self.variables)]
            # The added tokens that structure this template's text, whether or not they are special.
            self.tags = spelled_tags(added_texts(description), control, texts)
            self._template = sandbox.build(tree, self.tags)
            self._globals = sandbox.globals | self.named_tokens
        except TemplateSyntaxError as error:
            raise FormatError(
                f"line {error.lineno} of the chat template is not valid Jinja ({error.message}); "
                "repair it, or pass another as chat_template=."
            ) from None
        except IsotokError:
            raise
        except ValueError:
            raise past_limit("holds a number of more digits than Python reads") from None
        # Python's parser reports a full stack as a MemoryError.
        except (MemoryError, RecursionError, SyntaxError):
            raise past_limit("is nested too deeply") from None
        unnamed = control.union(self.tags).difference(named.values())
        self.assistant_tags = assistant_tags(unnamed, control, self._between_turns)

    def render(self, conversation: Conversation) -> tuple[str, bytes]:
        """The text, and its provenance."""
        budget, template = Budget(conversation.size), self._template
        variables = self._globals | conversation.variables
        reset = CURRENT.set(budget)
        try:
            context = Context(template.environment, variables, None, template.blocks)
            text, provenance = budget.join(template.root_render_func(context), TrackedText)
        except IsotokError:
            raise
        except RecursionError:
            raise past_limit("recurses too deeply") from None
        except MemoryError:
            raise
        except Exception as error:  # A template is a program, and can fail in any way.
            raise _failure(error) from error
        finally:
            CURRENT.reset(reset)
        end = conversation.end_in(text)
        return text[:end], provenance[:end]

    def _between_turns(self) -> str | None:
        """What the template writes around plain messages; None if it takes no such conversation."""
        roles = ("user", "assistant", "user", "assistant", "user")
        messages = [{"role": role, "content": _PLAIN_CONTENT} for role in roles]
        try:
            text, _ = self.render(Conversation(messages, None, {"add_generation_prompt": False}))
        except InputError:
            return None
        # What comes first may be a system prompt that tells the model about its tags.
        return text.partition(_PLAIN_CONTENT)[2] or None


def _check_size(tree: nodes.Template) -> None:
    parts = list(islice(tree.find_all(nodes.Node), _MAX_NODES + 1))
    if len(parts) > _MAX_NODES:
        raise past_limit(f"has more than {_MAX_NODES:,} syntax nodes")
    for part in parts:
        if isinstance(part, nodes.Const) and isinstance(part.value, int):
            Budget(0).made(part.value)
    variables = {part.name for part in parts if isinstance(part, nodes.Name | nodes.Macro)}
    statements = sum(isinstance(part, nodes.Stmt) for part in parts)
    if len(variables) * statements > _MAX_VARIABLES_TIMES_STATEMENTS:
        raise past_limit(f"has {len(variables):,} variables in {statements:,} statements")


def _read_names(tree: nodes.Template) -> frozenset[str]:
    """The variables that the caller may be meant to set, which those of loops are not."""
    read = {node.name for node in tree.find_all(nodes.Name) if node.ctx == "load"}
    targets = (loop.target for loop in tree.find_all(nodes.For))
    return frozenset(read - {target.name for target in targets if isinstance(target, nodes.Name)})


def _constants(tree: nodes.Template) -> Iterator[str]:
    """Every text that the template itself holds."""
    yield from (node.data for node in tree.find_all(nodes.TemplateData))
    yield from (node.value for node in tree.find_all(nodes.Const) if isinstance(node.value, str))


def _failure(error: Exception) -> InputError:
    cause = str(error).replace("isotok.chat.provenance.", "").replace("TrackedText", "str")
    return InputError(
        f"the chat template fails on this conversation ({type(error).__name__}: {cause}); check "
        "that the messages have the fields, and the kind of content, that it reads."
    )
