from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0002_search_index"),
    ]

    operations = [
        migrations.AlterField(
            model_name="change",
            name="event",
            field=models.CharField(
                choices=[
                    ("created", "Created"),
                    ("edit", "edited"),
                    ("deleted", "Deleted"),
                    ("cleared", "cleared the records of"),
                    ("undo", "undid a change to"),
                    ("link_added", "added"),
                    ("link_removed", "removed"),
                    ("handoff_left", "left"),
                    ("handoff_picked_up", "picked up"),
                    ("todo_block", "blocked"),
                    ("todo_unblock", "unblocked"),
                    ("todo_claim", "claimed"),
                    ("todo_renew", "renewed the claim on"),
                    ("todo_release", "released"),
                    ("todo_handoff", "handed off"),
                    ("todo_override", "edited, despite another's claim,"),
                    ("todo_cleared", "freed, as its holder's session ended,"),
                    ("todo_expired", "freed, as its claim ran out,"),
                    ("queued", "Queued"),
                    ("decided", "Decided"),
                    ("rule_added", "set"),
                    ("rule_removed", "lifted"),
                    ("mode", "changed"),
                    ("conflict_flagged", "flagged"),
                    ("conflict_resolved", "closed"),
                    ("imported", "saved records from"),
                    ("erased", "Erased"),
                ],
                max_length=20,
            ),
        ),
    ]
