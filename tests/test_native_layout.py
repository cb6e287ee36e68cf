"""The C++ folders include one another in the order that the architecture page gives."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_a_folder_includes_only_those_named_before_it():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    table = page.partition("| In `native/` |")[2].partition("\n\n")[0]
    order = re.findall(r"`(\w+)/`", "".join(re.findall(r"^\|[^|]*", table, re.MULTILINE)))
    assert sorted(order) == sorted(folder.name for folder in (ROOT / "native").iterdir())
    upward = [
        f"{file.name} includes {included}/"
        for place, folder in enumerate(order)
        for file in (ROOT / "native" / folder).rglob("*.[ch]pp")
        for included in re.findall(r'#include "(\w+)/', file.read_text(encoding="utf-8"))
        if order.index(included) > place
    ]
    assert upward == []
