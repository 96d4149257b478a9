from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def keep_counts_out_of_the_log(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """Or every request would wait for the disk."""
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE identity_ratecount SET UNLOGGED")


class Migration(migrations.Migration):
    dependencies = [
        ("identity", "0003_phones"),
    ]

    operations = [
        migrations.CreateModel(
            name="RateCount",
            fields=[
                ("caller", models.TextField(primary_key=True, serialize=False)),
                ("since", models.DateTimeField()),
                ("count", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="SharedValue",
            fields=[
                ("key", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("value", models.TextField()),
            ],
        ),
        migrations.RunPython(keep_counts_out_of_the_log),
    ]
