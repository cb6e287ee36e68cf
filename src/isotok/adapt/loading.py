"""A causal language model in memory, on the best device that torch has."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from isotok.checkpoint.configs import KERNELS
from isotok.checkpoint.libraries import quiet_transformers
from isotok.errors import FormatError, UnsupportedError


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def untrainable(name: str, cause: str) -> UnsupportedError:
    return UnsupportedError(
        f"isotok cannot train the new rows of {name}, since {cause}; give --minutes 0 to only "
        "initialise them, and train the result yourself."
    )


@contextmanager
def using_torch(name: str, threads: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        yield
    except torch.cuda.OutOfMemoryError as error:
        raise untrainable(name, "it does not fit the GPU's free memory") from error
    finally:
        torch.set_num_threads(before)


def _has_bfloat16(device: torch.device) -> bool:
    """Emulating it is slow. float16 is never used, since its gradients underflow."""
    if device.type == "cpu":
        # An older torch cannot tell.
        return bool(getattr(torch.cpu, "get_capabilities", dict[str, bool])().get("avx512_bf16"))
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def load_model(path: Path, name: str, *, for_gradients: bool = False) -> Any:
    """With every weight frozen."""
    device, kernels = best_device(), dict[str, str | None].fromkeys(KERNELS)
    if for_gradients and device.type == "cpu":
        # On short snippets, the fused kernel's backward pass is the slower one.
        kernels["attn_implementation"] = "eager"
    with quiet_transformers() as transformers:
        config = transformers.AutoConfig.from_pretrained(path, trust_remote_code=False)
        if (
            config.is_encoder_decoder
            or type(config) not in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
        ):
            raise untrainable(name, "it is no causal language model")
        if getattr(config, "quantization_config", None):
            raise untrainable(name, "its weights are quantised")
        is_short = config.dtype == torch.bfloat16 and _has_bfloat16(device)
        model, report = transformers.AutoModelForCausalLM.from_pretrained(
            path,
            dtype=torch.bfloat16 if is_short else torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            **kernels,
        )
    if report["missing_keys"]:
        raise untrainable(name, f"its weights lack {min(report['missing_keys'])}")
    if report["mismatched_keys"]:
        raise FormatError(
            f"{name} has a {min(report['mismatched_keys'])[0]} of another shape than its "
            "config.json says; the files do not belong together, so fetch them again."
        )
    return model.to(device).eval().requires_grad_(False)


def context_length(model: Any) -> int:
    """The most tokens that isotok gives it at a time."""
    stated = getattr(model.config.get_text_config(), "max_position_embeddings", None)
    return min(stated, 1024) if stated and stated > 0 else 1024


def generate(
    model: Any, prompts: Tensor, count: int, change: Callable[[Tensor, Tensor], Tensor]
) -> Tensor:
    """`count` more tokens, each the best by the scores that `change` makes of ids and logits."""
    with quiet_transformers() as transformers:
        # The folder's own settings might search beams, or stop early.
        model.generation_config = transformers.GenerationConfig()
        options = {"max_new_tokens": count, "do_sample": False, "logits_processor": [change]}
        ids: Tensor = model.generate(prompts, **options)
    return ids


def padded(rows: list[list[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """The ids, and where they are real. A causal model needs no mask for what comes last."""
    width = max(map(len, rows))
    ids = torch.tensor([row + row[:1] * (width - len(row)) for row in rows], device=device)
    lengths = torch.tensor(list(map(len, rows)), device=device)
    return ids, torch.arange(width, device=device) < lengths[:, None]


def in_batches(rows: list[list[int]], tokens: int = 256) -> list[list[list[int]]]:
    """Rows of like length together, so that little of a batch is padding."""
    batches: list[list[list[int]]] = []
    for row in sorted(rows, key=len):
        if not batches or (len(batches[-1]) + 1) * len(row) > tokens:
            batches.append([])
        batches[-1].append(row)
    return batches
