"""Add the counts of what apps were given, and the owner's "not useful here"."""

import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0010_guards"),
    ]

    operations = [
        migrations.AddField(
            model_name="formerfile",
            name="gone_at",
            field=models.DateTimeField(blank=True, help_text="Empty until that is committed.", null=True),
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
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("week", models.DateField(help_text="Its Monday, in the owner's time zone.")),
                ("app", models.TextField()),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("brief", "Brief"),
                            ("prompt", "Prompt"),
                            ("file", "File"),
                            ("error", "Error"),
                            ("subagent", "Subagent"),
                            ("search", "Search"),
                            ("read", "Other read"),
                            ("related", "Beside a write"),
                        ],
                        max_length=10,
                    ),
                ),
                ("times", models.PositiveIntegerField(default=0)),
                ("last_at", models.DateTimeField()),
                ("size", models.PositiveBigIntegerField(default=0, help_text="In bytes of UTF-8.")),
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
                "verbose_name_plural": "deliveries",
                "constraints": [
                    models.UniqueConstraint(fields=("project", "week", "app", "reason"), name="one_count_per_delivery")
                ],
            },
        ),
        migrations.CreateModel(
            name="Mute",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("file", models.TextField(blank=True, help_text="Empty if it holds for everything.", max_length=300)),
                (
                    "gist",
                    models.CharField(blank=True, help_text="A hash of the summary as the owner saw it.", max_length=24),
                ),
                (
                    "project",
                    models.ForeignKey(
                        help_text="Where it holds. In Everywhere, it holds in all.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mutes",
                        to="memory.project",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="mutes", to="memory.record"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "target", "file"), name="one_mute_per_place")
                ],
            },
        ),
        migrations.CreateModel(
            name="Showing",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("week", models.DateField(help_text="Its Monday, in the owner's time zone.")),
                ("app", models.TextField()),
                (
                    "reason",
                    models.CharField(
                        choices=[
                            ("brief", "Brief"),
                            ("prompt", "Prompt"),
                            ("file", "File"),
                            ("error", "Error"),
                            ("subagent", "Subagent"),
                            ("search", "Search"),
                            ("read", "Other read"),
                            ("related", "Beside a write"),
                        ],
                        max_length=10,
                    ),
                ),
                ("times", models.PositiveIntegerField(default=0)),
                ("last_at", models.DateTimeField()),
                (
                    "file",
                    models.TextField(
                        blank=True, help_text="The file that it came with, from the root of the checkout."
                    ),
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
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.record",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["project", "week"], name="showing_in_week")],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("record", "week", "project", "app", "reason", "file"), name="one_count_per_showing"
                    )
                ],
            },
        ),
    ]
