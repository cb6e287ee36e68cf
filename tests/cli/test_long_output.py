"""The quick ways to print and read much give what the plain ways give."""

import json

import pytest
from rich.box import SIMPLE_HEAD
from rich.table import Table
from support.command_line import isotok_cli
from support.shared_data import tokenizer_json

import isotok
from isotok.cli.terminal import print_table, print_wide


@pytest.fixture(scope="module")
def gpt2():
    return str(tokenizer_json("openai-community/gpt2"))


def test_a_table_is_laid_out_as_by_rich(capsys):
    header = ["Text", "Entries", "Ids"]
    texts = ["a", "中文字", "हिन्दी", "a\u200d", " b ", "👨\u200d👩\u200d👧", "", "a", "x" * 30]
    rows = [[f'"{text}"', text, "7" * (len(text) + 1)] for text in texts]
    print_table(header, rows, text_columns=2)
    ours = capsys.readouterr().out
    table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title, side in zip(header, ["left", "left", "right"], strict=True):
        table.add_column(title, justify=side)
    for row in rows:
        table.add_row(*row)
    print_wide(table)
    assert ours == capsys.readouterr().out


def test_many_ids_go_out_and_come_back(gpt2, tmp_path):
    text = "".join(f"line {number} é\n" for number in range(30_000))
    (source := tmp_path / "text").write_bytes(text.encode())
    ids = isotok.load(gpt2).encode(text)
    assert len(ids) > 2**17
    as_json = json.dumps({"input": str(source), "ids": ids})
    for options, expected in [([], " ".join(map(str, ids))), (["--json"], as_json)]:
        assert isotok_cli("encode", "-t", gpt2, "-f", str(source), *options).out == expected + "\n"
        (stored := tmp_path / "ids").write_text(expected)
        assert isotok_cli("decode", "-t", gpt2, "-f", str(stored)).out == text


@pytest.mark.parametrize("word", ["1.0", "1e2", "true", "null", '"1"', "NaN"])
def test_what_only_json_takes_for_a_value_is_no_id(gpt2, word):
    result = isotok_cli("decode", "-t", gpt2, "1", word)
    assert result.status == 1
    assert "is not a token id" in result.err
