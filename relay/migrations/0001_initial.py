import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Device",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("handle", models.CharField(max_length=32, unique=True)),
                ("digest", models.CharField(help_text="Of its token.", max_length=64, unique=True)),
                ("note", models.CharField(blank=True, help_text="That of its invite.", max_length=120)),
                ("name", models.CharField(blank=True, help_text="What its owner calls it.", max_length=40)),
                ("agent", models.CharField(blank=True, max_length=120)),
                ("enrolled_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
                ("seen_at", models.DateTimeField(blank=True, null=True)),
                ("was_connected", models.BooleanField(default=False, help_text="When it was last seen.")),
                (
                    "challenged_at",
                    models.DateTimeField(blank=True, help_text="Since when it has a value in the DNS.", null=True),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invite",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("note", models.CharField(blank=True, help_text="The operator's own.", max_length=120)),
                ("expires_at", models.DateTimeField()),
                (
                    "is_waiting",
                    models.BooleanField(default=False, help_text="It has been tried while the relay was full."),
                ),
                (
                    "held_until",
                    models.DateTimeField(
                        blank=True, help_text="Until when a free place is, or was, its own.", null=True
                    ),
                ),
            ],
        ),
    ]
