import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    rebuilds_index = True

    dependencies = [
        ("memory", "0005_pins"),
    ]

    operations = [
        migrations.CreateModel(
            name="NamedFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField(help_text="In lower case.")),
                ("name", models.TextField(help_text="The last part of the path.")),
                (
                    "is_listed",
                    models.BooleanField(help_text="It is among the record's files, and not only in its text."),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.project",
                    ),
                ),
                (
                    "record",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.record",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["name", "project", "record"], name="named_file")],
            },
        ),
        migrations.CreateModel(
            name="Word",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "spelling",
                    models.BinaryField(help_text="As UTF-8, since every database sorts bytes in the same way."),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.project",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("spelling", "project"), name="one_row_per_word")],
            },
        ),
        # A problem's vector is now made from its attempts too.
        migrations.RunSQL("DELETE FROM memory_vector WHERE record_id IN (SELECT problem_id FROM memory_attempt)"),
    ]
