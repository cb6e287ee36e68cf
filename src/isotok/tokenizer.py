"""The tokenizer that users hold."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from isotok import _native, loading
from isotok.arguments import check_type, has_surrogate, integer, string, switch
from isotok.encoding import Batch, Span
from isotok.errors import InputError
from isotok.guarded_text import GuardedText, guarded
from isotok.model_inputs import ModelInputs, Options, Plan, Requests, Rows, columns, gather
from isotok.token_lookup import TokenLookup

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from isotok.chat import ChatRenderer
    from isotok.chunking import Cutter
    from isotok.decoding import Decoder, Stream
    from isotok.model_inputs.lost_guard import ChatOpenings
    from isotok.spec import AddedToken, PostProcessor, Spec

    Ids = Sequence[int] | NDArray[np.integer[Any]]

_BLOCK = 1 << 17


def load(
    source: str | os.PathLike[str],
    *,
    revision: str | None = None,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
) -> "Tokenizer":
    """Load a tokenizer from a hub name, an encoding name, a folder or a file."""
    return _holding(loading.from_source(source, revision, pattern, special_tokens))


def _unpickled(*arguments: Any) -> "Tokenizer":
    return _holding(loading.from_pickle(*arguments))


def _holding(loaded: loading.Loaded) -> "Tokenizer":
    tokenizer = Tokenizer.__new__(Tokenizer)
    tokenizer._hold(loaded)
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
        self._hold(loading.from_spec(spec))

    def _hold(self, loaded: loading.Loaded) -> None:
        self._loaded, self._engine = loaded, loaded.engine
        self._skeleton = loaded.description.skeleton
        # Made on first use. Python 3.11's `cached_property` would hold a lock meanwhile, which a
        # fork leaves locked for good.
        self._lookup: TokenLookup | None = None
        self._requests: Requests | None = None
        self._openings: ChatOpenings | None = None
        self._decoder: Decoder | None = None
        self._chat: ChatRenderer | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        # Recipes for transformers assign these, which would do nothing here.
        if not name.startswith("_"):
            from isotok.editing import _SETTINGS
            from isotok.spec import STANDARD_NAMES

            if name in {*_SETTINGS, *STANDARD_NAMES, *self._skeleton().config.named_tokens}:
                raise InputError(
                    f"a Tokenizer never changes; write tok = tok.with_config({name}=...)."
                )
        object.__setattr__(self, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, loading.pickled(self._loaded)

    def __deepcopy__(self, _: object = None) -> "Tokenizer":
        return _holding(self._loaded)

    __copy__ = __deepcopy__

    def __repr__(self) -> str:
        skeleton = self._skeleton()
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
    ) -> ModelInputs:
        """`input_ids`, `attention_mask` and type ids, with the options that transformers has."""
        options = (
            add_special_tokens, parse_special, padding, truncation, max_length, stride,
            is_split_into_words, pad_to_multiple_of, padding_side, truncation_side, pad_token,
            return_tensors, return_token_type_ids, return_attention_mask,
            return_special_tokens_mask, return_overflowing_tokens, return_offsets_mapping,
        )  # fmt: skip
        request = (self._requests or self._made_requests()).resolve(options)
        plan = request.plan
        firsts, seconds, is_batch = columns(texts, pairs, plan.is_split_into_words)
        if parse_special is None and self._openings:
            self._openings.refuse_among(firsts, self.render_chat)
        threads = None if threads is None else _threads(threads)
        rows = self._engine.lay_out(firsts, seconds, plan, threads, request.has_offsets)
        return gather(rows, request, is_batch)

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
    ) -> ModelInputs:
        """Pad lists of ids, or dicts of them with their masks and labels. Nothing is cut."""
        from isotok.model_inputs.padding import pad

        options = Options(add_special_tokens=False, truncation=False, **_options_among(locals()))
        return pad(self._engine, encoded, self._made_requests().resolve(options))

    def _lay_out(
        self,
        firsts: Iterable[Any],
        seconds: Iterable[Any] | None,
        plan: Plan,
        threads: int | None = None,
        aligned: bool = False,
    ) -> Rows:
        return self._engine.lay_out(firsts, seconds, plan, _threads(threads), aligned)

    def encode(
        self,
        text: str,
        pair: str | None = None,
        *,
        add_special_tokens: bool = False,
        parse_special: bool = False,
    ) -> list[int]:
        if pair is None:
            return self._engine.encode(text, add_special_tokens, parse_special)
        texts = [string("text", text)], [string("pair", pair)]
        return self._lay_out(*texts, Plan(add_special_tokens, parse_special), 1).row("input_ids", 0)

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
        ids, starts = self._engine.encode_batch(
            texts, add_special_tokens, parse_special, _threads(threads), continues
        )
        return Batch(ids, starts)

    def count(
        self, text: str, *, add_special_tokens: bool = False, parse_special: bool = False
    ) -> int:
        return self._engine.count(text, add_special_tokens, parse_special)

    def count_batch(
        self,
        texts: Iterable[str],
        *,
        threads: int | None = None,
        add_special_tokens: bool = False,
        parse_special: bool = False,
        continues: Sequence[bool] = (),
    ) -> "NDArray[np.int64]":
        _, starts = self._engine.encode_batch(
            texts,
            add_special_tokens,
            parse_special,
            _threads(threads),
            continues,
            keep_ids=False,
        )
        return starts[1:] - starts[:-1]

    def encode_with_offsets(
        self, text: str, *, add_special_tokens: bool = False, parse_special: bool = False
    ) -> tuple[list[int], list[Span]]:
        """The ids, and for each the (start, end) in `text` that it came from."""
        rows = self._aligned(text, Plan(add_special_tokens, parse_special))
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
        return self.encode(self._renderer().render_call(messages, True, *options, variables))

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
        return self._renderer().render_call(messages, False, *options, variables)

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
    ) -> ModelInputs:
        """Conversations as a model takes them, with the options of `encode_chat` and `tok(...)`.

        `labels` are the ids of what the assistant writes, and -100 elsewhere.
        """
        from isotok import chat
        from isotok.model_inputs.chats import chat_inputs

        layout = _options_among(keywords)
        variables = {name: value for name, value in keywords.items() if name not in layout}
        options = add_generation_prompt, continue_final_message, tools, chat_template, parse_special
        return chat_inputs(
            self._engine,
            self._renderer(),
            conversations,
            chat.Options(True, *options, variables),
            self._made_requests().resolve(Options(**layout)),
            switch("labels", labels),
            _threads(threads),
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
        steps = self._loaded.compiled.normalizers
        return "".join([_native.normalize(steps, *block) for block in self._blocks(text, False)])

    def split(self, text: str, *, parse_special: bool = False) -> list[str]:
        """The pieces of the normalised text that merges never cross, added tokens among them."""
        pieces = []
        for block, continues in self._blocks(text, True):
            pieces += self._engine.split(block, parse_special, continues)
        return pieces

    def count_pieces(
        self, texts: Iterable[str], *, threads: int | None = None
    ) -> "NDArray[np.int64] | None":
        """How many pieces `split` gives for each text; None if the tokenizer makes no pieces."""
        from isotok.compile.pre_tokenizers import has_pieces

        if not has_pieces(self._skeleton()):
            return None
        _, starts = self._engine.encode_batch(
            texts, False, False, _threads(threads), (), keep_ids=False, pieces_only=True
        )
        return starts[1:] - starts[:-1]

    def safe_cut(self, text: str, start: int = 0) -> int | None:
        """An index from `start` on where `text` can be divided without changing its ids.

        It stays safe however the text goes on. Encode the rest with `continues`. None if no such
        place was found.
        """
        index = self._engine.next_cut(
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
        decoder = self._decoder or self._made_decoder()  # Short calls feel one more method call.
        return decoder.decode(ids, skip_special_tokens, skip_unknown_ids)

    def decode_bytes(self, ids: "Ids") -> bytes:
        """Like `decode`, but bytes that are not UTF-8 stay as they are."""
        return self._made_decoder().decode_bytes(ids)

    def decode_batch(
        self,
        rows: Iterable["Ids"],
        *,
        skip_special_tokens: bool = False,
        skip_unknown_ids: bool = False,
    ) -> list[str]:
        return self._made_decoder().decode_batch(rows, skip_special_tokens, skip_unknown_ids)

    batch_decode = decode_batch

    def token_bytes(self, token_id: int) -> bytes:
        """What one token adds in the middle of a text."""
        return self._made_decoder().token_bytes(token_id)

    def stream(
        self,
        prompt_ids: "Ids" = (),
        *,
        skip_special_tokens: bool = False,
        skip_unknown_ids: bool = False,
    ) -> "Stream":
        """A decoder that takes one id at a time and gives only the text after the prompt."""
        return self._made_decoder().stream(prompt_ids, skip_special_tokens, skip_unknown_ids)

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write files that load with the same ids, and return their paths."""
        from isotok import formats

        return formats.save(self.spec, folder)

    # What transformers' Trainer calls at each checkpoint.
    save_pretrained = save

    @property
    def spec(self) -> "Spec":
        return self._loaded.description.whole()

    @property
    def vocab_size(self) -> int:
        """One more than the highest id, added tokens included."""
        return self._loaded.compiled.vocabulary.size

    @property
    def unk_id(self) -> int | None:
        return self._loaded.compiled.unk_id

    @property
    def bos_token_id(self) -> int | None:
        return self._made_lookup().named_id("bos_token")

    @property
    def eos_token_id(self) -> int | None:
        return self._made_lookup().named_id("eos_token")

    @property
    def pad_token_id(self) -> int | None:
        return self._made_lookup().named_id("pad_token")

    @property
    def mask_token_id(self) -> int | None:
        return self._made_lookup().named_id("mask_token")

    @property
    def special_tokens(self) -> dict[str, int]:
        return {token.content: token.id for token in self._skeleton().added_tokens if token.special}

    def token_to_id(self, token: str) -> int | None:
        """The id of a token as the vocabulary spells it, or None."""
        return self._made_lookup().id_of(string("token", token))

    def get_vocab(self) -> dict[str, int]:
        """Every token with its id, added ones included."""
        return self._made_lookup().all_ids()

    def with_tokens(
        self, tokens: "Iterable[str | AddedToken]", *, special: bool = False
    ) -> "Tokenizer":
        """A tokenizer that also has these tokens. New ones get the next ids."""
        from isotok import editing

        return Tokenizer(editing.with_tokens(self.spec, tokens, special))

    def with_config(self, **settings: Any) -> "Tokenizer":
        """A tokenizer with other named tokens, sides, length, input names or chat template."""
        from isotok import editing

        return Tokenizer(editing.with_config(self.spec, settings))

    def id_to_token(self, token_id: int) -> str:
        """A token as the vocabulary spells it."""
        return self._made_lookup().text_of(integer("token_id", token_id))

    def _with_post_processor(self, post_processor: "PostProcessor") -> "Tokenizer":
        return _holding(loading.with_post_processor(self._loaded, post_processor))

    def _blocks(self, text: str, between_pieces: bool) -> Iterator[tuple[str, bool]]:
        """Each part, and whether it continues the one before. Ctrl-C takes effect between them."""
        # An error must name a surrogate's index in the whole text.
        if type(text) is not str or len(text) < 2 * _BLOCK or has_surrogate(text):
            yield text, False
            return
        start = 0
        while start < len(text):
            end = self._engine.next_cut(text, start + _BLOCK, between_pieces)
            yield text[start:end], start > 0
            start = end

    def _made_lookup(self) -> TokenLookup:
        if self._lookup is None:
            self._lookup = TokenLookup(self._skeleton(), self._loaded.compiled.vocabulary)
        return self._lookup

    def _made_requests(self) -> Requests:
        if self._requests is None:
            from isotok.model_inputs.lost_guard import ChatOpenings

            skeleton = self._skeleton()
            self._openings = ChatOpenings(skeleton) if skeleton.config.chat_templates else None
            self._requests = Requests(skeleton.config, self._made_lookup().id_of)
        return self._requests

    def _aligned(self, text: str, plan: Plan) -> Rows:
        return self._engine.lay_out((string("text", text),), None, plan, 1, True)

    def _cutter(
        self, text: str, max_tokens: int, add_special_tokens: bool, parse_special: bool
    ) -> "Cutter":
        from isotok.chunking import Cutter

        limit = integer("max_tokens", max_tokens, least=0)
        # A rendered chat is a whole prompt, which has its own BOS.
        adds = switch("add_special_tokens", add_special_tokens) and type(text) is not GuardedText
        added = sum(map(len, self._skeleton().post_processor.around_text())) if adds else 0
        if added > limit:
            raise InputError(
                f"max_tokens={limit} is less than the {added} tokens that the template adds; "
                "raise it, or pass add_special_tokens=False."
            )
        return Cutter(
            string("text", text),
            limit - added,
            lambda part: self.count(part, parse_special=parse_special),
            lambda part: self._aligned(part, Plan(False, parse_special)).flat("offset_mapping"),
        )

    def _made_decoder(self) -> "Decoder":
        if self._decoder is None:
            from isotok.decoding import Decoder

            self._decoder = Decoder(self._skeleton(), self._loaded.compiled.vocabulary)
        return self._decoder

    def _renderer(self) -> "ChatRenderer":
        if self._chat is None:
            from isotok.chat import ChatRenderer

            self._chat = ChatRenderer(self._skeleton())
        return self._chat


def thread_count(wanted: int | None) -> int:
    """`wanted`, checked; by default the cores that this process may use."""
    return _threads(wanted) or _native.usable_cores()


def _threads(wanted: int | None) -> int | None:
    return None if wanted is None else min(integer("threads", wanted, least=1), sys.maxsize)


def _options_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name in Options._fields}
