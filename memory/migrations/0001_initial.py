import uuid

import django.db.models.deletion
import django.db.models.expressions
import django.utils.timezone
from django.db import migrations, models

import memory.models.base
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
            name="RowChange",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.CharField(max_length=64)),
                ("key", models.BigIntegerField()),
                ("record_type", models.CharField(max_length=20)),
                ("record_id", models.BigIntegerField()),
                (
                    "subject",
                    models.UUIDField(
                        db_index=True, help_text="The record, component or project whose history this is."
                    ),
                ),
                ("before", models.JSONField(encoder=memory.models.base.UnescapedEncoder, null=True)),
                ("after", models.JSONField(encoder=memory.models.base.UnescapedEncoder, null=True)),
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
                (
                    "event",
                    models.CharField(
                        choices=[
                            ("created", "Created"),
                            ("edit", "edited"),
                            ("deleted", "Deleted"),
                            ("undo", "undid a change to"),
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
                            ("rule_removed", "lifted"),
                            ("mode", "changed"),
                            ("conflict_flagged", "flagged"),
                            ("conflict_resolved", "closed"),
                            ("imported", "saved records from"),
                            ("erased", "Erased"),
                        ],
                        max_length=20,
                    ),
                ),
                ("record_type", models.CharField(help_text="With record_id, what it is mainly about.", max_length=20)),
                ("record_id", models.BigIntegerField()),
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
                    "is_erased",
                    models.BooleanField(default=False, help_text="What it is about has been erased for good."),
                ),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="identity.author"
                    ),
                ),
                (
                    "undoes",
                    models.OneToOneField(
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
            name="Leftover",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="memory.rowchange",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="rowchange",
            name="change",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="rows", to="memory.change"
            ),
        ),
        migrations.AddField(
            model_name="rowchange",
            name="project",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="memory.project",
            ),
        ),
        migrations.CreateModel(
            name="Method",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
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
                ("source_set_at", models.DateTimeField(blank=True, null=True)),
                (
                    "checked_at",
                    models.DateTimeField(blank=True, help_text="When someone last found it still true.", null=True),
                ),
                (
                    "fresh_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When it was last worded or checked. Null if nothing in it can go stale.",
                        null=True,
                    ),
                ),
                ("name", models.CharField(max_length=120)),
                ("description", models.TextField(max_length=10000)),
                (
                    "category",
                    models.CharField(
                        choices=[
                            ("auth", "Auth"),
                            ("deployment", "Deployment"),
                            ("testing", "Testing"),
                            ("architecture", "Architecture"),
                            ("workflow", "Workflow"),
                            ("convention", "Convention"),
                            ("api", "Api"),
                            ("security", "Security"),
                            ("other", "Other"),
                        ],
                        default="other",
                        max_length=12,
                    ),
                ),
                ("steps", models.JSONField(blank=True, default=list, encoder=memory.models.base.UnescapedEncoder)),
                ("code_example", models.TextField(blank=True, max_length=10000)),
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
                        related_name="+",
                        to="memory.component",
                    ),
                ),
                (
                    "source_set_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="identity.author",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="methods",
                        to="memory.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FormerFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField(help_text="Its path, or the end of it.")),
                ("now_at", models.TextField(blank=True, help_text="Empty if it was deleted.")),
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
        ),
        migrations.CreateModel(
            name="Folder",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("path", models.TextField(max_length=4096)),
                (
                    "key",
                    models.TextField(editable=False, help_text="What all spellings of the path share.", unique=True),
                ),
                (
                    "remote",
                    models.TextField(blank=True, help_text="Host and path, without credentials.", max_length=4096),
                ),
                (
                    "subfolder",
                    models.TextField(
                        blank=True,
                        help_text="Its place in the repository, if it is only a part of that.",
                        max_length=4096,
                    ),
                ),
                (
                    "anchor",
                    models.CharField(
                        blank=True, help_text="An early commit, to know the repository again by.", max_length=64
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="folders", to="memory.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="CapturedCommit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "fingerprint",
                    models.CharField(help_text="Of its date and subject, which a rebase keeps.", max_length=24),
                ),
                ("commit", models.CharField(max_length=64)),
                ("captured_at", models.DateTimeField(default=django.utils.timezone.now)),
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
        ),
        migrations.CreateModel(
            name="Capture",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("path", models.TextField(max_length=4096)),
                ("is_enabled", models.BooleanField(default=True)),
                (
                    "baseline",
                    models.JSONField(default=list, help_text="Commits that were there when it was switched on."),
                ),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="capture", to="memory.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "git capture",
            },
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
                ("source_set_at", models.DateTimeField(blank=True, null=True)),
                (
                    "checked_at",
                    models.DateTimeField(blank=True, help_text="When someone last found it still true.", null=True),
                ),
                (
                    "fresh_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When it was last worded or checked. Null if nothing in it can go stale.",
                        null=True,
                    ),
                ),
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
                ("evidence", models.JSONField(blank=True, default=list, encoder=memory.models.base.UnescapedEncoder)),
                (
                    "files",
                    models.JSONField(
                        blank=True,
                        default=list,
                        encoder=memory.models.base.UnescapedEncoder,
                        help_text="Besides those it names.",
                    ),
                ),
                ("due_date", models.DateField(blank=True, null=True)),
                ("origin", models.TextField(blank=True, help_text="Where it was imported from.", max_length=300)),
                (
                    "former_number",
                    models.PositiveIntegerField(
                        blank=True,
                        editable=False,
                        help_text="Its number before an import that found this taken.",
                        null=True,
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
                    "weight",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Case(
                            models.When(replaced_by__isnull=False, then=0),
                            models.When(source="user_stated", then=2),
                            models.When(category__in=["gotcha", "security"], then=1),
                            models.When(checked_at__isnull=False, then=1),
                            default=0,
                        ),
                        help_text="Its claim to a line in the brief when it is no longer among the newest.",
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
                (
                    "source_set_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="identity.author",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "link_type",
                    models.CharField(
                        choices=[
                            ("uses", "Uses"),
                            ("depends_on", "Depends On"),
                            ("part_of", "Part Of"),
                            ("same_as", "Same As"),
                            ("supersedes", "Supersedes"),
                            ("subtask_of", "Subtask Of"),
                            ("blocks", "Blocks"),
                            ("about", "About"),
                            ("url", "Url"),
                        ],
                        max_length=12,
                    ),
                ),
                ("url", models.CharField(blank=True, max_length=500)),
                (
                    "key",
                    models.TextField(
                        editable=False, help_text="The type and both ends. No constraint can span the null columns."
                    ),
                ),
                ("note", models.TextField(blank=True, max_length=1000)),
                ("removed_at", models.DateTimeField(blank=True, null=True)),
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
                    "from_component",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links_out",
                        to="memory.component",
                    ),
                ),
                (
                    "to_component",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links_in",
                        to="memory.component",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="links", to="memory.project"
                    ),
                ),
                (
                    "to_project",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links_in",
                        to="memory.project",
                    ),
                ),
                (
                    "from_record",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links_out",
                        to="memory.record",
                    ),
                ),
                (
                    "to_record",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links_in",
                        to="memory.record",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Handoff",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("where_i_was", models.TextField(max_length=1000)),
                ("next_step", models.TextField(blank=True, max_length=500)),
                ("picked_up_at", models.DateTimeField(blank=True, null=True)),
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
                    "picked_up_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="identity.author",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="handoffs", to="memory.project"
                    ),
                ),
                (
                    "todo",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="memory.record",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Conflict",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("compatible", "both stand"),
                            ("settled", "the owner chose one"),
                            ("replaced", "one was replaced"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                (
                    "is_disagreement",
                    models.BooleanField(default=False, help_text="Known to clash, and not merely worded alike."),
                ),
                ("topic", models.TextField(blank=True, max_length=200)),
                (
                    "score",
                    models.FloatField(
                        blank=True,
                        help_text="How alike their words, or meanings, are. Null if an app flagged it.",
                        null=True,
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
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="conflicts",
                        to="memory.project",
                    ),
                ),
                (
                    "newer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.record"
                    ),
                ),
                (
                    "older",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.record",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("description", models.TextField(max_length=2000)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("success", "Success"),
                            ("failure", "Failure"),
                            ("partial", "Partial"),
                            ("abandoned", "Abandoned"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "confidence",
                    models.CharField(
                        choices=[
                            ("attempted", "Attempted"),
                            ("worked_once", "Worked Once"),
                            ("verified", "Verified"),
                            ("proven", "Proven"),
                            ("deprecated", "Deprecated"),
                        ],
                        default="attempted",
                        max_length=12,
                    ),
                ),
                ("notes", models.TextField(blank=True, max_length=10000)),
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
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="children",
                        to="memory.attempt",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.project"
                    ),
                ),
                (
                    "problem",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="memory.record"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("name", models.TextField(help_text="Only for showing. No path is ever made from it.", max_length=255)),
                ("size", models.PositiveBigIntegerField(default=0)),
                (
                    "sha256",
                    models.CharField(
                        blank=True, help_text="The name of its copy. Blank if there is none.", max_length=64
                    ),
                ),
                ("external_path", models.TextField(blank=True, max_length=4096)),
                ("description", models.TextField(blank=True, max_length=2000)),
                ("tags", models.JSONField(blank=True, default=list, encoder=memory.models.base.UnescapedEncoder)),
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
                        related_name="+",
                        to="memory.component",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="attachments", to="memory.project"
                    ),
                ),
                (
                    "problem",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="memory.record",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "component",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.component"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="alerts", to="memory.project"
                    ),
                ),
                (
                    "cause",
                    models.ForeignKey(
                        help_text="The change or decision.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.record",
                    ),
                ),
                (
                    "todo",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="memory.record",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("branch", models.TextField(blank=True, help_text="Empty if none was checked out.")),
                ("commit", models.CharField(max_length=64)),
                ("tip", models.CharField(blank=True, help_text="Where the branch was last seen.", max_length=64)),
                (
                    "is_merged",
                    models.BooleanField(
                        blank=True, help_text="Null until its branch has been seen to hold work of its own.", null=True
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
            ],
        ),
        migrations.AddField(
            model_name="record",
            name="revision",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="memory.revision",
            ),
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("text", models.TextField(max_length=300)),
                ("removed_at", models.DateTimeField(blank=True, null=True)),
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
                    "confirmed_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        help_text="The owner. Null for a rule from a FlowState in which apps could add them.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="identity.author",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rules", to="memory.project"
                    ),
                ),
                (
                    "removed_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="identity.author",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("window", models.CharField(max_length=64)),
                (
                    "presence",
                    models.CharField(
                        blank=True, help_text="The process that it ends with, if one is known.", max_length=64
                    ),
                ),
                (
                    "folder",
                    models.TextField(blank=True, help_text="The checkout of the project that it is known to work in."),
                ),
                ("opened_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("idle_at", models.DateTimeField(help_text="When it ends if no further call comes.")),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "ending",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("quit", "the app quit"),
                            ("idle", "it was idle"),
                            ("gone", "its process ended"),
                            ("ended", "the app ended it"),
                        ],
                        max_length=8,
                    ),
                ),
                ("summary", models.TextField(blank=True, help_text="Names records by id, and quotes none.")),
                ("housekeeping", models.BooleanField(default=False, help_text="It saved nothing that needs a review.")),
                (
                    "offered",
                    models.BooleanField(
                        default=False, help_text="Its summary has been queued for review, or passed over."
                    ),
                ),
                (
                    "briefed_at",
                    models.DateTimeField(
                        blank=True, help_text="Its last brief, or that of the one it follows.", null=True
                    ),
                ),
                ("heard_up_to", models.BigIntegerField(help_text="The newest change that needs no more telling.")),
                (
                    "follows_window",
                    models.CharField(blank=True, help_text="An ended window whose saves are no news.", max_length=64),
                ),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="identity.author"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="sessions",
                        to="memory.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "note_type",
                    models.CharField(
                        choices=[
                            ("session", "a session's focus and outcome"),
                            ("state", "saved state"),
                            ("metric", "Metric"),
                            ("chat", "a chat from an older FlowState"),
                        ],
                        max_length=8,
                    ),
                ),
                ("text", models.TextField(blank=True, max_length=10000)),
                (
                    "data",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        encoder=memory.models.base.UnescapedEncoder,
                        help_text="The call's other arguments.",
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
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="notes", to="memory.project"
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notes",
                        to="memory.session",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Claim",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("expires_at", models.DateTimeField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="claims", to="memory.project"
                    ),
                ),
                (
                    "todo",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="claim", to="memory.record"
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="claims", to="memory.session"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="change",
            name="session",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="changes",
                to="memory.session",
            ),
        ),
        migrations.CreateModel(
            name="Skill",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "skill_type",
                    models.CharField(
                        choices=[
                            ("tool_capability", "Tool Capability"),
                            ("user_preference", "User Preference"),
                            ("approach", "Approach"),
                            ("gotcha", "Gotcha"),
                            ("project_specific", "Project Specific"),
                        ],
                        max_length=16,
                    ),
                ),
                ("text", models.TextField(max_length=2000)),
                ("context", models.TextField(blank=True, max_length=1000)),
                ("tool_name", models.CharField(blank=True, max_length=120)),
                ("confidence", models.FloatField(default=0.6)),
                ("times_succeeded", models.PositiveIntegerField(default=0)),
                ("promoted_at", models.DateTimeField(blank=True, null=True)),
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
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="skills", to="memory.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Solution",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("summary", models.TextField(max_length=2000)),
                ("key_insight", models.TextField(blank=True, max_length=1000)),
                ("code_snippet", models.TextField(blank=True, max_length=10000)),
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
                    "problem",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="solution", to="memory.record"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.project"
                    ),
                ),
                (
                    "winning_attempt",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="memory.attempt",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Variable",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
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
                ("source_set_at", models.DateTimeField(blank=True, null=True)),
                (
                    "checked_at",
                    models.DateTimeField(blank=True, help_text="When someone last found it still true.", null=True),
                ),
                (
                    "fresh_at",
                    models.DateTimeField(
                        blank=True,
                        help_text="When it was last worded or checked. Null if nothing in it can go stale.",
                        null=True,
                    ),
                ),
                (
                    "category",
                    models.CharField(
                        choices=[
                            ("server", "Server"),
                            ("credentials", "Credentials"),
                            ("config", "Config"),
                            ("environment", "Environment"),
                            ("endpoint", "Endpoint"),
                            ("custom", "Custom"),
                        ],
                        default="custom",
                        max_length=12,
                    ),
                ),
                ("name", models.CharField(max_length=120)),
                ("value", models.TextField(blank=True, max_length=2000)),
                ("description", models.TextField(blank=True, max_length=1000)),
                (
                    "is_secret",
                    models.BooleanField(default=False, help_text="Only a label: a value that looks secret is refused."),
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
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="variables",
                        to="memory.project",
                    ),
                ),
                (
                    "source_set_by",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="identity.author",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("shelf", models.PositiveSmallIntegerField(help_text="The record's kind, as the index has it.")),
                ("model", models.CharField(db_index=True, help_text="A hash of the model's files.", max_length=16)),
                ("data", models.BinaryField(help_text="One signed byte for each dimension.")),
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
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="vector",
                        to="memory.record",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="rowchange",
            index=models.Index(fields=["record_type", "record_id"], name="rowchange_record"),
        ),
        migrations.AddIndex(
            model_name="rowchange",
            index=models.Index(fields=["project", "change"], name="rowchange_project"),
        ),
        migrations.AddIndex(
            model_name="rowchange",
            index=models.Index(
                condition=models.Q(("before__isnull", False)),
                fields=["project", "record_type"],
                name="rowchange_earlier",
            ),
        ),
        migrations.AddConstraint(
            model_name="method",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_method_per_name"),
        ),
        migrations.AddConstraint(
            model_name="formerfile",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_fate_per_name"),
        ),
        migrations.AddConstraint(
            model_name="component",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_component_per_name"),
        ),
        migrations.AddConstraint(
            model_name="capturedcommit",
            constraint=models.UniqueConstraint(fields=("project", "fingerprint"), name="one_capture_per_commit"),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=models.UniqueConstraint(
                condition=models.Q(("removed_at", None)), fields=("key",), name="one_live_link"
            ),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=models.UniqueConstraint(
                condition=models.Q(("link_type", "subtask_of"), ("removed_at", None)),
                fields=("from_record",),
                name="one_parent_todo",
            ),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=models.UniqueConstraint(
                condition=models.Q(("link_type", "supersedes"), ("removed_at", None)),
                fields=("to_record",),
                name="one_successor",
            ),
        ),
        migrations.AddIndex(
            model_name="conflict",
            index=models.Index(fields=["project", "status"], name="conflict_open"),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=models.UniqueConstraint(fields=("older", "newer"), name="one_conflict_per_pair"),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("project", "branch", "commit"), name="one_row_per_revision"),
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
            index=models.Index(fields=["project", "kind", "weight", "created_at"], name="record_weighty"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["project", "kind", "status", "number"], name="record_by_status"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("fresh_at__isnull", False)), fields=["project", "fresh_at"], name="record_stale"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("replaced_by__isnull", False)), fields=["replaced_by"], name="record_replaced"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("former_number__isnull", False)), fields=["former_number"], name="record_formerly"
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
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                condition=models.Q(("housekeeping", False), ("offered", False)),
                fields=["closed_at"],
                name="session_to_offer",
            ),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closed_at", None)), fields=("window", "project"), name="one_open_session"
            ),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["event", "recorded_at"], name="change_event"),
        ),
        migrations.AddIndex(
            model_name="change",
            index=models.Index(fields=["project", "happened_at", "author", "event"], name="change_timeline"),
        ),
        migrations.AddConstraint(
            model_name="variable",
            constraint=models.UniqueConstraint(fields=("project", "category", "name"), name="one_variable_per_name"),
        ),
    ]
