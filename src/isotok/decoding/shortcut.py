"""Decoding from a native table with an entry for each id, where that equals the chain.

For BERT the table has " play" for "play" and "ing" for "##ing". Their entries join to " playing".
The first token of a text gets no space, so its opening, "play", replaces its entry: "playing".

That works for a chain of three parts: edits of single tokens, which are made once in the table;
at most one step that joins the tokens, which is the table's concatenation; and edits of the one
token that is left, which are made on the text.
"""

from collections.abc import Callable, Sequence
from itertools import takewhile
from operator import index
from typing import NamedTuple

from isotok import spec
from isotok._native import TokenTable
from isotok.decoding import edits
from isotok.decoding.chain import BYTE_FALLBACK, BYTE_LEVEL, FUSE
from isotok.decoding.characters import BYTE_SPELLINGS
from isotok.decoding.lexicon import Lexicon

# The text of some ids, or None where only the chain can tell.
Reader = Callable[[Sequence[int]], str | None]


class Plan(NamedTuple):
    before: list[edits.Edit]
    join: spec.DecoderStep
    after: list[edits.LocalStep]


def plan(decoders: Sequence[spec.DecoderStep] | None) -> Plan | None:
    """The three parts of `decoders`, or None if it has another shape."""
    if decoders is None:
        return Plan([edits.SPACED], FUSE, [])
    leading = takewhile(lambda step: isinstance(step, edits.LocalStep), decoders)
    before = [edits.edit(step) for step in leading if isinstance(step, edits.LocalStep)]
    join, *rest = decoders[len(before) :] or [FUSE]
    after = [step for step in rest if isinstance(step, edits.LocalStep)]
    if len(after) + rest.count(FUSE) < len(rest):
        return None
    match join:
        case spec.NamedDecoder("Fuse"):
            fits = True
        case spec.NamedDecoder():
            # Which tokens are bytes must not depend on their place.
            fits = all(edit.first is edit.later for edit in before)
            if join == BYTE_FALLBACK:
                fits &= all(map(_maps_characters, takewhile(lambda step: step != FUSE, rest)))
        case _:
            fits = isinstance(join, spec.SentencePieceDecoder) and not before
    return Plan(before, join, after) if fits else None


def _maps_characters(step: spec.DecoderStep) -> bool:
    return isinstance(step, spec.Rewrite) and all(len(key) == 1 for key in step.mapping)


def build_table(plan: Plan, lexicon: Lexicon) -> TokenTable:
    """What each id adds in the middle of a text, before the edits in `plan.after`."""
    respelled, recipe = lexicon.respelled, edits.Recipe()
    if len(plan.before) == 1 and plan.before[0].recipe:
        recipe = plan.before[0].recipe
    elif plan.before:
        respelled = lexicon.all_tokens()
        for edit in plan.before:
            respelled = {n: edit.later(token) for n, token in respelled.items()}
    fixed, space = BYTE_SPELLINGS if plan.join == BYTE_FALLBACK else {}, " "
    if isinstance(plan.join, spec.SentencePieceDecoder):
        surfaces, byte_tokens = lexicon.fixed_tokens(plan.join)
        fixed = {token: text.encode() for token, text in surfaces.items()} | byte_tokens
        space = spec.METASPACE
    return TokenTable(
        vocabulary=lexicon.vocabulary,
        respelled=sorted(respelled.items()),
        adds_spaces=recipe.adds_space,
        continuing_prefix=recipe.continuing_prefix,
        replacements=recipe.replacements,
        fixed=list(fixed.items()),
        fixed_are_fallback_bytes=plan.join == BYTE_FALLBACK,
        is_byte_level=plan.join == BYTE_LEVEL,
        space=ord(space),
    )


class Shortcut(NamedTuple):
    read: Reader
    # The table, if the chain adds just a token's entry once it has read an anchor: a token that is
    # no byte token, blank or lone space, and whose characters are whole.
    stream_table: TokenTable | None = None
    # The same, if a lone space will do as an anchor too.
    step_table: TokenTable | None = None


def build(plan: Plan | None, table: TokenTable, lexicon: Lexicon, skip_special: bool) -> Shortcut:
    """Its reader has no more layers than the plan needs, since short calls feel each one."""
    skipped = lexicon.special_ids() if skip_special else frozenset()
    # A skipped token that divides stays in the chain as an empty one, which an edit may change.
    if plan is None or (skipped and lexicon.skipped_tokens_divide and plan.before):
        return Shortcut(lambda ids: None)
    if skipped:
        table = table.without(sorted(skipped))
    # Only ByteLevel replaces invalid bytes as the table does.
    replaces_alike = plan.join == BYTE_LEVEL and not (skipped and lexicon.skipped_tokens_divide)
    read: Reader = table.text if replaces_alike else table.valid_text
    if _has_openings(plan):
        read = _with_openings(read, plan, table, lexicon, skipped)
    for step in plan.after:
        read = _with_change(read, edits.edit(step).first)
    if not _starts_with_one_token(plan):
        return Shortcut(read)
    drops_spaces = (
        isinstance(plan.join, spec.SentencePieceDecoder) and plan.join.remove_extra_whitespaces
    )
    return Shortcut(read, table, None if drops_spaces else table)


def _starts_with_one_token(plan: Plan) -> bool:
    """Whether the edits of the text, if any, are done with after its first character."""
    match plan.after:
        case [spec.StripDecoder(start=0 | 1, stop=0)]:
            return not _has_openings(plan)
        case steps:
            return not steps


def _with_change(read: Reader, change: edits.Change) -> Reader:
    return lambda ids: None if (text := read(ids)) is None else change(text)


class _Opening(NamedTuple):
    """How a token at the start of a text differs from its table entry."""

    text: str
    replaced_length: int
    # Whether the tokens after it are in the middle of the text.
    closes: bool


def _has_openings(plan: Plan) -> bool:
    if isinstance(plan.join, spec.SentencePieceDecoder):
        return plan.join.add_dummy_prefix or plan.join.remove_extra_whitespaces
    return any(edit.first is not edit.later for edit in plan.before)


def _with_openings(
    read: Reader, plan: Plan, table: TokenTable, lexicon: Lexicon, skipped: frozenset[int]
) -> Reader:
    known = dict.fromkeys(skipped, _Opening("", 0, False))

    def read_from_start(ids: Sequence[int]) -> str | None:
        text = read(ids)
        if text is None:
            return None
        start = 0
        for token_id in ids:
            try:
                opening = known[token_id]
            except (KeyError, TypeError):
                if (number := index(token_id)) not in known:
                    known[number] = _opening(plan, lexicon, number, table.join((number,)))
                opening = known[number]
            head, replaced_length, closes = opening
            start += replaced_length
            if closes:
                return head + text[start:]
        return ""

    return read_from_start


def _opening(plan: Plan, lexicon: Lexicon, token_id: int, entry: bytes) -> _Opening:
    token = lexicon.token(token_id)
    if not isinstance(plan.join, spec.SentencePieceDecoder):
        for edit in plan.before:
            token = edit.first(token)
        return _Opening(token, len(entry.decode()), True)
    is_unknown = plan.join.unk_id is not None and token == lexicon.token(plan.join.unk_id)
    if is_unknown or not (token.startswith(spec.METASPACE) and entry.startswith(b" ")):
        return _Opening("", 0, bool(entry))
    return _Opening("", 1, entry != b" " or not plan.join.remove_extra_whitespaces)
