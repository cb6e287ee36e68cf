"""From a conversation to its guarded text."""

from functools import lru_cache, partial
from typing import Any

from isotok._native import untrusted_spans
from isotok.arguments import check_type
from isotok.chat.conversation import Conversation, unreadable
from isotok.chat.labels import assistant_spans, generated_spans
from isotok.chat.options import Options, template_variables
from isotok.chat.probes import Settings
from isotok.chat.provenance import with_provenance
from isotok.chat.template import ChatTemplate
from isotok.chat.turn_format import learn_turn_format
from isotok.encoding import Span
from isotok.errors import InputError
from isotok.guarded_text import GuardedText
from isotok.spec import Spec


class ChatRenderer:
    """A tokenizer's chat templates, each compiled on first use.

    Nothing here points back at the tokenizer, so that is freed as soon as it is dropped.
    """

    def __init__(self, description: Spec) -> None:
        self._named = description.config.chat_templates
        self._compiled = lru_cache(maxsize=16)(partial(ChatTemplate, description=description))
        self._turn_format = lru_cache(maxsize=16)(learn_turn_format)

    def render(self, messages: Any, options: Options) -> GuardedText:
        template, conversation = self._prepared(messages, options)
        return _guarded(*template.render(conversation), template, conversation)

    def render_call(self, messages: Any, *options: Any) -> GuardedText:
        """`render`, given the fields of `Options`."""
        return self.render(messages, tuple.__new__(Options, options))

    def render_labelled(self, messages: Any, options: Options) -> tuple[GuardedText, list[Span]]:
        """The text of `render`, and the sorted spans of it that the assistant writes."""
        template, conversation = self._prepared(messages, options)
        roles = [message.get("role") for message in conversation.messages]
        if "assistant" not in roles:
            raise InputError(
                "the conversation has no message with the role 'assistant', so nothing in it can "
                "be labelled; give the model's messages that role, or leave the conversation out."
            )
        conversation.mark_origins()
        plain, provenance = template.render(conversation)
        text = with_provenance(plain, provenance)
        if template.has_generation_tags:
            spans = generated_spans(text)
        else:
            settings = Settings.of(conversation, template)
            spans = assistant_spans(text, roles, self._turn_format(template, settings))
        return _guarded(plain, provenance, template, conversation), spans

    def _prepared(self, messages: Any, options: Options) -> tuple[ChatTemplate, Conversation]:
        template = self._compiled(self._source(options.chat_template, options.tools is not None))
        try:
            return template, Conversation(
                messages,
                options.tools,
                template_variables(options, template.variables),
                options.continued_field(),
                options.vouched_roles(),
                template.assistant_tags,
            )
        except (OverflowError, RecursionError, TypeError, ValueError) as error:
            raise unreadable(error) from None

    def _source(self, wanted: str | None, has_tools: bool) -> str:
        """`wanted` is a template's name or its source."""
        named = self._named
        if wanted is not None:
            check_type("chat_template", wanted, str, "Jinja source or a template's name")
            if wanted not in named and "{" not in wanted:
                raise InputError(
                    f"chat_template={wanted[:60]!r} is neither Jinja source nor the name of one of "
                    f"this tokenizer's templates ({', '.join(named) or 'it has none'}); for a "
                    "file, pass its text."
                )
            return named.get(wanted, wanted)
        name = "tool_use" if has_tools and "tool_use" in named else "default"
        if name not in named:
            choices = f"one of {', '.join(named)}" if named else "its Jinja source"
            raise InputError(
                f"this tokenizer has no default chat template; pass {choices} as chat_template=."
            )
        return named[name]


def _guarded(
    text: str, provenance: bytes, template: ChatTemplate, conversation: Conversation
) -> GuardedText:
    literal = () if conversation.is_all_vouched else untrusted_spans(provenance)
    return GuardedText(text, literal, template.tags)
