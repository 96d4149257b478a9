import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Pause",
            fields=[
                (
                    "name",
                    models.TextField(
                        help_text="An app's or a sign-in's name, case-folded.", primary_key=True, serialize=False
                    ),
                ),
                ("paused_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="SignInLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "level",
                    models.CharField(
                        choices=[("owner", "shown only to the owner"), ("visitor", "an AI may have read it")],
                        max_length=10,
                    ),
                ),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Author",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("app", models.CharField(max_length=120)),
                ("sign_in", models.CharField(blank=True, max_length=120)),
                ("model", models.CharField(blank=True, max_length=120)),
                ("machine", models.CharField(blank=True, max_length=120)),
                (
                    "identified_by",
                    models.CharField(
                        choices=[
                            ("app_key", "per-app key"),
                            ("oauth_client", "OAuth app"),
                            ("remote_token", "remote token"),
                            ("shared_token", "shared token"),
                            ("self_reported", "self-reported"),
                            ("owner", "the owner"),
                            ("flowstate", "FlowState itself"),
                        ],
                        max_length=20,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("app", "sign_in", "model", "machine", "identified_by"), name="one_row_per_author"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Activity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("window", models.CharField(blank=True, max_length=64)),
                ("tool", models.CharField(max_length=64)),
                ("project", models.UUIDField(blank=True, null=True)),
                ("wrote", models.BooleanField(default=False)),
                ("error", models.CharField(blank=True, max_length=40)),
                ("milliseconds", models.PositiveIntegerField(default=0)),
                ("records", models.TextField(blank=True)),
                (
                    "author",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="identity.author",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "activity",
                "indexes": [
                    models.Index(fields=["author", "wrote", "error", "at", "window", "tool"], name="activity_of_author")
                ],
            },
        ),
    ]
