"""Tell commits from logged records, and let git capture take bodies. Those that are on keep to subjects."""

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

SHELF_OF_COMMITS = 6


def move_vectors(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    apps.get_model("memory", "Vector").objects.filter(record__from_git=True).update(shelf=SHELF_OF_COMMITS)


def stop_sampling_origins(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Erasing drops PostgreSQL's samples of a column by setting its type anew, which `from_git` will forbid here."""
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE memory_record ALTER origin TYPE text")
        editor.execute("ALTER TABLE memory_record ALTER origin SET STATISTICS 0")


class Migration(migrations.Migration):
    rebuilds_index = True

    dependencies = [
        ("memory", "0007_instruction_files"),
    ]

    operations = [
        migrations.RunPython(stop_sampling_origins, migrations.RunPython.noop),
        migrations.AddField(
            model_name="capture",
            name="with_bodies",
            field=models.BooleanField(default=False, help_text="Whether it takes commits' bodies and files too."),
        ),
        migrations.AddField(
            model_name="capturedcommit",
            name="rewritten_as",
            field=models.CharField(blank=True, help_text="Its hash after the last amend or rebase.", max_length=64),
        ),
        migrations.AddField(
            model_name="capturedcommit",
            name="is_stored",
            field=models.BooleanField(default=True, help_text="Whether capture saved it, or held it for review."),
        ),
        migrations.AddField(
            model_name="record",
            name="from_git",
            field=models.GeneratedField(
                db_persist=True,
                expression=models.Case(
                    models.When(kind="change", origin__startswith="git commit ", source="from_code", then=True),
                    default=False,
                ),
                help_text="It is a commit's message, and so stands below what was logged.",
                output_field=models.BooleanField(),
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                fields=["project", "kind", "from_git", "created_at", "id"], name="record_logged_or_commit"
            ),
        ),
        migrations.RunPython(move_vectors, migrations.RunPython.noop),
    ]
