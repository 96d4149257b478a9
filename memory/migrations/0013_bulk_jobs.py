import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0012_sync"),
    ]

    operations = [
        migrations.CreateModel(
            name="BulkJob",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "task",
                    models.CharField(
                        choices=[
                            ("deleted", "being deleted"),
                            ("cleared", "being cleared"),
                            ("undo", "being put back"),
                        ],
                        max_length=8,
                    ),
                ),
                (
                    "undone_down_to",
                    models.BigIntegerField(blank=True, help_text="The key of the last chunk undone.", null=True),
                ),
                ("noted_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "change",
                    models.OneToOneField(
                        blank=True,
                        help_text="The change that began it, unless the job is another computer's.",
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
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.project",
                    ),
                ),
            ],
        ),
    ]
