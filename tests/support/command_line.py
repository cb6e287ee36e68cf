"""Runs the command line inside the test process."""

import io
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

from isotok.cli import execute


class Result(NamedTuple):
    status: int
    out: str
    err: str


def isotok_cli(*args, stdin=b""):
    out, err = io.StringIO(newline=""), io.StringIO()
    with (
        mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        status = execute([str(arg) for arg in args])
    return Result(status, out.getvalue(), err.getvalue())
