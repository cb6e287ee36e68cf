"""A model as three parts: a table of input rows, a frozen body, and a head that is one product.

Hooks take what passes between them, so no architecture is known by name, and the head's product
with the whole vocabulary is left out unless it is asked for.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from isotok.adapt.loading import context_length, generate, load_model, untrainable
from isotok.checkpoint import Checkpoint

_PROBES = (1.0, 2.0**14)
_LIKELY_TOKENS = 100


class Network:
    """An output row ends with its bias if the head has one, and a hidden state then ends with 1."""

    def __init__(self, checkpoint: Checkpoint, new_ids: Sequence[int], rows: int) -> None:
        self._name = checkpoint.name
        self._model = load_model(checkpoint.path, self._name, for_gradients=True)
        self.device: torch.device = self._model.device
        self.longest = context_length(self._model)
        self._table = self._model.get_input_embeddings()
        self._head = self._model.get_output_embeddings()
        if not (
            isinstance(self._table, torch.nn.Embedding) and isinstance(self._head, torch.nn.Linear)
        ):
            raise untrainable(self._name, "it has no plain table and head")
        self.is_tied = self._head.weight is self._table.weight
        self.width = self._head.in_features
        self._tensors = {"input": self._table.weight, "output": self._head.weight}
        if self._head.bias is not None:
            self._tensors["bias"] = self._head.bias
        self._uses = {t.name: self._use(checkpoint, t) for t in checkpoint.tensors}
        self._scale, self._cap = self._measure_squashing()
        self._check_parts()
        self.input_spread, self.output_spread = map(_spread, (self._table, self._head))
        self.new_ids = torch.tensor(new_ids, device=self.device)
        for tensor in self._tensors.values():
            room = tensor.new_zeros(rows - len(tensor), *tensor.shape[1:])
            tensor.data = torch.cat([tensor.data, room])

    def _use(self, checkpoint: Checkpoint, tensor: Any) -> str:
        """Which of the model's tensors a stored one became. transformers may untie two."""
        ids = range(0, checkpoint.rows, -(-checkpoint.rows // 16))
        stored = checkpoint.read_rows(tensor, ids)
        for use in sorted(self._tensors, key=lambda use: use != tensor.use):
            loaded = self._tensors[use][list(ids)]
            if torch.equal(loaded, stored.to(loaded)):
                return use
        raise untrainable(self._name, f"{tensor.name} is neither its embeddings nor its head")

    def _measure_squashing(self) -> tuple[float, float | None]:
        """Some models scale their logits, and some cap them with tanh."""

        def answer(value: float) -> float:
            with self._head.register_forward_hook(lambda _, __, out: torch.full_like(out, value)):
                ids = torch.zeros(1, 1, dtype=torch.long, device=self.device)
                return float(self._model(ids, use_cache=False).logits.max())

        small, large = map(answer, _PROBES)
        if large > 0.9 * small * _PROBES[1]:
            return small, None
        return large * float(torch.tensor(small / large).atanh()), large

    def _check_parts(self) -> None:
        ids = torch.tensor([[5, 6, 7], [5, 6, 8]], device=self.device)
        whole = self._model(ids, use_cache=False).logits.flatten(0, 1).float()
        tolerance = (
            1e-4 if self._table.weight.dtype == torch.float32 else 0.05
        ) * whole.abs().max()
        if (whole[0] - whole[3]).abs().max() > tolerance:
            raise untrainable(self._name, "it looks ahead, so it is no causal language model")
        ours = self.all_logits(self.read(ids)[1])
        if ours.shape != whole.shape or not (ours - whole).abs().max() <= tolerance:
            raise untrainable(self._name, "its logits are not those of its head")

    def rows_from(self, stored: Mapping[str, Tensor]) -> tuple[Tensor, Tensor]:
        """The input and output rows, from new rows for each stored tensor."""
        by_use = {use: stored[name].to(self.device) for name, use in self._uses.items()}
        outputs = by_use.get("output", by_use["input"])
        if "bias" in self._tensors:
            bias = by_use.get("bias", outputs.new_zeros(len(outputs)))
            outputs = torch.column_stack([outputs, bias])
        return by_use["input"], outputs

    def _by_use(self, inputs: Tensor, outputs: Tensor) -> dict[str, Tensor]:
        return {"input": inputs, "output": outputs[:, : self.width], "bias": outputs[:, -1]}

    def stored_from(self, inputs: Tensor, outputs: Tensor) -> dict[str, Tensor]:
        return {name: self._by_use(inputs, outputs)[use] for name, use in self._uses.items()}

    def set_rows(self, inputs: Tensor, outputs: Tensor) -> None:
        for use, tensor in self._tensors.items():
            tensor[self.new_ids] = self._by_use(inputs, outputs)[use].to(tensor.dtype)

    def read(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """The embeddings of a batch, which take a gradient, and a hidden state for each id."""
        seen: list[Tensor] = []

        def embedded(_: object, __: object, embeddings: Tensor) -> Tensor:
            seen.append(embeddings.detach().requires_grad_(torch.is_grad_enabled()))
            return seen[0].clone()  # A model may change it in place.

        def ended(_: object, arguments: tuple[Tensor, ...]) -> Tensor:
            seen.append(arguments[0])
            return arguments[0][:0].detach()

        with (
            self._table.register_forward_hook(embedded),
            self._head.register_forward_pre_hook(ended),
        ):
            self._model(ids, use_cache=False)
        hidden = seen[-1].flatten(0, 1).float()
        if "bias" in self._tensors:
            hidden = torch.nn.functional.pad(hidden, (0, 1), value=1)
        return seen[0], hidden * self._scale

    def continued(self, prompts: list[list[int]], length: int) -> list[list[int]]:
        """Prompts of one length, as the model goes on with them in old tokens, always alike."""
        random = torch.Generator().manual_seed(0)

        # Sampling inside `generate` would draw on the process's own random numbers.
        def drawn(_: Tensor, scores: Tensor) -> Tensor:
            old = scores.index_fill(1, self.new_ids, -torch.inf)
            likely = old.topk(min(_LIKELY_TOKENS, old.shape[1]))
            ranks = torch.multinomial(likely.values.softmax(1).cpu(), 1, generator=random)
            chosen = likely.indices.gather(1, ranks.to(self.device))
            return torch.zeros_like(scores).scatter(1, chosen, 1)

        ids = torch.tensor(prompts, device=self.device)
        return list(generate(self._model, ids, length - ids.shape[1], drawn).tolist())

    def output_rows(self, ids: Tensor) -> Tensor:
        parts = [self._tensors[use][ids] for use in ("output", "bias") if use in self._tensors]
        return torch.column_stack(parts).float()

    def logits(self, hidden: Tensor, outputs: Tensor) -> Tensor:
        return self._capped(hidden @ outputs.T)

    def all_logits(self, hidden: Tensor) -> Tensor:
        weight, bias = self._head.weight, self._tensors.get("bias")
        product = (hidden[:, : self.width].to(weight.dtype) @ weight.T).float()
        return self._capped(product if bias is None else product + hidden[:, -1:] * bias)

    def _capped(self, product: Tensor) -> Tensor:
        return product if self._cap is None else self._cap * torch.tanh(product / self._cap)

    def slopes(self, logits: Tensor) -> Tensor | float:
        """How fast each logit grows with its product."""
        return 1.0 if self._cap is None else 1 - (logits / self._cap) ** 2


def _spread(layer: Any) -> float:
    """How far a typical row is from the mean row. Steps are measured in it."""
    rows = layer.weight[:: -(-len(layer.weight) // 4096)].float()
    return float((rows - rows.mean(0)).norm(dim=1).mean())
