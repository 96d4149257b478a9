"""A file is read in the encoding that it was saved in."""

import json

import pytest

from memory.models import Record

TEXTS = [
    ("cp1251", "Мы решили хранить сессии в базе данных."),
    ("cp1251", "Не трогать кэш"),
    ("shift_jis", "セッションはデータベースに保存することにしました。"),
    ("gbk", "我们决定使用数据库保存会话，因为重启后缓存会丢失。"),
    ("cp949", "세션은 데이터베이스에 저장하기로 했습니다."),
    ("cp1252", "Café menu"),
    ("cp1252", "La búsqueda será más rápida el próximo año."),
    ("cp1252", "We don’t use Redis – it costs 5 €."),
    ("utf-16", "Кэш と café"),
    ("utf-8", "ok ✅"),
]


def summaries():
    return list(Record.objects.order_by("number").values_list("summary", flat=True))


@pytest.mark.parametrize(("encoding", "text"), TEXTS)
def test_a_list_keeps_its_letters(bring, encoding, text):
    bring({"memories.txt": f"- Tiles are cached.\r\n- {text}\r\n".encode(encoding)})

    assert summaries() == ["Tiles are cached.", text]


@pytest.mark.parametrize(("encoding", "text"), TEXTS[:3])
def test_letters_that_come_only_late_in_a_long_file_are_kept(bring, encoding, text):
    content = "[" + f"{' ' * 99}\n" * 2_000 + json.dumps(text, ensure_ascii=False) + "]"

    bring({"memories.json": content.encode(encoding)})

    assert summaries() == [text]


@pytest.mark.parametrize(("encoding", "is_a_guess"), [("cp1251", True), ("utf-8", False), ("utf-16", False)])
def test_a_guessed_code_page_is_named(bring, encoding, is_a_guess):
    said = bring({"memories.txt": "- Не трогать кэш\n".encode(encoding)})

    assert (f"was read as {encoding}" in said.out) == is_a_guess


def test_a_stray_byte_does_not_garble_the_rest_of_a_utf_8_file(bring):
    bring({"memories.txt": "- Кэш と café\n".encode() + b"- Cut off \xd0\n"})

    assert summaries() == ["Кэш と café", "Cut off \ufffd"]
