"""The review queue, the conflicts, and the owner's settings."""

import re
from collections.abc import Iterator
from typing import Any
from uuid import uuid5

from memory.models import Category, Conflict, Kind, Priority, Record, Source
from memory.models.records import PRIORITIES
from memory.text import evidence, limits
from review.imports.flowstate2.context import NAMESPACE, TABLES, Context
from review.imports.flowstate2.old import Row, as_number
from review.kinds.older import UNPLACED

ROUTES = {"popup": "popup", "terminal": "terminal", "card": "card", "chat": "chat", "agent": "chat"}
ENDINGS = {"open": "open", "resolved_replaced": "replaced", "kept_a": "settled", "kept_b": "settled"}
MODES = ("off", "auto_only", "types", "everything")


def item(context: Context, row: Row) -> Any:
    kind, is_pending = row.text("kind"), row.choice("status", ("approved", "rejected")) == ""
    if kind in ("conflict", "disagreement", "reopen_conflict"):
        return None  # These follow from the conflicts themselves.
    fields = _proposal(context, kind, row) or (_request(context, kind, row.object("payload")) if is_pending else None)
    if fields is None:
        context.left_out[
            f"{'questions that no longer stand' if is_pending else 'answered questions about records'}"
        ] += 1
        return None
    made = context.row("review_item", "review_items", row, kind=kind, **fields)
    made.project_id, made.author_id = context.project(row.number("project_id"), row), context.author(row, "source")
    if kind == "setting" and row.object("payload")["scope"] == "install":
        made.project_id = context.everywhere()
    made.fold = made.uuid.hex
    if not is_pending:
        made.status, made.decided_at = row.text("status").strip().lower(), row.time("decided_at") or made.created_at
        made.user_request, made.reason, made.updated_at = (
            row.text("user_request"),
            row.text("reject_reason"),
            made.decided_at,
        )
        path = next((each.text("path") for each in context.old.where("approval_log", item_id=made.pk)[-1:]), "")
        if row.text("decided_by").startswith("flowstate") or path == "automatic":
            made.route = "automatic"
        else:
            made.decided_by_id = context.author(row, "decided_by", prefix="decided_")
            made.route = ROUTES.get(path, "page" if path or not made.user_request else "chat")
    return made


def conflicts(context: Context) -> Iterator[Any]:
    """Each with its question, if it is open. A card takes the place of an earlier flag on the same pair."""
    old, seen = context.old, set()
    cards = sorted(old.rows("conflict_cards"), key=lambda card: (card["status"] != "open", -(card.number("id") or 0)))
    sides = [("conflict_cards", card, (card["a_type"], card["a_id"]), (card["b_type"], card["b_id"])) for card in cards]
    sides += [
        ("decision_conflicts", flag, (Kind.DECISION, flag["old_id"]), (Kind.DECISION, flag["new_id"]))
        for flag in old.rows("decision_conflicts")
    ]
    for table, row, *pair in sides:
        older, newer = (context.record(*side) for side in pair)
        exist = all(old.live(TABLES.get(str(kind), ""), as_number(number)) for kind, number in pair)
        if not exist or older == newer or frozenset((older, newer)) in seen:
            continue
        seen.add(frozenset((older, newer)))
        made = context.row(
            "conflict", table, row, id=len(seen), older_id=older, newer_id=newer, topic=row.text("topic")
        )
        made.project_id, made.author_id = context.project(row.number("project_id"), row), context.author(row)
        made.status = ENDINGS.get(row.text("status") or "open", Conflict.Status.COMPATIBLE)
        made.is_disagreement = table == "conflict_cards" or bool(row["confirmed_at"])
        made.score = row["score"] if isinstance(row["score"], int | float) else None
        yield made
        if made.status == Conflict.Status.OPEN:
            kind = "disagreement" if made.is_disagreement else "conflict"
            asked = old.live("review_items", row.number("review_item_id"))
            key = asked["id"] if asked["kind"] in ("conflict", "disagreement") and table == "conflict_cards" else None
            question = context.row("review_item", table, row, id=key or context.spare("review_items"), kind=kind)
            question.uuid, question.fold, question.conflict_id = (
                uuid5(made.uuid, "question"),
                f"{kind}:{made.pk}",
                made.pk,
            )
            question.project_id, question.author_id = made.project_id, made.author_id
            yield question


def settings(context: Context) -> Iterator[Any]:
    old = context.old
    chosen = {row.text("key"): row for row in old.rows("approval_settings")}
    modes = {row.text("scope"): row for row in old.rows("review_settings")}
    for key in [None, *(project.number("id") for project in old.rows("projects"))]:
        mode = modes.get(f"project:{key}" if key else "install", Row())
        switch = chosen.get(f"approvals:project:{key}" if key else "approvals", Row())
        if mode or switch:
            home, uuid = key or context.everywhere(), uuid5(context.uuid("projects", key), "setting")
            made = context.row("setting", "", mode or switch, at="updated_at", id=home, uuid=uuid, project_id=home)
            made.mode, made.approvals = mode.choice("mode", MODES), switch["value"] == "on" if switch else None
            made.kinds = [kind for kind in Kind.values if kind in mode.texts("kinds") and made.mode == "types"]
            if made.mode:
                made.mode_set_at, made.mode_set_by_id = made.created_at, context.author(mode, "updated_by")
            yield made
    # Not those of sign-ins: the credentials do not come over, and a new one could take such a name.
    lists = {
        (shows, verb): chosen.get(f"{noun}_clients_{verb}", Row())
        for noun, shows in (("popup", "popup"), ("card", "cards"))
        for verb in ("add", "remove")
    }
    words = {
        (shows, name.casefold()): (row, verb == "add")
        for (shows, verb), row in lists.items()
        for name in row.texts("value")
    }
    for number, ((shows, name), (row, is_trusted)) in enumerate(words.items(), 1):
        fields = {"shows": shows, "name": name, "is_sign_in": False, "is_trusted": is_trusted}
        uuid = uuid5(NAMESPACE, f"{shows}/{name}")
        yield context.row(
            "trusted_app", "", row, at="updated_at", id=number, uuid=uuid, project_id=context.everywhere(), **fields
        )


def _proposal(context: Context, kind: str, row: Row) -> dict[str, Any] | None:
    """For the kinds that carry their own words."""
    payload, summary = row.object("payload"), row.text("summary").strip() or "(no text)"
    if kind in Kind.values:
        return {"summary": summary, "details": row.text("details"), "payload": _draft(payload)}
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


def _draft(payload: Row) -> dict[str, object]:
    opposed = payload.number("conflicts_with"), payload.choice("conflicts_with_type", Kind.values, Kind.DECISION)
    shown = payload.json("evidence")
    snippets = [
        evidence.Snippet(label=Row(each).text("label"), excerpt=Row(each).text("excerpt"))
        if isinstance(each, dict)
        else evidence.Snippet(label="output", excerpt=str(each).removeprefix("output: "))
        for each in (shown if isinstance(shown, list) else [])
    ]
    draft = {
        "priority": int(PRIORITIES.get(payload.text("priority"), Priority.NORMAL)),
        "category": str(payload.choice("category", Category.values, Category.OTHER)),
        "component": limits.one_line(payload.text("component"), limits.NAME),
        "source": payload.choice("source", Source.values),
        "replaces": payload.number("replaces"),
        "evidence": snippets,
        "conflicts_with": opposed[0] and [str(opposed[1]), opposed[0]],
        "topic": limits.one_line(payload.text("topic"), limits.TOPIC),
    }
    return {name: value for name, value in draft.items() if value}


def _request(context: Context, kind: str, payload: Row) -> dict[str, Any] | None:
    """For the kinds that ask about something stored. `review.imports` puts them into today's form."""
    if kind == "setting":
        return {
            "payload": {"mode": payload.choice("mode", MODES), "kinds": []},
            "details": payload.text("user_request"),
            "basis": UNPLACED,
        }
    listed = payload.json("records")
    pairs = (
        listed
        if isinstance(listed, list)
        else [payload.json("record") or [payload["record_type"], payload["record_id"]]]
    )
    named = [(str(pair[0]), as_number(pair[1])) for pair in pairs if isinstance(pair, list) and len(pair) > 1]
    if not named or not all(context.old.live(TABLES.get(name, ""), number) for name, number in named):
        return None
    asked: dict[str, Any] = {"record_type": named[-1][0], "record_id": named[-1][1]}
    fields: dict[str, Any] = {"payload": asked, "basis": UNPLACED}
    if kind == "cleanup":
        asked |= {"flaw": payload.text("type"), "original": named[0][1] if len(named) > 1 else None}
        fields["target_id"] = payload.number("target_project_id")
    elif kind == "edit":
        wanted = payload.object("set")
        fields["summary"] = wanted.text("title") or wanted.text("insight")
        asked["status"] = wanted.choice("status", Record.Status.values)
    return fields if kind in ("cleanup", "edit", "delete", "source") else None
