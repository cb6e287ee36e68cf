"""llama.cpp's library as the reference for a GGUF file."""

import ctypes.util
import pickle
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from isotok.errors import MissingExtraError, UnsupportedError
from isotok.formats.gguf.reader import PRE_TOKENIZER_SETTING
from isotok.io.gguf import read_metadata
from isotok.spec import Bpe, NamedDecoder, Spec, StripDecoder
from isotok.threads import OnFirstUse

_WORKER = Path(__file__).with_name("llama_cpp_worker.py")
_RAW_BYTES = dict.fromkeys(range(0xDC80, 0xDD00), "\ufffd")
_LIBRARY_NAMES = ("libllama.so", "libllama.dylib", "llama.dll")


def find_library() -> str:
    """The one that belongs to the llama-tokenize on PATH, or else the system's."""
    if program := shutil.which("llama-tokenize"):
        folder = Path(program).resolve().parent
        for place in (folder, folder.with_name("lib")):
            for name in _LIBRARY_NAMES:
                if (place / name).exists():
                    return str(place / name)
    if found := ctypes.util.find_library("llama"):
        return found
    raise MissingExtraError(
        "Comparing a GGUF file with its reference needs llama.cpp's shared library; install it "
        "(conda install -c conda-forge llama.cpp), so that llama-tokenize is on PATH."
    )


class LlamaCpp:
    """The tokenizer of a GGUF file, under another name for its pre-tokenizer if one is given."""

    def __init__(self, path: Path, pre_tokenizer: str | None = None) -> None:
        self.library = find_library()
        self._running, everything = ExitStack(), ExitStack()
        self.close = weakref.finalize(self, everything.close)
        folder = Path(everything.enter_context(tempfile.TemporaryDirectory()))
        everything.callback(self._running.close)
        # llama.cpp would ask for the weights, and for each part of a split model.
        self._file, self._log = folder / "metadata.gguf", folder / "log"
        renamed = {"tokenizer.ggml.pre": pre_tokenizer} if pre_tokenizer else None
        self._file.write_bytes(read_metadata(path).as_file(renamed))
        self._process: subprocess.Popen[bytes] | None = None

    def encode(
        self, texts: Sequence[str], *, add_special: bool = False, parse_special: bool = True
    ) -> list[list[int]]:
        encoded = [text.encode() for text in texts]
        rows: list[list[int]] = self._ask("encode", encoded, add_special, parse_special)
        return rows

    @OnFirstUse
    def token_bytes(self) -> list[bytes]:
        """The bytes that llama.cpp prints for each id."""
        return list(self._ask("token_bytes"))

    def named_id(self, name: str) -> int:
        """Of "bos" and its kin; -1 for none."""
        return int(self._ask("named_id", name))

    def _ask(self, *request: object) -> Any:
        process = self._process = self._process or self._start()
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._process, status = None, process.wait()
            self._running.close()
            lines = self._log.read_text(errors="replace").splitlines()
            errors = (line for line in lines if "error" in line.lower() or "ASSERT" in line)
            raise RuntimeError(next(errors, f"llama.cpp ended with status {status}")) from None

    def _start(self) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-I", "-S", str(_WORKER), self.library, str(self._file)]
        with self._log.open("wb") as log:
            pipe = subprocess.PIPE
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log)
        # Closing its input writes what a dead process has not read.
        self._running.enter_context(suppress(OSError))
        self._running.enter_context(process)
        self._running.callback(process.kill)
        return process


def open_llama_cpp(spec: Spec, path: Path) -> LlamaCpp:
    name = spec.config.other.get(PRE_TOKENIZER_SETTING)
    if not name and isinstance(spec.model, Bpe) and spec.model.merges is not None:
        raise UnsupportedError(
            "llama.cpp cannot split by a regex of yours; give one of its names as the pattern, or "
            "compare with the model's tokenizer.json by --against."
        )
    return LlamaCpp(path, name)


def decode(llama: LlamaCpp, spec: Spec, ids: Sequence[int]) -> str:
    """What llama.cpp prints for the ids, less the space that it puts before a text.

    It gives bytes, so invalid ones are replaced as `spec` says.
    """
    data, decoders = b"".join(llama.token_bytes[n] for n in ids), spec.decoders or ()
    if b"[UNK_BYTE_0x" in data:
        raise ValueError("llama.cpp prints a note for a token that does not spell bytes")
    if any(isinstance(step, StripDecoder) for step in decoders):
        data = data.removeprefix(b" ")
    if NamedDecoder("ByteLevel") in decoders:
        return data.decode(errors="replace")
    return data.decode(errors="surrogateescape").translate(_RAW_BYTES)
