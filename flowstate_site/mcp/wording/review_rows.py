"""How the queue, and what comes of it, looks in an answer."""

import json
from collections.abc import Iterable, Mapping

from django.utils.text import get_text_list

from flowstate_site.mcp.calls import Call, format_call
from flowstate_site.mcp.wording import answers, rows
from flowstate_site.mcp.wording.answers import Row
from identity.actor import Actor
from memory.journal.changes import UNNAMED_TYPES
from memory.models import Journaled, Project
from memory.text import limits
from memory.text.counts import describe_counts
from memory.text.limits import one_line
from memory.work.deletes import IN_THE_BACKGROUND, Deleted
from review import descriptions, kinds, policy, summaries
from review.conflicts import Reconciled
from review.decisions import Decided
from review.descriptions import Description
from review.kinds import deletes, edits
from review.kinds.base import Aftermath
from review.models import Item, ItemKind, Route
from review.models.items import ALL_SUMMARIES, ItemQuerySet
from review.queue import Queued

LINE = 160
CARD_CHARACTERS, CARDS_BYTES = 1_500, 3_500
PART_BYTES = 3_000
"""The room for each list that is shown beside an item or a record."""
FOLDS_BYTES = 1_500
MOST_PAIRS = 20
QUOTE_BYTES = 2_500

# The gate adds the link to the review page, and the call for a card, to every answer that has `how_to_decide`.
HOW_TO_DECIDE = 'The user decides with manage_review(action="walk"), or with `flowstate review` in their terminal.'
DONT_APPROVE = "Do not decide it yourself, and do not wait for it: tell the user, and carry on."


def line(item: Item) -> str:
    again = f", asked {item.repeats + 1} times" if item.repeats else ""
    status = "" if item.is_pending else f", {item.status}"
    head = f"#{item.pk} ({one_line(item.project.name, 40)}, {item.kind}{status}{again}): "
    weighty_kinds = (ItemKind.DELETE, ItemKind.CLEANUP, ItemKind.OUTDATED, ItemKind.SESSION_SUMMARY)
    is_weighty = item.conflict_id or item.kind in weighty_kinds
    return one_line(head + descriptions.title(item), LINE * 2 if is_weighty else LINE)


def page(call: Call, items: ItemQuerySet, *, after: int, limit: int, room: int) -> Row:
    """Return the oldest items `after` an id. An offset would skip some, as items leave the list when decided."""
    found = list(items.filter(pk__gt=after).for_display().order_by("pk")[: limit + 1])
    lines = answers.within(map(line, found[:limit]), room)
    shown = found[: len(lines)]
    total = items.count()
    body: Row = {"records_are": answers.RECORDS_ARE, "items": lines, "count": len(lines), "total": total}
    if len(found) > len(shown):
        body |= {"showing": f"{len(shown)} of {total}", "next_page": call.again(after=shown[-1].pk)}
    if groups := items.pending().groups():
        body["groups"] = dict(list(groups.items())[:10])
    return body | cards(shown, call.actor)


def folded_summaries(call: Call, project: Project | None) -> Row:
    """Return a row for each project that has session summaries, with the call that lists them."""
    folds = (
        {
            "project": one_line(fold.newest.project.name, 40),
            "count": fold.size,
            "latest": one_line(fold.line, LINE),
            "list": format_call(
                "manage_review", action="list", project=f"#{fold.newest.project_id}", group=ALL_SUMMARIES
            ),
        }
        for fold in summaries.folds(call.actor, project)
    )
    return answers.non_empty(session_summaries=answers.within(folds, FOLDS_BYTES))


def guidance(item: Item) -> Row:
    is_ordinary = Route.CHAT in kinds.routes(item)
    how = HOW_TO_DECIDE if is_ordinary else f"Only the user can decide it, with {policy.how_to_decide(item)}."
    return {"how_to_decide": how, "dont_approve": DONT_APPROVE}


def held(queued: Queued) -> Row:
    item = queued.item
    note = "The same already waits for the user's review." if queued.is_repeat else "It waits for the user's review."
    body = {"queued_for_review": item.pk, "kind": item.kind, "project_id": item.project_id}
    if item.kind != ItemKind.REPLACEMENT:
        note += " Until then it is in no brief or search."
    if item.kind == ItemKind.REPLACEMENT or item.payload.get("replaces"):
        note += " The decision that it would replace stays in force, so keep to that."
    return {**body, "note": note, **guidance(item)}


def held_edit(item: Item) -> Row:
    fields = get_text_list(item.payload["fields"], "and")
    note = f"The new {fields} will be saved once the user approves. Until then it stays as it is."
    return {"queued_for_review": item.pk, "note": note, **guidance(item)}


def requested(item: Item, actor: Actor) -> Row:
    """Describe a delete, or a change of mode, that waits."""
    body: Row = {f"{item.kind}_requested": item.pk, "status": item.status, "already_requested": item.repeats > 0}
    if item.kind == ItemKind.DELETE:
        body["would_delete"] = _would_delete(item, actor)
    return {**body, "next": "Nothing has been changed. It waits for the user's approval.", **guidance(item)}


def cards(items: Iterable[Item], actor: Actor) -> Row:
    open_ones = (item for item in items if item.kind == ItemKind.DISAGREEMENT and item.is_pending)
    texts = ({"review_item_id": item.pk, "text": as_text(Description.for_item(item, actor))} for item in open_ones)
    return answers.non_empty(conflict_cards=answers.within(texts, CARDS_BYTES))


def aftermath(after: Aftermath, actor: Actor) -> Row:
    """Describe what a write has led to: conflicts flagged or settled, and what was deleted."""
    alike = [
        answers.non_empty(
            decision_id=item.conflict.older.number,
            summary=one_line(item.conflict.older.summary, 120),
            same_component=item.conflict.is_disagreement,
            score=item.conflict.score,
            review_item_id=item.pk,
            on_card=True if item.kind == ItemKind.DISAGREEMENT else None,
        )
        for item in after.flagged
        if item.conflict and item.conflict.score
    ][:3]
    notes = list(after.notes)
    if alike:
        named = ", ".join(f"D{row['decision_id']}" for row in alike)
        notes.append(f"Possible conflict with {named}. Tell the user, who settles it.")
        notes.append("If this one replaces that, add a supersedes link with manage_links.")
    body = answers.non_empty(possible_conflicts=alike) | cards(after.flagged, actor) | reconciled(after.reconciled)
    body |= answers.non_empty(how_to_decide=HOW_TO_DECIDE if after.flagged else "", note=" ".join(notes))
    return body | deleted(after.deleted) if after.deleted else body


def reconciled(result: Reconciled) -> Row:
    body = answers.non_empty(resolved_conflicts=result.closed[:MOST_PAIRS])
    if result.reopen:
        pairs = result.revived[:MOST_PAIRS]
        body["reopen_question"] = {"item_id": result.reopen.pk, "queued": result.is_new_question, "pairs": pairs}
    return body


def deleted(done: Deleted) -> Row:
    row = done.row
    along = {name: count for name, count in done.along.items() if name not in UNNAMED_TYPES}
    what = _with_dependants(row, along) | {"changed_rows": len(done.detached)}
    revived = [other.reference for other, field in done.detached if field == "replaced_by_id"][:5]
    note = f"Deleted {row.reference}, with {describe_counts(along)}." if along else f"Deleted {row.reference}."
    if not done.is_finished:
        note = f"Deleting {row.reference}, with {describe_counts(along)}. {IN_THE_BACKGROUND}"
    if revived:
        note += f" No longer replaced: {', '.join(revived)}."
    body = {"deleted": what, "edit_id": done.receipt.change.code}
    if done.receipt.change.author.is_owner:
        note += " Only the user can bring it back, on their pages."
    else:
        body["undo"] = done.receipt.change.undo_call
        note += f" To bring it all back: {body['undo']}"
    return {**body, "safety_copy": done.safety_copy.name, "note": note}


def decided(done: Decided, actor: Actor, *, edited: bool = False) -> Row:
    item, outcome = done.item, done.outcome
    if item.status == Item.Status.REJECTED:
        body = {"rejected": item.pk, "kind": item.kind, "reason": item.reason, "note": outcome.message}
        return body | {"dismissed": True} if item.kind == ItemKind.DISAGREEMENT else body
    row = outcome.row or item
    after = aftermath(done.aftermath, actor)
    note = after["note"] if done.aftermath.deleted else f"{outcome.message} {after.get('note', '')}".strip()
    body = {"approved": item.pk, "kind": item.kind, "edited": edited}
    body["record"] = {"table": row.record_type, "id": row.record_id}
    if outcome.safety_copy:
        body["safety_copy"] = outcome.safety_copy.name
    return body | after | {"note": note}


def decision(item: Item) -> Row:
    """Describe how an item was decided."""
    return answers.non_empty(
        item_id=item.pk,
        kind=item.kind,
        status=item.status,
        decided_at=item.decided_at,
        decided_by=one_line(str(item.decided_by), 60) if item.decided_by else None,
        via=item.route,
        user_request=_shorten_quote(item.user_request),
        reason=_shorten_quote(item.reason),
        outcome=item.outcome,
    )


def in_full(item: Item, call: Call, offset: int) -> Row:
    beside = _by_kind(item, call.actor) | answers.non_empty(out_of_date=descriptions.why_outdated(item, call.actor))
    # A merge's payload only points into the journal, and `both_sides` says what is there.
    payload = json.dumps(item.payload, ensure_ascii=False) if item.payload and item.kind != ItemKind.MERGE else ""
    shown = answers.non_empty(
        id=item.pk,
        project=item.project.name,
        project_id=item.project_id,
        summary=item.summary or one_line(descriptions.title(item), 300),
        details=item.details,
        payload=payload if answers.size(payload) <= PART_BYTES else "",
        group=item.group,
        repeats=item.repeats or None,
        created_at=item.created_at,
        **rows.author(item.author),
    )
    shown |= {key: value for key, value in decision(item).items() if key not in ("item_id", "via")}
    shown |= answers.non_empty(decided_via=item.route)
    shown, following = rows.fit_text(shown, "details", offset, answers.ROWS_BYTES - answers.size(beside))
    note = f"Approving: {kinds.handler_for(item).effect(item)}" if item.is_pending else item.outcome
    more = answers.non_empty(next_page=call.again(offset=following) if following else None)
    return {"item": shown, **beside, **more, "note": note, **(guidance(item) if item.is_pending else {})}


def _shorten_quote(quote: str) -> str:
    """Shorten a quote in a script of many bytes a letter, where two of them would leave no room for the item."""
    while answers.size(quote) > QUOTE_BYTES:
        quote = limits.shorten(quote, len(quote) * 9 // 10)
    return quote


def _by_kind(item: Item, actor: Actor) -> Row:
    if item.kind == ItemKind.DELETE:
        return answers.non_empty(would_delete=_would_delete(item, actor))
    if item.kind == ItemKind.EDIT and item.is_pending:
        pairs = edits.differences(item).items()
        return {
            "would_change": {name: {"old": one_line(old, 150), "new": one_line(new, 150)} for name, (old, new) in pairs}
        }
    if item.kind == ItemKind.SESSION_SUMMARY:
        listed = summaries.records(item, actor)
        texts = (f"{entry.name} {one_line(entry.row.title, 100) if entry.row else ''}".strip() for entry in listed)
        saved = answers.within(texts, PART_BYTES)[:60]
        states = {entry.name: entry.state for entry in listed[: len(saved)]}
        return {"saved_records": saved, "record_states": states, "records_total": len(listed)}
    if item.kind == ItemKind.MERGE:
        return {"both_sides": as_text(Description.for_item(item, actor))}
    return {"conflict_card": as_text(Description.for_item(item, actor))} if item.conflict_id else {}


def as_text(description: Description, room: int = CARDS_BYTES) -> str:
    most = CARD_CHARACTERS
    while True:
        text = description.as_text(most=most)
        if answers.size(text) <= room - 100 or most <= 100:
            return text
        most //= 2


def _with_dependants(row: Journaled, counts: Mapping[str, int]) -> Row:
    dependants = {f"{name}s": count for name, count in counts.items()}
    return {"record_type": row.record_type, "id": row.record_id, "title": one_line(row.title, 120), "with": dependants}


def _would_delete(item: Item, actor: Actor) -> Row | None:
    preview = deletes.preview(item, actor)
    if preview is None:
        return None
    root, *others = preview.rows
    named = (f"{row.reference} {one_line(row.title, 80)}" for row in others[: deletes.CHILDREN])
    children = answers.within(named, PART_BYTES)
    texts = {name: one_line(str(getattr(root, name, "")), 200) for name in ("details", "description", "status")}
    return {
        **_with_dependants(root, preview.counts),
        "project": item.project.name,
        "fields": answers.non_empty(**texts),
        "children": children,
        **answers.non_empty(children_more=sum(preview.counts.values()) - len(children) or None),
    }
