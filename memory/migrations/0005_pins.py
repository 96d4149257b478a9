from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("identity", "0005_clearer_help_texts"),
        ("memory", "0004_keys_in_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="record",
            name="pinned_at",
            field=models.DateTimeField(blank=True, help_text="When the owner pinned it into the brief.", null=True),
        ),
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
                    ("pinned", "Pinned"),
                    ("unpinned", "Unpinned"),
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
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("pinned_at__isnull", False)), fields=["project", "pinned_at"], name="record_pinned"
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("replaced_by__isnull", False)),
                fields=["project", "kind", "replaced_by"],
                name="record_replaced_of_kind",
            ),
        ),
        migrations.AddIndex(
            model_name="record",
            index=models.Index(
                condition=models.Q(("source_set_by__isnull", False)),
                fields=["project", "kind", "source_set_by", "weight", "created_at"],
                name="record_by_tagger",
            ),
        ),
    ]
