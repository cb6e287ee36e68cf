import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import isotok
from isotok.corpus.tables import csv_rows, quoted_rows


def test_spaces_around_a_quoted_cell_are_not_text():
    text = ' "a ""b"" , c" , d\n\n"e" '
    assert list(quoted_rows(text, ",", "a.csv")) == [['a "b" , c', "d"], [""], ["e"]]


@pytest.mark.parametrize("row", ['"a" "b"', '"a" b', '"a'])
def test_a_stray_quote_names_its_row(row):
    with pytest.raises(isotok.InputError, match="row 2 has a quotation mark out of place"):
        list(quoted_rows(f"x\n{row}\n", ",", "a.csv"))


@settings(derandomize=True, database=None, max_examples=500)
@given(st.lists(st.sampled_from(["a", " ", ",", '"', '""', ',"', '",', "\n", "\r\n", "\r", "\0"])))
def test_rows_are_those_of_the_standard_parser(parts):
    lines, wanted = io.StringIO("".join(parts), newline="").readlines(), []
    found = [cells for cells, _ in csv_rows(iter(lines), ",")]
    try:
        wanted.extend(row or [""] for row in csv.reader(lines, strict=True))
    except csv.Error:
        wanted.append([])
        del found[len(wanted) :]
    assert found == wanted
