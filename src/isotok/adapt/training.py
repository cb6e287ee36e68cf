"""Training the new rows until the time or the tokens are spent, across interruptions."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor
from xxhash import xxh3_128

from isotok.adapt import saved_state
from isotok.adapt.loading import untrainable
from isotok.adapt.method import Method
from isotok.adapt.network import Network
from isotok.adapt.ngrams import Ngrams
from isotok.adapt.saved_state import Reached
from isotok.adapt.snippets import Sampler, openings
from isotok.adapt.texts import RunTexts
from isotok.adapt.vocabulary import Vocabulary
from isotok.checkpoint import Checkpoint
from isotok.io.progress import Progress

_SAVE_EVERY_SECONDS = 10
# Saving a large state takes no more than about this share of the time.
_SAVING_SHARE = 0.03
_PROGRESS_UNITS = 1000


class Budget(NamedTuple):
    """Whichever is spent first ends the training."""

    seconds: float
    tokens: float

    def spent(self, reached: Reached) -> float:
        return min(max(reached.seconds / self.seconds, reached.tokens / self.tokens), 1)


class Trained(NamedTuple):
    # For each stored tensor.
    rows: Mapping[str, Tensor]
    tokens: int
    seconds: float


def train_rows(
    checkpoint: Checkpoint,
    vocabulary: Vocabulary,
    texts: RunTexts,
    budget: Budget,
    state_file: Path,
    force: bool,
    progress: Progress,
) -> Trained:
    progress("Loading the model", 0, 0)
    tokenizer, new_ids, rows = vocabulary.tokenizer, vocabulary.new_ids, vocabulary.rows
    network = Network(checkpoint, new_ids, rows)
    inputs, outputs = network.rows_from(vocabulary.first_rows(checkpoint))
    progress("Preparing the training", 0, 0)
    ids = tokenizer.encode_batch(texts.sample(), threads=1).ids.astype(np.int64)
    job = xxh3_128(repr((str(checkpoint.path.resolve()), vocabulary.replaces, texts.kept)).encode())
    job.update(ids.tobytes() + outputs.cpu().numpy().tobytes())
    resumed = saved_state.load(state_file, job.hexdigest(), network.device, force)
    starts = [[] if n is None else [n] for n in openings(tokenizer, rows)]
    kept = [starts[n % len(starts)] + tokenizer.encode(text) for n, text in enumerate(texts.kept)]
    sampler = Sampler(ids, tokenizer, new_ids, rows, network.longest)
    method = Method(network, Ngrams(ids, rows), sampler, kept)

    reached = resumed or Reached(method.start(inputs, outputs))
    stage = (
        f"Resuming after {reached.tokens:,} tokens" if resumed else f"Training on {network.device}"
    )
    next_save = time.monotonic() + _SAVE_EVERY_SECONDS
    try:
        while (spent := budget.spent(reached)) < 1:
            progress(stage, int(spent * _PROGRESS_UNITS), _PROGRESS_UNITS)
            start = time.monotonic()
            state, tokens = method.step(reached.state, reached.steps, spent)
            if not (state.inputs.isfinite().all() and state.outputs.isfinite().all()):
                raise untrainable(checkpoint.name, "its gradients are not finite")
            end = time.monotonic()
            reached = Reached(
                state, reached.steps + 1, reached.tokens + tokens, reached.seconds + end - start
            )
            if end >= next_save:
                saved_state.save(state_file, job.hexdigest(), reached)
                pause = (time.monotonic() - end) / _SAVING_SHARE
                next_save = end + max(_SAVE_EVERY_SECONDS, pause)
    finally:
        if reached.steps:
            saved_state.save(state_file, job.hexdigest(), reached)
    return Trained(
        network.stored_from(reached.state.inputs, reached.state.outputs),
        reached.tokens,
        reached.seconds,
    )
