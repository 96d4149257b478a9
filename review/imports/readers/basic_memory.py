"""The Markdown notes of basic-memory."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memory.models import Category, Kind
from review.imports import markdown, notes
from review.imports.found import Found, Remark, text_of
from review.imports.markdown import BlockType, Statement
from review.imports.readers import FileType, Reader, pasted
from review.imports.sources import Document

KINDS = {
    "decision": Kind.DECISION,
    **dict.fromkeys(["bug", "problem", "issue", "error", "defect"], Kind.PROBLEM),
    **dict.fromkeys(["todo", "task"], Kind.TODO),
}
PLAIN_CATEGORIES = ("fact", "note", "info", "observation")
USUAL_SECTIONS = ("observations", "relations", "notes")

# "[decision] Use SQLite"
_OBSERVATION = re.compile(r"\[(?!unknown\])([^\W\d][\w /-]{1,40})\]\s+(\S.*)", re.S | re.I)
# "depends_on [[Another note]] and any further text"
_RELATION = re.compile(r'("[^"]{1,80}"|[\w-]{1,80})?\s*\[\[([^\]]{1,300})\]\](.*)', re.S)


def recognises(document: Document) -> bool:
    if "permalink" in markdown.front_matter_of(document):
        return True
    if document.source.is_repository or pasted.is_known_by_name(document):  # A changelog's "[Fix]" looks just the same.
        return False
    blocks = markdown.read_text(document.head(), str(document.path)).blocks
    texts = (block.text for block in blocks if block.type is BlockType.ITEM)
    # People tag lines too, but mostly with capitals, as in "[UI]".
    return any(
        match and match[1].islower() and not re.search(r"\d{4}", match[1]) for match in map(_OBSERVATION.match, texts)
    )


def read(document: Document) -> Iterator[Found | Remark]:
    matter, blocks = markdown.read(document)
    title = text_of(matter.get("title")) or document.path.stem
    status = text_of(matter.get("status"))
    tags = ", ".join(tag.strip() for tag in text_of(matter.get("tags")).split(","))
    yield from notes.remarks_on(status)
    for statement in markdown.statements(blocks, str(document.path), document.source.project_names, matter):
        path = tuple(heading for heading in statement.path if heading.lower() not in USUAL_SECTIONS)
        found = notes.under_status(_record(replace(statement, path=path), title), status, statement)
        found.when = found.when or matter.get("created") or matter.get("modified")
        found.heading = f"{title} ({tags})" if tags else title
        yield found


def _record(statement: Statement, title: str) -> Found:
    if not statement.is_item:
        return notes.record(statement)
    if observation := _OBSERVATION.match(statement.text):
        return _observation(replace(statement, text=observation[2]), observation[1].strip())
    if relation := _RELATION.match(statement.text):
        verb = (relation[1] or "links to").strip('"').replace("_", " ")
        path = tuple(heading for heading in statement.path if heading not in title)
        return notes.learning(replace(statement, path=path, text=f"{title} {verb} {relation[2]}{relation[3]}"))
    found = notes.record(statement)
    if found.kind == Kind.TODO:  # With the title in its name, the same todo in two notes stays two todos.
        found.name, found.is_name_shown = f"{title}\n{found.text}\n{found.details}", False
    return found


def _observation(statement: Statement, category: str) -> Found:
    word = re.sub(r"\W", "_", category.lower())
    if word in Category.values:
        return replace(notes.learning(statement), category=Category(word))
    if word in KINDS:
        return notes.as_kind(statement, KINDS[word])
    if word in PLAIN_CATEGORIES:
        return notes.learning(statement)
    # Any word can be a category, and "[rejected]" or "[idea]" is part of what the line says.
    return notes.learning(replace(statement, path=(*statement.path, category.capitalize())))


READER = Reader(
    name="basic-memory",
    title="basic-memory",
    file_type=FileType.TEXT,
    order=90,
    recognises=recognises,
    read=read,
)
