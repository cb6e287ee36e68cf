"""A program that holds one vocabulary in libllama, and answers pickled requests on its input.

llama.cpp ends its process on a vocabulary or a text that it dislikes, so it gets one of its own.
This file is run by its path, and imports nothing of isotok.
"""

import ctypes
import os
import pickle
import sys
from ctypes import c_bool, c_char_p, c_int32, c_void_p


class _Parameters(ctypes.Structure):
    """llama_model_params, which is passed by value, with room for it to grow."""

    _fields_ = (
        ("before", ctypes.c_uint64 * 8),
        ("vocab_only", c_bool),
        ("after", ctypes.c_uint8 * 191),
    )


class _Vocabulary:
    def __init__(self, library: str, path: str) -> None:
        llama = ctypes.CDLL(library)
        llama.llama_model_default_params.restype = _Parameters
        llama.llama_model_load_from_file.restype = llama.llama_model_get_vocab.restype = c_void_p
        parameters = llama.llama_model_default_params()
        parameters.vocab_only = True
        if not (model := llama.llama_model_load_from_file(c_char_p(path.encode()), parameters)):
            sys.exit(1)
        self._llama, self._vocab = llama, c_void_p(llama.llama_model_get_vocab(c_void_p(model)))

    def encode(self, texts: list[bytes], add_special: bool, parse_special: bool) -> list[list[int]]:
        rows = []
        for text in texts:
            size = len(text) + 8
            while True:
                ids = (c_int32 * size)()
                count = self._llama.llama_tokenize(
                    self._vocab, text, len(text), ids, size, add_special, parse_special
                )
                if count >= 0:
                    break
                size = -count
            rows.append(ids[:count])
        return rows

    def token_bytes(self) -> list[bytes]:
        room, to_piece = ctypes.create_string_buffer(1 << 20), self._llama.llama_token_to_piece
        return [
            ctypes.string_at(room, max(0, to_piece(self._vocab, n, room, len(room), 0, True)))
            for n in range(self._llama.llama_vocab_n_tokens(self._vocab))
        ]

    def named_id(self, name: str) -> int:
        return int(getattr(self._llama, f"llama_vocab_{name}")(self._vocab))


def _serve() -> None:
    # What llama.cpp prints must not get among the answers, and it need not start a debugger.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.environ["GGML_NO_BACKTRACE"] = "1"
    vocabulary = _Vocabulary(*sys.argv[1:])
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        method, *arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(getattr(vocabulary, method)(*arguments), answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
