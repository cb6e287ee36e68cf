"""A whole short job: import, load, encode, print. It imports nothing that the library does not."""

import sys

from benchmarks.adapters import ADAPTERS

if __name__ == "__main__":
    library, source, text = sys.argv[1:]
    adapter = ADAPTERS[library](source, 1)
    print("loaded")
    print(f'{{"ids": {adapter.line(text)}}}')
