"""How a corpus is shared out among units, each of which makes one shard.

With shards of 100 bytes, and JSONL files a (30 bytes), b (50), c (250) and d (10):

    [a, b]   [c 0-100]   [c 100-200]   [c 200-250]   [d]

Nothing but the files and the shard size decides this, so every run plans the same units.
"""

from collections.abc import Sequence

from isotok.corpus.records import divide
from isotok.corpus.sources import Part, Source


def plan_units(sources: Sequence[Source], shard_bytes: int) -> list[list[Part]]:
    """The parts of each unit: either whole files or one part of a large one."""
    units: list[list[Part]] = []
    room = -1
    for source in sources:
        parts = list(divide(source, shard_bytes))
        if len(parts) > 1:
            units += ([part] for part in parts)
            room = -1
        elif parts[0].size > room:
            units.append(parts)
            room = shard_bytes - parts[0].size
        else:
            units[-1] += parts
            room -= parts[0].size
    return units
