"""What the specialist tools share."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.wording import answers, specialist_rows
from memory.models import Component, Project
from memory.work import components

ROOM = 9_000
"""The bytes for all the texts of a row but its one long one, so that an answer can always hold the row."""


def listing(call: Call, found: QuerySet[Any], offset: int) -> Reply:
    rows = found.select_related("author")
    return Reply(answers.paginate(call, rows, lambda row: specialist_rows.in_list(row, call.actor), offset=offset))


def component(call: Call, project: Project, component_id: int | None) -> Component | None:
    return components.find(project, component_id, actor=call.actor) if component_id else None


def sharing_room(other: str, limit: int) -> Arg:
    """Declare an argument that goes to `check_room` together with another."""
    return Arg(notes=f"With `{other}` it may have {ROOM:,} bytes, as JSON spells them.", limit=limit)


def check_room(**values: str | Sequence[str]) -> None:
    texts = (value if isinstance(value, str) else "".join(value) for value in values.values())
    if answers.size("".join(texts)) - answers.size("") > ROOM:
        message = f"{' and '.join(f'`{name}`' for name in values)} may take {ROOM:,} bytes in all. Nothing was saved."
        raise Refusal("too_long", message, "Shorten it, or split it over several calls.", limit=ROOM)
