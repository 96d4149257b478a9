from collections.abc import Iterator
from typing import Any

from flowstate_site.lib.help_groups import Group
from memory.management import base
from memory.work import scans
from review.models import ImportEntry


class Command(base.Command):
    help = "List stored records that seem to hold a secret. The values are never shown."
    group = Group.REVIEW

    def handle(self, *args: Any, **options: Any) -> None:
        # Projects are shown by number, since a name could be the very secret.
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
        self.print_table(["Project", "Record", "Field", "Looks like", "Where"], rows)
        self.stdout.write(
            "Replace each real one where it was issued: it stays in the history until the record is erased."
        )


def _in_imports() -> Iterator[scans.Suspect]:
    """Yield the suspects among the entries that an import has proposed, and that have not become records."""
    for entry in ImportEntry.objects.filter(is_link=False, change=None).order_by("pk").iterator():
        for name, kind in (*scans.suspect_fields(entry.data), *scans.suspect_fields(entry.correction or {})):
            yield scans.Suspect(entry.project_id, str(entry), name, kind)
