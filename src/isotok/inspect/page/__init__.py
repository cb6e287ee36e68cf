"""`inspect.html`, in the cost report's style and without a script, and `inspect.json`."""

import json
import os
from pathlib import Path

from isotok.arguments import check_type
from isotok.cost.page import template
from isotok.display import printable
from isotok.inspect import listings
from isotok.inspect.inspection import Inspection
from isotok.io.atomic import write_all
from isotok.io.uris import checked_name

_SCRIPTS, _EXAMPLES = 12, 200


def write_inspection(found: Inspection, folder: str | os.PathLike[str]) -> list[Path]:
    """Write the page and the JSON. Neither is replaced until both are complete on the disk."""
    check_type("found", found, Inspection, "what inspect returns")
    folder = checked_name("folder", folder)
    page = template(Path(__file__).with_name("inspect.html")).render(
        name=printable(found.name),
        found=found,
        summary=listings.summary(found),
        distributions=listings.distributions(found, _SCRIPTS),
        on_corpus=list(listings.on_corpus(found, _EXAMPLES)),
        differences=list(listings.differences(found, _EXAMPLES)),
        examples=list(listings.examples(found, _EXAMPLES)),
    )
    files = {"inspect.html": page, "inspect.json": json.dumps(found.to_dict()) + "\n"}
    contents = {Path(folder, name): text.encode() for name, text in files.items()}
    write_all(contents)
    return list(contents)
