"""Freezes what transformers' tokenizer classes assume where a model's files are silent.

Run `python -m tools.tokenizer_classes` after a release of transformers that adds classes.
"""

import inspect
import json
from pathlib import Path

import transformers
from transformers.models.auto import tokenization_auto
from transformers.models.auto.configuration_auto import CONFIG_MAPPING_NAMES

from isotok.spec import STANDARD_NAMES

TARGET = Path(__file__).parent.parent / "src/isotok/formats/config/classes.json"
OPTIONS = ("add_prefix_space", "do_lower_case", "legacy", "strip_accents", "tokenize_chinese_chars")
OWN_SERVICES = {"set_src_lang_special_tokens", "set_prefix_tokens", "__call__"}


def describe(kind: type) -> dict[str, object]:
    parameters: dict[str, inspect.Parameter] = {}
    for base in reversed(kind.__mro__):
        if "__init__" in vars(base):
            parameters |= inspect.signature(base.__init__).parameters
    tokens = {name: parameters[name].default for name in STANDARD_NAMES if name in parameters}
    return {
        "named_tokens": {name: text for name, text in tokens.items() if isinstance(text, str)},
        "padding_side": kind.padding_side,
        "model_input_names": kind.model_input_names,
        # A class without a constructor of its own runs tokenizer.json as it is written.
        "options": [name for name in OPTIONS if name in parameters and "__init__" in vars(kind)],
        "does_more": issubclass(kind, transformers.TokenizersBackend)
        and not OWN_SERVICES.isdisjoint(vars(kind)),
    }


def short(name: str) -> str:
    return name.removesuffix("Fast").removesuffix("Tokenizer")


def main() -> None:
    by_type = tokenization_auto.TOKENIZER_MAPPING_NAMES
    # Classes that were merged into others still answer to their model's name: ElectraTokenizer.
    of_models = (name.removesuffix("Config") for name in CONFIG_MAPPING_NAMES.values())
    exported = (short(name) for name in dir(transformers) if name.endswith("Tokenizer"))
    classes = {}
    for name in {*of_models, *exported, *map(short, filter(None, by_type.values()))}:
        kind = tokenization_auto.tokenizer_class_from_name(f"{name}Tokenizer")
        # Where a class's own dependency is missing, a stand-in takes its place.
        is_real = kind and issubclass(kind, transformers.PreTrainedTokenizerBase)
        if is_real and kind not in (transformers.TokenizersBackend, transformers.PythonBackend):
            classes[name] = describe(kind)
    sections = {
        "classes": classes,
        "model_types": {kind: short(name) for kind, name in by_type.items() if name},
    }
    lines = [
        f'"{title}": {{\n'
        + ",\n".join(f'"{key}": {json.dumps(value)}' for key, value in sorted(section.items()))
        + "\n}"
        for title, section in sections.items()
    ]
    overruling = sorted(tokenization_auto.MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS)
    lines += [
        f'"overruling_types": {json.dumps(overruling)}',
        f'"transformers": "{transformers.__version__}"',
    ]
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
