"""The tokenizer that users hold."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from isotok import _native, formats
from isotok.arguments import check_type, integer, listed, string, switch
from isotok.compile.engine import compile_spec
from isotok.compile.pre_tokenizers import has_pieces
from isotok.encoding import Batch, Span
from isotok.errors import InputError
from isotok.guarded_text import GuardedText, guarded
from isotok.offsets import trim_spans
from isotok.spec import Spec

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from isotok.chat import ChatRenderer
    from isotok.chunking import Cutter
    from isotok.decoding import Decoder, Stream
    from isotok.model_inputs import ChatOpenings, ModelInputs

    Ids = Sequence[int] | NDArray[np.integer[Any]]


def load(
    source: str | os.PathLike[str],
    *,
    revision: str | None = None,
    pattern: str | None = None,
    special_tokens: Mapping[str, int] | None = None,
) -> "Tokenizer":
    """Load a tokenizer from a hub name, an encoding name, a folder or a file."""
    return Tokenizer(
        formats.read(source, revision=revision, pattern=pattern, special_tokens=special_tokens)
    )


class Tokenizer:
    """Immutable, so threads and forked processes may share one.

    With `parse_special=False` text stays text: no input yields a control token's id, the unknown
    token aside. `add_special_tokens=True` applies the template (BOS, `[CLS]` ...). The text of
    `render_chat` keeps the control tokens that its template wrote, and gets no more.
    """

    def __init__(self, spec: Spec) -> None:
        check_type("spec", spec, Spec, "a Spec (isotok.load takes names and paths)")
        self._spec = spec
        self._engine, self._vocabulary, self._normalizers, self._unk_id = compile_spec(spec)
        self._added_by_text = {token.content: token.id for token in spec.added_tokens}
        self._added_by_id = {token.id: token.content for token in reversed(spec.added_tokens)}
        # Made on first use. Python 3.11's `cached_property` would hold a lock meanwhile, which a
        # fork leaves locked for good.
        self._decoder: Decoder | None = None
        self._chat: ChatRenderer | None = None
        self._openings: ChatOpenings | None = None

    def __reduce__(self) -> tuple[type["Tokenizer"], tuple[Spec]]:
        return Tokenizer, (self._spec,)

    def __repr__(self) -> str:
        model = type(self._spec.model).__name__
        return f"<Tokenizer {self._spec.origin.source!r}: {model}, {self.vocab_size} ids>"

    def __call__(
        self,
        texts: str | Iterable[str] | Iterable[tuple[str, str]],
        pairs: str | Iterable[str] | None = None,
        *,
        add_special_tokens: bool = True,
        parse_special: bool | None = None,
        padding: bool | str = False,
        truncation: bool | str | None = None,
        max_length: int | None = None,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        truncation_side: str | None = None,
        pad_token: str | None = None,
        return_tensors: str | None = None,
        return_token_type_ids: bool | None = None,
        return_attention_mask: bool | None = None,
        return_special_tokens_mask: bool = False,
        threads: int | None = None,
    ) -> "ModelInputs":
        """`input_ids`, `attention_mask` and type ids, with the options that transformers has."""
        options = dict(locals())
        from isotok import model_inputs

        if parse_special is None:
            self._openings = self._openings or model_inputs.ChatOpenings(self._spec)
            texts = options["texts"] = _rereadable(texts)
            self._openings.refuse_among(model_inputs.as_list("texts", texts), self.render_chat)
        return model_inputs.build(self._spec, self.encode_batch, self.token_to_id, options)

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
        first = self._engine.encode(text, False, parse_special)
        second = self._engine.encode(string("pair", pair), False, parse_special)
        adds = _takes_template(add_special_tokens, text, pair)
        return self._spec.post_processor.apply((first, second), adds)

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
            texts, add_special_tokens, parse_special, thread_count(threads), continues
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
            thread_count(threads),
            continues,
            keep_ids=False,
        )
        return starts[1:] - starts[:-1]

    def encode_with_offsets(
        self, text: str, *, add_special_tokens: bool = False, parse_special: bool = False
    ) -> tuple[list[int], list[Span]]:
        """The ids, and for each the (start, end) in `text` that it came from."""
        ids, spans = self._engine.encode_with_spans(text, parse_special)
        post = self._spec.post_processor
        if post.trims:
            # An added token may have taken spaces along, which its own text does not show.
            added, spelling = self._added_by_id, self._vocabulary.token
            tokens = [
                text[start:end] if token_id in added else spelling(token_id) or ""
                for token_id, (start, end) in zip(ids, spans, strict=True)
            ]
            for trim in post.trims:
                spans = trim_spans(trim, tokens, spans)
        if add_special_tokens is False or not _takes_template(add_special_tokens, text):
            return ids, spans
        return post.apply([ids], True), post.apply([spans], True, lambda own: [(0, 0)] * len(own))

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
        return self.encode(self._render(messages, True, *options, variables))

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
        return self._render(messages, False, *options, variables)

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
        return list(cutter.chunks(integer("overlap", overlap, least=0)))

    def normalize(self, text: str) -> str:
        return _native.normalize(self._normalizers, text)

    def split(self, text: str, *, parse_special: bool = False) -> list[str]:
        """The pieces of the normalised text that merges never cross, added tokens among them."""
        return self._engine.split(text, parse_special)

    def count_pieces(
        self, texts: Iterable[str], *, threads: int | None = None
    ) -> "NDArray[np.int64] | None":
        """How many pieces `split` gives for each text; None if the tokenizer makes no pieces."""
        if not has_pieces(self._spec):
            return None
        _, starts = self._engine.encode_batch(
            texts, False, False, thread_count(threads), (), keep_ids=False, pieces_only=True
        )
        return starts[1:] - starts[:-1]

    def safe_cut(self, text: str, start: int = 0) -> int | None:
        """An index from `start` on where `text` can be divided without changing its ids.

        It stays safe however the text goes on. Encode the rest with `continues`. None if no such
        place was found.
        """
        index = self._engine.next_cut(text, min(max(integer("start", start), 0), sys.maxsize))
        return index if index < len(text) else None

    def decode(self, ids: "Ids", *, skip_special_tokens: bool = False) -> str:
        decoder = self._decoder or self._made_decoder()  # Short calls feel one more method call.
        return decoder.decode(_rereadable(ids), skip_special_tokens)

    def decode_bytes(self, ids: "Ids") -> bytes:
        """Like `decode`, but bytes that are not UTF-8 stay as they are."""
        return self._made_decoder().decode_bytes(_rereadable(ids))

    def decode_batch(
        self, rows: Iterable["Ids"], *, skip_special_tokens: bool = False
    ) -> list[str]:
        decode = self._made_decoder().decode
        rows = listed("rows", rows, "a list of lists of ids")
        return [decode(_rereadable(ids), skip_special_tokens) for ids in rows]

    def token_bytes(self, token_id: int) -> bytes:
        """What one token adds in the middle of a text."""
        return self._made_decoder().token_bytes(token_id)

    def stream(self, prompt_ids: "Ids" = (), *, skip_special_tokens: bool = False) -> "Stream":
        """A decoder that takes one id at a time and gives only the text after the prompt."""
        return self._made_decoder().stream(_rereadable(prompt_ids), skip_special_tokens)

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write files that load with the same ids, and return their paths."""
        return formats.save(self._spec, folder)

    @property
    def spec(self) -> Spec:
        return self._spec

    @property
    def vocab_size(self) -> int:
        """One more than the highest id, added tokens included."""
        return self._vocabulary.size

    @property
    def unk_id(self) -> int | None:
        return self._unk_id

    @property
    def special_tokens(self) -> dict[str, int]:
        return {token.content: token.id for token in self._spec.added_tokens if token.special}

    def token_to_id(self, token: str) -> int | None:
        """The id of a token as the vocabulary spells it, or None."""
        added = self._added_by_text.get(string("token", token))
        return self._vocabulary.find(token) if added is None else added

    def id_to_token(self, token_id: int) -> str:
        """A token as the vocabulary spells it."""
        index = integer("token_id", token_id)
        token = self._vocabulary.token(index) if 0 <= index < self.vocab_size else None
        if token is None:
            raise InputError(
                f"id {index} is not a token of this vocabulary, "
                f"whose ids run from 0 to {self.vocab_size - 1}."
            )
        return self._added_by_id.get(index, token)

    def _cutter(
        self, text: str, max_tokens: int, add_special_tokens: bool, parse_special: bool
    ) -> "Cutter":
        from isotok.chunking import Cutter

        limit = integer("max_tokens", max_tokens, least=0)
        adds = _takes_template(add_special_tokens, text)
        return Cutter(
            string("text", text),
            self._spec.post_processor.room("max_tokens", limit, 1, adds),
            lambda part: self.count(part, parse_special=parse_special),
            lambda part: self.encode_with_offsets(part, parse_special=parse_special),
            self.safe_cut,
        )

    def _made_decoder(self) -> "Decoder":
        if self._decoder is None:
            from isotok.decoding import Decoder

            self._decoder = Decoder(self._spec, self._vocabulary)
        return self._decoder

    def _render(self, messages: Iterable[Any], *options: Any) -> GuardedText:
        from isotok import chat

        if self._chat is None:
            self._chat = chat.ChatRenderer(self._spec)
        return self._chat.render(messages, chat.Options(*options))


def thread_count(wanted: int | None) -> int:
    """`wanted`, checked; by default the cores that this process may use."""
    if wanted is None:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    return min(integer("threads", wanted, least=1), sys.maxsize)


def _takes_template(add_special_tokens: bool, text: str, pair: str = "") -> bool:
    """A rendered chat is a whole prompt, which has its own BOS."""
    wanted = switch("add_special_tokens", add_special_tokens)
    return wanted and not (isinstance(text, GuardedText) or isinstance(pair, GuardedText))


def _rereadable(ids: Any) -> Any:
    """The decoder may go through the ids twice, which would find an iterator used up."""
    return list(ids) if type(ids) is not list and hasattr(ids, "__next__") else ids
