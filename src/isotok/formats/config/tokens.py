"""The added tokens that config files declare, joined to those of the vocabulary's own file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from isotok.errors import FormatError, brief
from isotok.formats.config.settings import TOKEN_LISTS, Settings
from isotok.formats.tokenizer_json.reader import added_token
from isotok.io.files import Fields, is_id
from isotok.sarf.map_file import ONLY_ISOTOK
from isotok.sources.folder import ADDED_TOKENS
from isotok.spec import (
    STANDARD_NAMES,
    AddedToken,
    Bpe,
    PostProcessor,
    Spec,
    Unigram,
    ids_by_token,
)
from isotok.spec.post_processor import wrapping_template
from isotok.spec.steps import adds_prefix

# How publishers spell the ids that they keep free for later use.
_PLACEHOLDER = re.compile(
    r"[<\[].*(unused|reserved|place.?holder|dummy|extra_|(special|control|pad)_?\d).*[>\]]",
    re.IGNORECASE,
)
# Embedding tables are padded by fewer rows. A wider gap means that the vocabulary is cut short.
_WIDEST_GAP = 4096


def listed_tokens(settings: Settings) -> list[AddedToken]:
    """The added tokens that the files give an id, in the order of their ids."""
    tokens = []
    if listing := settings.listing:
        for key in listing.values.keys() - {ONLY_ISOTOK}:
            if not (key.isascii() and key.isdecimal() and len(key) < 10):
                raise listing.error(f"must have ids as its keys, not {brief(key)}")
            tokens.append(added_token(listing.child(key), int(key)))
    elif ids := settings.read_file(ADDED_TOKENS):
        named = _special_tokens(settings, {})
        for text in ids.values:
            token = named.get(text, AddedToken(0, text, normalized=True))
            tokens.append(replace(token, id=ids.need(text, int)))
    return sorted((token for token in tokens if token.content), key=lambda token: token.id)


def _special_tokens(settings: Settings, defaults: Mapping[str, str]) -> dict[str, AddedToken]:
    """The tokens that have a name or are listed as special, by their text and still without ids."""
    named = settings.named_tokens(defaults)
    tokens: dict[str, AddedToken] = {}
    for key in dict.fromkeys([*STANDARD_NAMES, *named, *TOKEN_LISTS]):
        for token in _tokens_under(key, settings, named):
            tokens.setdefault(token.content, token)
    tokens.pop("", None)
    return tokens


def _tokens_under(key: str, settings: Settings, named: Mapping[str, str]) -> Iterator[AddedToken]:
    fields = settings.owners.get(key)
    stated = (fields.values[key] if fields else named.get(key)) or []
    if key in TOKEN_LISTS:
        entries = stated.values() if isinstance(stated, dict) else stated
    else:
        entries = [stated] if stated else []
    for entry in entries:
        if fields and isinstance(entry, dict):
            token = added_token(Fields(entry, fields.path, key), 0, special=True)
            yield replace(token, special=True)
        else:
            # RoBERTa's mask stands for a word together with the space before it.
            is_word = key == "mask_token" and named.get("cls_token") == "<s>"
            yield AddedToken(0, entry, special=True, lstrip=is_word)


def with_declared_tokens(
    spec: Spec, settings: Settings, renumbered: frozenset[str] = frozenset()
) -> Spec:
    """`spec` with the listed tokens at their ids, and then the named ones at the next free ids.

    `renumbered` are the texts whose ids in `spec` are not those that its file states.
    """
    tokens = {token.content: token for token in spec.added_tokens}
    special = _special_tokens(settings, spec.config.named_tokens)
    listed = listed_tokens(settings)
    placed = [t for t in listed if t.content not in tokens or t.content in renumbered]
    vocab = ids_by_token(spec.model) if placed or special.keys() - tokens.keys() else {}
    if not all(map(is_id, vocab.values())):
        raise _damaged(spec, "an id that is not a whole number from 0 up")
    for token in listed:
        own = tokens.get(token.content, token)
        if own != token and token.content not in renumbered:
            tokens[token.content] = replace(token, id=own.id, special=token.special or own.special)
    if placed:
        spec = _place(placed, tokens, vocab, spec, settings)
    if missing := [token for text, token in special.items() if text not in tokens]:
        next_id = max([*vocab.values(), *(token.id for token in tokens.values())], default=-1) + 1
        for token in missing:
            tokens[token.content] = replace(token, id=vocab.get(token.content, next_id))
            next_id += token.content not in vocab
    flagged = (replace(t, special=True) if t.content in special else t for t in tokens.values())
    return replace(spec, added_tokens=tuple(flagged))


def _place(
    placed: Sequence[AddedToken],
    tokens: dict[str, AddedToken],
    vocab: Mapping[str, int],
    spec: Spec,
    settings: Settings,
) -> Spec:
    """Puts each token into `tokens` at its id, in place of the placeholder that may hold it."""
    wanted = {token.id for token in placed}
    for token in placed:
        tokens.pop(token.content, None)
    in_vocab = {token_id: text for text, token_id in vocab.items() if token_id in wanted}
    holders = in_vocab | {token.id: token.content for token in tokens.values()}
    highest = max([*vocab.values(), *holders], default=0)
    renamed = {}
    for token in placed:
        text, holder = token.content, holders.get(token.id, token.content)
        if holder != text and _PLACEHOLDER.fullmatch(text) and holder in tokens:
            continue  # The vocabulary's file has put this placeholder to use.
        if text in vocab and vocab[text] != token.id:
            raise _mismatch(settings, token, f"the vocabulary gives it the id {vocab[text]}")
        if holder != text and not _PLACEHOLDER.fullmatch(holder):
            raise _mismatch(settings, token, f"the vocabulary gives that id to {brief(holder)}")
        if token.id > highest + _WIDEST_GAP:
            raise _mismatch(settings, token, f"the vocabulary ends at {highest}")
        highest = max(highest, token.id)
        tokens.pop(holder, None)
        if in_vocab.get(token.id, text) != text:
            renamed[in_vocab[token.id]] = text
        tokens[text] = _as_meant(token, spec, settings)
    return _renamed(spec, renamed) if renamed else spec


def _as_meant(token: AddedToken, spec: Spec, settings: Settings) -> AddedToken:
    """Tokenizers written in Python list tokens that their tokenizer.json has never heard of."""
    # They look for a token in the text as it is, without the space that this step would put first.
    if adds_prefix(spec.normalizers):
        token = replace(token, normalized=False)
    # ChatGLM opens a chat with `sop`, which must not be found in "philosophy".
    if token.content.isalnum() and any(
        re.search(rf"[\]>]{token.content}[<\[{{]", source)
        for source in settings.chat_templates.values()
    ):
        token = replace(token, special=True)
    return token


def _renamed(spec: Spec, names: Mapping[str, str]) -> Spec:
    model = spec.model
    if isinstance(model, Unigram):
        model = replace(model, tokens=[(names.get(text, text), n) for text, n in model.tokens])
    else:
        model = replace(model, vocab={names.get(text, text): n for text, n in model.vocab.items()})
    if isinstance(model, Bpe) and model.merges:
        try:
            kept = [pair for pair in model.merges if not names.keys() & {*pair, "".join(pair)}]
        except (TypeError, ValueError) as error:
            raise _damaged(spec, "a merge that is not two tokens") from error
        model = replace(model, merges=kept)
    return replace(spec, model=model)


def _damaged(spec: Spec, entry: str) -> FormatError:
    """The compiler would say so, but these tokens are placed before it runs."""
    name = next(iter(spec.origin.files), "The vocabulary")
    return FormatError(f"{name} has {entry}; repair the file or fetch it again.")


def _mismatch(settings: Settings, token: AddedToken, conflict: str) -> FormatError:
    return FormatError(
        f"{settings} gives {brief(token.content)} the id {token.id}, but {conflict}; the files do "
        "not belong together, so fetch them again or remove that entry."
    )


def named_id(name: str, spec: Spec, settings: Settings) -> tuple[int]:
    """The id of `eos_token` or one of its kin, as a template wants it."""
    text = settings.named_tokens(spec.config.named_tokens).get(name)
    for token in spec.added_tokens:
        if token.content == text:
            return (token.id,)
    raise FormatError(f"{settings} needs a {name} for its template but has none; name one there.")


def wrapping(spec: Spec, settings: Settings, *, bos: bool, eos: bool) -> PostProcessor:
    """BOS text EOS, each if the config asks for it; `bos` and `eos` hold where it is silent."""
    before, after = (
        named_id(name, spec, settings) if settings.switch(f"add_{name}", wanted) else ()
        for name, wanted in (("bos_token", bos), ("eos_token", eos))
    )
    return wrapping_template(before, after)
