"""A record's line in the brief, with the tags that say how it stands."""

import re
from collections import defaultdict
from collections.abc import Iterator

from identity.actor import Actor
from identity.models import author_name
from memory.models import Claim, Kind, Record, Source
from memory.models.records import short_name, urgency
from memory.recall import former_files
from memory.recall.brief import choice, queries
from memory.recall.brief.choice import Chosen
from memory.recall.brief.queries import Dispute, Entry
from memory.recall.former_files import Tied
from memory.text.limits import one_line

_LIKE_A_TAG = re.compile(r"\(\s*(user\s*,[^()]*)\)?", re.I)


def lines(
    project: int,
    shown: dict[Kind, list[Chosen]],
    actor: Actor,
    *,
    disputes_now: list[Dispute] | None = None,
    disputes_then: list[Dispute] | None = None,
    in_full: bool = False,
) -> dict[Kind, list[str]]:
    """With `disputes_then` the lines are of the past, and have none of the tags that are true only of today."""
    todos = tuple(each.entry.pk for each in shown.get(Kind.TODO, ()))
    tags: dict[int, list[str]] = defaultdict(list)
    disputes = disputes_then
    if disputes is None:
        disputes = choice.disputes_over(choice.keys(shown)) if disputes_now is None else disputes_now
        tags.update(former_files.labels(_tied(project, each.entry) for chosen in shown.values() for each in chosen))
        for pk, tag in [*_todo_tags(project, todos, actor), *_replacement_tags(shown.get(Kind.DECISION, []))]:
            tags[pk].append(tag)
    challenger, challenged = {}, {}
    for each in disputes:
        challenger[each.older] = _number(each.newer__kind, each.newer__number, each.older__kind)
        challenged[each.newer] = _number(each.older__kind, each.older__number, each.newer__kind)
        if each.older__kind == Kind.DECISION:  # Its pointer may find no room.
            challenged[each.newer] += f", {_lookup(each.older__number)}"

    def line(kind: Kind, chosen: Chosen) -> str:
        entry, repeats = chosen.entry, [f"logged {chosen.times} times"] * (chosen.times > 1)
        if kind == Kind.DECISION and entry.pk in challenger:
            return f"- #{entry.number} in dispute with {challenger[entry.pk]}, text left out: {_lookup(entry.number)}"
        rival = challenged.get(entry.pk) or challenger.get(entry.pk)
        unsettled = [f"unsettled: may conflict with {rival}"] if rival else []
        said = [*unsettled, *(_text(tag, 200) for tag in tags[entry.pk]), *repeats, *_source_tag(entry)]
        return (_in_full(kind, chosen) if in_full else _words(kind, entry)) + "".join(f" ({tag})" for tag in said)

    return {kind: [line(kind, each) for each in chosen] for kind, chosen in shown.items()}


def _lookup(decision: int) -> str:
    return f'search(query="{short_name(Kind.DECISION, decision)}")'


def _tied(project: int, entry: Entry) -> Tied:
    return Tied(entry.pk, project, f"{entry.summary} {entry.details}", entry.files, entry.unmerged_branch)


def _in_full(kind: Kind, chosen: Chosen) -> str:
    """For a focus, with the reason or the solution."""
    entry = chosen.entry
    summary = _text(entry.summary, 90 if kind == Kind.PROBLEM else 160)
    more = f" Solved: {_text(chosen.solution, 160)}" if chosen.solution else f" - {_text(entry.details, 110)}"
    return f"- {entry.created_at:%Y-%m-%d} #{entry.number} {summary}{more if chosen.solution or entry.details else ''}"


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


def _replacement_tags(decisions: list[Chosen]) -> Iterator[tuple[int, str]]:
    replaced: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for newer, kind, number, summary in sorted(queries.replaced_by(tuple(each.entry.pk for each in decisions))):
        if kind == Kind.DECISION:
            replaced[newer].append((number, summary))
    for entry in (each.entry for each in decisions if each.entry.pk in replaced):
        older = replaced[entry.pk][-3:]
        elsewhere = f", which still holds on other branches: {one_line(older[-1][1], 100)}" * bool(
            entry.unmerged_branch
        )
        yield entry.pk, f"replaces {', '.join(f'#{number}' for number, _ in older)}{elsewhere}"


def _source_tag(entry: Entry) -> list[str]:
    # Unless the owner has confirmed it, "user" is only an app's word, so the tag names the app.
    app = _text(author_name(entry.source_set_by__app or "", entry.source_set_by__sign_in or ""), 40)
    user = "user, confirmed by the user" if entry.is_confirmed else f"user, via {app}"
    words: dict[str, str] = {Source.USER_STATED: user, Source.AI_INFERRED: "AI", Source.FROM_CODE: "code"}
    parts = [words.get(entry.source), entry.checked_at and f"checked {entry.checked_at:%Y-%m-%d}"]
    return [", ".join(map(str, filter(None, parts)))] if any(parts) else []
