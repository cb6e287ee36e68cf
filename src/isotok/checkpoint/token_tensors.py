"""Which stored tensors have an entry for each token.

A size proves nothing: 512 may be the vocabulary, the positions and the hidden layer at once. So the
model is built twice on the meta device, where it takes no memory, the second time with a larger
vocabulary. What grew has an entry for each token, along the axis that grew.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from itertools import takewhile
from operator import eq
from typing import Any, Literal, NamedTuple

from isotok.checkpoint import configs
from isotok.checkpoint.libraries import library, quiet_transformers
from isotok.checkpoint.weights import Stored
from isotok.errors import FormatError, UnsupportedError, brief

Use = Literal["input", "output", "bias"]

# A file often holds the weights of a head that its config does not name.
_HEADS = ("MASKED_LM", "SEQ_TO_SEQ_CAUSAL_LM", "CAUSAL_LM", "PRETRAINING")
_PROBE_ROWS = 64


class TokenTensor(NamedTuple):
    # As the file has it, which need not be the name in a loaded model.
    name: str
    # A tied table counts as the input, under each name that it is stored by.
    use: Use
    axis: int
    shape: tuple[int, ...]
    # safetensors' name for it, such as BF16.
    dtype: str


class _Slot(NamedTuple):
    """A tensor of the model. Tied ones have the same `identity`."""

    name: str
    shape: tuple[int, ...]
    identity: int
    axis: int | None
    use: Use


class Architecture:
    """What transformers' own code for a config says about the model."""

    def __init__(self, stated: configs.Json, name: str) -> None:
        self._name = name
        with quiet_transformers() as transformers:
            config = self._config(transformers, stated)
            defaults = json.loads(config.to_json_string(use_diff=False))
            self.settings = configs.with_defaults(stated, defaults)
            configs.check_layout(self.settings, name)
            self.rows: int = getattr(config.get_text_config(), "vocab_size", None) or 0
            if not self.rows:
                raise UnsupportedError(
                    f"{name} states no vocab_size; give a model that reads text."
                )
            grown = configs.renumbered(self.settings, int, (self.rows, self.rows + _PROBE_ROWS))
            larger = configs.with_changes(stated, self.settings, grown)
            self._configs = config, self._config(transformers, larger)
            self._classes = list(dict.fromkeys(_classes(transformers, config)))
            if not self._classes:
                raise self._unknown(stated.get("architectures"))
            model, self._slots = self._built(self._classes[0])
        # RoBERTa and its kin count positions on from the padding id, so that id must not move.
        self.fixed_ids = range(max(_position_offsets(model), default=-1) + 1)

    def _config(self, transformers: Any, stated: configs.Json) -> Any:
        kind = stated.get("model_type")
        if not isinstance(kind, str) or kind not in transformers.CONFIG_MAPPING:
            raise self._unknown(kind)
        try:
            plain = deepcopy(configs.without_kernels(stated))
            return transformers.CONFIG_MAPPING[kind].from_dict(plain)
        except Exception as error:
            raise self._refused(error) from error

    def _unknown(self, kind: object) -> UnsupportedError:
        return UnsupportedError(
            f"{self._name} is a model of the type {brief(kind)}, which this transformers does not "
            "have, and isotok runs no code that comes with a model; upgrade transformers, or work "
            "on its tokenizer.json alone."
        )

    def _refused(self, error: Exception) -> FormatError:
        cause = " ".join(str(error).split())
        return FormatError(
            f"transformers cannot build a model from the config.json of {self._name} ({cause}); "
            "repair the file or fetch it again."
        )

    def _built(self, kind: Any) -> tuple[Any, list[_Slot]]:
        torch = library("torch")
        try:
            with quiet_transformers(), torch.device("meta"), torch.random.fork_rng(devices=()):
                model, larger = (kind(deepcopy(config)) for config in self._configs)
        except Exception as error:
            raise self._refused(error) from error
        inputs = {id(m.weight) for m in model.modules() if isinstance(m, torch.nn.Embedding)}
        grown = larger.state_dict()
        slots = []
        for name, tensor in model.state_dict(keep_vars=True).items():
            shape = tuple(tensor.shape)
            axis = next((n for n, size in enumerate(shape) if size != grown[name].shape[n]), None)
            use: Use = "input" if id(tensor) in inputs else "output"
            use = "bias" if tensor.numel() == self.rows else use
            slots.append(_Slot(name, shape, id(tensor), axis, use))
        return model, slots

    def token_tensors(self, stored: Mapping[str, Stored]) -> tuple[TokenTensor, ...]:
        found: dict[str, _Slot] = {}
        left = [tensor for tensor in stored.values() if self.rows in tensor.shape]
        left = _matched(left, self._slots, found)
        self._add_renamed(left, found)
        for head in self._classes[1:]:
            if left:
                with suppress(FormatError):
                    left = _matched(left, self._built(head)[1], found)
        self._check(stored, found)
        return tuple(
            TokenTensor(name, slot.use, slot.axis, slot.shape, stored[name].dtype)
            for name, slot in found.items()
            if slot.axis is not None
        )

    def _add_renamed(self, left: list[Stored], found: dict[str, _Slot]) -> None:
        """transformers renames some tensors as it loads them: `embed_out` becomes `lm_head`."""
        for slot in self._slots:
            if slot.axis is not None and all(slot.identity != s.identity for s in found.values()):
                alike = [t for t in left if t.shape == slot.shape and _shared(t.name, slot.name)]
                if len(alike) == 1:
                    found[alike[0].name] = slot
                    left.remove(alike[0])

    def _check(self, stored: Mapping[str, Stored], found: Mapping[str, _Slot]) -> None:
        tables = {slot.name.split(".")[-2] for slot in self._slots if _is_table(slot)}
        for name, tensor in stored.items():
            *_, module, _ = f"..{name}".split(".")
            if module in tables and name not in found and not _has_shape(tensor, self._slots):
                raise UnsupportedError(
                    f"{self._name} has a {name} of the shape {list(tensor.shape)}, which is not "
                    f"one row for each of the {self.rows:,} tokens in its config.json; correct "
                    "vocab_size there, or if the weights are quantised, start from plain ones."
                )
        if not any(slot.axis is not None and slot.use == "input" for slot in found.values()):
            raise FormatError(
                f"The weights of {self._name} hold no embeddings for the {self.rows:,} tokens in "
                "its config.json; the files do not belong together, so fetch them again."
            )


def _classes(transformers: Any, config: Any) -> Iterator[Any]:
    """The class that the config names, and then the others that could load these weights."""
    for name in config.architectures or ():
        kind = getattr(transformers, str(name), None)
        if isinstance(kind, type) and issubclass(kind, transformers.PreTrainedModel):
            yield kind
    for mapping in (*(f"MODEL_FOR_{head}_MAPPING" for head in _HEADS), "MODEL_MAPPING"):
        if kind := getattr(transformers, mapping).get(type(config), None):
            yield kind[0] if isinstance(kind, tuple) else kind


def _position_offsets(model: Any) -> Iterator[int]:
    for name, module in model.named_modules():
        offset = getattr(module, "padding_idx", None)
        makes_positions = any("position_ids_from" in method for method in dir(type(module)))
        if isinstance(offset, int) and ("position" in name.rpartition(".")[2] or makes_positions):
            yield offset


def _matched(tensors: list[Stored], slots: list[_Slot], found: dict[str, _Slot]) -> list[Stored]:
    """Puts each tensor's slot into `found`, and gives those that have none.

    A file's names may have other prefixes than the model's, so the longest common end decides.
    """
    left = []
    for tensor in tensors:
        alike = (slot for slot in slots if slot.shape == tensor.shape)
        best = max(alike, key=lambda slot: _shared(tensor.name, slot.name), default=None)
        # A last part such as "weight" says nothing alone.
        if best and (_shared(tensor.name, best.name) > 1 or tensor.name == best.name):
            found[tensor.name] = best
        else:
            left.append(tensor)
    return left


def _shared(one: str, other: str) -> int:
    """How many of their last parts two dotted names have in common."""
    return sum(takewhile(bool, map(eq, reversed(one.split(".")), reversed(other.split(".")))))


def _is_table(slot: _Slot) -> bool:
    return slot.axis is not None and slot.use != "bias" and "." in slot.name


def _has_shape(tensor: Stored, slots: list[_Slot]) -> bool:
    """True for a tensor of another module that only has a table's name, such as `decoder`."""
    return any(s.shape == tensor.shape and _shared(s.name, tensor.name) > 1 for s in slots)
