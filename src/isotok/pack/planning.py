"""How a corpus is shared out among shards."""

from collections.abc import Sequence

from isotok.corpus.records import divide
from isotok.corpus.sources import Part, Source


def plan_units(sources: Sequence[Source], shard_bytes: int) -> list[list[Part]]:
    """The parts of each shard: either whole files or one part of a large one.

    Nothing but the files and the arguments decides them.
    """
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
