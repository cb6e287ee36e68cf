"""A run that is under way, in one file of the output folder."""

from pathlib import Path
from typing import NamedTuple

import safetensors
import safetensors.torch
import torch

from isotok.adapt.method import State
from isotok.adapt.output_rows import Examples
from isotok.errors import SourceError
from isotok.io.atomic import write_all
from isotok.io.presence import exists


class Reached(NamedTuple):
    state: State
    steps: int = 0
    tokens: int = 0
    seconds: float = 0.0


def save(path: Path, job: str, reached: Reached) -> None:
    """`job` stands for all that the state is only valid with."""
    parts = reached.state._asdict()
    parts |= parts.pop("remembered")._asdict()
    # safetensors takes no two tensors that share memory.
    tensors = {name: tensor.cpu().contiguous().clone() for name, tensor in parts.items()}
    numbers = {name: repr(getattr(reached, name)) for name in Reached._fields[1:]}
    write_all({path: safetensors.torch.save(tensors, {"job": job, **numbers})})


def load(path: Path, job: str, device: torch.device, force: bool) -> Reached | None:
    """None if there is nothing to resume, or `force` gives up what is there."""
    if not exists(path):
        return None
    try:
        with safetensors.safe_open(path, "pt") as file:
            stated = file.metadata() or {}
            if stated.get("job") == job:

                def tensors(names: tuple[str, ...]) -> list[torch.Tensor]:
                    return [file.get_tensor(name).to(device, copy=True) for name in names]

                values = [*tensors(State._fields[:-1]), Examples(*tensors(Examples._fields))]
                numbers = int(stated["steps"]), int(stated["tokens"]), float(stated["seconds"])
                return Reached(State._make(values), *numbers)
        fault = "is an unfinished run with another model, corpus or vocabulary; repeat its command"
    except safetensors.SafetensorError:
        fault = "is damaged, so its run cannot go on; choose another folder"
    if force:
        return None
    raise SourceError(
        f"{path} {fault}, or start afresh with force=True (--force on the command line)."
    )
