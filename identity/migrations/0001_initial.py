from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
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
    ]
