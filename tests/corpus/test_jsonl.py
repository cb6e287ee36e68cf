"""The native JSONL scanner against Python's json."""

import json
import random

import pytest
from support.pack_corpora import documents, jsonl

from isotok._native import JsonlScanner


def scan(content, block_size):
    scanner, texts, bad, was_open = JsonlScanner("text"), [], {}, False
    blocks = [content[at : at + block_size] for at in range(0, len(content), block_size)]
    for block in [*blocks, b""]:
        found, is_open, drops_open, faults = scanner.feed(block)
        if was_open:
            head = texts.pop()
            if not drops_open:
                found[0] = head + found[0]
        texts += found
        bad |= {line: reason for line, reason, _ in faults}
        was_open = is_open
    assert not was_open
    return texts, bad, scanner.lines


def by_python(line):
    """The line's text, or None if it is bad."""
    try:
        pairs = json.loads(line.decode(), object_pairs_hook=tuple)
        (text,) = [value for key, value in pairs if key == "text"]
        return text.encode().decode() if isinstance(pairs, tuple) else None
    except (ValueError, TypeError, AttributeError):
        return None


def damaged(line, chance):
    insertions = [
        *(bytes([byte]) for byte in b'{}[]",:\\u0-.e tD8\r\t\x01\x80\xc0\xe0\xed\xf4'),
        b"",
    ]
    insertions += [b'"text":"a",', b"\\ud83d", b"\\ude00", b"NaN", b"true", b"1e+5", b"[]", b"{}"]
    insertions += [b"\xed\xa0\x80", b"\xe0\x80\x80", b"\xc1\x81", b"\xf4\x90\x80\x80", b"\\/"]
    for _ in range(chance.randrange(3)):
        at = chance.randrange(len(line))
        line = line[:at] + chance.choice(insertions) + line[at + chance.randrange(4) :]
    return line


@pytest.mark.parametrize("block_size", [1, 7, 100, 1 << 20])
def test_damaged_records_are_judged_as_python_judges_them(block_size):
    chance = random.Random(block_size)
    clean = jsonl(documents(1000 if block_size == 1 else 20_000, longest=6, seed=block_size))
    lines = [damaged(line, chance) for line in clean.split(b"\n")[:-1]]
    wanted = [by_python(line) for line in lines]
    texts, bad, count = scan(b"\n".join(lines), block_size)
    assert list(bad) == [number for number, text in enumerate(wanted) if text is None]
    assert texts == [text for text in wanted if text is not None]
    assert count == len(lines) > 1.5 * len(bad) > 0.3 * len(lines)


@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_every_character_survives(ensure_ascii):
    text = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)]))
    content = json.dumps({"text": text}, ensure_ascii=ensure_ascii).encode()
    assert scan(content, 4099) == ([text], {}, 1)


@pytest.mark.parametrize("block_size", [16, 17, 32, 33, 49, 1 << 20])
def test_texts_that_widen_on_the_way_are_the_strings_that_python_makes(block_size):
    """Strings of the same characters are unequal if one is stored wider than it need be."""
    chance = random.Random(block_size)
    parts = ["a", "plain words of some length ", "\n", "\x7f", "é", "ÿ", "Ā", "\uffff", "😀"]
    wanted = [
        "".join(chance.choices(parts[: chance.randint(1, 9)], k=chance.randrange(12)))
        for _ in range(2000)
    ]
    records = ({"a": "中", "text": text, "z": "😀"} for text in wanted)
    lines = (json.dumps(record, ensure_ascii=chance.random() < 0.5) for record in records)
    texts, bad, _ = scan("\n".join(lines).encode(), block_size)
    assert (texts, bad) == (wanted, {})
    assert [*map(str.isascii, texts)] == [*map(str.isascii, wanted)]


def test_marks_blank_lines_and_line_ends_are_not_content():
    content = (
        b'\xef\xbb\xbf{"text":"a"}\r\n\r\n \n\xef\xbb\xbf { "\\u0074ext" : "" } \n{"text":"b"}'
    )
    assert scan(content, 5) == (["a", "", "b"], {}, 5)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b'{"id":1,"body":"a"}', "no field 'text', only id, body"),
        (b'{"text":null}', "'text' is not a string"),
        (b'{"text":"a","text":"b"}', "stands twice"),
        (b'{"text":"\\ud83d"}', "lone surrogate"),
        (b'{"text":"caf\xe9"}', "not UTF-8"),
        (b'{"text":"a', "ends inside a string"),
        (b'{"text":"a"', "ends inside the record"),
        (b'[{"text":"a"}]', "not a JSON object"),
        (b'{"text":"a"}{"text":"b"}', "something follows"),
        (b'{"a":' + b"[" * 5000, "nested too deeply"),
    ],
    ids=range(10),
)
def test_the_reason_is_named(line, reason):
    texts, bad, _ = scan(line + b'\n{"text":"next"}\n', 64)
    assert texts == ["next"]
    assert reason in bad[0]
