"""Give the journal what merging needs: an order that all computers share, and each row's UUID."""

import uuid

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

PART_OF_ANOTHER = [f"memory.{name}" for name in ("attempt", "solution", "link", "alert", "claim", "mute")]


def set_clocks(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    changes = apps.get_model("memory", "Change").objects.order_by("pk").values_list("pk", "recorded_at")
    clock = last = 0
    while chunk := list(changes.filter(pk__gt=last)[:5_000]):
        values = []
        for last, recorded_at in chunk:
            clock = max(clock + 1, int(recorded_at.timestamp() * 1000))
            values.append((clock, last))
        with editor.connection.cursor() as cursor:
            cursor.executemany("UPDATE memory_change SET clock = %s WHERE id = %s", values)


def set_uuids(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    entries = apps.get_model("memory", "RowChange").objects
    entries.exclude(model__in=PART_OF_ANOTHER).update(uuid=models.F("subject"))
    for label in PART_OF_ANOTHER:
        known = dict(apps.get_model(label).objects.values_list("pk", "uuid"))
        own = entries.filter(model=label)
        for key, before, after in own.values_list("key", "before", "after").iterator():
            if stated := (before or {}).get("uuid") or (after or {}).get("uuid"):
                known.setdefault(key, uuid.UUID(stated))
        # Of an erased row, no UUID is left.
        values = [
            (known.get(key, uuid.uuid5(uuid.UUID(int=0), f"{label} {key}")).hex, pk)
            for pk, key in own.values_list("pk", "key")
        ]
        with editor.connection.cursor() as cursor:
            cursor.executemany("UPDATE memory_rowchange SET uuid = %s WHERE id = %s", values)


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0011_usage_and_mutes"),
    ]

    operations = [
        migrations.CreateModel(
            name="LogPosition",
            fields=[
                (
                    "log",
                    models.CharField(
                        help_text="The id of the computer whose log it is.",
                        max_length=16,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                (
                    "taken",
                    models.PositiveBigIntegerField(default=0, help_text="How many of its lines are in the journal."),
                ),
                (
                    "sent_up_to",
                    models.BigIntegerField(
                        blank=True,
                        help_text="The key of the last change that was sent. Only this computer's log has one.",
                        null=True,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Unsettled",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.CharField(max_length=64)),
                ("key", models.BigIntegerField()),
                ("uuid", models.UUIDField(unique=True)),
                ("record_type", models.CharField(max_length=20)),
                ("record_id", models.BigIntegerField()),
                ("is_waiting", models.BooleanField()),
            ],
            options={
                "verbose_name": "unsettled row",
            },
        ),
        migrations.AddField(
            model_name="change",
            name="clock",
            field=models.BigIntegerField(
                default=0, help_text="Its time in milliseconds, but above that of every change that was known then."
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="merged_at",
            field=models.DateTimeField(
                blank=True, help_text="When it came from another memory, or a merge made it.", null=True
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="sync_state",
            field=models.CharField(
                blank=True,
                choices=[
                    ("arrived", "it came by sync, and so is not sent"),
                    ("withheld", "it was not sent whole, as its project is kept out"),
                ],
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="rowchange",
            name="follows",
            field=models.JSONField(
                blank=True,
                help_text="The codes of the row's last changes that its writer had seen. Null for all earlier ones.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="rowchange",
            name="uuid",
            field=models.UUIDField(default=uuid.uuid4, help_text="The row's own, by which other memories know it."),
        ),
        migrations.AlterField(
            model_name="change",
            name="event",
            field=models.CharField(
                choices=[
                    ("created", "Created"),
                    ("edit", "edited"),
                    ("deleted", "Deleted"),
                    ("cleared", "cleared the records of"),
                    ("undo", "undid a change to"),
                    ("pinned", "Pinned"),
                    ("unpinned", "Unpinned"),
                    ("muted", "said “not useful here” of"),
                    ("unmuted", "took back “not useful here” for"),
                    ("link_added", "added"),
                    ("link_removed", "removed"),
                    ("handoff_left", "left"),
                    ("handoff_picked_up", "picked up"),
                    ("todo_block", "blocked"),
                    ("todo_unblock", "unblocked"),
                    ("todo_claim", "claimed"),
                    ("todo_renew", "renewed the claim on"),
                    ("todo_release", "released"),
                    ("todo_handoff", "handed off"),
                    ("todo_override", "edited, despite another's claim,"),
                    ("todo_cleared", "freed, as its holder's session ended,"),
                    ("todo_expired", "freed, as its claim ran out,"),
                    ("queued", "Queued"),
                    ("decided", "Decided"),
                    ("rule_added", "set"),
                    ("rule_removed", "removed"),
                    ("guard_lifted", "lifted for an hour the guard of"),
                    ("mode", "changed"),
                    ("conflict_flagged", "flagged"),
                    ("conflict_resolved", "closed"),
                    ("imported", "saved records from"),
                    ("erased", "Erased"),
                    ("merged", "Merged"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["clock"], name="change_order"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["project", "clock"], name="change_order_in_project"),
        ),
        migrations.AddIndex(
            model_name="rowchange",
            index=models.Index(
                condition=models.Q(("after__isnull", True)), fields=["model", "key"], name="rowchange_gone"
            ),
        ),
        migrations.RunPython(set_clocks, migrations.RunPython.noop),
        migrations.RunPython(set_uuids, migrations.RunPython.noop),
    ]
