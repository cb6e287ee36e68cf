"""The interface of `tokenizers.Tokenizer` 0.23 on isotok's engine."""

import os
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NoReturn, Self, TypeVar

import orjson

from isotok import spec
from isotok import tokenizer as own
from isotok.arguments import check_type, listed, string, switch
from isotok.compat.tokenizers import document, inputs
from isotok.compat.tokenizers.batch import Batch
from isotok.compat.tokenizers.document import library
from isotok.compat.tokenizers.encoding import Encoding, view
from isotok.compat.tokenizers.inputs import checked, unsigned
from isotok.compat.tokenizers.layout import Settings
from isotok.compat.tokenizers.post_process import post_process
from isotok.compat.tokenizers.state import State, read_model
from isotok.errors import UnsupportedError
from isotok.formats.tokenizer_json.writer import token_fields
from isotok.io.atomic import write_all
from isotok.io.files import Fields, read_json
from isotok.io.uris import checked_name

T = TypeVar("T")
Input = str | Sequence[str]
Inputs = Iterable[Input | Sequence[Input]]


def _component(name: str) -> Any:
    return property(
        lambda self: self.state.component(name),
        lambda self, component: self.state.assign(name, component),
        doc=f"tokenizers' own object for the {name}. It may be replaced or changed in place.",
    )


class Tokenizer:
    """Gives the results of tokenizers, and refuses what it cannot do. See there for each method."""

    normalizer = _component("normalizer")
    pre_tokenizer = _component("pre_tokenizer")
    model = _component("model")
    post_processor = _component("post_processor")
    decoder = _component("decoder")
    _parses_special = True

    def __init__(self, model: Any) -> None:
        described, shell = read_model(model)
        self.state = State(described, (), shell)
        self.state.watch("model", model)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        return cls._read(read_json(Path(checked_name("path", path))), exact=False)

    @classmethod
    def from_str(cls, json: str) -> Self:
        return cls._read(document.parse(string("json", json)), exact=False)

    @classmethod
    def from_buffer(cls, buffer: bytes) -> Self:
        check_type("buffer", buffer, bytes, "bytes")
        return cls._read(document.parse(buffer), exact=False)

    @classmethod
    def from_pretrained(
        cls, identifier: str, revision: str = "main", token: str | None = None
    ) -> Self:
        from huggingface_hub import hf_hub_download

        # The hub's errors pass as they are, since callers of tokenizers catch those.
        path = hf_hub_download(identifier, "tokenizer.json", revision=revision, token=token)
        return cls.from_file(str(path))

    @classmethod
    def from_tokenizers(cls, tokenizer: Any) -> Self:
        """A copy of a `tokenizers.Tokenizer` with all its state."""
        check_type("tokenizer", tokenizer, library.Tokenizer, "a tokenizers.Tokenizer")
        document.check_not_sampling(tokenizer.model)
        root = document.parse(document.serialized(tokenizer))
        # Its JSON does not tell which ordinary tokens were special once, and are still skipped.
        special = [
            entry["content"]
            for entry in root.values["added_tokens"]
            if not (entry["special"] or tokenizer.decode([entry["id"]]))
            and tokenizer.decode([entry["id"]], skip_special_tokens=False)
        ]
        copy = cls._read(root, exact=True, special=special)
        copy.encode_special_tokens = tokenizer.encode_special_tokens
        return copy

    @classmethod
    def _read(cls, root: Fields, *, exact: bool, special: Iterable[str] = ()) -> Self:
        self = cls.__new__(cls)
        self.state = State(*document.read(root, exact=exact), str(root.path), special)
        # What cannot run is refused now, and not in the middle of a job.
        self.state.pipeline()
        return self

    def to_str(self, pretty: bool = False) -> str:
        return self._json(pretty).decode()

    def save(self, path: str | os.PathLike[str], pretty: bool = True) -> None:
        write_all({Path(checked_name("path", path)): self._json(pretty)})

    def _json(self, pretty: bool) -> bytes:
        state = self.state
        written = document.write(state.shell, state.model(), state.added.values())
        return orjson.dumps(written, option=orjson.OPT_INDENT_2 if pretty else None)

    def __getstate__(self) -> tuple[bytes, list[str], bool]:
        return self._json(False), sorted(self.state.special), self._parses_special

    def __setstate__(self, state: tuple[bytes, list[str], bool]) -> None:
        data, special, self._parses_special = state
        self.state = State(*document.read(document.parse(data), exact=True), special=special)

    def __copy__(self) -> Self:
        twin = type(self).__new__(type(self))
        twin.state, twin._parses_special = self.state.copy(), self._parses_special
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __repr__(self) -> str:
        model = type(self.state.shell.model).__name__
        return f"<isotok.compat.tokenizers.Tokenizer: {model}, {self.get_vocab_size()} tokens>"

    def current(self) -> own.Tokenizer:
        """The engine for the present state, compiled anew at the first use after a change."""
        return self.state.pipeline().tokenizer

    @property
    def encode_special_tokens(self) -> bool:
        return not self._parses_special

    @encode_special_tokens.setter
    def encode_special_tokens(self, value: bool) -> None:
        self._parses_special = not switch("encode_special_tokens", value)

    # These two tell what a call would use. After threads have raced, the shell may hold another's.

    @property
    def truncation(self) -> dict[str, Any] | None:
        return settings._asdict() if (settings := self.state.truncation) else None

    @property
    def padding(self) -> dict[str, Any] | None:
        return settings._asdict() if (settings := self.state.padding) else None

    def enable_truncation(self, max_length: int, **options: Any) -> None:
        """The options are `stride`, `strategy` and `direction`."""
        checked("enable_truncation", self.state.shell.enable_truncation, max_length, **options)
        self.state.read_truncation()

    def no_truncation(self) -> None:
        self.state.shell.no_truncation()
        self.state.truncation = None

    def enable_padding(self, **options: Any) -> None:
        """`direction`, `pad_id`, `pad_type_id`, `pad_token`, `length` and `pad_to_multiple_of`."""
        checked("enable_padding", self.state.shell.enable_padding, **options)
        self.state.read_padding()

    def no_padding(self) -> None:
        self.state.shell.no_padding()
        self.state.padding = None

    def num_special_tokens_to_add(self, is_pair: bool) -> int:
        count: int = self.state.shell.num_special_tokens_to_add(switch("is_pair", is_pair))
        return count

    def get_vocab(self, with_added_tokens: bool = True) -> dict[str, int]:
        return self.state.vocab(switch("with_added_tokens", with_added_tokens))

    def get_vocab_size(self, with_added_tokens: bool = True) -> int:
        with_added = switch("with_added_tokens", with_added_tokens)
        return self.state.size() if with_added else self.state.model_size()

    def get_added_tokens_decoder(self) -> dict[int, Any]:
        tokens = sorted(self.state.added.values(), key=lambda token: token.id)
        return {token.id: library.AddedToken(**token_fields(token)) for token in tokens}

    def token_to_id(self, token: str) -> int | None:
        return self.state.token_id(string("token", token))

    def id_to_token(self, id: int) -> str | None:
        return self.state.pipeline(decodes=True).token(unsigned("id", id))

    def add_tokens(self, tokens: Iterable[Any]) -> int:
        return self.state.add(_added_tokens(tokens, special=False))

    def add_special_tokens(self, tokens: Iterable[Any]) -> int:
        return self.state.add(_added_tokens(tokens, special=True))

    def lay_out(
        self,
        firsts: Iterable[Any],
        seconds: Iterable[Any] | None,
        settings: Settings,
        tracks_offsets: bool = True,
    ) -> Batch:
        """The `.rows` of a batch, from which `.encodings()` are made only on request.

        An entry of `seconds` may be None.
        """
        # Copies, since Encodings read the texts later.
        if settings.is_pretokenized:
            firsts = map(inputs.words, firsts)
            seconds = seconds and (text if text is None else inputs.words(text) for text in seconds)
        pairs = None if seconds is None else list(seconds)
        return Batch(self.state.pipeline(), list(firsts), pairs, settings, tracks_offsets)

    def encode(
        self,
        sequence: Input,
        pair: Input | None = None,
        is_pretokenized: bool = False,
        add_special_tokens: bool = True,
    ) -> Encoding:
        seconds = None if pair is None else [pair]
        settings = self._settings(add_special_tokens, is_pretokenized)
        return view(self.lay_out([sequence], seconds, settings), 0)

    def encode_batch(
        self, input: Inputs, is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> list[Encoding]:
        texts = inputs.sides(input, is_pretokenized)
        return self.lay_out(*texts, self._settings(add_special_tokens, is_pretokenized)).encodings()

    def encode_batch_fast(
        self, input: Inputs, is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> list[Encoding]:
        texts = inputs.sides(input, is_pretokenized)
        settings = self._settings(add_special_tokens, is_pretokenized)
        return self.lay_out(*texts, settings, tracks_offsets=False).encodings()

    def post_process(
        self, encoding: Encoding, pair: Encoding | None = None, add_special_tokens: bool = True
    ) -> Encoding:
        check_type("encoding", encoding, Encoding, "an Encoding of isotok's")
        check_type("pair", pair, Encoding | None, "an Encoding of isotok's")
        texts = [encoding] if pair is None else [encoding, pair]
        return post_process(self.state.pipeline(), texts, self._settings(add_special_tokens))

    def _settings(self, add_special_tokens: bool, is_pretokenized: bool = False) -> Settings:
        return Settings(
            self.state.truncation,
            self.state.padding,
            switch("add_special_tokens", add_special_tokens),
            self._parses_special,
            switch("is_pretokenized", is_pretokenized),
        )

    def decode(self, ids: Sequence[int], skip_special_tokens: bool = True) -> str:
        return self.state.pipeline(decodes=True).decode(ids, skip_special_tokens)

    def decode_batch(
        self, sequences: Iterable[Sequence[int]], skip_special_tokens: bool = True
    ) -> list[str]:
        rows = listed("sequences", sequences, "a list of lists of ids")
        return [self.decode(ids, skip_special_tokens) for ids in rows]

    def async_encode(self, *arguments: Any, **options: Any) -> Awaitable[Encoding]:
        return self._in_thread(Tokenizer.encode, arguments, options)

    def async_encode_batch(self, *arguments: Any, **options: Any) -> Awaitable[list[Encoding]]:
        return self._in_thread(Tokenizer.encode_batch, arguments, options)

    def async_encode_batch_fast(self, *arguments: Any, **options: Any) -> Awaitable[list[Encoding]]:
        return self._in_thread(Tokenizer.encode_batch_fast, arguments, options)

    def async_decode_batch(self, *arguments: Any, **options: Any) -> Awaitable[list[str]]:
        return self._in_thread(Tokenizer.decode_batch, arguments, options)

    def _in_thread(
        self, method: Callable[..., T], arguments: tuple[Any, ...], options: dict[str, Any]
    ) -> Awaitable[T]:
        """Runs on a copy, since other tasks may change the padding before its turn comes."""
        import asyncio

        loop = asyncio.get_running_loop()
        twin = type(self).__new__(type(self))
        twin.state, twin._parses_special = self.state.frozen(), self._parses_special
        return loop.run_in_executor(None, lambda: method(twin, *arguments, **options))

    def train(self, *arguments: Any, **options: Any) -> NoReturn:
        _refuse_training("train")

    def train_from_iterator(self, *arguments: Any, **options: Any) -> NoReturn:
        _refuse_training("train_from_iterator")


def _refuse_training(name: str) -> NoReturn:
    raise UnsupportedError(
        f"Tokenizer.{name} is not part of isotok's drop-in; train with `isotok train`, or with "
        "tokenizers and pass the result to Tokenizer.from_tokenizers."
    )


def _added_tokens(tokens: Iterable[Any], *, special: bool) -> list[spec.AddedToken]:
    """Not yet numbered."""
    added = []
    for given in listed("tokens", tokens, "a list of str or AddedToken"):
        check_type("Each of tokens", given, str | library.AddedToken, "a str or an AddedToken")
        token = checked("tokens", library.AddedToken, given) if isinstance(given, str) else given
        # Unless `normalized` was stated, it follows this flag. tokenizers sets it in place too.
        token.special |= special
        added.append(spec.AddedToken(0, **token_fields(token)))
    return added
