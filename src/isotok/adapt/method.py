"""One step of training: the model reads some snippets, and each kind of row takes its own step.

An input row says what a token means to the body. Its gradient is dear and noisy, and comes only
where the token stands, so the row goes a fixed distance in its direction, and takes those that are
like it along; see `likeness`. An output row says where a token is due; see `output_rows`. A tied
row takes both steps. They hardly get in each other's way, since hidden states vary in few
directions, and the input step keeps out of those.
"""

import math
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from isotok.adapt.likeness import likeness
from isotok.adapt.loading import in_batches, padded
from isotok.adapt.network import Network
from isotok.adapt.ngrams import Ids, Ngrams
from isotok.adapt.output_rows import Examples, most_wrong, output_step
from isotok.adapt.snippets import Sampler

# These were chosen with SmolLM2-135M, on Arabic text that it had not yet been trained on.
_STEP_TOKENS = 256
_STEP_TOKENS_ON_GPU = 1024
# In the distance of a typical old row from their mean.
_INPUT_STEP = 0.13
# An input row also takes this many times the mean step of the rows that are like it.
_SHARED_STEPS = 4
_OUTPUT_SHARE = 0.2
_WARM_UP_STEPS = 8
# Later input steps shrink, or in a long run their noise would add up without bound.
_FULL_STEPS = 400
# The output rows see this many steps' worth of the latest hidden states, of those that are kept.
_REPLAYED_STEPS = 6
_REMEMBERED_STEPS = 32
# In the variance that a hidden state gives to the logit of a typical row.
_OUTPUT_DAMPING = 0.02
_INPUT_AVOIDS = 0.03
_KEPT_SHARE = 0.2
# The model writes on from the first texts to keep. Alone, they show too few of its states.
_PROMPTS, _PROMPT_TOKENS, _WRITTEN_TOKENS = 32, 4, 160
# Which language comes after an opening is for the prompt to say, and not for the corpus.
_OPENING_WEIGHT = 0.03
# The old tokens that count in most steps. The rest have next to no probability.
_SHORTLIST = 3000
_REFRESH_STEPS = 8


class State(NamedTuple):
    """All that a step hands to the next. No step changes one, so it can be saved at any time."""

    inputs: Tensor
    outputs: Tensor
    # Running second moments of hidden states and input gradients, and the matrices made of them.
    hidden_moments: Tensor
    gradient_moments: Tensor
    output_whitening: Tensor
    input_whitening: Tensor
    # The probability that each token has had of late.
    token_mass: Tensor
    # The weight of the n-grams in the best mixture of them and the model.
    ngram_weight: Tensor
    remembered: Examples


class Method:
    def __init__(
        self, network: Network, ngrams: Ngrams, sampler: Sampler, kept: Sequence[list[int]]
    ) -> None:
        """`kept` are texts, each with its opening, in which no new token should be likely."""
        self._network, self._ngrams, self._sampler = network, ngrams, sampler
        self._tokens = _STEP_TOKENS if network.device.type == "cpu" else _STEP_TOKENS_ON_GPU
        self._frequencies = self._tensor(ngrams.frequencies.astype(np.float32))
        own = self._frequencies[network.new_ids]
        # A frequent token takes more steps, so they can be shorter.
        self._input_steps = (own.mean() / own).sqrt().nan_to_num().clamp(max=1.3)[:, None]
        self._likeness = likeness(ngrams, network.new_ids)
        self._kept = self._kept_examples(kept)
        self._kept_moments = self._kept.hidden.T @ self._kept.hidden / len(self._kept.hidden)

    def _tensor(self, array: NDArray[np.generic]) -> Tensor:
        return torch.from_numpy(array).to(self._network.device)

    @torch.no_grad()
    def _kept_examples(self, texts: Sequence[list[int]]) -> Examples:
        """Up to its first new token, a text's hidden states never change."""
        network, new = self._network, set(self._network.new_ids.tolist())
        starts = [list(takewhile(lambda n: n not in new, ids))[:-1] for ids in texts]
        prompts = [ids[:_PROMPT_TOKENS] for ids in starts if len(ids) >= _PROMPT_TOKENS][:_PROMPTS]
        if prompts and network.longest > _PROMPT_TOKENS:
            starts += network.continued(prompts, min(_WRITTEN_TOKENS, network.longest))
        hidden, old_mass = [], []
        for batch in in_batches([ids[: network.longest] for ids in starts if ids] or [[0]]):
            ids, is_real = padded(batch, network.device)
            hidden.append(network.read(ids)[1][is_real.flatten()])
            logits = network.all_logits(hidden[-1]).index_fill(1, network.new_ids, -torch.inf)
            old_mass.append(logits.logsumexp(1))
        mass = torch.cat(old_mass)
        targets = mass.new_zeros(1, 1).expand(len(mass), len(new))
        return Examples(torch.cat(hidden), mass, targets, torch.ones_like(mass))

    def start(self, inputs: Tensor, outputs: Tensor) -> State:
        hidden, gradient = (rows.new_zeros(2 * rows.shape[1:]) for rows in (outputs, inputs))
        mass, weight = torch.zeros_like(self._frequencies), inputs.new_tensor(0.5)
        nothing = self._kept.take(slice(0))
        return State(inputs, outputs, hidden, gradient, hidden, gradient, mass, weight, nothing)

    def step(self, state: State, number: int, done: float) -> tuple[State, int]:
        """The state after step `number`, and the tokens that it read. `done` runs from 0 to 1."""
        self._network.set_rows(state.inputs, state.outputs)
        snippets = self._sampler.batch(number, self._tokens)
        ids, refreshes = self._tensor(snippets.ids), number % _REFRESH_STEPS == 0
        refreshes |= number < _REFRESH_STEPS
        with torch.enable_grad():
            embeddings, hidden = self._network.read(ids)
        with torch.no_grad():
            if refreshes:
                mass = self._network.all_logits(hidden).softmax(1).mean(0)
                state = state._replace(token_mass=(state.token_mass + mass) / 2)
            weights = torch.where(self._tensor(snippets.is_opening).flatten(), _OPENING_WEIGHT, 1.0)
            state, errors = self._taught(state, hidden.detach(), snippets.places.ravel(), weights)
            (by_place,) = torch.autograd.grad(hidden, embeddings, errors)
            summed = self._by_row(ids.flatten(), by_place.flatten(0, 1).float())
            gradients = torch.nn.functional.normalize(summed, dim=1)
            state = _with_moments(state, hidden.detach(), gradients, number)
            if refreshes:
                state = self._with_whitening(state, number)
            return self._moved(state, gradients, number, min(1, (1 - done) / 0.8)), ids.numel()

    def _by_row(self, ids: Tensor, gradients: Tensor) -> Tensor:
        new_ids = self._network.new_ids
        is_new = torch.isin(ids, new_ids)
        summed = gradients.new_zeros(len(new_ids), gradients.shape[1])
        return summed.index_add(0, torch.searchsorted(new_ids, ids[is_new]), gradients[is_new])

    def _taught(
        self, state: State, hidden: Tensor, places: Ids, weights: Tensor
    ) -> tuple[State, Tensor]:
        """`state` with these examples remembered, and the loss's gradient at `hidden`."""
        network, new = self._network, len(self._network.new_ids)
        following = self._tensor(self._ngrams.ids[(places + 1) % len(self._ngrams.ids)])
        likely = (state.token_mass + self._frequencies).topk(
            min(_SHORTLIST, len(self._frequencies))
        )
        old = torch.unique(torch.cat([likely.indices, following]))
        tokens = torch.cat([network.new_ids, old[~torch.isin(old, network.new_ids)]])
        rows = torch.cat([state.outputs, network.output_rows(tokens[new:])])
        logits = network.logits(hidden, rows)
        shares, truth = logits.softmax(1), (tokens == following[:, None]).float()

        # A model that knows the language better than the counts do must not be pulled down to them.
        counted = state.ngram_weight * self._tensor(self._ngrams.left_out(places).astype("float32"))
        modelled = (1 - state.ngram_weight) * (shares * truth).sum(1)
        best = (counted / (counted + modelled + 1e-30)).mean()
        weight = torch.lerp(state.ngram_weight, best, 0.25).clamp(0.01, 0.99)
        forecast, doubt = self._forecast(places, tokens), (1 - weight) ** 2
        errors = (shares - forecast.lerp(truth, doubt)) * weights[:, None] * network.slopes(logits)
        # An example is replayed many times, but its true token is only one observation.
        once = shares[:, :new].lerp(truth[:, :new], 1 / _REPLAYED_STEPS)
        targets = forecast[:, :new].lerp(once, doubt)
        examples = Examples(hidden, logits[:, new:].logsumexp(1), targets, weights)
        latest = slice(-_REMEMBERED_STEPS * _STEP_TOKENS, None)
        remembered = state.remembered.joined(examples).take(latest)
        return state._replace(ngram_weight=weight, remembered=remembered), errors @ rows

    def _forecast(self, places: Ids, tokens: Tensor) -> Tensor:
        """The n-grams' distribution over `tokens` after each place."""
        rows, listed, shares = self._ngrams.after(places)
        columns = np.full(len(self._frequencies), len(tokens))
        columns[tokens.cpu().numpy()] = np.arange(len(tokens))
        width = len(tokens) + 1
        table = np.bincount(rows * width + columns[listed], shares, len(places) * width)
        kept = self._tensor(table.astype(np.float32).reshape(-1, width))[:, :-1]
        return kept / kept.sum(1, keepdim=True)

    def _with_whitening(self, state: State, number: int) -> State:
        network = self._network
        unit = network.width / network.output_spread**2
        # Other languages' states vary in other directions, and there a row must stay unlikely.
        moments = state.hidden_moments.lerp(self._kept_moments, _KEPT_SHARE)
        output = _power(moments, _OUTPUT_DAMPING * unit, -1)
        # The first steps have seen too few gradients to tell much about their directions.
        into = _power(state.gradient_moments, 0.3 + 8 / (number + 1), -0.5)
        if network.is_tied:
            moments = moments[: network.width, : network.width]
            into = into @ _power(moments, _INPUT_AVOIDS * unit, -1)
        return state._replace(output_whitening=output, input_whitening=into)

    def _moved(self, state: State, gradients: Tensor, number: int, rate: float) -> State:
        network, random = self._network, np.random.default_rng([number, 1])

        def some(examples: Examples, count: int) -> Examples:
            return examples.take(self._tensor(random.permutation(len(examples.hidden))[:count]))

        replayed = some(state.remembered, _REPLAYED_STEPS * self._tokens)
        kept = some(self._kept, len(replayed.hidden))
        count = len(replayed.hidden) // _REPLAYED_STEPS
        examples = replayed.joined(most_wrong(network, state.outputs, kept, count))
        share = _OUTPUT_SHARE * max(rate, 0.15)
        outputs = state.outputs + output_step(
            network, state.outputs, examples, state.output_whitening, share
        )
        # The less the counts have to teach, the noisier a gradient is, and the better its row.
        length = _INPUT_STEP * network.input_spread * state.ngram_weight * rate
        part = min(1, (number + 1) / _WARM_UP_STEPS, math.sqrt(_FULL_STEPS / (number + 1)))
        directions = torch.nn.functional.normalize(gradients @ state.input_whitening, dim=1)
        own = -length * part * self._input_steps * directions
        change = own + _SHARED_STEPS * self._likeness.shared(own)
        if not network.is_tied:
            return state._replace(inputs=state.inputs + change, outputs=outputs)
        outputs[:, : network.width] += change
        return state._replace(inputs=outputs[:, : network.width], outputs=outputs)


def _with_moments(state: State, hidden: Tensor, gradients: Tensor, number: int) -> State:
    """Those of the gradients are scaled to a mean of 1 on the diagonal."""
    seen = gradients[gradients.any(1)]
    of_hidden = hidden.T @ hidden / len(hidden)
    of_gradients = seen.T @ seen * seen.shape[1] / max(len(seen), 1)
    return state._replace(
        hidden_moments=state.hidden_moments.lerp(of_hidden, max(1 / (number + 1), 0.03)),
        gradient_moments=state.gradient_moments.lerp(of_gradients, max(1 / (number + 1), 0.01)),
    )


def _power(moments: Tensor, damping: float, exponent: float) -> Tensor:
    """Of `moments` with `damping` added to its diagonal."""
    # Apple's GPUs have no eigendecomposition.
    values, vectors = torch.linalg.eigh(moments.cpu() if moments.is_mps else moments)
    result: Tensor = vectors * (values.clamp(min=0) + damping) ** exponent @ vectors.T
    return result.to(moments.device)
