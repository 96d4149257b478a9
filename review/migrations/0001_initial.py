import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import memory.models.base


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("identity", "0001_initial"),
        ("memory", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Dialog",
            fields=[
                (
                    "digest",
                    models.CharField(
                        help_text="Of the code that the answer must bring.",
                        max_length=64,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("item_id", models.BigIntegerField()),
                ("seen", models.CharField(help_text="A digest of what the question said.", max_length=32)),
                ("window", models.CharField(max_length=64)),
                ("walk", models.JSONField(help_text="How far the walk has come, if it is part of one.", null=True)),
                ("issued_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Tap",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("item_id", models.BigIntegerField()),
                ("seen", models.CharField(help_text="A digest of what the card showed.", max_length=32)),
                ("window", models.CharField(max_length=64)),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Preference",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("key", models.CharField(max_length=40, unique=True)),
                ("value", models.TextField(blank=True, max_length=120)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Safeguards",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "mode",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("off", "nothing is held, and sessions leave no summary to review"),
                            ("auto_only", "session summaries, and what an app marks as a suggestion, wait for review"),
                            (
                                "types",
                                "session summaries, suggestions and all records of the chosen kinds wait for review",
                            ),
                            ("everything", "every record that an app logs or rewords waits for review"),
                        ],
                        help_text="Blank: as for the whole install.",
                        max_length=10,
                    ),
                ),
                ("kinds", models.JSONField(blank=True, default=list)),
                ("mode_set_at", models.DateTimeField(blank=True, null=True)),
                (
                    "user_request",
                    models.TextField(blank=True, help_text="The user's words, if an app set the mode.", max_length=500),
                ),
                ("approvals", models.BooleanField(blank=True, help_text="Null: as for the whole install.", null=True)),
                (
                    "mode_set_by",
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
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="safeguards", to="memory.project"
                    ),
                ),
            ],
            options={
                "verbose_name": "setting",
            },
        ),
        migrations.CreateModel(
            name="ImportEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("batch", models.UUIDField()),
                (
                    "key",
                    models.CharField(help_text="A digest of what its source calls it, or of its text.", max_length=24),
                ),
                ("data", models.JSONField(encoder=memory.models.base.UnescapedEncoder)),
                ("is_link", models.BooleanField(default=False)),
                ("is_left_out", models.BooleanField(default=False)),
                ("is_done", models.BooleanField(default=False)),
                (
                    "record",
                    models.UUIDField(default=uuid.uuid4, help_text="The UUID that its record has, or will have."),
                ),
                ("staged_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "change",
                    models.ForeignKey(
                        blank=True,
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.change",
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
            options={
                "verbose_name_plural": "import entries",
                "indexes": [
                    models.Index(fields=["batch", "is_done"], name="entry_of_batch"),
                    models.Index(fields=["project", "key"], name="entry_known"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("decision", "suggested decision"),
                            ("change", "suggested change"),
                            ("problem", "suggested problem"),
                            ("learning", "suggested learning"),
                            ("todo", "suggested todo"),
                            ("handoff", "handoff note"),
                            ("edit", "suggested edit"),
                            ("session_summary", "session summary"),
                            ("import", "import"),
                            ("cleanup", "clean-up"),
                            ("conflict", "possible conflict"),
                            ("disagreement", "disagreement"),
                            ("reopen_conflict", "conflicts to reopen"),
                            ("delete", "delete"),
                            ("setting", "review mode"),
                            ("source", "your own words?"),
                            ("rule", "hard rule"),
                            ("card_offer", "cards in an app"),
                        ],
                        max_length=20,
                    ),
                ),
                ("summary", models.TextField(blank=True, max_length=2000)),
                ("details", models.TextField(blank=True, max_length=10000)),
                (
                    "payload",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        encoder=memory.models.base.UnescapedEncoder,
                        help_text="Whatever its kind needs.",
                    ),
                ),
                (
                    "fold",
                    models.CharField(editable=False, help_text="What repeats of one question share.", max_length=64),
                ),
                ("repeats", models.PositiveIntegerField(default=0)),
                (
                    "basis",
                    models.CharField(
                        blank=True,
                        editable=False,
                        help_text="A digest of how things stood when it was asked.",
                        max_length=32,
                    ),
                ),
                (
                    "group",
                    models.CharField(
                        blank=True, help_text="Shared by items that can be decided together.", max_length=64
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("pending", "Pending"), ("approved", "Approved"), ("rejected", "Rejected")],
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("decided_at", models.DateTimeField(blank=True, null=True)),
                (
                    "route",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("chat", "an app, quoting the user"),
                            ("popup", "a dialog in the app"),
                            ("card", "a card in the chat"),
                            ("link", "the page that an AI's link opens"),
                            ("page", "the owner's page"),
                            ("terminal", "a terminal"),
                            ("tunnel", "the tunnel page"),
                            ("automatic", "FlowState, as the question no longer stood"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "user_request",
                    models.TextField(blank=True, help_text="The user's words, as an app gave them.", max_length=500),
                ),
                ("reason", models.TextField(blank=True, max_length=500)),
                (
                    "outcome",
                    models.TextField(blank=True, help_text="What came of it. Names records by id, and quotes none."),
                ),
                (
                    "about",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.record",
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
                    "conflict",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="review_items",
                        to="memory.conflict",
                    ),
                ),
                (
                    "decided_by",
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
                        related_name="review_items",
                        to="memory.project",
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.rule",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="memory.session",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.project",
                    ),
                ),
            ],
            options={
                "verbose_name": "review item",
                "indexes": [
                    models.Index(fields=["project", "status"], name="item_waiting"),
                    models.Index(fields=["project", "kind", "status"], name="item_of_kind"),
                    models.Index(condition=models.Q(("kind", "import")), fields=["kind"], name="item_imports"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("status", "pending")), fields=("project", "fold"), name="one_pending_item"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="TrustedApp",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ("shows", models.CharField(choices=[("popup", "Popup"), ("cards", "Cards")], max_length=5)),
                ("name", models.TextField(help_text="Case-folded.", max_length=120)),
                (
                    "is_sign_in",
                    models.BooleanField(help_text="Whether the name is a credential's, or the one that the app gives."),
                ),
                ("is_trusted", models.BooleanField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.project"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("shows", "name", "is_sign_in"), name="one_word_per_app")
                ],
            },
        ),
    ]
