"""The review queue, the conflicts, and the owner's settings."""

import re
from collections.abc import Iterator
from typing import Any
from uuid import uuid5

from memory.models import Category, Conflict, Kind, Priority, Record, Source
from memory.models.records import PRIORITIES
from memory.text import evidence, limits
from review.imports.flowstate2.context import NAMESPACE, TABLES, Context
from review.imports.flowstate2.database import Row, as_number, pairs_in
from review.kinds.older import UNPLACED

ROUTES = {"popup": "popup", "terminal": "terminal", "card": "card", "chat": "chat", "agent": "chat"}
ENDINGS = {"open": "open", "resolved_replaced": "replaced", "kept_a": "settled", "kept_b": "settled"}
MODES = ("off", "auto_only", "types", "everything")


def convert_item(context: Context, row: Row) -> Any:
    kind = row.text("kind")
    is_pending = row.choice("status", ("approved", "rejected")) == ""
    if kind in ("conflict", "disagreement", "reopen_conflict"):
        return None  # `conflicts` makes these items.
    fields = _proposal_fields(context, kind, row)
    if not fields and is_pending:
        fields = _request_fields(context, kind, row.object("payload"))
    if fields is None:
        context.left_out["questions that no longer stand" if is_pending else "answered questions about records"] += 1
        return None
    new = context.build(row, as_type="review_item", from_table="review_items", kind=kind, **fields)
    new.project_id = context.project(row.number("project_id"), row)
    new.author_id = context.author(row, "source")
    if kind == "setting" and row.object("payload")["scope"] == "install":
        new.project_id = context.everywhere()
    new.fold = new.uuid.hex
    if not is_pending:
        new.status = row.text("status").strip().lower()
        new.decided_at = new.updated_at = row.time("decided_at") or new.created_at
        new.user_request, new.reason = row.text("user_request"), row.text("reject_reason")
        approvals = context.old.where("approval_log", item_id=new.pk)
        path = approvals[-1].text("path") if approvals else ""
        if row.text("decided_by").startswith("flowstate") or path == "automatic":
            new.route = "automatic"
        else:
            new.decided_by_id = context.author(row, "decided_by", prefix="decided_")
            new.route = ROUTES.get(path, "page" if path or not new.user_request else "chat")
    return new


def conflicts(context: Context) -> Iterator[Any]:
    """Yield the conflicts, and a review item for each open one. A card replaces an earlier flag on the same pair."""
    old = context.old
    seen = set()
    cards = sorted(old.rows("conflict_cards"), key=lambda card: (card["status"] != "open", -(card.number("id") or 0)))
    sides = [("conflict_cards", card, (card["a_type"], card["a_id"]), (card["b_type"], card["b_id"])) for card in cards]
    sides += [
        ("decision_conflicts", flag, (Kind.DECISION, flag["old_id"]), (Kind.DECISION, flag["new_id"]))
        for flag in old.rows("decision_conflicts")
    ]
    for table, row, *pair in sides:
        older, newer = (context.record_key(*side) for side in pair)
        exist = all(old.live(TABLES.get(str(kind), ""), as_number(number)) for kind, number in pair)
        if not exist or older == newer or frozenset((older, newer)) in seen:
            continue
        seen.add(frozenset((older, newer)))
        new = context.build(
            row,
            as_type="conflict",
            from_table=table,
            id=len(seen),
            older_id=older,
            newer_id=newer,
            topic=row.text("topic"),
        )
        new.project_id = context.project(row.number("project_id"), row)
        new.author_id = context.author(row)
        new.status = ENDINGS.get(row.text("status") or "open", Conflict.Status.COMPATIBLE)
        new.is_disagreement = table == "conflict_cards" or bool(row["confirmed_at"])
        new.score = row["score"] if isinstance(row["score"], int | float) else None
        yield new
        if new.status == Conflict.Status.OPEN:
            kind = "disagreement" if new.is_disagreement else "conflict"
            asked = old.live("review_items", row.number("review_item_id"))
            key = asked["id"] if asked["kind"] in ("conflict", "disagreement") and table == "conflict_cards" else None
            question = context.build(
                row, as_type="review_item", from_table=table, id=key or context.unused_id("review_items"), kind=kind
            )
            question.uuid = uuid5(new.uuid, "question")
            question.fold = f"{kind}:{new.pk}"
            question.conflict_id = new.pk
            question.project_id, question.author_id = new.project_id, new.author_id
            yield question


def settings(context: Context) -> Iterator[Any]:
    """Yield the review settings of the whole install, whose id is None here, and of each project that has its own."""
    old = context.old
    chosen = {row.text("key"): row for row in old.rows("approval_settings")}
    modes = {row.text("scope"): row for row in old.rows("review_settings")}
    for key in [None, *(project.number("id") for project in old.rows("projects"))]:
        mode = modes.get(f"project:{key}" if key else "install", Row())
        switch = chosen.get(f"approvals:project:{key}" if key else "approvals", Row())
        if mode or switch:
            project_id = key or context.everywhere()
            uuid = uuid5(context.uuid("projects", key), "setting")
            new = context.build(
                mode or switch,
                as_type="setting",
                from_table="",
                time_column="updated_at",
                id=project_id,
                uuid=uuid,
                project_id=project_id,
            )
            new.mode = mode.choice("mode", MODES)
            new.approvals = (switch["value"] == "on") if switch else None
            new.kinds = [kind for kind in Kind.values if kind in mode.texts("kinds") and new.mode == "types"]
            if new.mode:
                new.mode_set_at = new.created_at
                new.mode_set_by_id = context.author(mode, "updated_by")
            yield new


def trusted_apps(context: Context) -> Iterator[Any]:
    """Yield the apps that may show dialogs and cards. Leave sign-ins out: a new credential could take their name."""
    chosen = {row.text("key"): row for row in context.old.rows("approval_settings")}
    apps = {}
    for noun, shows in (("popup", "popup"), ("card", "cards")):
        for verb in ("add", "remove"):
            row = chosen.get(f"{noun}_clients_{verb}", Row())
            for name in row.texts("value"):
                apps[shows, name.casefold()] = (row, verb == "add")
    for number, ((shows, name), (row, is_trusted)) in enumerate(apps.items(), 1):
        fields = {"shows": shows, "name": name, "is_sign_in": False, "is_trusted": is_trusted}
        uuid = uuid5(NAMESPACE, f"{shows}/{name}")
        yield context.build(
            row,
            as_type="trusted_app",
            from_table="",
            time_column="updated_at",
            id=number,
            uuid=uuid,
            project_id=context.everywhere(),
            **fields,
        )


def _proposal_fields(context: Context, kind: str, row: Row) -> dict[str, Any] | None:
    """Return the fields of an item that carries its own words, or None for any other kind."""
    payload = row.object("payload")
    summary = row.text("summary").strip() or "(no text)"
    if kind in Kind.values:
        return {"summary": summary, "details": row.text("details"), "payload": _draft_payload(payload)}
    if kind == "handoff":
        return {"summary": payload.text("where_i_was") or summary, "details": payload.text("next_step")}
    if kind == "session_summary" and context.old.live("sessions", row.number("session_id")):
        return {
            "summary": re.sub(r"^\[auto[^\]]*\]\s*", "", summary) or summary,
            "details": row.text("details"),
            "session_id": row.number("session_id"),
        }
    if kind == "rule" and payload["action"] != "remove":
        return {"summary": payload.text("rule") or summary}
    if kind == "rule" and context.old.live("project_rules", payload.number("rule_id")):
        return {"rule_id": payload.number("rule_id"), "details": payload.text("user_request")}
    return None


def _draft_payload(payload: Row) -> dict[str, object]:
    opposed = payload.number("conflicts_with")
    opposed_kind = payload.choice("conflicts_with_type", Kind.values, Kind.DECISION)
    shown = payload.json("evidence")
    snippets = [_snippet(value) for value in shown] if isinstance(shown, list) else []
    draft = {
        "priority": int(PRIORITIES.get(payload.text("priority"), Priority.NORMAL)),
        "category": str(payload.choice("category", Category.values, Category.OTHER)),
        "component": limits.one_line(payload.text("component"), limits.NAME),
        "source": payload.choice("source", Source.values),
        "replaces": payload.number("replaces"),
        "evidence": snippets,
        "conflicts_with": [str(opposed_kind), opposed] if opposed else None,
        "topic": limits.one_line(payload.text("topic"), limits.TOPIC),
    }
    return {name: value for name, value in draft.items() if value}


def _snippet(value: object) -> evidence.Snippet:
    if isinstance(value, dict):
        return evidence.Snippet(label=Row(value).text("label"), excerpt=Row(value).text("excerpt"))
    return evidence.Snippet(label="output", excerpt=str(value).removeprefix("output: "))


def _request_fields(context: Context, kind: str, payload: Row) -> dict[str, Any] | None:
    """Return the fields of an item that asks about something stored. `pending_requests` later completes it."""
    if kind == "setting":
        return {
            "payload": {"mode": payload.choice("mode", MODES), "kinds": []},
            "details": payload.text("user_request"),
            "basis": UNPLACED,
        }
    listed = payload.json("records")
    if not isinstance(listed, list):
        listed = [payload.json("record") or [payload["record_type"], payload["record_id"]]]
    named = pairs_in(listed)
    if not named or not all(context.old.live(TABLES.get(name, ""), number) for name, number in named):
        return None
    asked: dict[str, Any] = {"record_type": named[-1][0], "record_id": named[-1][1]}
    fields: dict[str, Any] = {"payload": asked, "basis": UNPLACED}
    if kind == "cleanup":
        asked |= {"flaw": payload.text("type"), "original": named[0][1] if len(named) > 1 else None}
        fields["target_id"] = payload.number("target_project_id")
    elif kind == "edit":
        changes = payload.object("set")
        fields["summary"] = changes.text("title") or changes.text("insight")
        asked["status"] = changes.choice("status", Record.Status.values)
    return fields if kind in ("cleanup", "edit", "delete", "source") else None
