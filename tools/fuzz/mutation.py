"""Damages bytes, text and JSON values. Most results stay close enough to a real file to load."""

import copy
import json

INTEGERS = [-1, 0, 1, 2, 3, 127, 128, 255, 256, 257, 1000, 65535, 65536, 2**20, 2**21 - 1, 2**21]
INTEGERS += [2**24, 2**31 - 1, 2**31, 2**32 - 2, 2**32 - 1, 2**32, 2**63 - 1, 2**64 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 0.5, -1.5, 1e-320, 1e30, 3.4e38, -3.4e38, 1e308, -1e308]
STRINGS = ["", " ", "  ", "a", "ab", "a b", "a b c", "\0", "\n", "\r", "▁", "Ġ", "##", "</w>", "é"]
STRINGS += ["<0x41>", "<0xFF>", "<0x+1>", "<unk>", "<s>", "\u0301", "中", "😀", "\U0010ffff", "A"]
STRINGS += ["\ue000", "\uffff", "\ufffd", "\ufeff", "\U0010fffd", "\U00040000", "a" * 300, "B"]
_BYTES = [b"\0", b"\xff", b"\x80", b"\xc3", b"\xed\xa0\x80", b"\xef\xbb\xbf", b"\r\n", b"\n", b" "]
_BYTES += [b"\\ud800", b'"', b"=", b"9" * 9, b"9" * 5000, b"\xff" * 4, b"\0" * 4, b"[" * 2000]


def rounds(rng):
    return range(rng.choice([1, 1, 1, 2, 2, 3, 6]))


def spliced(rng, value, words):
    """One edit to a str or bytes; `words` are of the same type."""
    start = rng.randint(0, len(value))
    stop = start + rng.choice([0, 1, 1, 2, 4, 16])
    other = rng.randint(0, len(value))
    middle = rng.choice(
        [
            value[:0],
            rng.choice(words),
            rng.choice(words),
            value[other : other + stop - start],
            value[start:stop] * rng.choice([2, 3, 40]),
        ]
    )
    return value[:start] + middle + (value[stop:] if rng.random() < 0.95 else value[:0])


def flipped(rng, data):
    """Changes one byte and keeps the length, so that offsets and length prefixes stay true."""
    if not data:
        return data
    at = rng.randrange(len(data))
    byte = rng.choice([data[at] ^ 1 << rng.randrange(8), rng.randrange(256)])
    return data[:at] + bytes([byte]) + data[at + 1 :]


def damaged_bytes(rng, data):
    for _ in rounds(rng):
        data = flipped(rng, data) if rng.random() < 0.5 else spliced(rng, data, _BYTES)
    return data


def damaged_lines(rng, lines, new_line):
    lines = list(lines)
    for _ in rounds(rng):
        # Files keep their most telling lines at the end, after the alphabet.
        at = max(0, len(lines) - int(rng.expovariate(1 / 20)))
        repeated = rng.choices(lines or [""])
        lines[at : at + rng.randint(0, 1)] = rng.choice([[], [new_line()], repeated])
    return lines


def _places(container):
    keys = list(container) if isinstance(container, dict) else range(len(container))
    return [(container, key) for key in keys]


def _some_place(rng, root):
    """A (container, key). A vocabulary weighs no more than a handful of settings."""
    found, waiting = [], [root]
    while waiting:
        places = _places(waiting.pop())
        for container, key in rng.sample(places, 8) if len(places) > 16 else places:
            found.append((container, key))
            if isinstance(container[key], dict | list):
                waiting.append(container[key])
    return rng.choice(found) if found else None


def _alike(rng, value):
    """Another value of the same type, which gets past the readers' type checks."""
    match value:
        case bool():
            return not value
        case int():
            return rng.choice([rng.choice(INTEGERS), rng.randrange(400), value + 1, value - 1])
        case float():
            return rng.choice(FLOATS)
        case str():
            return rng.choice([rng.choice(STRINGS), spliced(rng, value, STRINGS)])
        case list():
            return rng.choice([[], value[1:], value[:-1], value * 2, value[::-1]])
    return _any_value(rng)


def _any_value(rng):
    return rng.choice([None, True, [], {}, [[]], *map(rng.choice, (INTEGERS, FLOATS, STRINGS))])


def damaged_value(rng, value):
    value = json.loads(json.dumps(value))
    for _ in rounds(rng):
        if not (place := _some_place(rng, value)):
            break
        container, key = place
        dice = rng.random()
        if dice < 0.6:
            container[key] = _alike(rng, container[key])
        elif dice < 0.7:
            container[key] = _any_value(rng)
        elif dice < 0.8:
            donor, donor_key = _some_place(rng, value)
            container[key] = copy.deepcopy(donor[donor_key])
        elif dice < 0.9 and isinstance(container, dict):
            container[_alike(rng, key)] = container.pop(key)
        else:
            del container[key]
    return value


def damaged_json(rng, value):
    if rng.random() < 0.08:
        return damaged_bytes(rng, json.dumps(value, ensure_ascii=False).encode())
    return json.dumps(damaged_value(rng, value)).encode()
