import uuid

import django.db.models.deletion
import django.db.models.expressions
import django.utils.timezone
from django.db import migrations, models

import memory.models.journal


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("identity", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Counter",
            fields=[
                ("name", models.CharField(max_length=20, primary_key=True, serialize=False)),
                ("last", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Format",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "oldest_reader",
                    models.CharField(help_text="The oldest FlowState that can use this database.", max_length=20),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=120)),
                (
                    "key",
                    models.TextField(editable=False, help_text="What all spellings of the name share.", unique=True),
                ),
                ("description", models.TextField(blank=True, max_length=2000)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("paused", "Paused"),
                            ("completed", "Completed"),
                            ("archived", "Archived"),
                        ],
                        default="active",
                        max_length=12,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Component",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.CharField(max_length=120)),
                ("key", models.TextField(editable=False, help_text="What all spellings of the name share.")),
                ("description", models.TextField(blank=True, max_length=2000)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("planning", "Planning"),
                            ("in_progress", "In Progress"),
                            ("testing", "Testing"),
                            ("complete", "Complete"),
                            ("deprecated", "Deprecated"),
                        ],
                        default="in_progress",
                        max_length=12,
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="children",
                        to="memory.component",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="components", to="memory.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "code",
                    models.CharField(
                        default=memory.models.journal.new_code,
                        help_text="What its receipt calls it.",
                        max_length=12,
                        unique=True,
                    ),
                ),
                ("window", models.CharField(blank=True, max_length=64)),
                ("session", models.UUIDField(blank=True, null=True)),
                ("tool", models.CharField(blank=True, max_length=64)),
                (
                    "batch",
                    models.UUIDField(
                        blank=True, db_index=True, help_text="Shared by the chunks of one bulk job.", null=True
                    ),
                ),
                ("recorded_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "happened_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Earlier than recorded_at for an import."
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="identity.author"
                    ),
                ),
                (
                    "undoes",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="undone_by",
                        to="memory.change",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="changes",
                        to="memory.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RecentWrite",
            fields=[
                (
                    "fingerprint",
                    models.CharField(
                        help_text="Hash of the window and the request.",
                        max_length=64,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("saved", models.JSONField()),
                ("expires_at", models.DateTimeField(db_index=True)),
                (
                    "change",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.change",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Record",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("decision", "Decision"),
                            ("change", "Change"),
                            ("problem", "Problem"),
                            ("learning", "Learning"),
                            ("todo", "Todo"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "number",
                    models.PositiveIntegerField(
                        editable=False, help_text="Counted per kind across projects, never reused."
                    ),
                ),
                ("summary", models.TextField(max_length=2000)),
                ("details", models.TextField(blank=True, max_length=10000)),
                (
                    "status",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("pending", "Pending"),
                            ("in_progress", "In Progress"),
                            ("done", "Done"),
                            ("cancelled", "Cancelled"),
                            ("open", "Open"),
                            ("investigating", "Investigating"),
                            ("solved", "Solved"),
                            ("wont_fix", "Won't fix"),
                            ("blocked", "Blocked"),
                        ],
                        max_length=14,
                    ),
                ),
                (
                    "priority",
                    models.PositiveSmallIntegerField(
                        blank=True, choices=[(1, "critical"), (2, "urgent"), (3, "normal"), (4, "low")], null=True
                    ),
                ),
                (
                    "category",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("pattern", "Pattern"),
                            ("gotcha", "Gotcha"),
                            ("best_practice", "Best Practice"),
                            ("tool_tip", "Tool Tip"),
                            ("architecture", "Architecture"),
                            ("performance", "Performance"),
                            ("security", "Security"),
                            ("other", "Other"),
                        ],
                        max_length=14,
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("user_stated", "User Stated"),
                            ("ai_inferred", "Ai Inferred"),
                            ("from_code", "From Code"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "pressure",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Case(
                            models.When(replaced_by__isnull=False, then=0),
                            models.When(
                                status__in=["in_progress", "investigating"],
                                then=django.db.models.expressions.CombinedExpression(
                                    models.Value(11),
                                    "-",
                                    django.db.models.expressions.CombinedExpression(
                                        models.Value(2), "*", models.F("priority")
                                    ),
                                ),
                            ),
                            models.When(
                                status__in=["pending", "open", "blocked"],
                                then=django.db.models.expressions.CombinedExpression(
                                    models.Value(10),
                                    "-",
                                    django.db.models.expressions.CombinedExpression(
                                        models.Value(2), "*", models.F("priority")
                                    ),
                                ),
                            ),
                            default=0,
                        ),
                        help_text="Rises with priority, and within one for work under way. 0 once closed.",
                        output_field=models.SmallIntegerField(),
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        db_index=False,
                        editable=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="identity.author",
                    ),
                ),
                (
                    "component",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="records",
                        to="memory.component",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="records",
                        to="memory.project",
                    ),
                ),
                (
                    "replaced_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="replaces",
                        to="memory.record",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RowChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.CharField(max_length=64)),
                ("key", models.BigIntegerField()),
                (
                    "subject",
                    models.UUIDField(
                        db_index=True, help_text="The record, component or project whose history this is."
                    ),
                ),
                ("before", models.JSONField(encoder=memory.models.journal.UnescapedEncoder, null=True)),
                ("after", models.JSONField(encoder=memory.models.journal.UnescapedEncoder, null=True)),
                (
                    "change",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rows", to="memory.change"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="component",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_component_per_name"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["created_at"], name="record_newest"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["project", "created_at"], name="record_newest_in_project"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["project", "kind", "created_at"], name="record_newest_of_kind"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["project", "kind", "pressure", "created_at"], name="record_open_work"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("replaced_by__isnull", False)), fields=["replaced_by"], name="record_replaced"
            ),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.UniqueConstraint(fields=("kind", "number"), name="one_record_per_number"),
        ),
        migrations.AddConstraint(
            model_name="record",
            constraint=models.CheckConstraint(
                condition=models.Q(("summary", ""), _negated=True), name="record_has_a_summary"
            ),
        ),
    ]
