"""A model's folder, and a new one like it with other rows for its tokens."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fnmatch import filter as matching
from typing import Any

from isotok.checkpoint import companions, configs, weights
from isotok.checkpoint.libraries import library
from isotok.checkpoint.output import ModelOutput
from isotok.checkpoint.token_tensors import Architecture, TokenTensor
from isotok.checkpoint.tokenizer_files import tokenizer_files
from isotok.errors import FormatError, InputError, SourceError, UnsupportedError, as_source_errors
from isotok.formats.reading import read_located
from isotok.io.files import Fields
from isotok.io.progress import Progress, silent
from isotok.sources.folder import MODEL_CONFIG
from isotok.sources.locate import Located, find_source
from isotok.spec import Spec

_OTHER_WEIGHTS = (
    *("*.safetensors", "pytorch_model*.bin", "*.pt", "*.pth", "*.h5", "*.msgpack"),
    *("*.onnx", "*.gguf"),
)
_ADAPTER = "adapter_config.json"
_TORCH_DTYPES = {"F64": "float64", "F32": "float32", "F16": "float16", "BF16": "bfloat16"}


def has_weights(found: Located) -> bool:
    """False for a tokenizer alone. Weights in any format count."""
    names = [name for name in found.folder.names() if "/" not in name]
    patterns = (weights.INDEX, *_OTHER_WEIGHTS)
    return found.whole_folder and any(matching(names, pattern) for pattern in patterns)


def open_checkpoint(source: str | os.PathLike[str], revision: str | None = None) -> "Checkpoint":
    """A local folder or a hub name, whose files are downloaded."""
    found = find_source(source, revision)
    if found is None or not has_weights(found):
        raise InputError(
            f"{source} is a tokenizer without a model's weights; give the model's folder or its "
            "hub name."
        )
    return Checkpoint(os.fspath(source), found)


class Checkpoint:
    @as_source_errors()
    def __init__(self, name: str, found: Located, pattern: str | None = None) -> None:
        folder = found.folder
        settings = companions.settings_files(folder)
        if _ADAPTER in folder.names() and MODEL_CONFIG not in settings:
            raise UnsupportedError(
                f"{name} is a PEFT adapter, not a whole model; merge it into its base with "
                "merge_and_unload, and write that with save_pretrained."
            )
        if MODEL_CONFIG not in settings:
            raise SourceError(
                f"{name} has weights but no {MODEL_CONFIG}, which says what they are; put it "
                f"there, or name {found.name} itself to work on the tokenizer alone."
            )
        if not {weights.SINGLE, weights.INDEX}.intersection(folder.names()):
            raise UnsupportedError(
                f"{name} has no {weights.SINGLE}, the one format of weights that isotok reads; "
                "load the model in transformers and write it with save_pretrained, or name "
                f"{found.name} itself to work on the tokenizer alone."
            )
        self.name = name
        # On this machine. For a hub name, it holds all that `from_pretrained` needs.
        self.path = settings[MODEL_CONFIG].parent
        self.spec = read_located(name, found, pattern, None)
        self._stated = {
            file: Fields(companions.parsed(path), path).values for file, path in settings.items()
        }
        architecture = Architecture(self._stated[MODEL_CONFIG], name)
        self._settings = self._stated | {MODEL_CONFIG: architecture.settings}
        self._copied = companions.copied_files(folder)
        self._weights = weights.Weights(folder)
        # Of each table, which may be padded past the tokenizer's last id.
        self.rows = architecture.rows
        self.tensors = architecture.token_tensors(self._weights.tensors)
        named = (
            configs.needed_ids(self._settings[file], self.rows, path)
            for file, path in settings.items()
        )
        # The rows that the model needs whatever the text.
        self.needed_ids = frozenset(
            n for n in set(architecture.fixed_ids).union(*named) if n < self.rows
        )
        self._check_tokenizer()

    def _check_tokenizer(self) -> None:
        """Publishers add tokens that have no row, but the model's own tokens all have one."""
        ids = self.spec.tokens_by_id().keys() - {token.id for token in self.spec.added_tokens}
        if max(ids, default=0) >= self.rows:
            raise FormatError(
                f"The tokenizer of {self.name} has ids up to {max(ids):,}, but its model has only "
                f"{self.rows:,} rows; put the model's own tokenizer there."
            )

    def text_changes(self) -> list[Callable[[str], str]]:
        """What the model's own settings do to a text before the tokenizer gets it."""
        return companions.text_changes(self._copied, self._stated[MODEL_CONFIG])

    def parameters(self, rows: int | None = None) -> int:
        """How many numbers the weights hold, or would with tables of so many `rows`."""
        sources = range(self.rows if rows is None else rows)
        changes = {tensor.name: weights.Rows(tensor.axis, sources) for tensor in self.tensors}
        return self._weights.parameters(changes)

    @as_source_errors()
    def read_rows(self, tensor: TokenTensor, ids: Sequence[int]) -> Any:
        """A torch tensor in the stored dtype, whose first axis follows `ids`."""
        if not all(0 <= n < self.rows for n in ids):
            raise InputError(f"{self.name} has rows only for the ids from 0 to {self.rows - 1:,}.")
        torch, stored = library("torch"), self._weights.tensors[tensor.name]
        rows, dtype = weights.Rows(tensor.axis, ids), self._dtype(tensor)
        data = bytearray().join(weights.blocks(stored, rows))
        flat = torch.frombuffer(data, dtype=dtype) if data else torch.empty(0, dtype=dtype)
        return flat.reshape(weights.shape(stored, rows)).movedim(tensor.axis, 0)

    def _dtype(self, tensor: TokenTensor) -> Any:
        if tensor.dtype not in _TORCH_DTYPES:
            raise UnsupportedError(
                f"{self.name} stores {tensor.name} as {tensor.dtype}, in which isotok cannot make "
                "new rows; start from weights that are not quantised."
            )
        return getattr(library("torch"), _TORCH_DTYPES[tensor.dtype])

    def output(self, path: str | os.PathLike[str], force: bool = False) -> ModelOutput:
        """Where to `write`. It is checked now, so that no work is done in vain."""
        shards = {tensor.path for tensor in self._weights.tensors.values()}
        return ModelOutput(path, force, [self.path / MODEL_CONFIG, *shards])

    def write(
        self,
        out: ModelOutput,
        spec: Spec,
        sources: Sequence[int | None],
        new_rows: Mapping[str, Any] | None = None,
        *,
        extras: Mapping[str, bytes] | None = None,
        progress: Progress = silent,
    ) -> set[str]:
        """The model with the tokenizer `spec`, where row `n` of each table was row `sources[n]`.

        Where that is None, it is the next row of `new_rows[tensor.name]`, a torch tensor shaped as
        `read_rows` shapes them. `extras` are further files. Gives the names of the tokenizer's.
        """
        changes = {
            tensor.name: weights.Rows(
                tensor.axis, sources, self._stored_form(tensor, sources, new_rows or {})
            )
            for tensor in self.tensors
        }
        new_ids = {old: new for new, old in enumerate(sources) if old is not None}
        if lost := self.needed_ids - new_ids.keys():
            raise InputError(f"{self.name} needs the id {min(lost)}, so its row must be kept.")
        rows, added = (self.rows, len(sources)), {t.content: t.id for t in spec.added_tokens}
        rowless = {t.id: added[t.content] for t in self.spec.added_tokens if t.content in added}

        def new_id(old: int) -> int | None:
            """An id past the table follows its token, or without one stays as far past it."""
            if old < self.rows:
                return new_ids.get(old)
            return rowless.get(old, old - self.rows + len(sources))

        other = configs.renumbered(dict(spec.config.other), new_id, rows)
        spec = replace(spec, config=replace(spec.config, other=other))
        files = tokenizer_files(spec, self.spec, self._stated[MODEL_CONFIG]["model_type"])
        with out.staging() as folder:
            for name, before in self._settings.items():
                after = configs.renumbered(before, new_id, rows)
                stated = configs.with_changes(self._stated[name], before, after)
                (folder / name).write_bytes(configs.dumps(stated))
            for name, source in self._copied.items():
                (folder / name).parent.mkdir(exist_ok=True)
                shutil.copyfile(source, folder / name)
            for name, data in {**files, **(extras or {})}.items():
                (folder / name).write_bytes(data)
            self._weights.write(folder, changes, progress)
        return set(files)

    def _stored_form(
        self, tensor: TokenTensor, sources: Sequence[int | None], new_rows: Mapping[str, Any]
    ) -> bytes:
        if not (count := sources.count(None)):
            return b""
        wanted = (count, *tensor.shape[: tensor.axis], *tensor.shape[tensor.axis + 1 :])
        if tensor.name not in new_rows or tuple(new_rows[tensor.name].shape) != wanted:
            raise InputError(f"new_rows needs a tensor of the shape {wanted} for {tensor.name}.")
        values = new_rows[tensor.name].detach().to("cpu", self._dtype(tensor))
        flat = values.movedim(0, tensor.axis).contiguous().reshape(-1)
        return bytes(flat.view(library("torch").uint8).numpy())
