"""A record's line in the brief, with the tags that say how it stands."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from identity.actor import Actor
from memory.models import Claim, Component, Kind, Record, Source
from memory.models.projects import EVERYWHERE_NAME
from memory.models.records import urgency
from memory.recall import missing_files, waiting
from memory.recall.brief import apps, attempts, queries
from memory.recall.brief.choice import Chosen
from memory.recall.brief.queries import Dispute, Entry
from memory.recall.brief.sizes import SUMMARY
from memory.recall.brief.trimming import RecordItem
from memory.recall.missing_files import CodeReferences
from memory.recall.past import Past
from memory.text import times
from memory.text.limits import is_within, one_line
from memory.text.quoting import Line

SOURCES: dict[str, str] = {Source.AI_INFERRED: "AI", Source.FROM_CODE: "code"}
MOST_NAMED = 3
MOST_ATTEMPTS = 2
FEWEST_OF_DETAILS = 30
OWNERS_LABEL = len("- 2026-10-19 #12 (user, confirmed by the user) | ")


class Tag(NamedTuple):
    """A tag on a record's line. Text that is not the record's own goes below it, out of reach of its labels."""

    label: str = ""
    below: tuple[Line, ...] = ()
    instead: Line | None = None
    """This takes the place of the lines below, if there is no room for them."""
    is_whole: bool = True
    """Whether the record's attempts and solution have no more to them than is shown."""


class Text(NamedTuple):
    words: str
    is_whole: bool
    below: tuple[Line, ...] = ()


Tags = dict[int, list[Tag]]


def conflict_labels(disputes: Iterable[Dispute]) -> dict[int, str]:
    rivals: dict[int, list[str]] = defaultdict(list)
    for dispute in disputes:
        rivals[dispute.older].append(_number(dispute.newer__kind, dispute.newer__number, dispute.older__kind))
        rivals[dispute.newer].append(_number(dispute.older__kind, dispute.older__number, dispute.newer__kind))
    labels = {}
    for pk, named in rivals.items():
        more = " and more" if len(named) > MOST_NAMED else ""
        labels[pk] = f"unsettled: may conflict with {', '.join(named[-MOST_NAMED:])}{more}"
    return labels


def current_tags(
    project: int,
    shown: Collection[Entry],
    disputes: Iterable[Dispute],
    actor: Actor,
    *,
    most_attempts: int = MOST_ATTEMPTS,
) -> Tags:
    """Return the records' tags and, below each problem, what was tried on it in vain."""
    tags: Tags = defaultdict(list, {pk: [Tag(label)] for pk, label in conflict_labels(disputes).items()})
    for pk, tried in attempts.today(_keys(shown, Kind.PROBLEM), most_attempts).items():
        tags[pk].append(_attempts_tag(tried))
    for (pk,) in queries.with_long_solutions(tuple(one.pk for one in shown if one.status == Record.Status.SOLVED)):
        tags[pk].append(Tag(is_whole=False))
    in_code = (
        CodeReferences(one.pk, project, f"{one.summary} {one.details}", one.files, one.unmerged_branch) for one in shown
    )
    for pk, labels in missing_files.labels(in_code).items():
        tags[pk].append(Tag(below=(Line("  Code", "; ".join(labels)),)))
    decisions = [entry for entry in shown if entry.kind == Kind.DECISION]
    for pk, tag in [*_todo_tags(project, _keys(shown, Kind.TODO), actor), *_replacement_tags(decisions)]:
        tags[pk].append(tag)
    return tags


def past_tags(past: Past, shown: Collection[Entry], most_attempts: int) -> Tags:
    """Return what had been tried in vain by then. The other tags are true only of today."""
    tried = attempts.then(past, _keys(shown, Kind.PROBLEM), most_attempts)
    return {pk: [_attempts_tag(one)] for pk, one in tried.items()}


def make_item(chosen: Chosen, tags: Tags, *, in_full: bool = False, names_kind: bool = False) -> RecordItem:
    """Make the record's lines. `in_full` is for a focus, and adds the reason or the solution."""
    entry = chosen.entry
    start = entry.kind if names_kind else _label_start(entry, in_full)
    if in_full:
        return _make(chosen, start, [], tags, _full_text(chosen))
    return _make(chosen, start, list(_status_tags(entry)), tags, _short_text(entry))


def make_pinned_item(chosen: Chosen, tags: Tags, limit: int, *, is_shared: bool) -> RecordItem:
    """Make a pinned record's lines. Only its own words, of at most `limit` characters, come under the pin's label."""
    entry = chosen.entry
    pin = Tag(f"pinned by the user, in {EVERYWHERE_NAME}" if is_shared else "pinned by the user")
    left = limit - len(one_line(entry.summary, limit))
    text = _join(entry, limit, left if left >= FEWEST_OF_DETAILS else 0)
    return _make(chosen, entry.kind, [pin, *_status_tags(entry)], tags, _with_solution(text, chosen, limit))


def make_recalled_item(chosen: Chosen, tags: Tags, limit: int) -> RecordItem:
    """Make the lines that a hook gives. The summary and its reason or solution share `limit` characters."""
    entry = chosen.entry
    why = chosen.solution or entry.details
    summary = max(limit // 2, limit - len(why))
    left = limit - len(one_line(entry.summary, summary))
    text = _with_solution(_join(entry, summary, 0 if chosen.solution else left), chosen, left)
    status = [] if chosen.solution else list(_status_tags(entry))
    return _make(chosen, entry.kind, status, tags, text)


def _make(chosen: Chosen, start: str, first_tags: list[Tag], tags: Tags, text: Text) -> RecordItem:
    entry = chosen.entry
    last_tags = [*tags.get(entry.pk, ())]
    if chosen.times > 1:
        last_tags.append(Tag(f"logged {chosen.times} times"))
    last_tags.append(_source_tag(entry))

    def first_line(flag: str = "") -> Line:
        labels = "".join(f" ({tag.label})" for tag in (*first_tags, Tag(flag), *last_tags) if tag.label)
        return Line(f"- {start} #{entry.number}{labels}", text.words)

    own = [first_line(), *text.below]
    lacks_solution = entry.status == Record.Status.SOLVED and not chosen.solution
    return RecordItem(
        *own,
        *(line for tag in last_tags for line in tag.below),
        record=entry.pk,
        quotes=f"{entry.kind} #{entry.number}",
        repeats=chosen.repeats,
        without_attempts=[*own, *(line for tag in last_tags for line in ([tag.instead] if tag.instead else tag.below))],
        with_flag=first_line,
        owners_length=len(text.words) + OWNERS_LABEL if chosen.goes_first else 0,
        is_whole=text.is_whole and not lacks_solution and all(tag.is_whole for tag in last_tags),
    )


def _keys(shown: Iterable[Entry], kind: Kind) -> tuple[int, ...]:
    return tuple(entry.pk for entry in shown if entry.kind == kind)


def _attempts_tag(tried: attempts.Tried) -> Tag:
    return Tag(below=tried.lines, instead=tried.only_the_count, is_whole=tried.is_whole)


def _label_start(entry: Entry, in_full: bool) -> str:
    if in_full or entry.kind in (Kind.CHANGE, Kind.DECISION):
        return times.day(entry.created_at)
    return f"[{entry.category if entry.kind == Kind.LEARNING else urgency(entry.kind, entry.priority)}]"


def _status_tags(entry: Entry) -> Iterator[Tag]:
    if entry.status and entry.status != Record.STATUSES[Kind(entry.kind)][0]:
        yield Tag(entry.status)
    if entry.due_date:
        yield Tag(f"due {entry.due_date}")


def _short_text(entry: Entry) -> Text:
    is_change = entry.kind == Kind.CHANGE
    text = _join(entry, SUMMARY[Kind(entry.kind)], 90 if is_change else 0)
    if not (is_change and entry.component__name) or entry.component__name == Component.DEFAULT_NAME:
        return text
    component = one_line(entry.component__name, 40)
    # Any app can rename a component, and its words must not come under the user's label.
    if entry.source == Source.USER_STATED:
        return text._replace(below=(Line("  Component", component),))
    return text._replace(words=f"{component}: {text.words}")


def _full_text(chosen: Chosen) -> Text:
    entry = chosen.entry
    text = _join(entry, 90 if entry.kind == Kind.PROBLEM else 160, 0 if chosen.solution else 110)
    return _with_solution(text, chosen, 160)


def _join(entry: Entry, summary: int, details: int) -> Text:
    """Return the summary and the details, each cut to its limit. With a limit of 0, the details are left out."""
    words = one_line(entry.summary, summary)
    if entry.details and details:
        words += f" - {one_line(entry.details, details)}"
    has_details = not entry.details or (details > 0 and is_within(entry.details, details))
    return Text(words, has_details and is_within(entry.summary, summary))


def _with_solution(text: Text, chosen: Chosen, limit: int) -> Text:
    if not chosen.solution:
        return text
    solved = Line("  Solved", one_line(chosen.solution, limit))
    return Text(text.words, text.is_whole and is_within(chosen.solution, limit), (solved,))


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
