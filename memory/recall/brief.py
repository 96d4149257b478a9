"""The brief: what an app should know about a project before it starts, within a fixed size."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import prefetch_related_objects

from identity.actor import Actor
from memory.models import Kind, Project, Record, Source
from memory.models.records import RecordQuerySet
from memory.text import limits
from memory.text.limits import one_line
from memory.text.neutral import FENCE_CLOSE, FENCE_OPEN, neutralise


class Room(NamedTuple):
    items: int
    characters: int


class Size(NamedTuple):
    characters: int
    rooms: dict[Kind, Room]


SIZES = {
    "quick": Size(1_500, {Kind.TODO: Room(5, 520), Kind.PROBLEM: Room(3, 260), Kind.DECISION: Room(2, 260)}),
    "standard": Size(
        4_000,
        {
            Kind.TODO: Room(15, 1_100),
            Kind.PROBLEM: Room(6, 500),
            Kind.CHANGE: Room(8, 900),
            Kind.DECISION: Room(5, 450),
            Kind.LEARNING: Room(8, 900),
        },
    ),
    "deep": Size(
        12_000,
        {
            Kind.TODO: Room(40, 3_600),
            Kind.PROBLEM: Room(15, 1_500),
            Kind.CHANGE: Room(20, 2_200),
            Kind.DECISION: Room(12, 1_500),
            Kind.LEARNING: Room(20, 2_600),
        },
    ),
}
HEADINGS = {
    Kind.TODO: "Open todos",
    Kind.PROBLEM: "Open problems",
    Kind.CHANGE: "Recent changes",
    Kind.DECISION: "Recent decisions",
    Kind.LEARNING: "Key learnings",
}
FOOTER = 'Read a record whole with search(query="decision:12"). Save what you decide or learn with log_work.'
# Leaves room for a notice that travels in the same answer.
MAX_BYTES = limits.ANSWER_BYTES - 1_000


@dataclass
class Section:
    heading: str
    lines: list[str]
    total: int
    room: Room

    @property
    def fullness(self) -> float:
        return sum(map(len, self.lines)) / self.room.characters

    def render(self) -> list[str]:
        cut = f" ({len(self.lines)} of {self.total})" if self.total > len(self.lines) else ""
        return [f"{self.heading}{cut}:", *self.lines] if self.lines or cut else []


def write(project: Project, size_name: str, *, actor: Actor, status_lines: Sequence[str] = ()) -> str:
    """Lay the brief out. `status_lines` are FlowState's own words, and stand outside the fence."""
    size = SIZES[size_name]
    records = Record.objects.visible_to(actor).filter(project=project)
    sections = [_section(records.filter(kind=kind), kind, room) for kind, room in size.rooms.items()]

    tag = "" if size_name == "standard" else f" [{size_name}]"
    header = f"FlowState brief: {project.name} (project #{project.pk}, {project.status}){tag}"
    top = [neutralise(" ".join(line.split())) for line in (header, *status_lines)]
    about = [neutralise(f"About: {one_line(project.description, 200)}")] if project.description else []

    def render() -> str:
        stored = about + [line for section in sections for line in section.render()]
        fenced = [FENCE_OPEN, *stored, FENCE_CLOSE] if stored else ["No records to show."]
        return "\n".join([*top, *fenced, FOOTER])

    # The sections' own rooms add up to more than the whole, so the fullest one gives way first.
    text = render()
    while (len(text) > size.characters or len(text.encode()) > MAX_BYTES) and any(part.lines for part in sections):
        max(sections, key=lambda section: (len(section.lines) > 1, section.fullness)).lines.pop()
        text = render()
    return text


def project_list(reason: str, names: Sequence[str], advice: str, size_name: str, *, actor: Actor) -> str:
    """What stands in for a brief when no project was found: why, and the names to choose from."""
    reason, advice = neutralise(reason), neutralise(advice)
    room = SIZES[size_name].characters - len(reason + advice) - 250
    # Counting bytes keeps to both caps at once.
    lines = limits.take_within((neutralise(f"- {name}") for name in names), room, lambda line: len(line.encode()) + 1)
    if not lines:
        return f"{reason} There are no projects yet.\n{advice}"
    total = Project.objects.visible_to(actor).count()
    more = [f'These are {len(lines)} of {total}; manage_projects(action="list") has all.'] * (total > len(lines))
    return "\n".join([reason, FENCE_OPEN, "Projects:", *lines, FENCE_CLOSE, *more, advice])


def _section(records: RecordQuerySet, kind: Kind, room: Room) -> Section:
    is_work = kind in (Kind.TODO, Kind.PROBLEM)
    ordered = records.open().most_pressing_first() if is_work else records.current().newest_first()
    shown = list(ordered.select_related("component")[: room.items] if kind == Kind.CHANGE else ordered[: room.items])
    prefetch_related_objects([record for record in shown if record.source == Source.USER_STATED], "author")
    total = len(shown) if is_work else 0
    if is_work and total == room.items:
        total = records.open().count()

    replaced: dict[int | None, list[int]] = defaultdict(list)
    if kind == Kind.DECISION:
        for newer, number in Record.objects.filter(replaced_by__in=shown).values_list("replaced_by", "number"):
            replaced[newer].append(number)

    lines = [neutralise(_line(record, replaced[record.pk])) for record in shown]
    # The first line always stays, however much its tags add to it.
    fitting = limits.take_within(lines, room.characters, lambda line: len(line) + 1) or lines[:1]
    return Section(HEADINGS[kind], fitting, total, room)


def _line(record: Record, replaces: list[int]) -> str:
    """One line that starts with our own "- ", so that stored text can never pose as a heading or as the fence."""
    number, day = f"#{record.number}", f"{record.created_at:%Y-%m-%d}"
    match record.kind:
        case Kind.TODO | Kind.PROBLEM:
            line = f"- [{record.urgency}] {number} {one_line(record.summary, 90)}"
            if record.status not in (Record.Status.PENDING, Record.Status.OPEN):
                line += f" ({record.status})"
        case Kind.CHANGE:
            where = f"{one_line(record.component.name, 40)}: " if record.component else ""
            why = f" - {one_line(record.details, 90)}" if record.details else ""
            line = f"- {day} {number} {where}{one_line(record.summary, 70)}{why}"
        case Kind.DECISION:
            line = f"- {day} {number} {one_line(record.summary, 140)}"
            if replaces:
                line += f" (replaces {', '.join(f'#{older}' for older in sorted(replaces)[-3:])})"
        case _:
            line = f"- [{record.category}] {number} {one_line(record.summary, 160)}"
    return line + _source_tag(record)


def _source_tag(record: Record) -> str:
    if record.source == Source.USER_STATED:
        # Only the app's word, so the tag names the app.
        return f" (user, via {one_line(str(record.author), 40)})"
    return {Source.AI_INFERRED.value: " (AI)", Source.FROM_CODE.value: " (code)"}.get(record.source, "")
