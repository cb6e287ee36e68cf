"""The libraries that are compared, at the versions that are compared."""

import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.environments import NUMPY, python_with

OURS = "isotok"
OURS_ON_ONE_THREAD = "isotok-1-thread"
REFERENCE = "tokenizers-0.23"
TOKENIZERS_1 = "tokenizers-1.0"


@dataclass(frozen=True)
class Peer:
    requirement: str
    only_for: tuple[str, ...] = ()
    """The vocabularies that a specialised library is made for. Others are tried on all."""
    slow: bool = False
    """Never near the best, and with little or no cache: timed on a sample of the texts."""


PEERS = {
    "fastokens": Peer("fastokens==0.3.5"),
    "snaptokens": Peer("snaptokens==0.2.6"),
    "splintr": Peer("splintr-rs==0.22.0"),
    "gigatoken": Peer("gigatoken==0.10.0"),
    TOKENIZERS_1: Peer("tokenizers==1.0.1"),
    "tokie": Peer("tokie==0.1.4"),
    "nanotoken": Peer("nanotoken==0.1.0", only_for=("bert", "mbert")),
    "sentencepiece": Peer("sentencepiece==0.2.3", only_for=("xlmr",), slow=True),
    "tiktoken": Peer("tiktoken==0.14.0", only_for=("gpt2", "qwen3", "gptoss"), slow=True),
    REFERENCE: Peer("tokenizers==0.23.3", slow=True),
}
LIBRARIES = (OURS, *PEERS)


def applies(library: str, vocabulary: str) -> bool:
    only_for = PEERS[library].only_for if library in PEERS else ()
    return not only_for or vocabulary in only_for


def interpreter(library: str) -> Path:
    """isotok is measured as it is installed beside this program."""
    if library in PEERS:
        return python_with(PEERS[library].requirement, NUMPY)
    return Path(sys.executable)
