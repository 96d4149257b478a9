"""Let a handoff know the session that picked it up. Those that were picked up before stay so."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0008_commits"),
    ]

    operations = [
        migrations.AddField(
            model_name="handoff",
            name="picked_up_in",
            field=models.ForeignKey(
                blank=True,
                help_text="Empty if it cannot come back.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="memory.session",
            ),
        ),
    ]
