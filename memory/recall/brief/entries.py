"""A record's line in the brief, with the tags that say how it stands."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from identity.actor import Actor
from memory.models import Claim, Component, Kind, Record, Source
from memory.models.records import urgency
from memory.recall import missing_files, waiting
from memory.recall.brief import apps, queries
from memory.recall.brief.choice import Chosen
from memory.recall.brief.queries import Dispute, Entry
from memory.recall.brief.trimming import Item
from memory.recall.missing_files import CodeReferences
from memory.text import times
from memory.text.limits import one_line
from memory.text.quoting import Line

SUMMARY = {Kind.TODO: 90, Kind.PROBLEM: 90, Kind.CHANGE: 70, Kind.DECISION: 140, Kind.LEARNING: 160}
SOURCES: dict[str, str] = {Source.AI_INFERRED: "AI", Source.FROM_CODE: "code"}
MOST_NAMED = 3
OWNERS_LABEL = len("- 2026-10-19 #12 (user, confirmed by the user) | ")


class Tag(NamedTuple):
    """A tag on a record's line. Text that is not the record's own goes below it, out of reach of its labels."""

    label: str = ""
    below: tuple[Line, ...] = ()


Tags = dict[int, list[Tag]]


def conflict_tags(disputes: Iterable[Dispute]) -> Tags:
    rivals: dict[int, list[str]] = defaultdict(list)
    for dispute in disputes:
        rivals[dispute.older].append(_number(dispute.newer__kind, dispute.newer__number, dispute.older__kind))
        rivals[dispute.newer].append(_number(dispute.older__kind, dispute.older__number, dispute.newer__kind))
    tags: Tags = defaultdict(list)
    for pk, named in rivals.items():
        more = " and more" if len(named) > MOST_NAMED else ""
        tags[pk].append(Tag(f"unsettled: may conflict with {', '.join(named[-MOST_NAMED:])}{more}"))
    return tags


def current_tags(project: int, shown: Collection[Entry], disputes: Iterable[Dispute], actor: Actor) -> Tags:
    """Return all tags. A brief of the past has only those of conflicts, since the others are true only of today."""
    tags = conflict_tags(disputes)
    todos = tuple(entry.pk for entry in shown if entry.kind == Kind.TODO)
    decisions = [entry for entry in shown if entry.kind == Kind.DECISION]
    in_code = (
        CodeReferences(one.pk, project, f"{one.summary} {one.details}", one.files, one.unmerged_branch) for one in shown
    )
    for pk, labels in missing_files.labels(in_code).items():
        tags[pk].append(Tag(below=(Line("  Code", "; ".join(labels)),)))
    for pk, tag in [*_todo_tags(project, todos, actor), *_replacement_tags(decisions)]:
        tags[pk].append(tag)
    return tags


def make_item(chosen: Chosen, tags: Tags, *, in_full: bool = False, names_kind: bool = False) -> Item:
    """Make the record's lines. `in_full` is for a focus, and adds the reason or the solution."""
    entry = chosen.entry
    own_tags = [] if in_full else list(_status_tags(entry))
    own_tags += tags.get(entry.pk, ())
    if chosen.times > 1:
        own_tags.append(Tag(f"logged {chosen.times} times"))
    own_tags.append(_source_tag(entry))
    words, below = _full_text(chosen) if in_full else _short_text(entry)
    start = entry.kind if names_kind else _label_start(entry, in_full)
    label = f"- {start} #{entry.number}" + "".join(f" ({tag.label})" for tag in own_tags if tag.label)
    below += [line for tag in own_tags for line in tag.below]
    owners_length = len(words) + OWNERS_LABEL if chosen.goes_first else 0
    return Item(Line(label, words), *below, record=entry.pk, owners_length=owners_length)


def _label_start(entry: Entry, in_full: bool) -> str:
    if in_full or entry.kind in (Kind.CHANGE, Kind.DECISION):
        return times.day(entry.created_at)
    return f"[{entry.category if entry.kind == Kind.LEARNING else urgency(entry.kind, entry.priority)}]"


def _status_tags(entry: Entry) -> Iterator[Tag]:
    if entry.status and entry.status != Record.STATUSES[Kind(entry.kind)][0]:
        yield Tag(entry.status)
    if entry.due_date:
        yield Tag(f"due {entry.due_date}")


def _short_text(entry: Entry) -> tuple[str, list[Line]]:
    words = one_line(entry.summary, SUMMARY[Kind(entry.kind)])
    if entry.kind != Kind.CHANGE:
        return words, []
    if entry.details:
        words += f" - {one_line(entry.details, 90)}"
    if not entry.component__name or entry.component__name == Component.DEFAULT_NAME:
        return words, []
    component = one_line(entry.component__name, 40)
    # Any app can rename a component, and its words must not come under the user's label.
    if entry.source == Source.USER_STATED:
        return words, [Line("  Component", component)]
    return f"{component}: {words}", []


def _full_text(chosen: Chosen) -> tuple[str, list[Line]]:
    entry = chosen.entry
    summary = one_line(entry.summary, 90 if entry.kind == Kind.PROBLEM else 160)
    if chosen.solution:
        return summary, [Line("  Solved", one_line(chosen.solution, 160))]
    return f"{summary} - {one_line(entry.details, 110)}" if entry.details else summary, []


def _number(kind: str, number: int, beside: str) -> str:
    return f"#{number}" if kind == beside else f"{kind} #{number}"


def _todo_tags(project: int, todos: tuple[int, ...], actor: Actor) -> Iterator[tuple[int, Tag]]:
    waits = {
        todo: f"waits for {kind} #{number}" if actor.may_see(home) else "waits for other work"
        for todo, kind, number, home in queries.blockers(todos)
    }
    yield from ((todo, Tag(label)) for todo, label in waits.items())
    yield from ((todo, Tag(f"waits with {parent}")) for todo, parent in waiting.blocked_parents(todos, actor).items())
    claimed = {todo for (todo,) in queries.claimed(project) if todo in todos} if todos else set()
    if claimed:
        for claim in Claim.objects.filter(todo__in=claimed).select_related("session__author"):
            if claim.is_live:
                yield claim.todo_id, _claim_tag(claim, actor)


def _claim_tag(claim: Claim, reader: Actor) -> Tag:
    if claim.is_held_by(reader):
        return Tag(f"claimed by you, expires in {claim.time_left}")
    holder = apps.name_author(claim.session.author)
    return Tag(f"claimed by {holder.label}, expires in {claim.time_left}", (Line("  Holder", claim.holder),))


def _replacement_tags(decisions: list[Entry]) -> Iterator[tuple[int, Tag]]:
    replaced: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for newer, kind, number, summary in sorted(queries.replaced_by(tuple(entry.pk for entry in decisions))):
        if kind == Kind.DECISION:
            replaced[newer].append((number, summary))
    for entry in decisions:
        if older := replaced[entry.pk][-MOST_NAMED:]:
            last, summary = older[-1]
            elsewhere = Line(f"  #{last} still holds on other branches", one_line(summary, 100))
            label = f"replaces {', '.join(f'#{number}' for number, _ in older)}"
            yield entry.pk, Tag(label, (elsewhere,) if entry.unmerged_branch else ())


def _source_tag(entry: Entry) -> Tag:
    tag = Tag(SOURCES.get(entry.source, ""))
    if entry.is_confirmed:
        tag = Tag("user, confirmed by the user")
    elif entry.source == Source.USER_STATED:
        # Unless the owner has confirmed it, "user" is only an app's word, so the tag names the app.
        app = apps.name_app(entry.source_set_by__app or "", entry.source_set_by__sign_in or "", "")
        tag = Tag(f"user, via {app.label}", app.quoted)
    if entry.checked_at:
        checked = f"checked {times.day(entry.checked_at)}"
        return tag._replace(label=f"{tag.label}, {checked}" if tag.label else checked)
    return tag
