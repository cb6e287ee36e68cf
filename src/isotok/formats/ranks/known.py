"""What publishers' code adds to their rank files: the split pattern and the special tokens."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

from isotok.spec import split_patterns

# Whisper's file spells its empty token "=".
LINE = re.compile(rb"[ \t]*[A-Za-z0-9+/=]+[ \t]+[0-9]{1,9}[ \t]*")

_END = "<|endoftext|>"
_OPENAI = "https://openaipublic.blob.core.windows.net"


@dataclass(frozen=True)
class KnownRanks:
    sha256: str
    pattern: str
    # Where two names share an id, the first is the one that the id decodes to.
    special_tokens: Callable[[], dict[str, int]]
    url: str = ""
    nfc: bool = False
    config: Mapping[str, str] = field(default_factory=lambda: {"eos_token": _END})


def _numbered(names: Iterable[str], first: int) -> dict[str, int]:
    return dict(zip((f"<|{name}|>" for name in names), count(first), strict=False))


def _reserved(start: int, stop: int, kind: str = "") -> list[str]:
    return [f"{kind}reserved_special_token_{n}" for n in range(start, stop)]


def _harmony() -> dict[str, int]:
    named = {
        2: "return",
        3: "constrain",
        5: "channel",
        6: "start",
        7: "end",
        8: "message",
        12: "call",
    }
    names = (named.get(n, f"reserved_{200_000 + n}") for n in range(1088))
    return _O200K.special_tokens() | {"<|startoftext|>": 199_998} | _numbered(names, 200_000)


_WHISPER_LANGUAGES = """
    en zh de es ru ko fr ja pt tr pl ca nl ar sv it id hi fi vi he uk el ms cs ro da hu ta no th ur
    hr bg lt la mi ml cy sk te fa lv bn sr az sl kn et mk br eu is hy ne mn bs kk sq sw gl mr pa si
    km sn yo so af oc ka be tg sd gu am yi lo uz fo ht ps tk nn mt sa lb my bo tl mg as tt haw ln
    ha ba jw su
"""


def _whisper() -> dict[str, int]:
    tasks = ("translate", "transcribe", "startoflm", "startofprev", "nospeech", "notimestamps")
    times = (f"{n // 50}.{n % 50 * 2:02}" for n in range(1501))
    names = ("endoftext", "startoftranscript", *_WHISPER_LANGUAGES.split(), *tasks, *times)
    return _numbered(names, 50_257)


def _qwen() -> dict[str, int]:
    extras = (f"extra_{n}" for n in range(205))
    return _numbered(("endoftext", "im_start", "im_end", *extras), 151_643)


def _llama3() -> dict[str, int]:
    names = (
        *("begin_of_text", "end_of_text", *_reserved(0, 2), "finetune_right_pad_id", "step_id"),
        *("start_header_id", "end_header_id", "eom_id", "eot_id", "python_tag", "image"),
        *_reserved(2, 246),
    )
    return _numbered(names, 128_000)


def _llama4() -> dict[str, int]:
    text, vision = "text_post_train_", "vision_"
    names = (
        *("begin_of_text", "end_of_text", "fim_prefix", "fim_middle", "fim_suffix"),
        *("header_start", "header_end", "eom", "eot", "step", *_reserved(0, 6, text)),
        *("python_start", "python_end", "finetune_right_pad", *_reserved(8, 69, text)),
        *("image_start", "image_end", *_reserved(0, 2, vision)),
        *("tile_x_separator", "tile_y_separator", *_reserved(2, 6, vision)),
        *("image", *_reserved(6, 7, vision), "patch", *_reserved(7, 1048, vision)),
        *(*_reserved(0, 8, "reasoning_"), "reasoning_thinking_start", "reasoning_thinking_end"),
        *_reserved(0, 904),
    )
    return _numbered(names, 200_000)


_FIM = ("fim_prefix", "fim_middle", "fim_suffix")
_LLAMA_NAMES = {"bos_token": "<|begin_of_text|>", "eos_token": "<|end_of_text|>"}

_R50K = KnownRanks(
    "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930",
    split_patterns.R50K,
    lambda: {_END: 50_256},
    f"{_OPENAI}/encodings/r50k_base.tiktoken",
)
_P50K = replace(
    _R50K,
    sha256="94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069",
    url=f"{_OPENAI}/encodings/p50k_base.tiktoken",
)
_CL100K = KnownRanks(
    "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
    split_patterns.CL100K,
    lambda: _numbered(("endoftext", *_FIM), 100_257) | {"<|endofprompt|>": 100_276},
    f"{_OPENAI}/encodings/cl100k_base.tiktoken",
)
_O200K = KnownRanks(
    "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
    split_patterns.O200K,
    lambda: {_END: 199_999, "<|endofprompt|>": 200_018},
    f"{_OPENAI}/encodings/o200k_base.tiktoken",
)

# tiktoken's encodings by name. gpt2's file is a vocab.json whose ids are its ranks.
ENCODINGS = {
    "gpt2": replace(
        _R50K,
        sha256="196139668be63f3b5d6574427317ae82f612a97c5d1cdaf36ed2256dbf636783",
        url=f"{_OPENAI}/gpt-2/encodings/main/encoder.json",
    ),
    "r50k_base": _R50K,
    "p50k_base": _P50K,
    "p50k_edit": replace(_P50K, special_tokens=lambda: {_END: 50_256} | _numbered(_FIM, 50_281)),
    "cl100k_base": _CL100K,
    "o200k_base": _O200K,
    "o200k_harmony": replace(_O200K, special_tokens=_harmony),
}

BY_HASH = {
    known.sha256: known
    for known in (
        _R50K,
        _P50K,
        _CL100K,
        _O200K,
        KnownRanks(
            "b34b360dbb493e781e479794586d661700670d65564001f23024971d1f2fa126",
            split_patterns.GPT2,
            _whisper,
        ),
        KnownRanks(
            "b2b1b8dfb5cc5f024bafc373121c6aba3f66f9a5a0269e243470a1de16a33186",
            split_patterns.QWEN,
            _qwen,
            nfc=True,
        ),
        KnownRanks(
            "82e9d31979e92ab929cd544440f129d9ecd797b69e327f80f17e1c50d5551b55",
            split_patterns.LLAMA3,
            _llama3,
            config=_LLAMA_NAMES,
        ),
        KnownRanks(
            "d0bdbaf59b0762c8c807617e2d8ea51420eb1b1de266df2495be755c8e0ed6ed",
            split_patterns.O200K,
            _llama4,
            config=_LLAMA_NAMES,
        ),
    )
}
