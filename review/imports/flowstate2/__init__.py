"""The database of FlowState 1.1 or 2.4, read as the lines of an export.

Its releases differ, and one may have lost a table, so every table and column is looked for and none is counted on.
"""

from collections.abc import Iterator

from memory.db import foreign_sqlite
from memory.export.archive import Line
from memory.models import Format
from review.imports import sqlite_files
from review.imports.flowstate2.old import Old
from review.imports.flowstate2.transfer import Transfer
from review.imports.found import Remark
from review.imports.sources import Document

NAME = "a FlowState 1.1 or 2.4 database"


def recognises(document: Document) -> bool:
    return foreign_sqlite.is_older_flowstate(sqlite_files.path_of(document))


def why_not(document: Document) -> str:
    tables = sqlite_files.tables(sqlite_files.path_of(document))
    if Format._meta.db_table in tables:
        return "it is this FlowState's own kind of database. Run `flowstate --db FILE export`, and import that"
    return "it is another program's database" if tables else "it is a database with nothing in it"


def read(document: Document) -> Iterator[Line | Remark]:
    with sqlite_files.copy_of(document) as database:
        yield from Transfer(Old(database), document).lines()
