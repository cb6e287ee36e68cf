"""Latin text that was read as GBK has a Chinese character for each accented letter."""

import pytest

from isotok.parallel.damage import find_damage


def damage(tag, rows):
    english = [f"Row {number}." for number in range(len(rows))]
    return list(find_damage({"en": english, tag: rows}))


@pytest.mark.parametrize(
    ("tag", "rows", "garbled"),
    [
        ("es", ["La información llegó ayer.", "Hola.", "El niño come."], [0, 2]),
        ("fr", ["Un café, merci.", "Il est allé au marché."], [0, 1]),
        ("de", ["Guten Tag.", "Die Bücher liegen hier."], [1]),
    ],
)
def test_latin_text_through_gbk_is_found(tag, rows, garbled):
    assert not damage(tag, rows)
    (found,) = damage(tag, [row.encode().decode("gbk") for row in rows])
    assert (found.rows, found.cause.split()[-1]) == (garbled, "GBK")


def test_chinese_beside_latin_letters_is_honest():
    assert not damage("zh", ["ok么", "app没bug", "今天天气很好。", "我用iPhone拍照。", "谢谢你。"])
    assert not damage("zh", ["Kitty猫"])
    assert not damage("es", ["El carácter 猫 significa gato.", "Hola."])
