"""Add the list of a record's instruction files, and fill it for those that were imported without it."""

import re
from collections import defaultdict

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import memory.models.base

PREFIX = "instructions for agents: "
# The path ends at its suffix, since both it and a heading after it may have commas.
ORIGIN = re.compile(rf"{PREFIX}(.+?\.(?:md|txt))(?:, .*)?", re.I)
CHUNK = 500


def fill_from_origins(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Leave the history as it is. A record that is restored from it has no files, and so is shown to every app."""
    records = apps.get_model("memory", "Record").objects
    edits = apps.get_model("memory", "RowChange").objects.filter(model="memory.record", after__isnull=False)
    rewordings = edits.filter(before__has_any_keys=["summary", "details"])
    as_imported = records.filter(origin__startswith=PREFIX).exclude(pk__in=rewordings.values("key"))
    by_path = defaultdict(list)
    for key, origin in as_imported.values_list("pk", "origin"):
        if match := ORIGIN.fullmatch(origin):
            by_path[match[1]].append(key)
    for path, keys in by_path.items():
        for start in range(0, len(keys), CHUNK):
            records.filter(pk__in=keys[start : start + CHUNK]).update(instruction_files=[path])


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0006_files_and_words"),
    ]

    operations = [
        migrations.AddField(
            model_name="record",
            name="instruction_files",
            field=models.JSONField(
                blank=True,
                default=list,
                editable=False,
                encoder=memory.models.base.UnescapedEncoder,
                help_text="The files, such as AGENTS.md, in which its words stood when it was imported.",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("instruction_files", []), _negated=True),
                fields=["project", "kind", "pinned_at", "created_at"],
                name="record_from_instructions",
            ),
        ),
        migrations.RunPython(fill_from_origins, migrations.RunPython.noop),
    ]
