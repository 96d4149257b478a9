"""Filling a peer's database with variations of a row that it wrote itself."""

import sqlite3
from contextlib import closing, contextmanager


@contextmanager
def editing(path):
    with closing(sqlite3.connect(path)) as database, database:
        yield database


def only_row(database, table):
    # This pragma leaves out generated and hidden columns, which cannot be inserted.
    columns = [name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])]
    (row,) = database.execute(f"SELECT {', '.join(columns)} FROM {table}")
    return dict(zip(columns, row, strict=True))


def insert(database, table, row):
    database.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()])
