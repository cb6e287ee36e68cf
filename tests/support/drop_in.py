"""Running the same call on tokenizers and on its drop-in."""

import warnings

import isotok

FIELDS = ["ids", "type_ids", "tokens", "offsets", "word_ids", "sequence_ids", "n_sequences"]
FIELDS += ["attention_mask", "special_tokens_mask"]


def fields(encoding, *, windows=True, spans=True):
    found = {name: getattr(encoding, name) for name in FIELDS if spans or name != "offsets"}
    if windows:
        found["overflowing"] = [fields(e, windows=False, spans=spans) for e in encoding.overflowing]
    return found | {"length": len(encoding)}


def lookups(encoding):
    """The answer of each method that maps between characters, tokens and words."""
    indices = range(min(len(encoding), 12) + 2)
    by_token = ["token_to_chars", "token_to_word", "token_to_sequence"]
    by_sequence = ["word_to_tokens", "word_to_chars", "char_to_token", "char_to_word"]
    return {name: [getattr(encoding, name)(n) for n in indices] for name in by_token} | {
        (name, sequence): [getattr(encoding, name)(n, sequence) for n in indices]
        for name in by_sequence
        for sequence in range(3)
    }


def agree(call, real, ours):
    """`call` gives the same for both, or fails for both with an error of the same kind."""
    try:
        with warnings.catch_warnings(action="ignore"):
            expected = call(real)
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        # Some pipelines crash tokenizers, which then has no result to compare with.
        if "is not a char boundary" in str(error) or "AddedVocabulary bad split" in str(error):
            return
        kind = type(error) if isinstance(error, Exception) else Exception
        try:
            found = call(ours)
        except isotok.IsotokError as own:
            assert isinstance(own, kind), (own, error)
            return
        raise AssertionError(
            f"tokenizers raises {error!r}, and the drop-in gives {found}"
        ) from None
    found = call(ours)
    assert found == expected, _first_difference(found, expected)


def _first_difference(found, expected):
    if isinstance(expected, dict | list | tuple) and found and len(found) == len(expected):
        keys = expected if isinstance(expected, dict) else range(len(expected))
        key = next(key for key in keys if found[key] != expected[key])
        if not isinstance(expected[key], int | str | None):
            return f"[{key!r}]{_first_difference(found[key], expected[key])}"
    return f": the drop-in gives {found!r}, and tokenizers {expected!r}"
