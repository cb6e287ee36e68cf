from typing import Annotated

import typer

from isotok import cache
from isotok.display import printable


def run(
    clear: Annotated[bool, typer.Option("--clear", help="Delete the images.")] = False,
) -> None:
    """Show where compiled tokenizers are kept, and their size."""
    if clear:
        cache.clear()
    print(f"{cache.size() / 1e6:,.1f} MB\t{printable(str(cache.folder()))}")
