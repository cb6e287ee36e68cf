"""Which encoding each of OpenAI's models uses."""

from isotok.compat.tiktoken.core import Encoding
from isotok.compat.tiktoken.registry import get_encoding

_FIRST_MODELS = ("ada", "babbage", "curie", "davinci")
_MODELS = {
    "gpt2": ["gpt2", "gpt-2"],
    "r50k_base": [
        *_FIRST_MODELS,
        *(f"text-{size}-001" for size in _FIRST_MODELS),
        *(f"text-similarity-{size}-001" for size in _FIRST_MODELS),
        *(f"text-search-{size}-doc-001" for size in _FIRST_MODELS),
        *(f"code-search-{size}-code-001" for size in ("ada", "babbage")),
    ],
    "p50k_base": [
        *("text-davinci-002", "text-davinci-003", "cushman-codex", "davinci-codex"),
        *(f"code-{size}-00{number}" for size in ("cushman", "davinci") for number in (1, 2)),
    ],
    "p50k_edit": ["code-davinci-edit-001", "text-davinci-edit-001"],
    "cl100k_base": [
        *("babbage-002", "davinci-002", "gpt-3.5", "gpt-3.5-turbo", "gpt-35-turbo", "gpt-4"),
        *(f"text-embedding-{kind}" for kind in ("ada-002", "3-small", "3-large")),
    ],
    "o200k_base": ["gpt-4o", "gpt-4.1", "gpt-5", "o1", "o3", "o4-mini"],
}
# The first prefix that fits decides, so "ft:gpt-4o" has to stand before "ft:gpt-4".
_PREFIXES = {
    "o200k_harmony": ["gpt-oss-"],
    "o200k_base": [
        *("chatgpt-4o-", "gpt-4o-", "gpt-4.1-", "gpt-4.5-", "gpt-5", "o1-", "o3-", "o4-mini-"),
        "ft:gpt-4o",
    ],
    "cl100k_base": [
        *("gpt-3.5-turbo-", "gpt-35-turbo-", "gpt-4-"),
        *("ft:babbage-002", "ft:davinci-002", "ft:gpt-3.5-turbo", "ft:gpt-4"),
    ],
}

MODEL_TO_ENCODING, MODEL_PREFIX_TO_ENCODING = (
    {key: encoding for encoding, keys in table.items() for key in keys}
    for table in (_MODELS, _PREFIXES)
)


def encoding_name_for_model(model_name: str) -> str:
    if model_name in MODEL_TO_ENCODING:
        return MODEL_TO_ENCODING[model_name]
    for prefix, name in MODEL_PREFIX_TO_ENCODING.items():
        if model_name.startswith(prefix):
            return name
    raise KeyError(f"No encoding is known for the model {model_name}; name one to get_encoding.")


def encoding_for_model(model_name: str) -> Encoding:
    return get_encoding(encoding_name_for_model(model_name))
