"""The common calls of `TokenizersBackend`, without its Python work for each row and message.

Any other call, and so each of transformers' own errors, takes the inherited way to the same
backend.
"""

from collections.abc import Callable
from functools import wraps
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary

import transformers
from transformers.tokenization_utils_base import TruncationStrategy
from transformers.utils.generic import PaddingStrategy

from isotok.arguments import switch
from isotok.compat.tokenizers.layout import Padding, Settings, Truncation
from isotok.compat.transformers import templates
from isotok.spec import Bpe, Spec
from isotok.tokenizer import Tokenizer, core_of

_Stock: Any = transformers.TokenizersBackend
_ONLY_STR = frozenset((str,))
# The options of `apply_chat_template` that it hands to the tokenizer's call, with their defaults.
_CALL_OPTIONS = {"padding": False, "truncation": False, "max_length": None, "return_tensors": None}
_RARE_OPTIONS = frozenset(("text_target", "text_pair_target", "tokenizer_kwargs"))
_RARE_CHAT_OPTIONS = (
    "continue_final_message",
    "documents",
    "return_assistant_tokens_mask",
    "sanitize_control_tokens",
    "tokenizer_kwargs",
)
_CLEANS_BPE = "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output"
_WITHOUT_ADDED_TOKENS: WeakKeyDictionary[Tokenizer, Tokenizer] = WeakKeyDictionary()


class ShortWays(_Stock):  # type: ignore[misc]
    @wraps(_Stock.__call__)
    def __call__(self, text: Any = None, *more: Any, **options: Any) -> Any:
        # transformers hands on all twenty options, which a model's own `_encode_plus` may rely on.
        is_ours = type(self)._encode_plus is ShortWays._encode_plus
        if text is None or more or not is_ours or not _RARE_OPTIONS.isdisjoint(options):
            return super().__call__(text, *more, **options)
        options["padding_strategy"], options["truncation_strategy"], options["max_length"], _ = (
            self._get_padding_truncation_strategies(**options)
        )
        if not self._in_target_context_manager:
            self._switch_to_input_mode()
        return self._encode_plus(text, **options)

    def _encode_plus(self, text: Any, text_pair: Any = None, *more: Any, **options: Any) -> Any:
        option = options.get
        columns = (_word_columns if option("is_split_into_words") else _columns)(text, text_pair)
        if not columns or more or option("sanitize_control_tokens"):
            return super()._encode_plus(text, text_pair, *more, **options)

        tensors, max_length = option("return_tensors"), option("max_length")
        firsts, seconds, is_batch = columns
        settings = self._settings_of_call(option)
        overflows = settings.overflows
        batch = self._tokenizer.lay_out(firsts, seconds, settings)
        names = self._field_names(options)
        data = _fields(batch.rows, names, tensors)
        ids = data["input_ids"]
        if option("return_length"):
            data["length"] = list(map(len, ids))
        if overflows:
            data["overflow_to_sample_mapping"] = batch.rows.samples()
        if max_length is None and _longest(ids) > self.model_max_length:
            for row in ids:
                self._eventual_warn_about_too_long_sequence(row, None, option("verbose", True))
        if not is_batch and tensors is None and not overflows:
            for name in names:
                data[name] = data[name][0]
        # Left to itself, it would copy the data by keys and work out the first row's sequences.
        inputs = transformers.BatchEncoding(None, batch.encodings(), n_sequences=1 + bool(seconds))
        inputs.data = data
        return inputs.convert_to_tensors(tensors)

    def _settings_of_call(self, option: Callable[..., Any]) -> Settings:
        """The call's own. transformers reads them back from the backend, which threads share."""
        pads = option("padding_strategy", PaddingStrategy.DO_NOT_PAD)
        cuts = option("truncation_strategy", TruncationStrategy.DO_NOT_TRUNCATE)
        max_length, stride = option("max_length"), option("stride", 0)
        multiple, side = option("pad_to_multiple_of"), option("padding_side")
        truncation = padding = None
        if cuts != TruncationStrategy.DO_NOT_TRUNCATE:
            truncation = Truncation(max_length, stride, cuts.value, self.truncation_side)
        if pads != PaddingStrategy.DO_NOT_PAD:
            length = max_length if pads == PaddingStrategy.MAX_LENGTH else None
            token = self.pad_token_id, self.pad_token, self.pad_token_type_id
            padding = Padding(length, multiple, *token, self.padding_side if side is None else side)
        splits = option("split_special_tokens")
        splits = self.split_special_tokens if splits is None else splits

        # The backend checks them. They stay there after the call, and are saved with it.
        backend = self._tokenizer
        if truncation != backend.state.truncation or padding != backend.state.padding:
            self.set_truncation_and_padding(pads, cuts, max_length, stride, multiple, side)
        if backend.encode_special_tokens != splits:
            backend.encode_special_tokens = splits
        adds = switch("add_special_tokens", option("add_special_tokens", True))
        overflows = bool(option("return_overflowing_tokens"))
        are_words = switch("is_split_into_words", option("is_split_into_words", False))
        return Settings(truncation, padding, adds, not splits, are_words, overflows)

    def _switch_to_input_mode(self) -> None:
        """Where a translation model's class sets its source language."""

    def _field_names(self, options: dict[str, Any]) -> list[str]:
        names = ["input_ids"]
        for name in ("token_type_ids", "attention_mask"):
            wanted = options.get(f"return_{name}")
            if wanted or (wanted is None and name in self.model_input_names):
                names.append(name)
        if options.get("return_special_tokens_mask"):
            names.append("special_tokens_mask")
        if options.get("return_offsets_mapping"):
            names.append("offset_mapping")
        return names

    @wraps(_Stock.apply_chat_template)  # Servers read its signature to sort their options.
    def apply_chat_template(self, conversation: Any, *more: Any, **options: Any) -> Any:
        variables = dict(options)
        call = {name: variables.pop(name, default) for name, default in _CALL_OPTIONS.items()}
        source = variables.pop("chat_template", None)
        tokenizes, as_dict = variables.pop("tokenize", True), variables.pop("return_dict", True)
        is_rare = [name for name in _RARE_CHAT_OPTIONS if variables.pop(name, None)]
        tools = variables.setdefault("tools", None)
        if (
            more
            or is_rare
            or getattr(self, "sanitize_control_tokens", False)  # Older versions lack it.
            or not templates.is_plain_call(conversation, tools, options.get("documents"), variables)
        ):
            return super().apply_chat_template(conversation, *more, **options)

        template = templates.compiled(self.get_chat_template(source, tools))
        defaults = {"documents": None, "add_generation_prompt": False}
        text = template.render(
            self.special_tokens_map | defaults | variables, messages=conversation
        )
        if not tokenizes:
            return text
        inputs = self(text, add_special_tokens=False, **call)
        return inputs if as_dict else inputs["input_ids"]

    # transformers does the next three with the pipeline's parts, which are tokenizers' objects.

    def _decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **options: Any,
    ) -> Any:
        cleans = clean_up_tokenization_spaces
        if cleans is None and self.clean_up_tokenization_spaces:
            # Llama 3's config asks for this, and transformers declines for BPE. To tell it the
            # model's kind, the backend would build a second vocabulary.
            is_bpe = isinstance(self._tokenizer.current().spec.model, Bpe)
            cleans = not is_bpe or getattr(self, _CLEANS_BPE, True)
        return super()._decode(token_ids, skip_special_tokens, cleans, **options)

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        return core_of(self._tokenizer.current()).decoder.join(list(tokens))

    def _encode_without_added_tokens(self, text: str) -> list[int]:
        whole = self._tokenizer.current()
        if whole not in _WITHOUT_ADDED_TOKENS:
            spec = whole.spec
            bare = Spec(spec.model, (), spec.normalizers, spec.pre_tokenizers)
            _WITHOUT_ADDED_TOKENS[whole] = Tokenizer(bare)
        return _WITHOUT_ADDED_TOKENS[whole].encode(text, parse_special=True)


def _columns(text: Any, pair: Any) -> tuple[Any, Any, bool] | None:
    """The first and the second texts, and whether they are a batch, if they have a usual shape."""
    if type(text) is str and (pair is None or type(pair) is str):
        return [text], [pair] if pair else None, False
    if _is_batch(text) and (pair is None or (_is_batch(pair) and len(pair) == len(text))):
        return text, pair, True
    if pair is None and _is_table(text) and set(map(len, text)) == {2}:
        return [first for first, _ in text], [second for _, second in text], True
    return None


def _word_columns(text: Any, pair: Any) -> tuple[Any, Any, bool] | None:
    if pair is None and _is_batch(text):
        return [text], None, False
    return (text, None, True) if pair is None and _is_table(text) else None


def _is_table(rows: Any) -> bool:
    if type(rows) is not list or not set(map(type, rows)) <= {list, tuple}:
        return False
    return set(map(type, chain.from_iterable(rows))) == _ONLY_STR


def _is_batch(texts: Any) -> bool:
    return type(texts) is list and set(map(type, texts)) == _ONLY_STR


def _fields(rows: Any, names: list[str], tensors: Any) -> dict[str, Any]:
    """Lists, or the tensors that `BatchEncoding` would slowly make of them."""
    # Each kind of tensor takes empty rows, and rows of unequal length, in its own way.
    if tensors == "np" and rows.width:
        return {name: rows.array(name) for name in names}
    if tensors == "pt" and rows.width and transformers.is_torch_available():
        import torch

        return {name: torch.from_numpy(rows.array(name)) for name in names}
    return {name: rows.lists(name) for name in names}


def _longest(rows: Any) -> int:
    return max(map(len, rows)) if type(rows) is list else int(rows.shape[1])
