"""Swaps the tokenizer that vLLM has loaded, on its way to the renderer.

Prompts, streamed text, logprobs and the tool and reasoning parsers all use the renderer's.
"""

# mypy: disable-error-code="import-not-found"

from functools import cache, wraps
from typing import Any

from transformers import TokenizersBackend
from vllm import envs
from vllm.logger import init_logger
from vllm.renderers.registry import RendererRegistry

from isotok.compat.transformers import wrap
from isotok.compat.vllm.streaming import prepare_streaming
from isotok.errors import UnsupportedError

# vLLM shows only the loggers below its own.
_log = init_logger("vllm.plugins.isotok")


@cache
def install() -> None:
    for rival in ("VLLM_USE_FASTOKENS", "VLLM_USE_RUST_FRONTEND"):
        if getattr(envs, rival, False):
            raise UnsupportedError(f"{rival} and ISOTOK_VLLM each choose a tokenizer; unset one.")
    # Registering anew for each mode would miss the modes that later plugins add.
    load_renderer = RendererRegistry.load_renderer

    @wraps(load_renderer)
    def load_on_isotok(registry: Any, renderer_mode: str, config: Any, tokenizer: Any) -> Any:
        if tokenizer is not None:
            stock, tokenizer = tokenizer, _on_isotok(tokenizer)
            prepare_streaming(stock, tokenizer)
            _log.info("The tokenizer of %s runs on isotok.", tokenizer.name_or_path)
        return load_renderer(registry, renderer_mode, config, tokenizer)

    RendererRegistry.load_renderer = load_on_isotok


def _on_isotok(tokenizer: Any) -> Any:
    if not isinstance(tokenizer, TokenizersBackend):
        raise UnsupportedError(
            f"vLLM loaded a {type(tokenizer).__name__}, which encodes with code of its own that "
            "isotok cannot run; unset ISOTOK_VLLM, or pass --tokenizer-mode hf if the model has "
            "a tokenizer.json."
        )
    if not type(tokenizer).__module__.startswith("vllm."):
        return wrap(tokenizer)
    # Each copy of one of vLLM's wrappers is made anew from the tokenizer that it closes over,
    # so that is the one to swap.
    recipe: Any = tokenizer.__reduce__()
    rewrap, (inner, *arguments) = recipe
    wrapper = rewrap(_on_isotok(inner), *arguments)
    wrapper.name_or_path = tokenizer.name_or_path
    return wrapper
