"""Probes the installed references at every code point and writes isotok's Unicode tables."""

import argparse
import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

from isotok.unicode import TABLES

from . import crosscheck, graphemes, llama_cpp, normalizers, regexes, splits


def probe() -> dict[str, Any]:
    mappings = normalizers.mappings()
    any_script, script_groups = splits.script_groups()
    steps = splits.sets() | normalizers.sets(mappings["canonical"]) | {"any_script": any_script}
    return {
        "versions": {library: version(library) for library in ("tokenizers", "tiktoken")},
        "steps": steps,
        "script_groups": script_groups,
        "graphemes": graphemes.classes(),
        "llama_cpp": llama_cpp.table(),
        **mappings,
        **regexes.tables(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.unicode_probe", description=__doc__)
    parser.add_argument("--out", type=Path, default=TABLES, help="default: the package's tables")
    folder = parser.parse_args().out
    folder.mkdir(parents=True, exist_ok=True)
    tables = probe()
    for name, table in tables.items():
        text = json.dumps(table, separators=(",", ":"))
        (folder / f"{name}.json").write_text(text + "\n", encoding="ascii")
    print("\n".join(crosscheck.report(tables)))


if __name__ == "__main__":
    main()
