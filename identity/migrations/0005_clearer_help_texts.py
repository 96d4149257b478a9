from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("identity", "0004_shared_by_servers"),
    ]

    operations = [
        migrations.AlterField(
            model_name="credential",
            name="client_id",
            field=models.TextField(blank=True, help_text="Blank unless this is an OAuth app."),
        ),
        migrations.AlterField(
            model_name="credential",
            name="projects",
            field=models.JSONField(
                blank=True, help_text="The UUIDs of the projects that it may see. Null means all.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="pause",
            name="sign_ins",
            field=models.JSONField(
                blank=True, default=list, help_text="The case-folded sign-ins that the app has used."
            ),
        ),
        migrations.AlterField(
            model_name="phone",
            name="address",
            field=models.TextField(help_text="The relay's or the tunnel's address. The phone is let in only there."),
        ),
    ]
