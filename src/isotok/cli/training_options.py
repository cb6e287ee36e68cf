"""Options of the commands that write a new tokenizer."""

from typing import Annotated

import typer

Out = Annotated[str, typer.Option("--out", "-o", metavar="DIR", help="The folder to write.")]
Force = Annotated[
    bool, typer.Option("--force", help="Replace the tokenizer in a folder that holds files.")
]
Threads = Annotated[
    int | None, typer.Option("--threads", metavar="N", help="By default, one for each core.")
]
