import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("identity", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="AccessSetting",
            fields=[
                ("key", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("is_on", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="PassphraseMiss",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="pause",
            name="sign_ins",
            field=models.JSONField(blank=True, default=list, help_text="Those that the app has used, likewise."),
        ),
        migrations.CreateModel(
            name="Credential",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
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
                ("name", models.CharField(max_length=120)),
                (
                    "digest",
                    models.CharField(
                        blank=True, help_text="Null for an OAuth app.", max_length=64, null=True, unique=True
                    ),
                ),
                ("client_id", models.TextField(blank=True, help_text="An OAuth app's.")),
                ("read_only", models.BooleanField(default=False)),
                ("workspace", models.CharField(blank=True, max_length=120)),
                (
                    "projects",
                    models.JSONField(
                        blank=True, help_text="The UUIDs of the only ones it may see. Null: all.", null=True
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
                (
                    "exposed_at",
                    models.DateTimeField(blank=True, help_text="When it crossed a network unencrypted.", null=True),
                ),
                (
                    "user",
                    models.OneToOneField(
                        blank=True,
                        help_text="Whom an OAuth app's tokens are made out to.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CredentialName",
            fields=[
                ("skeleton", models.TextField(primary_key=True, serialize=False)),
                (
                    "credential",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="names", to="identity.credential"
                    ),
                ),
            ],
        ),
    ]
