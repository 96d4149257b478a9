"""A project as one Markdown file, to read and to edit."""

import re
from collections.abc import Iterator

from django.utils import timezone

from identity.actor import Actor
from memory.models import Kind, Link, LinkType, Priority, Project, Record
from memory.text.limits import one_line
from memory.text.neutral import neutralise

SECTIONS = {
    "todos": Kind.TODO,
    "problems": Kind.PROBLEM,
    "decisions": Kind.DECISION,
    "changes": Kind.CHANGE,
    "learnings": Kind.LEARNING,
}
USAGE = (
    "_Tick a todo, reword a todo, problem or learning, or add a line to a section. `flowstate import-md` then sends "
    "your edits to the review queue. Leave the markers at the ends of the lines._"
)

SIGN = re.compile(r"^<!-- flowstate-export project=", re.M)


def write(project: Project, actor: Actor) -> Iterator[str]:
    now = timezone.now()
    yield _inline(f"# FlowState: {project.name}")
    yield f"<!-- flowstate-export project={project.pk} exported={now:%Y-%m-%d %H:%M} UTC -->"
    yield f"<!-- flowstate-as-of {now.isoformat()} -->"
    yield f"<!-- flowstate-project {project.uuid} -->\n\n{USAGE}"
    if project.description:
        yield from ["", _inline(f"About: {project.description}")]
    if rules := list(project.rules.in_force().order_by("pk")):
        yield from ["\n## Hard rules (read-only)\n", *(_inline(f"- R{rule.pk} {rule.text}") for rule in rules)]
    for heading, kind in SECTIONS.items():
        yield f"\n## {heading.capitalize()}\n"
        records = project.records.filter(kind=kind).for_display().order_by("number")
        finished = records.filter(status__in=[Record.Status.DONE, Record.Status.SOLVED])
        groups = [records.open(), finished] if kind in Record.STATUSES else [records]
        for group in groups:
            for record in group.iterator():
                yield f"- {line_of(record)}{_state_of(record)} <!-- fs:{kind}:{record.number} -->"
                yield from (f"  > {line}".rstrip() for line in neutralise(record.details.strip()).splitlines())
    links = Link.objects.visible_to(actor).touching(project).live().exclude(link_type=LinkType.ABOUT).for_display()
    if links.exists():
        yield "\n## Links (read-only)\n"
    for link in links.order_by("pk").iterator():
        target = f"{one_line(link.target.title, 80)} ({link.to_project})" if link.target else link.url
        yield _inline(f"- {one_line(link.source.title, 80)} ({link.project}) {link.link_type} {target}")


def line_of(record: Record) -> str:
    day = timezone.localdate(record.created_at)
    summary = _inline(record.summary)
    replaced = f" (replaced by #{record.replaced_by.number})" if record.replaced_by else ""
    match record.kind:
        case Kind.TODO:
            return f"[{' ' if record.is_open else 'x'}] {summary} ({record.urgency})"
        case Kind.DECISION:
            return f"{day}: {summary}{replaced}"
        case Kind.CHANGE:
            return _inline(f"{day} {record.component or 'General'}: {summary}{replaced}")
        case Kind.LEARNING:
            return f"[{record.category}] {summary}{replaced}"
    return summary if record.is_open else f"[x] {summary}"


def _state_of(record: Record) -> str:
    """Return a comment with what a line does not show of some work, for when the file is read in another memory."""
    is_shown = record.status not in (Record.Status.BLOCKED, Record.Status.IN_PROGRESS, Record.Status.INVESTIGATING)
    if is_shown and (record.kind != Kind.PROBLEM or record.priority == Priority.NORMAL):
        return ""
    return f" <!-- flowstate-state {record.status} {record.urgency} -->"


def _inline(text: str) -> str:
    return neutralise(" ".join(text.split()))
