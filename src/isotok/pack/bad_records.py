"""A record that cannot be packed, as the manifest lists it and as the error that stops a run."""

from isotok.errors import InputError
from isotok.pack.inputs import InputFile
from isotok.pack.manifest import Skipped


def bad_record_error(record: Skipped, is_parquet: bool) -> InputError:
    place = f", {'row' if is_parquet else 'line'} {record['line']:,}" if record["line"] else ""
    if record["reason"].startswith("it has no field"):
        remedy = "name the text with --field"
    else:
        remedy = "mend it"
    return InputError(
        f"{record['file']}{place}: {record['reason']}; "
        f"{remedy}, or pass --skip-bad to leave it out."
    )


def describe_bad(file: InputFile, line: int, reason: str) -> Skipped:
    return Skipped(file=file.name, line=None if file.format == "text" else line + 1, reason=reason)
