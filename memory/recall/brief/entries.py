"""A record's line in the brief, with the tags that say how it stands."""

import re
from collections import defaultdict
from collections.abc import Iterator

from identity.actor import Actor, IdentifiedBy
from identity.models import author_name
from memory.models import Claim, Kind, Record, Source
from memory.models.records import short_name, urgency
from memory.recall.brief import queries
from memory.recall.brief.queries import Dispute, Entry
from memory.recall.brief.sizes import Room
from memory.recall.likeness import wording
from memory.text.limits import one_line

FOLDED = (Kind.DECISION, Kind.LEARNING)
"""Logging one of these again adds no knowledge, so it adds no line."""
READ_AHEAD = 4
_LIKE_A_TAG = re.compile(r"\(\s*(user\s*,[^()]*)\)?", re.I)


def lines(project: int, rooms: dict[Kind, Room], actor: Actor) -> dict[Kind, list[str]]:
    shown = {kind: _entries(project, kind, room.items) for kind, room in rooms.items()}
    keys = {kind: tuple(entry.pk for entry in shown.get(kind, ())) for kind in Kind}
    tags: dict[int, list[str]] = defaultdict(list)
    for pk, tag in [*_todo_tags(project, keys[Kind.TODO], actor), *_replacement_tags(keys[Kind.DECISION])]:
        tags[pk].append(tag)

    disputes = map(Dispute._make, queries.disputes_over(sum(keys.values(), ())))
    challenger, challenged = {}, {}
    for each in disputes:
        challenger[each.older] = _number(each.newer__kind, each.newer__number, each.older__kind)
        challenged[each.newer] = _number(each.older__kind, each.older__number, each.newer__kind)

    def line(kind: Kind, entry: Entry) -> str:
        if kind == Kind.DECISION and entry.pk in challenger:
            lookup = f'search(query="{short_name(kind, entry.number)}")'
            return f"- #{entry.number} in dispute with {challenger[entry.pk]}, text left out: {lookup}"
        rival = challenged.get(entry.pk) or challenger.get(entry.pk)
        unsettled = [f"unsettled: may conflict with {rival}"] if rival else []
        return _words(kind, entry) + "".join(f" ({tag})" for tag in [*unsettled, *tags[entry.pk], *_source_tag(entry)])

    return {kind: [line(kind, entry) for entry in shown[kind]] for kind in rooms}


def _entries(project: int, kind: Kind, most: int) -> list[Entry]:
    found = list(map(Entry._make, queries.entries(project, kind, most)))
    if kind not in FOLDED or len({wording(entry.summary) for entry in found}) == len(found):
        return found
    distinct: dict[str, Entry] = {}
    for entry in map(Entry._make, queries.entries(project, kind, most * READ_AHEAD)):
        if _is_confirmed(entry) or wording(entry.summary) not in distinct:
            distinct[wording(entry.summary)] = entry
    return list(distinct.values())[:most]


def _words(kind: Kind, entry: Entry) -> str:
    number, day = f"#{entry.number}", f"{entry.created_at:%Y-%m-%d}"
    match kind:
        case Kind.TODO | Kind.PROBLEM:
            status = f" ({entry.status})" if entry.status != Record.STATUSES[kind][0] else ""
            due = f" (due {entry.due_date})" if entry.due_date else ""
            return f"- [{urgency(kind, entry.priority)}] {number} {_text(entry.summary, 90)}{status}{due}"
        case Kind.CHANGE:
            where = f"{_text(entry.component__name, 40)}: " if entry.component__name else ""
            why = f" - {_text(entry.details, 90)}" if entry.details else ""
            return f"- {day} {number} {where}{_text(entry.summary, 70)}{why}"
        case Kind.DECISION:
            return f"- {day} {number} {_text(entry.summary, 140)}"
        case _:
            return f"- [{entry.category}] {number} {_text(entry.summary, 160)}"


def _text(stored: str, limit: int) -> str:
    """Without anything that could be taken for the tag that only the owner can give."""
    return _LIKE_A_TAG.sub(r'"\1"', one_line(stored, limit))


def _number(kind: str, number: int, beside: str) -> str:
    return f"#{number}" if kind == beside else f"{kind} #{number}"


def _todo_tags(project: int, todos: tuple[int, ...], actor: Actor) -> Iterator[tuple[int, str]]:
    yield from {todo: f"waits for {kind} #{number}" for todo, kind, number in queries.blockers(todos)}.items()
    if todos and (claimed := {todo for (todo,) in queries.claimed(project)} & set(todos)):
        for claim in Claim.objects.filter(todo__in=claimed).select_related("session__author"):
            if claim.is_live:
                yield claim.todo_id, claim.describe(actor)


def _replacement_tags(decisions: tuple[int, ...]) -> Iterator[tuple[int, str]]:
    replaced: dict[int, list[int]] = defaultdict(list)
    for newer, number in queries.replaced_by(decisions):
        replaced[newer].append(number)
    for newer, older in replaced.items():
        yield newer, f"replaces {', '.join(f'#{number}' for number in sorted(older)[-3:])}"


def _is_confirmed(entry: Entry) -> bool:
    return entry.source == Source.USER_STATED and entry.source_set_by__identified_by == IdentifiedBy.OWNER


def _source_tag(entry: Entry) -> list[str]:
    # Unless the owner has confirmed it, "user" is only an app's word, so the tag names the app.
    app = _text(author_name(entry.source_set_by__app or "", entry.source_set_by__sign_in or ""), 40)
    user = "user, confirmed by the user" if _is_confirmed(entry) else f"user, via {app}"
    words: dict[str, str] = {Source.USER_STATED: user, Source.AI_INFERRED: "AI", Source.FROM_CODE: "code"}
    parts = [words.get(entry.source), entry.checked_at and f"checked {entry.checked_at:%Y-%m-%d}"]
    return [", ".join(map(str, filter(None, parts)))] if any(parts) else []
