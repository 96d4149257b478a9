"""The Markdown notes of basic-memory."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memory.models import Category, Kind, Record
from review.imports import markdown
from review.imports.found import Found, Remark, labelled, paragraphs, text_of
from review.imports.markdown import BlockType
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

KINDS = {
    "decision": Kind.DECISION,
    **dict.fromkeys(["bug", "problem", "issue", "error", "defect"], Kind.PROBLEM),
    **dict.fromkeys(["todo", "task"], Kind.TODO),
}
USUAL_SECTIONS = ("observations", "relations", "notes")
TICKS = {" ": Record.Status.PENDING, "x": Record.Status.DONE, "-": Record.Status.CANCELLED}

# "[decision] Use SQLite"
_OBSERVATION = re.compile(r"\[(?!unknown\])([^\W\d][\w /-]{1,40})\]\s+(\S.*)", re.S | re.I)
_TICK = re.compile(r"\[([ xX-])\]\s+(\S.*)", re.S)
# "depends_on [[Another note]] and any further text"
_RELATION = re.compile(r'("[^"]{1,80}"|[\w-]{1,80})?\s*\[\[([^\]]{1,300})\]\](.*)', re.S)


def recognises(document: Document) -> bool:
    if "permalink" in markdown.split_front_matter(document)[0]:
        return True
    if document.source.is_repository:  # A changelog's "[Fix]" looks just the same.
        return False
    items = markdown.blocks(enumerate(document.head().splitlines()), str(document.path), flat=True)
    texts = (block.text for block in items if block.type is BlockType.ITEM)
    return any(match and not re.search(r"\d{4}", match[1]) for match in map(_OBSERVATION.match, texts))


def read(document: Document) -> Iterator[Found | Remark]:
    matter, lines = markdown.split_front_matter(document)
    title = text_of(matter.get("title")) or document.path.stem
    when = matter.get("created") or matter.get("modified")
    tags = text_of(matter.get("tags"))
    heading = f"{title} ({', '.join(tag.strip() for tag in tags.split(','))})" if tags else title
    section = ""
    for block in markdown.blocks(lines, str(document.path), flat=True):
        if block.type is BlockType.HEADING:
            section = block.text if block.level > 1 and block.text.lower() not in USUAL_SECTIONS else ""
        elif block.type is not BlockType.COMMENT:
            details = paragraphs(block.rest, labelled(under=section))
            found = Found(text=block.text, details=details, line=block.line, when=when, heading=heading)
            yield _classify(found, title) if block.type is BlockType.ITEM else found


def _classify(found: Found, title: str) -> Found:
    if tick := _TICK.match(found.text):
        todo = replace(found, kind=Kind.TODO, text=tick[2], status=TICKS[tick[1].lower()])
        # With the title in its name, the same todo in two notes stays two todos.
        return replace(todo, name=f"{title}\n{todo.text}\n{todo.details}", is_name_shown=False)
    if observation := _OBSERVATION.match(found.text):
        word = re.sub(r"\W", "_", observation[1].strip().lower())
        if word in KINDS:
            return replace(found, kind=KINDS[word], text=observation[2])
        if word in Category.values:
            return replace(found, text=observation[2], category=Category(word))
        return replace(found, text=observation[2], details=paragraphs(found.details, labelled(category=observation[1])))
    if relation := _RELATION.match(found.text):
        verb = (relation[1] or "links to").strip('"').replace("_", " ")
        return replace(found, text=f"{title} {verb} {relation[2]}{relation[3]}")
    return found


READER = Reader(
    name="basic-memory",
    title="basic-memory",
    file_type=FileType.TEXT,
    order=90,
    recognises=recognises,
    read=read,
)
