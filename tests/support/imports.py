import io
from dataclasses import dataclass
from unittest import mock

from django.core.management import call_command

from flowstate_site.lib import console
from memory.models import Link, Record
from review.imports import batches
from review.models import Item
from tests.support import owner


@dataclass
class Said:
    out: str
    err: str


def command(*arguments):
    """In this process, and so without a terminal."""
    out, err = io.StringIO(), io.StringIO()
    call_command(arguments[0].replace("-", "_"), *map(str, arguments[1:]), stdout=out, stderr=err)
    return Said(out.getvalue(), err.getvalue())


def owners_command(*arguments):
    """As if at a terminal, for a command that then asks nothing."""
    with mock.patch.object(console, "is_interactive", return_value=True):
        return command(*arguments)


def approve_imports():
    for item in Item.objects.pending().filter(kind="import").order_by("pk"):
        batches.finish(owner.approve(item.pk).item)


def stored(project="Atlas"):
    """What a user would compare. The date is left out where it is only that of the import."""
    rows = Record.objects.filter(project__name=project).select_related("replaced_by").order_by("pk")
    started = Item.objects.filter(kind="import").values_list("created_at", flat=True)
    return [
        {
            name: value
            for name, value in {
                "kind": row.kind,
                "summary": row.summary,
                "details": row.details,
                "status": row.standing,
                "urgency": row.urgency.replace("normal", "").replace("medium", ""),
                "category": row.category.replace("other", ""),
                "day": "" if row.created_at in started else f"{row.created_at:%Y-%m-%d}",
                "due": str(row.due_date or ""),
            }.items()
            if value
        }
        for row in rows
    ]


def summaries(project="Atlas"):
    return [row["summary"] for row in stored(project)]


def links():
    return sorted((link.source.title, link.link_type, link.target.title) for link in Link.objects.live())
