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
        migrations.CreateModel(
            name="StoppedCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                ("week", models.DateField(help_text="Its Monday, in the owner's time zone.")),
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
                "indexes": [models.Index(fields=["project", "week"], name="stopped_in_project")],
            },
        ),
    ]
