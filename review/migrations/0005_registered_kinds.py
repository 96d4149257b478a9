from django.db import migrations, models

import review.models.items


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0004_credit_for_words"),
    ]

    operations = [
        migrations.AlterField(
            model_name="item",
            name="kind",
            field=models.CharField(choices=review.models.items.kind_choices, max_length=20),
        ),
    ]
