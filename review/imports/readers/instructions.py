"""The files in which people instruct their AI apps: AGENTS.md, CLAUDE.md, Cursor's rules and their like."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from memory.models import Kind
from memory.recall.instructions.apps import is_instruction_file
from memory.text import limits
from review.imports import markdown, notes, orders
from review.imports.found import PERSONAL, Found, Remark, labelled, paragraphs, text_of
from review.imports.markdown import Block, BlockType, Statement
from review.imports.readers import FileType, Reader
from review.imports.sources import Document

GENERATED_TAGS = ("claude-mem-context", "flowstate-context")
"""Memory tools write what they know between these tags. Any other tag is the author's own."""
SCOPE_KEYS = ("globs", "applyto", "paths")
"""Front matter under which Cursor, Copilot and Claude Code name the files that a rule is for."""
EVERY_FILE = {"*", "**", "**/*", "**/**", "*.*", "**/*.*"}
LONGEST_SCOPE = 40

_IN_A_FOLDER_OF_RULES = re.compile(r"(?:^|/)\.\w+/rules/.+\.(?:mdc?|txt)$")
# A copy, such as "CLAUDE (1).md" or "cursorrules.txt".
_COPY_NAME = re.compile(
    r"(?:claude|agents|gemini|\.?cursorrules)(?!.*(?:memor|export))(?:[. (_-].*)?\.(?:md|txt)", re.I
)
_PULLS_IN = re.compile(r"@\S+(?: @\S+)*")


def recognises(document: Document) -> bool:
    if is_loaded_by_an_app(document) or markdown.front_matter_of(document).keys() & {"alwaysapply", "applyto", "globs"}:
        return True
    is_a_copy = not document.source.is_repository and _COPY_NAME.fullmatch(document.path.name)
    return bool(is_a_copy) and not any(map(notes.DATED.match, document.head().splitlines()))


def is_loaded_by_an_app(document: Document) -> bool:
    """Such a file has no format of its own. It is what it is because an app loads it from that place."""
    return is_instruction_file(document.place) or bool(_IN_A_FOLDER_OF_RULES.search(str(document.place)))


def read(document: Document) -> Iterator[Found | Remark]:
    matter, blocks = markdown.read(document)
    applies_to = _applies_to(matter)
    scope = _scope(document, applies_to)
    files = _loaded_as(document)
    generated: list[int] = []
    names = document.source.project_names
    for statement in markdown.statements(_handwritten(blocks, generated), str(document.path), names, matter):
        if _PULLS_IN.fullmatch(statement.text):
            if not all(_is_read_too(document, name) for name in statement.text.split()):
                yield Remark(statement.line, "it pulls in another file, which has to be imported by itself")
            continue
        found = _record(replace(statement, path=(*scope, *statement.path)), has_heading=bool(statement.path))
        found.details = paragraphs(found.details, labelled(applies_to=applies_to))
        found.collection = PERSONAL if ".local." in document.path.name.lower() else ""
        found.instruction_files = files
        yield found
    for line in generated:
        yield Found(text=f"{document.path} {line}", line=line, left_out_as="parts that a memory tool generated")


def _record(statement: Statement, *, has_heading: bool) -> Found:
    """Return a learning, or a todo. Most checkboxes in such a file are a checklist for all work, and no todos."""
    progress, text = notes.tick_of(statement)
    if progress and (not has_heading or notes.section_of(statement)[0] == Kind.TODO):
        return notes.record(statement)
    # Outside a checklist the box stays, since it may tell an option that was chosen from one that was not.
    if notes.is_in_a_checklist(statement):
        statement = replace(statement, text=text)
    return replace(notes.learning(statement), rule_rank=orders.rank(statement))


def _applies_to(matter: dict[str, Any]) -> str:
    """Return the patterns of the files that the rules are for, or "" if they are for all."""
    written = text_of([matter.get(key) for key in SCOPE_KEYS])
    patterns = [pattern.strip("[]\"' ") for pattern in re.split(r",(?![^{]{0,200}\})", written)]
    if text_of(matter.get("alwaysapply")).lower() == "true" or EVERY_FILE & {*patterns}:
        return ""
    return ", ".join(filter(None, patterns))


def _scope(document: Document, applies_to: str) -> list[str]:
    """Return what has to come before each line, because the file is only for one folder or for some files."""
    folder = PurePosixPath()
    for part in document.place.parent.parts:
        if part.startswith("."):
            break
        folder /= part
    scope = [f"In {folder}/"] if folder.parts and is_loaded_by_an_app(document) else []
    if applies_to:
        scope.append(f"For {limits.shorten(applies_to.replace('**/', ''), LONGEST_SCOPE)}")
    return scope


def _loaded_as(document: Document) -> list[str]:
    """Return the file's own path, and those of the files beside it that pull it in."""
    if not is_instruction_file(document.place):
        return []
    pulls_it_in = re.compile(rf"(?<!\S)@(?:\./)?{re.escape(document.path.name)}\b")
    others = filter(None, map(document.beside, ("CLAUDE.md", "GEMINI.md")))
    return [str(file.place) for file in (document, *(other for other in others if pulls_it_in.search(other.head())))]


def _is_read_too(document: Document, mention: str) -> bool:
    other = document.beside(mention[1:])
    return other is not None and recognises(other)


def _handwritten(blocks: Iterable[Block], generated: list[int]) -> Iterator[Block]:
    """Yield the blocks that no other tool generated, and add the first line of each generated part to `generated`."""
    inside: list[Block] = []
    for block in blocks:
        is_mark = block.name in GENERATED_TAGS
        if inside and is_mark and block.type is BlockType.CLOSING_TAG:
            generated.append(inside[0].line)
            inside = []
        elif inside or is_mark:
            inside.append(block)
        else:
            yield block
    yield from inside[1:]  # A part that never ends was not generated.


READER = Reader(
    name="instructions for agents",
    title="CLAUDE.md, AGENTS.md and GEMINI.md, Cursor's rules and Copilot's instructions",
    file_type=FileType.TEXT,
    order=50,
    recognises=recognises,
    read=read,
)
