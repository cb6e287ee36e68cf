"""From a conversation to its guarded text."""

from functools import lru_cache, partial
from typing import Any

from isotok._native import untrusted_spans
from isotok.chat.conversation import Conversation, not_plain_data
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
        self._source = description.config.template_source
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
        try:
            conversation.note_speakers()
        except RecursionError as error:
            raise not_plain_data(error) from None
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
            raise not_plain_data(error) from None


def _guarded(
    text: str, provenance: bytes, template: ChatTemplate, conversation: Conversation
) -> GuardedText:
    literal = () if conversation.is_all_vouched else untrusted_spans(provenance)
    return GuardedText(text, literal, template.tags)
