from collections.abc import Iterator
from typing import Any

from flowstate_site.lib import base_command, terminal
from memory.db import database
from memory.work import scans
from review.models import ImportEntry


class Command(base_command.Command):
    help = "List stored records that seem to hold a secret. The values are never shown."

    def handle(self, *args: Any, **options: Any) -> None:
        database.prepare()
        # Projects by number: a name could be the very secret.
        rows = [
            (
                f"#{found.project}" if found.project else "-",
                found.reference,
                found.field,
                found.kind,
                "history" if found.only_in_history else "now",
            )
            for found in (*scans.find_secrets(), *_in_imports())
        ]
        if not rows:
            self.stdout.write("Nothing stored looks like a secret.")
            return
        self.stdout.write(terminal.table(["Project", "Record", "Field", "Looks like", "Where"], rows))
        self.stdout.write(
            "Replace each real one where it was issued: it stays in the history until the record is erased."
        )


def _in_imports() -> Iterator[scans.Suspect]:
    """What an import has proposed and has not made a record of."""
    for entry in ImportEntry.objects.filter(is_link=False, change=None).order_by("pk").iterator():
        for name, kind in scans.suspect_fields(entry.data):
            yield scans.Suspect(entry.project_id, str(entry), name, kind)
