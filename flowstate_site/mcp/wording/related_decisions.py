"""What the answer to a new decision says of the nearest ones, and of how to replace or dispute one."""

from typing import Any

from flowstate_site.mcp.calls import Call, Reply, format_call
from flowstate_site.mcp.wording import answers
from memory.journal import Receipt
from memory.models import Kind, Project, Record
from memory.recall import related
from memory.text.limits import one_line
from review.models import Item

SUMMARY = 160
ROWS_BYTES = 2_100
BYTES = ROWS_BYTES + 500
"""The most that the rows and their note add to an answer."""

LOG_AGAIN = (
    "If this overturns one of them, repeat this call with replaces=ID. "
    "If the user must choose, repeat it with conflicts_with=ID. Otherwise do nothing."
)


def read(call: Call, values: dict[str, Any], receipt: Receipt) -> Reply:
    """Return the keys for the answer to a `log_work` call with these arguments, which was saved or held."""
    change = receipt.change
    project = Project.objects.visible_to(call.actor).filter(pk=change.project_id or 0).first()
    is_held = change.record_type == Item.type_name()
    # A retry can come after the user has decided the item, and then there is nothing to add to it.
    if project is None or (is_held and not Item.objects.pending().filter(pk=change.record_id).exists()):
        return Reply({})
    known = [values.get("replaces"), None if is_held else change.record_id]
    if values.get("conflicts_with_type", Kind.DECISION) == Kind.DECISION:
        known.append(values.get("conflicts_with"))
    found = related.decisions(project, values["summary"], values.get("details", ""), leaving_out=[*filter(None, known)])
    rows = answers.within(map(row, found), ROWS_BYTES)
    if not rows:
        return Reply({})
    # A held decision has no id to link from, and the smallest set of tools has none that links.
    can_link = not is_held and call.profile != "core"
    body: answers.Row = {
        "related": rows,
        "related_note": _how_to_link(project, change.record_id) if can_link else LOG_AGAIN,
    }
    return Reply(body, read=answers.references(Kind.DECISION, rows))


def row(decision: Record) -> answers.Row:
    return {"id": decision.number, "summary": one_line(decision.summary, SUMMARY)}


def _how_to_link(project: Project, decision: int | None) -> str:
    def link(action: str, **more: str) -> str:
        written = format_call("manage_links", action=action, project=f"#{project.pk}", **more, item_id=decision)
        return f"{written[:-1]}, target_id=ID)"

    return (
        f"If this overturns one of them: {link('add', link_type='supersedes')}. "
        f"If the user must choose: {link('flag_conflict', topic='...')}. Otherwise do nothing."
    )
