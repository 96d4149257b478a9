"""Reword the review modes, now that session summaries do not wait for the owner."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0006_import_corrections"),
    ]

    operations = [
        migrations.AlterField(
            model_name="safeguards",
            name="mode",
            field=models.CharField(
                blank=True,
                choices=[
                    ("off", "nothing is held, and sessions leave no summary to review"),
                    ("auto_only", "what an app marks as a suggestion waits for review"),
                    ("types", "suggestions and all records of the chosen kinds wait for review"),
                    ("everything", "every record that an app logs or rewords waits for review"),
                ],
                help_text="Blank: as for the whole install.",
                max_length=10,
            ),
        ),
    ]
