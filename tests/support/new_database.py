"""Prints memory/db/new_database.sql, from what the migrations make of an empty database."""

from flowstate_site.lib import django_setup

HEADING = "-- Written by `python -m tests.support.new_database`. Do that again whenever a migration is added."


def statements(cursor):
    """FTS5 makes its own tables, and SQLite its indexes for constraints."""
    ours = "sql IS NOT NULL AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'memory_search_*'"
    made = cursor.execute(f"SELECT type, name, sql FROM sqlite_master WHERE {ours} ORDER BY type DESC, name").fetchall()
    yield from (sql for *_, sql in made)
    for table in (name for kind, name, _ in made if kind == "table"):
        columns = [name for _, name, *_ in cursor.execute(f'PRAGMA table_info("{table}")').fetchall()]
        quoted = ("'CURRENT_TIMESTAMP'" if each == "applied" else f'quote("{each}")' for each in columns)
        values = " || ', ' || ".join(quoted)
        if rows := cursor.execute(f'SELECT {values} FROM "{table}" ORDER BY rowid').fetchall():
            yield f'INSERT INTO "{table}" VALUES\n' + ",\n".join(f"({row})" for (row,) in rows)


def main():
    django_setup.set_up_django()
    from memory.db import schema

    with schema.using(scratch := schema.connect({"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"})):
        schema.migrate()
        print(HEADING, *(f"{each};" for each in statements(scratch.connection)), sep="\n")


if __name__ == "__main__":
    main()
