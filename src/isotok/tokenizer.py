"""The tokenizer that users hold."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from isotok import _native, loading
from isotok.arguments import check_type, integer, string, switch
from isotok.chunking.blocks import blocks
from isotok.core import Core
from isotok.encoding import Batch, Span
from isotok.errors import InputError
from isotok.guarded_text import guarded
from isotok.model_inputs import Plan
from isotok.threads import checked_threads

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from isotok.chunking.cutter import Cutter
    from isotok.decoding import Stream
    from isotok.model_inputs.result import ModelInputs
    from isotok.spec import AddedToken, Spec

    Ids = Sequence[int] | NDArray[np.integer[Any]]


def load(
    source: str | os.PathLike[str],
    *,
    revision: str | None = None,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
) -> "Tokenizer":
    """Load a tokenizer from a hub name, an encoding name, a folder or a file."""
    return with_core(loading.from_source(source, revision, pattern, special_tokens))


def _unpickled(*arguments: Any) -> "Tokenizer":
    return with_core(loading.from_pickle(*arguments))


def core_of(tokenizer: "Tokenizer") -> Core:
    """For isotok's own tools, which need more than users are promised."""
    return tokenizer._core


def with_core(core: Core) -> "Tokenizer":
    tokenizer = Tokenizer.__new__(Tokenizer)
    tokenizer._core = core
    return tokenizer


class _CalledLikeTransformers(type):
    # chonkie picks an interface by this text, and takes any other callable for a token counter.
    def __str__(cls) -> str:
        return f"{cls!r}, called like a tokenizer of transformers"


class Tokenizer(metaclass=_CalledLikeTransformers):
    """Immutable, so threads and forked processes may share one.

    With `parse_special=False` text stays text: no input yields a control token's id, the unknown
    token aside. `add_special_tokens=True` applies the template (BOS, `[CLS]` ...). The text of
    `render_chat` keeps the control tokens that its template wrote, and gets no more.
    """

    def __init__(self, spec: "Spec") -> None:
        from isotok.spec import Spec

        check_type("spec", spec, Spec, "a Spec (isotok.load takes names and paths)")
        self._core = loading.from_spec(spec)

    def __setattr__(self, name: str, value: Any) -> None:
        # Recipes for transformers assign these, which would do nothing here.
        if not name.startswith("_"):
            from isotok.editing import setting_names

            if name in setting_names(self._core.skeleton):
                raise InputError(
                    f"a Tokenizer never changes; write tok = tok.with_config({name}=...)."
                )
        object.__setattr__(self, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, loading.pickled(self._core)

    def __deepcopy__(self, _: object = None) -> "Tokenizer":
        return with_core(self._core)

    __copy__ = __deepcopy__

    def __repr__(self) -> str:
        skeleton = self._core.skeleton
        model = type(skeleton.model).__name__
        return f"<Tokenizer {skeleton.origin.source!r}: {model}, {self.vocab_size} ids>"

    def __call__(
        self,
        texts: str | Iterable[Any],
        pairs: str | Iterable[Any] | None = None,
        *,
        add_special_tokens: bool = True,
        parse_special: bool | None = None,
        padding: bool | str = False,
        truncation: bool | str | None = None,
        max_length: int | None = None,
        stride: int = 0,
        is_split_into_words: bool = False,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        truncation_side: str | None = None,
        pad_token: str | None = None,
        return_tensors: str | None = None,
        return_token_type_ids: bool | None = None,
        return_attention_mask: bool | None = None,
        return_special_tokens_mask: bool = False,
        return_overflowing_tokens: bool = False,
        return_offsets_mapping: bool | str = False,
        threads: int | None = None,
    ) -> "ModelInputs":
        """`input_ids`, `attention_mask` and type ids, with the options that transformers has."""
        options = (
            add_special_tokens, parse_special, padding, truncation, max_length, stride,
            is_split_into_words, pad_to_multiple_of, padding_side, truncation_side, pad_token,
            return_tensors, return_token_type_ids, return_attention_mask,
            return_special_tokens_mask, return_overflowing_tokens, return_offsets_mapping,
        )  # fmt: skip
        return self._core.text_inputs.encode(texts, pairs, options, threads, parse_special is None)

    def pad(
        self,
        encoded: Iterable[Any],
        *,
        padding: bool | str = True,
        max_length: int | None = None,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        pad_token: str | None = None,
        return_tensors: str | None = None,
        return_attention_mask: bool | None = None,
    ) -> "ModelInputs":
        """Pad lists of ids, or dicts of them with their masks and labels. Nothing is cut."""
        from isotok.model_inputs.options import Options, options_among
        from isotok.model_inputs.padding import pad

        options = Options(add_special_tokens=False, truncation=False, **options_among(locals()))
        return pad(self._core.engine, encoded, self._core.requests.resolve(options))

    def encode(
        self,
        text: str,
        pair: str | None = None,
        *,
        add_special_tokens: bool = False,
        parse_special: bool = False,
    ) -> list[int]:
        if pair is None:
            return self._core.engine.encode(text, add_special_tokens, parse_special)
        texts = [string("text", text)], [string("pair", pair)]
        plan = Plan(add_special_tokens, parse_special)
        return self._core.engine.lay_out(*texts, plan, 1, False).row("input_ids", 0)

    def encode_batch(
        self,
        texts: Iterable[str],
        *,
        threads: int | None = None,
        add_special_tokens: bool = False,
        parse_special: bool = False,
        continues: Sequence[bool] = (),
    ) -> Batch:
        """Encode on `threads` threads, by default one for each usable core.

        Where `continues[i]` is true, text `i` is the rest of a document after a `safe_cut`.
        """
        ids, starts = self._core.engine.encode_batch(
            texts, add_special_tokens, parse_special, checked_threads(threads), continues
        )
        return Batch(ids, starts)

    def count(
        self, text: str, *, add_special_tokens: bool = False, parse_special: bool = False
    ) -> int:
        return self._core.engine.count(text, add_special_tokens, parse_special)

    def count_batch(
        self,
        texts: Iterable[str],
        *,
        threads: int | None = None,
        add_special_tokens: bool = False,
        parse_special: bool = False,
        continues: Sequence[bool] = (),
    ) -> "NDArray[np.int64]":
        _, starts = self._core.engine.encode_batch(
            texts,
            add_special_tokens,
            parse_special,
            checked_threads(threads),
            continues,
            keep_ids=False,
        )
        return starts[1:] - starts[:-1]

    def encode_with_offsets(
        self, text: str, *, add_special_tokens: bool = False, parse_special: bool = False
    ) -> tuple[list[int], list[Span]]:
        """The ids, and for each the (start, end) in `text` that it came from."""
        plan = Plan(add_special_tokens, parse_special)
        rows = self._core.engine.lay_out((string("text", text),), None, plan, 1, True)
        return rows.row("input_ids", 0), rows.row("offset_mapping", 0)

    def encode_guarded(self, text: str, literal: Iterable[Span]) -> list[int]:
        """Recognise control tokens, except any that overlap a `literal` (start, end) of `text`."""
        return self.encode(guarded(string("text", text), literal))

    def encode_chat(
        self,
        messages: Iterable[Any],
        *,
        add_generation_prompt: bool = False,
        continue_final_message: bool | str = False,
        tools: Iterable[Any] | None = None,
        chat_template: str | None = None,
        parse_special: bool | Iterable[str] = False,
        **variables: Any,
    ) -> list[int]:
        """The ids of the chat template's text. Only the template can open or close a turn.

        `parse_special` is True, or the roles whose messages may spell any control token.
        """
        options = add_generation_prompt, continue_final_message, tools, chat_template, parse_special
        return self.encode(self._core.renderer.render_call(messages, True, *options, variables))

    def render_chat(
        self,
        messages: Iterable[Any],
        *,
        add_generation_prompt: bool = False,
        continue_final_message: bool | str = False,
        tools: Iterable[Any] | None = None,
        chat_template: str | None = None,
        parse_special: bool | Iterable[str] = False,
        **variables: Any,
    ) -> str:
        """The chat template's text. Passed on unchanged, it gives the ids of `encode_chat`."""
        options = add_generation_prompt, continue_final_message, tools, chat_template, parse_special
        return self._core.renderer.render_call(messages, False, *options, variables)

    def chat_inputs(
        self,
        conversations: Iterable[Any],
        *,
        labels: bool = False,
        add_generation_prompt: bool = False,
        continue_final_message: bool | str = False,
        tools: Iterable[Any] | None = None,
        chat_template: str | None = None,
        parse_special: bool | Iterable[str] = False,
        threads: int | None = None,
        **keywords: Any,
    ) -> "ModelInputs":
        """Conversations as a model takes them, with the options of `encode_chat` and `tok(...)`.

        `labels` are the ids of what the assistant writes, and -100 elsewhere.
        """
        from isotok import chat
        from isotok.model_inputs.chats import chat_inputs
        from isotok.model_inputs.options import Options, options_among

        layout = options_among(keywords)
        variables = {name: value for name, value in keywords.items() if name not in layout}
        options = add_generation_prompt, continue_final_message, tools, chat_template, parse_special
        return chat_inputs(
            self._core.engine,
            self._core.renderer,
            conversations,
            chat.Options(True, *options, variables),
            self._core.requests.resolve(Options(**layout)),
            switch("labels", labels),
            checked_threads(threads),
        )

    def truncate(
        self,
        text: str,
        max_tokens: int,
        *,
        add_special_tokens: bool = False,
        parse_special: bool = False,
    ) -> str:
        """The start of `text` that encodes, with the same options, to at most `max_tokens` ids."""
        return self._cutter(text, max_tokens, add_special_tokens, parse_special).truncate()

    def chunks(
        self,
        text: str,
        max_tokens: int,
        overlap: int = 0,
        *,
        add_special_tokens: bool = False,
        parse_special: bool = False,
    ) -> list[str]:
        """Slices that cover `text`, each of at most `max_tokens` ids, sharing up to `overlap`."""
        cutter = self._cutter(text, max_tokens, add_special_tokens, parse_special)
        return cutter.chunks(integer("overlap", overlap, least=0))

    def chunk_spans(
        self,
        text: str,
        max_tokens: int,
        overlap: int = 0,
        *,
        add_special_tokens: bool = False,
        parse_special: bool = False,
    ) -> list[Span]:
        """The (start, end) in `text` of each of its `chunks`."""
        cutter = self._cutter(text, max_tokens, add_special_tokens, parse_special)
        return cutter.spans(integer("overlap", overlap, least=0))

    def normalize(self, text: str) -> str:
        steps, parts = self._core.compiled.normalizers, blocks(self._core.engine, text, False)
        return "".join([_native.normalize(steps, *block) for block in parts])

    def split(self, text: str, *, parse_special: bool = False) -> list[str]:
        """The pieces of the normalised text that merges never cross, added tokens among them."""
        pieces = []
        for block, continues in blocks(self._core.engine, text, True):
            pieces += self._core.engine.split(block, parse_special, continues)
        return pieces

    def count_pieces(
        self, texts: Iterable[str], *, threads: int | None = None
    ) -> "NDArray[np.int64] | None":
        """How many pieces `split` gives for each text; None if the tokenizer makes no pieces."""
        from isotok.compile.pre_tokenizers import has_pieces

        if not has_pieces(self._core.skeleton):
            return None
        _, starts = self._core.engine.encode_batch(
            texts, False, False, checked_threads(threads), (), keep_ids=False, pieces_only=True
        )
        return starts[1:] - starts[:-1]

    def safe_cut(self, text: str, start: int = 0) -> int | None:
        """An index from `start` on where `text` can be divided without changing its ids.

        It stays safe however the text goes on. Encode the rest with `continues`. None if no such
        place was found.
        """
        index = self._core.engine.next_cut(
            text, min(max(integer("start", start), 0), sys.maxsize), False
        )
        return index if index < len(text) else None

    @overload
    def decode(
        self, ids: "int | Ids", *, skip_special_tokens: bool = ..., skip_unknown_ids: bool = ...
    ) -> str: ...
    @overload
    def decode(
        self, ids: Any, *, skip_special_tokens: bool = ..., skip_unknown_ids: bool = ...
    ) -> Any: ...
    def decode(
        self, ids: Any, *, skip_special_tokens: bool = False, skip_unknown_ids: bool = False
    ) -> Any:
        """The text of one id or of a row of them; for several rows, a list of texts."""
        return self._core.decoder.decode(ids, skip_special_tokens, skip_unknown_ids)

    def decode_bytes(self, ids: "Ids") -> bytes:
        """Like `decode`, but bytes that are not UTF-8 stay as they are."""
        return self._core.decoder.decode_bytes(ids)

    def decode_batch(
        self,
        rows: Iterable["Ids"],
        *,
        skip_special_tokens: bool = False,
        skip_unknown_ids: bool = False,
    ) -> list[str]:
        return self._core.decoder.decode_batch(rows, skip_special_tokens, skip_unknown_ids)

    batch_decode = decode_batch

    def token_bytes(self, token_id: int) -> bytes:
        """What one token adds in the middle of a text."""
        return self._core.decoder.token_bytes(token_id)

    def stream(
        self,
        prompt_ids: "Ids" = (),
        *,
        skip_special_tokens: bool = False,
        skip_unknown_ids: bool = False,
    ) -> "Stream":
        """A decoder that takes one id at a time and gives only the text after the prompt."""
        return self._core.decoder.stream(prompt_ids, skip_special_tokens, skip_unknown_ids)

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write files that load with the same ids, and return their paths."""
        from isotok import formats

        return formats.save(self.spec, folder)

    # What transformers' Trainer calls at each checkpoint.
    save_pretrained = save

    @property
    def spec(self) -> "Spec":
        return self._core.lazy_spec.whole()

    @property
    def vocab_size(self) -> int:
        """One more than the highest id, added tokens included."""
        return self._core.compiled.vocabulary.size

    @property
    def unk_id(self) -> int | None:
        return self._core.compiled.unk_id

    @property
    def bos_token_id(self) -> int | None:
        return self._core.lookup.named_id("bos_token")

    @property
    def eos_token_id(self) -> int | None:
        return self._core.lookup.named_id("eos_token")

    @property
    def pad_token_id(self) -> int | None:
        return self._core.lookup.named_id("pad_token")

    @property
    def mask_token_id(self) -> int | None:
        return self._core.lookup.named_id("mask_token")

    @property
    def special_tokens(self) -> dict[str, int]:
        return {
            token.content: token.id for token in self._core.skeleton.added_tokens if token.special
        }

    def token_to_id(self, token: str) -> int | None:
        """The id of a token as the vocabulary spells it, or None."""
        return self._core.lookup.id_of(string("token", token))

    def get_vocab(self) -> dict[str, int]:
        """Every token with its id, added ones included."""
        return self._core.lookup.all_ids()

    def with_tokens(
        self, tokens: "Iterable[str | AddedToken]", *, special: bool = False
    ) -> "Tokenizer":
        """A tokenizer that also has these tokens. New ones get the next ids."""
        from isotok import editing

        return Tokenizer(editing.with_tokens(self.spec, tokens, special))

    def with_config(self, **settings: Any) -> "Tokenizer":
        """A tokenizer with other named tokens, sides, length, input names or chat template."""
        from isotok import editing

        core = self._core
        spec = self.spec if editing.adds_tokens(core.skeleton, settings) else core.skeleton
        return with_core(loading.edited(core, editing.with_config(spec, settings)))

    def id_to_token(self, token_id: int) -> str:
        """A token as the vocabulary spells it."""
        return self._core.lookup.text_of(integer("token_id", token_id))

    def _cutter(
        self, text: str, max_tokens: int, add_special_tokens: bool, parse_special: bool
    ) -> "Cutter":
        from isotok.chunking.cutter import Cutter

        return Cutter(self._core.engine, text, max_tokens, add_special_tokens, parse_special)
