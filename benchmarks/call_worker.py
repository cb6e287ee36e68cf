"""One library's turn at one row of `calls`: a job as JSON in, the outcome as JSON out.

A maker, such as `offsets`, returns the library's fastest way to do the call, and a function that
brings its result into the form that is compared. Only the first of the two is timed.
"""

# The peers are installed only in their own environments, and two of them share a name.
# mypy: disable-error-code="import-not-found, attr-defined, call-arg"

import gc
import importlib
import json
import pickle
import signal
import sys
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.adapters import ADAPTERS, Adapter
from benchmarks.libraries import OURS, REFERENCE, TOKENIZERS_1

Job = dict[str, Any]
Call = Callable[[Any], Any]
Way = tuple[Call, Call]

CAP_SECONDS = 60
STINTS = 50
CHUNK_TOKENS, CHUNK_OVERLAP = 512, 64
MAX_LENGTH = 512
SEGMENT_CACHE_BYTES = 256_000_000


def same(result: Any) -> Any:
    return result


def checksum(result: Any) -> int:
    return zlib.crc32(json.dumps(result).encode())


def bare_encode(library: str, adapter: Adapter) -> Call:
    """`Adapter.line` with its look-ups done beforehand, which counts at a microsecond a call."""
    encode = adapter.tokenizer.encode_raw if library == "splintr" else adapter.tokenizer.encode
    ways: dict[str, Call] = {
        OURS: lambda text: encode(text),
        TOKENIZERS_1: lambda text: encode(text, add_special_tokens=False).ids,
        "fastokens": lambda text: encode(text).ids,
        "snaptokens": lambda text: encode(text).ids,
        "gigatoken": lambda text: encode(text).tolist(),
        "splintr": lambda text: encode(text),
        "tokie": lambda text: encode(text, False).ids,
    }
    return ways.get(library, adapter.line)


def encode(library: str, adapter: Adapter, _: Job) -> Way:
    return bare_encode(library, adapter), same


def offsets(library: str, adapter: Adapter, _: Job) -> Way:
    tok = adapter.tokenizer
    if library == OURS:
        return tok.encode_with_offsets, same
    if library == REFERENCE:
        return lambda text: ((e := tok.encode(text, add_special_tokens=False)).ids, e.offsets), same

    def in_characters(result: Any) -> Any:
        """tokie counts bytes, and is not charged for this."""
        ids, spans, text = result
        place = [i for i, character in enumerate(text) for _ in character.encode()]
        last = len(place) - 1
        return ids, [(place[min(a, last)], place[min(b - 1, last)] + 1) for a, b in spans]

    def with_bytes(text: str) -> Any:
        encoding = tok.encode_with_offsets(text, False)
        return encoding.ids, encoding.offsets, text

    return with_bytes, in_characters


def chunks(library: str, adapter: Adapter, _: Job) -> Way:
    tok, line = adapter.tokenizer, adapter.line
    if library == OURS:
        return lambda text: tok.chunks(text, CHUNK_TOKENS, CHUNK_OVERLAP), same
    decode: Call = adapter.decode_lists
    if library == "gigatoken":
        line = tok.encode
    if library == "tokie":
        # Its `decode` gives None for a window that ends inside a character.
        decode = lambda rows: [tok.decode_bytes(row).decode(errors="replace") for row in rows]  # noqa: E731

    def cut_and_decode(text: str) -> Any:
        ids = line(text)
        starts = range(0, max(len(ids) - CHUNK_OVERLAP, 1), CHUNK_TOKENS - CHUNK_OVERLAP)
        return decode([ids[start : start + CHUNK_TOKENS] for start in starts])

    return cut_and_decode, same


def share_of_bad_chunkings(job: Job, adapter: Adapter, texts: list[str], results: Any) -> float:
    """Ours end at sentences, unlike any peer's. They must cover the text, and fit the reference."""
    sys.path.insert(0, job["reference_packages"])
    reference = ADAPTERS[REFERENCE](job["file"], 1)

    def is_good(text: str, parts: list[str]) -> bool:
        spans = adapter.tokenizer.chunk_spans(text, CHUNK_TOKENS, CHUNK_OVERLAP)
        starts, ends = [*(start for start, _ in spans), len(text)], [0, *(end for _, end in spans)]
        return (
            parts == [text[start:end] for start, end in spans]
            and all(start <= end for start, end in zip(starts, ends, strict=True))
            and all(len(reference.line(part)) <= CHUNK_TOKENS for part in parts)
        )

    return 1 - sum(map(is_good, texts, results)) / len(texts)


def chat(library: str, adapter: Adapter, job: Job) -> Way:
    tok = adapter.tokenizer
    if library == OURS:
        return lambda messages: tok.encode_chat(messages, add_generation_prompt=True), same
    # Last on the path, so that only Jinja comes from isotok's environment.
    sys.path.append(job["our_packages"])
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    config = json.loads(Path(job["file"]).with_name("tokenizer_config.json").read_bytes())
    environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
    render = environment.from_string(config["chat_template"]).render
    bos, line = config.get("bos_token"), bare_encode(library, adapter)
    if library == "fastokens":
        tok.enable_segment_cache(SEGMENT_CACHE_BYTES)
    return lambda turns: line(
        render(messages=turns, add_generation_prompt=True, bos_token=bos)
    ), same


def padded(library: str, adapter: Adapter, job: Job) -> Way:
    """A batch of one needs no padding, so no peer is asked for any."""
    tok, typed = adapter.tokenizer, job["vocabulary"].endswith("bert")
    names = ["input_ids", "attention_mask", *["token_type_ids"] * typed]

    def as_lists(arrays: Any) -> Any:
        return [arrays[name].tolist() for name in names]

    if library == OURS:
        return lambda text: tok(
            [text], padding=True, truncation=True, return_tensors="np"
        ), as_lists
    if library == TOKENIZERS_1:
        from tokenizers import Truncation

        editable = importlib.import_module("tokenizers").Tokenizer.from_file(job["file"])
        editable.truncation = Truncation(max_length=MAX_LENGTH)
        tok = editable.compile()
    else:
        tok.enable_truncation(MAX_LENGTH)
    encode, array = tok.encode, np.array

    def arrays(text: str) -> Any:
        e = encode(text, add_special_tokens=True)
        inputs = {"input_ids": array([e.ids]), "attention_mask": array([e.attention_mask])}
        if typed:
            inputs["token_type_ids"] = array([e.type_ids])
        return inputs

    return arrays, as_lists


def stream(library: str, adapter: Adapter, _: Job) -> Way:
    tok = adapter.tokenizer

    def own_stream(ids: list[int]) -> Any:
        push = tok.stream().push if library == OURS else tok.decode_stream().step
        return [push(token) for token in ids]

    def joined(steps: Any) -> str:
        return "".join(filter(None, steps))

    if library in (OURS, TOKENIZERS_1):
        return own_stream, joined
    module = "fastokens._native" if library == "fastokens" else "tokenizers.decoders"
    new_stream = importlib.import_module(module).DecodeStream

    def separate_stream(ids: list[int]) -> Any:
        step = new_stream(skip_special_tokens=False).step
        return [step(tok, token) for token in ids]

    return separate_stream, joined


MAKERS = {maker.__name__: maker for maker in (encode, offsets, chunks, chat, padded, stream)}


def timed(call: Call, arguments: list[Any], keep: Call) -> tuple[float, list[Any]]:
    """Seconds of CPU time, and what `keep` makes of each result.

    Results go after each short stint: kept to the end, they would time the supply of fresh memory.
    """
    gc.disable()
    seconds, size = 0.0, max(len(arguments) // STINTS, 1)
    kept: list[Any] = []
    for index in range(0, len(arguments), size):
        stint = arguments[index : index + size]
        start = time.process_time()
        results = [call(argument) for argument in stint]
        seconds += time.process_time() - start
        kept += map(keep, results)
        del results
    return seconds, kept


def repeated_call(job: Job, arguments: list[Any]) -> dict[str, Any]:
    library, work = job["library"], job["work"]
    adapter = ADAPTERS[library](job["source"], 1)
    print("loaded", flush=True)
    call, comparable = MAKERS[work](library, adapter, job)
    if work == "stream":
        arguments = [adapter.line(text) for text in arguments]
    # The first pays for lazy imports and for compiling a template.
    call(arguments.pop(0))
    calls = sum(map(len, arguments)) if work == "stream" else len(arguments)
    if work == "chunks" and library == OURS:
        seconds, results = timed(call, arguments, same)
        wrong = share_of_bad_chunkings(job, adapter, arguments, results)
        return {"first": seconds / calls, "wrong": wrong}
    seconds, checksums = timed(call, arguments, lambda result: checksum(comparable(result)))
    return {"first": seconds / calls, "checksums": checksums}


def save(job: Job, _: list[str]) -> dict[str, Any]:
    """Not a measurement: writes tokie's saved form, or a pickle."""
    tok = ADAPTERS[job["library"]](job["source"], 1).tokenizer
    if job["saved"].endswith(".tkz"):
        tok.save(job["saved"])
    else:
        Path(job["saved"]).write_bytes(pickle.dumps(tok))
    return {}


def unpickle(job: Job, texts: list[str]) -> dict[str, Any]:
    """With a first encode, which pays for whatever unpickling put off."""
    importlib.import_module(job["library"].partition("-")[0]).Tokenizer  # noqa: B018
    content, adapter = Path(job["saved"]).read_bytes(), object.__new__(ADAPTERS[job["library"]])
    start = time.perf_counter()
    adapter.tokenizer = pickle.loads(content)
    ids = adapter.line(texts[0])
    return {"first": time.perf_counter() - start, "checksums": [checksum(ids)]}


if __name__ == "__main__":
    signal.alarm(CAP_SECONDS)
    job = json.loads(sys.argv[1])
    work = {"save": save, "unpickle": unpickle}.get(job["work"], repeated_call)
    print(json.dumps(work(job, pickle.loads(Path(job["input"]).read_bytes()))))
