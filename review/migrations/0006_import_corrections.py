import django.db.models.deletion
from django.db import migrations, models

import memory.models.base


class Migration(migrations.Migration):
    dependencies = [
        ("identity", "0005_clearer_help_texts"),
        ("review", "0005_registered_kinds"),
    ]

    operations = [
        migrations.AddField(
            model_name="importentry",
            name="correction",
            field=models.JSONField(
                blank=True,
                encoder=memory.models.base.UnescapedEncoder,
                help_text="The owner's summary, details, kind or status.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="importentry",
            name="reworded_by",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="identity.author",
            ),
        ),
    ]
