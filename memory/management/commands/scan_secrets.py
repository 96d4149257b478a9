from typing import Any

from django.core.management.base import BaseCommand

from identity import terminal
from memory.safekeeping import database
from memory.work import scans


class Command(BaseCommand):
    help = "List stored records that seem to hold a secret. The values are never shown."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        database.prepare()
        # Projects by number: a name could be the very secret.
        rows = [
            (
                f"#{found.project}",
                found.reference,
                found.field,
                found.kind,
                "history" if found.only_in_history else "now",
            )
            for found in scans.find_secrets()
        ]
        if not rows:
            self.stdout.write("Nothing stored looks like a secret.")
            return
        self.stdout.write(terminal.table(["Project", "Record", "Field", "Looks like", "Where"], rows))
        self.stdout.write(
            "Replace each real one where it was issued: it stays in the history until the record is erased."
        )
