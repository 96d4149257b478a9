"""A reader is one module that declares itself, and a row in the docs."""

import re
from pathlib import Path

import pytest

from review.imports import readers
from review.imports.readers import all_readers

DOCS = Path(__file__).parents[2] / "docs" / "importing.md"

SHOPPING_LIST = """
from review.imports.found import Found
from review.imports.readers import FileType, Reader

READER = Reader(
    name="a shopping list",
    title="shopping lists",
    file_type=FileType.TEXT,
    order=1,
    recognises=lambda document: document.head().startswith("BUY "),
    read=lambda document: (Found(text=line.lower()) for line in document.lines()),
)
"""


@pytest.mark.parametrize("reader", all_readers(), ids=lambda reader: reader.name)
def test_the_docs_have_a_row_for_the_reader(reader):
    text = DOCS.read_text(encoding="utf-8").replace("`", "")

    assert re.search(rf"^\| {re.escape(reader.title)}", text, re.MULTILINE | re.IGNORECASE)


def test_no_two_readers_have_one_place_in_the_order():
    assert len({reader.order for reader in all_readers()}) == len(all_readers())


def test_a_new_module_is_all_that_a_reader_needs(bring, tmp_path, monkeypatch, request):
    (tmp_path / "shopping_list.py").write_text(SHOPPING_LIST)
    monkeypatch.setattr(readers, "__path__", [*readers.__path__, str(tmp_path)])
    all_readers.cache_clear()
    request.addfinalizer(all_readers.cache_clear)

    said = bring({"list.txt": "BUY MILK\nBUY TEA\n"})

    assert "Read as a shopping list. Queued 2 learnings." in said.out
