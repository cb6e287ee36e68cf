"""Compiles the pre-tokenizer. Each step becomes patterns, a metaspace or byte spelling."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from isotok import _native, spec, unicode
from isotok.compile.pattern.flags import Flagging
from isotok.compile.pattern.nodes import Chars, Choice, Concat, Node, Repeat
from isotok.compile.pattern.splitter import Rule, splitters
from isotok.errors import UnsupportedError
from isotok.spec.split_patterns import GPT2
from isotok.unicode.charset import EVERYTHING, CharSet, complement, from_text, union

BYTE_LEVEL_PATTERN = spec.Pattern(GPT2, "oniguruma")

_LONGEST_FIXED_LENGTH = 10_000

_ISOLATE = Flagging("Isolated")
_REMOVE = Flagging("Removed")
_KEEP_MATCHES = Flagging("Removed", invert=True)


def model_spells_bytes(description: spec.Spec) -> bool:
    """Whether the model reads bytes itself, which spares spelling the text in the byte alphabet."""
    return (
        isinstance(description.model, spec.Bpe)
        and bool(description.pre_tokenizers)
        and isinstance(description.pre_tokenizers[-1], spec.ByteLevel)
    )


def split_isolates_chinese(description: spec.Spec) -> bool:
    """Whether the pre-tokenizer takes over from BERT's normaliser, which spares tripling the text.

    The spaces that it puts around Chinese characters only make them pieces of their own, and its
    later stages turn no other character into a Chinese one or back.
    """
    match description.normalizers[-1:], description.pre_tokenizers[:1]:
        case [spec.BertNormalizer(handle_chinese_chars=True)], [
            spec.NamedPreTokenizer("BertPreTokenizer")
        ]:
            return not any(token.normalized for token in description.added_tokens)
    return False


def compile_pre_tokenizers(description: spec.Spec) -> list[_native.PreTokenizer]:
    parts = [part for step in _useful_steps(description) for part in _parts(step)]
    if split_isolates_chinese(description):
        parts[0] = _bert_rule(unicode.char_set("bert_chinese"))
    if model_spells_bytes(description):
        parts.pop()
    steps: list[_native.PreTokenizer] = []
    for _, group in groupby(parts, key=lambda part: isinstance(part, Rule)):
        members = list(group)
        steps += splitters([part for part in members if isinstance(part, Rule)])
        steps += [part for part in members if not isinstance(part, Rule)]
    return steps


def has_pieces(description: spec.Spec) -> bool:
    """Whether any step divides the text."""
    return any(
        not isinstance(step, spec.ByteLevel | spec.Metaspace)
        or (step.use_regex if isinstance(step, spec.ByteLevel) else step.split)
        for step in _useful_steps(description)
    )


def _useful_steps(description: spec.Spec) -> Sequence[spec.PreTokenizerStep]:
    """Leaves out a first step that looks for a character which the normaliser has just replaced."""
    match description.normalizers[-1:], description.pre_tokenizers[:1]:
        case [spec.Replace(replaced, content)], [spec.Split(pattern, _, False)] if (
            replaced == pattern
            and pattern.dialect == "literal"
            and len(pattern.source) == 1
            and pattern.source not in content
        ):
            return description.pre_tokenizers[1:]
    return description.pre_tokenizers


def _parts(step: spec.PreTokenizerStep) -> Iterator[Rule | _native.PreTokenizer]:
    match step:
        case spec.Split(pattern, behavior, invert):
            yield Rule(pattern, Flagging(behavior, invert))
        case spec.ByteLevel(add_prefix_space, use_regex):
            if add_prefix_space:
                yield _native.Metaspace(ord(" "), "always")
            if use_regex:
                yield Rule(BYTE_LEVEL_PATTERN, _ISOLATE)
            yield _native.ByteLevelPreTokenizer()
        case spec.Metaspace(metaspace, scheme, split, doubles):
            yield _native.Metaspace(
                ord(metaspace), "every" if doubles and scheme == "always" else scheme
            )
            if split:
                yield Rule(Chars(from_text(metaspace)), Flagging("MergedWithNext"))
        case spec.Digits(individual):
            flagging = _ISOLATE if individual else Flagging("Contiguous")
            yield Rule(Chars(unicode.char_set("numeric")), flagging)
        case spec.Punctuation(behavior):
            yield Rule(Chars(unicode.char_set("bert_punctuation")), Flagging(behavior))
        case spec.FixedLength(length):
            if length > _LONGEST_FIXED_LENGTH:
                raise UnsupportedError(
                    f"a FixedLength step of {length} is past isotok's limit, "
                    f"{_LONGEST_FIXED_LENGTH}; lower its length."
                )
            yield Rule(Repeat(Chars(EVERYTHING), 1, length), _ISOLATE)
        case spec.NamedPreTokenizer(name):
            yield from _named_rules(name)


def _named_rules(name: str) -> Iterator[Rule]:
    spaces = unicode.char_set("white_space")
    if name == "WhitespaceSplit":
        yield Rule(_run(spaces), _REMOVE)
    elif name == "BertPreTokenizer":
        yield _bert_rule(())
    elif name == "Whitespace":
        word = unicode.char_set("rust_word")
        others = complement(union(word, unicode.char_set("rust_space")))
        yield Rule(Choice((_run(word), _run(others))), _KEEP_MATCHES)
    else:
        yield from _script_rules()


def _bert_rule(also_alone: CharSet) -> Rule:
    alone = union(unicode.char_set("bert_punctuation"), also_alone)
    words = _run(complement(union(unicode.char_set("white_space"), alone)))
    return Rule(Choice((words, Chars(alone))), _KEEP_MATCHES)


def _script_rules() -> Iterator[Rule]:
    """There are more scripts than one pattern has classes, so they part by row, then by column."""
    width = 16
    scripts, neutral = unicode.scripts(), unicode.char_set("any_script")
    rows = [scripts[start : start + width] for start in range(0, len(scripts), width)]
    columns = [scripts[start::width] for start in range(width)]
    for groups in (rows, columns):
        sets = [union(*group) for group in groups]
        runs = (Concat((Chars(s), Repeat(Chars(union(s, neutral)), 0, None))) for s in sets)
        yield Rule(Choice(tuple(runs)), _KEEP_MATCHES)


def _run(chars: CharSet) -> Node:
    return Repeat(Chars(chars), 1, None)
