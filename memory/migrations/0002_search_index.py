from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATEMENTS = {
    # "ascii" splits only at the spaces that memory.recall.words has put in; "porter" then drops English endings.
    "sqlite": ["CREATE VIRTUAL TABLE memory_search USING fts5(summary, details, tokenize='porter ascii')"],
    "postgresql": [
        """CREATE TABLE memory_search (
            record bigint PRIMARY KEY, project bigint NOT NULL, shelf smallint NOT NULL, replaced boolean NOT NULL,
            length integer NOT NULL, summary text NOT NULL, details text NOT NULL, words tsvector NOT NULL
        )""",
        # Every search would have to read through a list of pending entries.
        "CREATE INDEX memory_search_words ON memory_search USING gin (words) WITH (fastupdate = off)",
        *(f"CREATE SEQUENCE memory_number_{kind}" for kind in ("decision", "change", "problem", "learning", "todo")),
        "CREATE SEQUENCE memory_number_rehearsal MINVALUE 2000000000 MAXVALUE 2100000000 CYCLE",
    ],
}


def create(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("memory", "0001_initial")]

    operations = [
        migrations.RunPython(create),
        migrations.RunSQL("INSERT INTO memory_format (oldest_reader) VALUES ('3.0.0')", "DELETE FROM memory_format"),
    ]
