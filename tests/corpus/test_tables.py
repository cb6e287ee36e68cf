import pytest

import isotok
from isotok.corpus.tables import quoted_rows


def test_spaces_around_a_quoted_cell_are_not_text():
    text = ' "a ""b"" , c" , d\n\n"e" '
    assert list(quoted_rows(text, ",", "a.csv")) == [['a "b" , c', "d"], [""], ["e"]]


@pytest.mark.parametrize("row", ['"a" "b"', '"a" b', '"a'])
def test_a_stray_quote_names_its_row(row):
    with pytest.raises(isotok.InputError, match="row 2 has a quotation mark out of place"):
        list(quoted_rows(f"x\n{row}\n", ",", "a.csv"))
