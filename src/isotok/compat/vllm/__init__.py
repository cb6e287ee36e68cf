"""vLLM's text input and output on isotok's engine, when ISOTOK_VLLM is 1.

The switch is not a `--tokenizer-mode`, because naming a mode stops vLLM from choosing the one that
a model needs: DeepSeek V3.2 would lose its prompt format.
"""

import os

from isotok.errors import InputError, brief


def register() -> None:
    """The entry point, which each of vLLM's processes calls wherever isotok is installed."""
    setting = os.environ.get("ISOTOK_VLLM") or "0"
    if setting not in ("0", "1"):
        raise InputError(f"ISOTOK_VLLM is {brief(setting)}; set it to 1 for isotok, or to 0.")
    if setting == "1":
        from isotok.compat.vllm.renderers import install

        install()
