from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="item",
            name="route",
            field=models.CharField(
                blank=True,
                choices=[
                    ("chat", "an app, quoting the user"),
                    ("popup", "a dialog in the app"),
                    ("card", "a card in the chat"),
                    ("link", "the page that an AI's link opens"),
                    ("page", "the owner's page"),
                    ("terminal", "a terminal"),
                    ("tunnel", "the tunnel page"),
                    ("phone", "a paired phone"),
                    ("automatic", "FlowState, as the question no longer stood"),
                ],
                max_length=10,
            ),
        ),
    ]
