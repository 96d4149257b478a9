from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("identity", "0004_shared_by_servers"),
        ("memory", "0003_cleared"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="record",
            name="record_newest_of_kind",
        ),
        migrations.RemoveIndex(
            model_name="record",
            name="record_open_work",
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["project", "kind", "created_at", "id"], name="record_newest_of_kind"),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(fields=["project", "kind", "pressure", "created_at", "id"], name="record_open_work"),
        ),
    ]
