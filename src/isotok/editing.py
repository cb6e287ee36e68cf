"""A `Spec` with more tokens or other settings, by transformers' rules.

GPT-2 has the ids 0 to 50,256. Of the tokens "<x>", "the" and "<x>", the first gets 50,257, the
second keeps the id that the model has for it, and the third is the first again.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any, get_args

from isotok import arguments
from isotok.errors import InputError, brief
from isotok.spec import STANDARD_NAMES, AddedToken, Side, Spec, Unigram, ids_by_token
from isotok.spec.byte_alphabet import reads_as_other_bytes
from isotok.spec.config import length_limit
from isotok.spec.models import with_ids
from isotok.spec.steps import adds_prefix

_FLAGS = "special", "normalized", "single_word", "lstrip", "rstrip", "in_text", "silent"


def with_tokens(
    spec: Spec, tokens: str | AddedToken | Iterable[str | AddedToken], special: bool = False
) -> Spec:
    """A token that is there already keeps its id and takes the new flags, but stays special.

    An `AddedToken` brings its own flags; its id is not read.
    """
    special = arguments.switch("special", special)
    if isinstance(tokens, set | frozenset):
        raise arguments.wrong_type("tokens", "in an order, which decides their ids: a list", tokens)
    if isinstance(tokens, str | AddedToken):
        tokens = [tokens]
    listed = arguments.listed("tokens", tokens, "a list of strings")
    added = _as_added(spec, listed, special)
    result, config = _with_added(spec, added), spec.config
    named = {"", *config.named_tokens.values()}
    unnamed = (token.content for token in added if token.special and token.content not in named)
    extra = tuple(dict.fromkeys([*config.extra_special_tokens, *unnamed]))
    return replace(result, config=replace(config, extra_special_tokens=extra))


def setting_names(spec: Spec) -> list[str]:
    """What `with_config` takes."""
    return [*_token_names(spec), *_SETTINGS]


def adds_tokens(spec: Spec, settings: Mapping[str, Any]) -> bool:
    """Unless it does, `with_config` reads none of the model's tokens."""
    added = {token.content for token in spec.added_tokens}
    texts = map(settings.get, _token_names(spec))
    return any(isinstance(text, str) and text not in added for text in texts)


def with_config(spec: Spec, settings: Mapping[str, Any]) -> Spec:
    """`settings` have the names of tokenizer_config.json. None takes a token or a limit away."""
    token_names, choices = _token_names(spec), setting_names(spec)
    for name, value in settings.items():
        if name in token_names:
            spec = _with_named_token(spec, name, value)
        elif name in _SETTINGS:
            field, checked = _SETTINGS[name]
            spec = replace(spec, config=replace(spec.config, **{field: checked(name, value)}))
        else:
            raise InputError(
                f"{brief(name)} is no setting of this tokenizer; choose from {', '.join(choices)}."
            )
    return spec


def _token_names(spec: Spec) -> list[str]:
    return list(dict.fromkeys([*STANDARD_NAMES, *spec.config.named_tokens]))


def _as_added(spec: Spec, tokens: Iterable[object], special: bool) -> list[AddedToken]:
    # They bring the compiler along, which only a new token needs.
    from isotok.compile.pre_tokenizers import model_spells_bytes
    from isotok.sarf.steps import ahead_of_morphemes

    # Behind a normaliser that puts a metaspace first, a token would be found only after a space.
    normalized = not (special or adds_prefix(spec.normalizers))
    spelled = ids_by_token(spec.model) if model_spells_bytes(spec) else {}
    added = []
    for token in tokens:
        if isinstance(token, AddedToken):
            _text("A token's content", token.content)
            flags: dict[str, Any] = {
                name: arguments.switch(f"A token's {name}", getattr(token, name)) for name in _FLAGS
            }
            flags["special"] |= special
            added.append(replace(token, **flags))
            continue
        text = _text("Each of tokens", token)
        if text in spelled and reads_as_other_bytes(text):
            raise InputError(
                f"{brief(text)} is how this vocabulary spells other bytes, so it would take their "
                f"id, {spelled[text]}, and decode as other text; leave it out."
            )
        added.append(AddedToken(0, text, special, normalized))
    return ahead_of_morphemes(spec, added)


def _with_added(spec: Spec, added: Iterable[AddedToken]) -> Spec:
    tokens = with_ids(added, ids_by_token(spec.model), _free_ids(spec), spec.added_tokens)
    return replace(spec, added_tokens=tokens)


def _free_ids(spec: Spec) -> Iterator[int]:
    """tokenizers counts on from the number of tokens, even onto the ids after a gap."""
    model = spec.model
    taken = range(len(model.tokens)) if isinstance(model, Unigram) else set(model.vocab.values())
    size = len(taken if isinstance(model, Unigram) else model.vocab)
    first = max([size, *(token.id + 1 for token in spec.added_tokens)])
    yield from (token_id for token_id in count(first) if token_id not in taken)


def _with_named_token(spec: Spec, name: str, value: object) -> Spec:
    config = spec.config
    if value is None:
        named = {key: text for key, text in config.named_tokens.items() if key != name}
        # The null is saved, so that no default takes the token's place at the next load.
        other = {**config.other, name: None}
        return replace(spec, config=replace(config, named_tokens=named, other=other))
    if not (text := _text(name, value)):
        raise InputError(f"{name} is empty; give a token's text, or None for no {name}.")
    # A name alone does not change where a token is found.
    known = [replace(token, special=True) for token in spec.added_tokens if token.content == text]
    spec = _with_added(spec, known or _as_added(spec, [text], special=True))
    return replace(spec, config=replace(config, named_tokens={**config.named_tokens, name: text}))


def _text(name: str, value: object) -> str:
    if arguments.has_surrogate(text := arguments.string(name, value)):
        raise InputError(f"{brief(text)} has a lone surrogate, which is not text; remove it.")
    return str(text)


def _side(name: str, value: object) -> str:
    if (side := arguments.string(name, value)) not in get_args(Side):
        raise InputError(f'{name} must be "left" or "right", not {brief(value)}.')
    return side


def _length(name: str, value: object) -> int | None:
    return None if value is None else length_limit(arguments.integer(name, value, least=1))


def _input_names(name: str, value: object) -> tuple[str, ...]:
    names = tuple(arguments.strings(name, value, "a list of strings"))
    if "input_ids" not in names:
        raise InputError(f'{name} lacks "input_ids"; add it.')
    return names


def _templates(name: str, value: object) -> dict[str, str]:
    arguments.check_type(name, value, str | Mapping | None, "a str, a dict of them by name or None")
    sources = value if isinstance(value, Mapping) else {"default": value} if value else {}
    return {_text("A template's name", key): _text(name, text) for key, text in sources.items()}


# Each setting's field of `Config`, and the function that checks its value.
_SETTINGS: dict[str, tuple[str, Callable[[str, object], Any]]] = {
    "padding_side": ("padding_side", _side),
    "truncation_side": ("truncation_side", _side),
    "model_max_length": ("model_max_length", _length),
    "model_input_names": ("model_input_names", _input_names),
    "chat_template": ("chat_templates", _templates),
}
