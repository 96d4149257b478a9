"""What a card's page draws."""

from django.utils import timezone

from flowstate_site.mcp.wording.answers import Row
from identity.actor import Actor
from memory.models import Conflict, Record
from memory.models.records import short_name
from memory.text.limits import one_line, shorten
from review import descriptions, kinds, summaries
from review.descriptions import Description
from review.kinds import conflicts
from review.models import Item, ItemKind

TEXT, DETAILS = 500, 600
RECORDS = 12


def card(description: Description, reader: Actor, *, link: str, locked: str) -> Row:
    item = description.item
    common = {
        "item_id": item.pk,
        "project": item.project.name,
        "project_id": item.project_id,
        "resolved": not item.is_pending,
        "detail": item.outcome or descriptions.why_outdated(item, reader),
        "decide_here": item.is_pending and not locked,
        "locked_note": locked,
    }
    if item.conflict:
        return common | _conflict(item.conflict) | {"review_url": link}
    return common | _review(description, reader) | {"link": link}


def _conflict(conflict: Conflict) -> Row:
    noun = "Disagreement" if conflict.is_disagreement else "Possible conflict"
    headline = f"{noun}: {one_line(conflict.topic, 80) or conflict.title}"
    return {"headline": headline, "sides": [_side("A", conflict.older), _side("B", conflict.newer)]}


def _side(mark: str, record: Record) -> Row:
    return {
        "mark": mark,
        "name": short_name(record.kind, record.number),
        "who": conflicts.describe_author(record.author),
        "when": f"{timezone.localtime(record.created_at):%Y-%m-%d %H:%M}",
        "when_utc": record.created_at,
        "claim": shorten(record.summary, TEXT),
        "evidence": record.evidence,
    }


def _review(description: Description, reader: Actor) -> Row:
    item = description.item
    handler = kinds.handler_for(item)
    title = descriptions.headline(item)
    facts = "\n".join(f"{label}: {text}" for label, text in description.beyond_title)
    is_summary = item.kind == ItemKind.SESSION_SUMMARY
    return {
        "kind": item.kind,
        "kind_label": item.get_kind_display(),
        "title": one_line(title, 120),
        "text": shorten(title, TEXT),
        "details": "" if is_summary else shorten(facts, DETAILS),
        "is_shortened": len(title) > TEXT or (len(facts) > DETAILS and not is_summary),
        "does": handler.effect(item),
        "who": one_line(str(item.author), 60),
        "when": f"{timezone.localtime(item.created_at):%Y-%m-%d %H:%M}",
        "approve_label": handler.labels(item).approve,
        "reject_label": handler.labels(item).reject,
        **(_records(item, reader) if is_summary else {}),
    }


def _records(item: Item, reader: Actor) -> Row:
    listed = summaries.records(item, reader)
    shown = [
        {
            "record": entry.name,
            "text": one_line(entry.row.title, 120) if entry.row else "",
            "state": entry.state,
            "verbs": entry.verbs,
        }
        for entry in listed[:RECORDS]
    ]
    return {"records": shown, "is_shortened": len(listed) > RECORDS}
