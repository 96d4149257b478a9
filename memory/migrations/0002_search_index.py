from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("memory", "0001_initial")]

    operations = [
        # "ascii" splits only at the spaces that memory.recall.words has put in; "porter" then drops English endings.
        migrations.RunSQL(
            "CREATE VIRTUAL TABLE memory_search USING fts5(summary, details, tokenize='porter ascii')",
            "DROP TABLE memory_search",
        ),
        migrations.RunSQL("INSERT INTO memory_format (oldest_reader) VALUES ('3.0.0')", "DELETE FROM memory_format"),
    ]
