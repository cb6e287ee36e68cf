"""A saved model on text that it was not trained on."""

import math
import time
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch

from isotok.adapt.loading import context_length, generate, in_batches, load_model, padded
from isotok.adapt.result import Measures
from isotok.adapt.snippets import openings
from isotok.io.progress import Progress
from isotok.tokenizer import Tokenizer

_GENERATED_TOKENS = 48


@torch.no_grad()
def measure(
    path: Path,
    tokenizer: Tokenizer,
    texts: Mapping[str, Sequence[str]],
    stage: str,
    progress: Progress,
) -> dict[str, Measures]:
    """Each passage is read alone, after the token that usually opens a text."""
    progress(stage, 0, 0)
    model = load_model(path, str(path))
    opening = openings(tokenizer, len(model.get_input_embeddings().weight))[0] or 0
    encoded = {name: tokenizer.encode_batch(text).tolist() for name, text in texts.items()}
    room, speed = context_length(model) - 1, _tokens_per_second(model, opening)
    done, total = 0, sum(len(ids) for rows in encoded.values() for ids in rows)
    found = {}
    for name, rows in encoded.items():
        windows = [[opening, *ids[n : n + room]] for ids in rows for n in range(0, len(ids), room)]
        nats = 0.0
        for batch in in_batches(windows):
            ids, is_real = padded(batch, model.device)
            logits = model(ids[:, :-1], use_cache=False).logits[is_real[:, 1:]].float()
            targets = ids[:, 1:][is_real[:, 1:]]
            nats += float(torch.nn.functional.cross_entropy(logits, targets, reduction="sum"))
            progress(stage, done := done + len(targets), total)
        text, tokens = "".join(texts[name]), sum(map(len, rows))
        bits = nats / math.log(2) / len(text.encode())
        found[name] = Measures(tokens, bits, speed * len(text) / max(tokens, 1))
    return found


def _tokens_per_second(model: Any, opening: int) -> float:
    """Every token takes as long, so this holds for any language that the model writes."""
    times = []

    def note_time(ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        ids.cpu()  # Waits for a GPU.
        times.append(time.perf_counter())
        return scores

    prompt = torch.tensor([[opening]], device=model.device)
    count = min(_GENERATED_TOKENS, context_length(model) - 1)
    generate(model, prompt, count, note_time)
    # Whatever else runs on the machine only ever adds time.
    return 1 / min(end - start for start, end in pairwise(times))
