"""Reading a Markdown export as new records, where the project that it was made from is not the one at hand."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from identity.actor import Actor
from memory.models import Kind, LinkType, Project, Record
from memory.models.records import PRIORITIES
from memory.text import names
from memory.text.neutral import BROKEN_AMPERSAND, BROKEN_ANGLE
from memory.work import projects
from review.imports import edited_markdown, markdown, orders
from review.imports.edited_markdown import MarkedLine
from review.imports.found import Found, FoundLink, Remark
from review.imports.markdown import BlockType
from review.imports.sources import Document

_NAME = re.compile(r"^\s*# FlowState: (.+)", re.M)
_NUMBER = re.compile(r"<!--\s*flowstate-export project=(\d{1,9})")
_UUID = re.compile(r"<!-- flowstate-project ([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}) -->")
_REPLACED = re.compile(r" \(replaced by #(\d{1,9})\)$")
_CHANGE = re.compile(r"(\d{4}-\d\d-\d\d) (?:General: )?(.+)")


class Origin(NamedTuple):
    """The project that a file was exported from. Files from before 3.1 have no UUID."""

    name: str
    number: int
    uuid: str


def origin_of(document: Document) -> Origin | None:
    """Return the project of one of our own exports. FlowState 2.4's lines are matched by their numbers alone."""
    head = document.head()
    name, number, uuid = (pattern.search(head) for pattern in (_NAME, _NUMBER, _UUID))
    if not (name and number and edited_markdown.read_stamp(document).is_ours):
        return None
    return Origin(_restored(name[1].strip()), int(number[1]), uuid[1] if uuid else "")


def is_from_elsewhere(document: Document, project: Project) -> bool:
    """Return whether the file's numbers mean nothing in the project, though records there may have the same ones."""
    origin = origin_of(document)
    if origin is None:
        return False
    if origin.uuid:
        return str(project.uuid) != origin.uuid
    exported_at = edited_markdown.read_stamp(document).exported_at
    is_younger = exported_at is not None and project.created_at > exported_at
    return is_younger or (project.pk != origin.number and project.key != names.key(origin.name))


def find_project(document: Document, usual: Project | None, *, actor: Actor, dry_run: bool) -> Project | None:
    """Return the project for a file for which none was named: the one that it came from, or else a new one."""
    origin = origin_of(document)
    if origin is None or (usual and not is_from_elsewhere(document, usual)):
        return usual
    visible = Project.objects.visible_to(actor)
    same = visible.filter(uuid=origin.uuid).first() if origin.uuid else None
    if found := same or visible.filter(key=names.key(origin.name)).first():
        return found
    return Project(pk=0, name=origin.name) if dry_run else projects.create(origin.name, actor=actor).row


def read(document: Document) -> Iterator[Found | Remark]:
    origin = origin_of(document)
    assert origin
    for line in edited_markdown.read(document):
        if isinstance(line, MarkedLine):
            yield _record(line, origin.uuid or origin.name)
        else:
            yield line
    yield from _other_sections(document)


def _record(line: MarkedLine, project: str) -> Found:
    found = replace(line.found, name=f"{project} {line.kind}:{line.number}", is_name_shown=False)
    found.heading = f"{line.kind} {line.number}"
    if line.state and line.kind in Record.STATUSES:
        status, priority = line.state
        found.priority = found.priority if line.kind == Kind.TODO else PRIORITIES.get(priority, found.priority)
        if (
            status in Record.STATUSES[line.kind]
            and found.status in ("", Record.Status.PENDING)
            and status in Record.OPEN
        ):
            found.status = status
    if replaced := _REPLACED.search(line.text_with_marks):
        found.text = _REPLACED.sub("", found.text)
        found.links = [FoundLink(f"{project} {line.kind}:{replaced[1]}", LinkType.SUPERSEDES, found.name)]
    if line.kind == Kind.CHANGE and (change := _CHANGE.match(found.text)):
        found.when, found.text = change.groups()
    return replace(found, text=_restored(found.text), details=_restored(found.details))


def _other_sections(document: Document) -> Iterator[Found | Remark]:
    """Yield the project's description and its rules. The links name their ends too loosely to be made again."""
    section = ""
    for block in markdown.read(document).blocks:
        if block.type is BlockType.HEADING:
            section = block.text.lower()
            if section.startswith("links"):
                yield Remark(block.line, "the links are not brought over. `flowstate export` keeps them")
        elif section.startswith("flowstate: ") and block.text.startswith("About: "):
            yield Found(text=_restored(block.text), line=block.line)
        elif section.startswith("hard rules") and block.type is BlockType.ITEM:
            yield Found(text=_restored(re.sub(r"^R\d+ ", "", block.text)), line=block.line, rule_rank=orders.BAN)


def _restored(text: str) -> str:
    """Put back the signs that the export made harmless. Stored text is made harmless again on each way out."""
    return text.replace(BROKEN_ANGLE, "<").replace(BROKEN_AMPERSAND, "&")
