"""Times import, load and a first encode. Apart from `worker`, whose imports would be a gift."""

import sys
import time

from benchmarks.adapters import ADAPTERS


def main() -> None:
    library, vocabulary, text = sys.argv[1:]
    start = time.perf_counter()
    adapter = ADAPTERS[library](vocabulary, 1)
    print("loaded", flush=True)
    ids = adapter.line(text)
    seconds = time.perf_counter() - start

    import json

    from benchmarks.worker import id_checksums

    print(json.dumps({"first": seconds, "checksums": [id_checksums([ids])]}))


if __name__ == "__main__":
    main()
