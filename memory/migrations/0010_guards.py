"""Let a hard rule forbid commands and paths, and log the calls that this stops."""

import django.db.models.deletion
from django.db import migrations, models

import memory.models.base


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0009_unfinished_handoffs"),
    ]

    operations = [
        migrations.AddField(
            model_name="rule",
            name="blocked_commands",
            field=models.JSONField(blank=True, default=list, encoder=memory.models.base.UnescapedEncoder),
        ),
        migrations.AddField(
            model_name="rule",
            name="blocked_paths",
            field=models.JSONField(blank=True, default=list, encoder=memory.models.base.UnescapedEncoder),
        ),
        migrations.AddField(
            model_name="rule",
            name="lifted_until",
            field=models.DateTimeField(blank=True, help_text="Until then its guard stops nothing.", null=True),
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
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="StoppedCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                (
                    "pattern",
                    models.CharField(help_text="A digest of the guard's command or path that matched.", max_length=12),
                ),
                ("app", models.TextField()),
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
                    "rule",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.rule",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["project", "at"], name="stopped_in_project")],
            },
        ),
    ]
