"""Secrets in a Markdown table or a CSV file, whose label is the heading of their column."""

import re
from collections.abc import Iterator

from memory.text.secrets import labels, names, values
from memory.text.secrets.names import Label
from memory.text.secrets.searching import Span

# A line of headings, a line such as `|---|---|`, and the rows.
_MARKDOWN = re.compile(
    r"^(?P<head>[^\n|]*+(?P<separator>\|).*+)\n[ |:]*+-[-|: \r]*+\n(?P<rows>(?:[^\n|]*+\|.*+\n?)++)", re.M
)
# A line such as `user,password`, and the rows. A space after the comma would make it a sentence.
_CSV = re.compile(
    r'^(?P<head>[\w ."-]{1,40}+(?:(?P<separator>[,;\t])[\w"][\w ."-]{0,40}+)++)\r?\n'
    r"(?P<rows>(?:[^\n,;\t]*+[,;\t].*+\n?)++)",
    re.M,
)
_LONGEST_HEADING = 40


def secret_cells(text: str, lower: str) -> Iterator[Span]:
    for pattern in (_MARKDOWN, _CSV):
        for table in pattern.finditer(text):
            yield from _in_table(text, table)


def _in_table(text: str, table: re.Match[str]) -> Iterator[Span]:
    headings = [cell.strip(' \r"`*') for cell in table["head"].split(table["separator"])]
    columns = {column for column, heading in enumerate(headings) if _heads_secrets(heading)}
    if not columns:
        return
    row_start = table.start("rows")
    for row in table["rows"].split("\n"):
        start = row_start
        for column, cell in enumerate(row.split(table["separator"])):
            if column in columns and len(cell.split()) == 1:
                value = values.read(cell, len(cell) - len(cell.lstrip()))
                if labels.is_value_of(headings[column], value):
                    begins, ends = values.whole_span(cell, value)
                    yield start + begins, start + ends
            start += len(cell) + 1
        row_start += len(row) + 1


def _heads_secrets(heading: str) -> bool:
    """Return whether the heading labels a column of secrets. One that is only called "Key" holds names."""
    if len(heading) > _LONGEST_HEADING:
        return False
    return names.ends_in_a_label(heading) and names.label(heading) is not Label.PERHAPS
