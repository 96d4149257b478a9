"""CLAUDE.md, AGENTS.md and their relatives."""

import re
from collections.abc import Iterator

from review.imports import markdown
from review.imports.found import PERSONAL, Found, Remark, labelled, paragraphs
from review.imports.markdown import BlockType
from review.imports.readers import FileType, Reader, pasted
from review.imports.sources import Document

_NAMES = re.compile(r"(?:claude|agents|gemini)(?:[. (_-][^/]*)?\.(?:md|txt)", re.I)
_NOT_INSTRUCTIONS = re.compile("memor|export", re.I)
_COMMANDING = re.compile(r"\b(?:never|must)\b", re.I)
# A line such as "<tool-context>" or "</tool-context>".
_GENERATED = re.compile(r"\s*<(/?)[\w-]+-context>\s*")


def recognises(document: Document) -> bool:
    name = document.path.name
    has_usual_name = re.fullmatch(r".+\.local\.md|[A-Za-z]+\.md", name)
    if not has_usual_name and pasted.has_dated_line(document):  # A claude.txt may be a pasted list of memories.
        return False
    return bool(_NAMES.fullmatch(name) and not _NOT_INSTRUCTIONS.search(name)) or ".claude/rules/" in str(document.path)


def read(document: Document) -> Iterator[Found | Remark]:
    matter, lines = markdown.split_front_matter(document)
    collection = PERSONAL if ".local." in document.path.name.lower() else ""
    generated = list[int]()
    for block, heading in markdown.under_headings(markdown.blocks(_handwritten(lines, generated), str(document.path))):
        text, rest = markdown.without_comments(block.text).strip(), block.rest
        if block.type is BlockType.CODE:
            text = next((line.strip() for line in block.lines[1:-1] if line.strip()), "")
            rest = block.text
        if re.fullmatch(r"@\S+(?: @\S+)*", text):
            if not all(document.beside(name[1:]) for name in text.split()):
                yield Remark(block.line, "it pulls in another file, which has to be imported by itself")
        elif text or rest:
            yield Found(
                text=f"{heading}: {text}" if heading else text,
                details=paragraphs(rest, labelled(applies_to=matter.get("paths"))),
                line=block.line,
                collection=collection,
                may_be_rule=not rest and bool(_COMMANDING.search(text)),
            )
    yield from (Remark(line, "a block that another tool generated starts here") for line in generated)


def _handwritten(lines: markdown.NumberedLines, generated: list[int]) -> markdown.NumberedLines:
    """Yield the lines outside generated blocks, and add each such block's first line number to `generated`."""
    generated_lines: list[tuple[int, str]] = []
    for number, line in lines:
        mark = _GENERATED.fullmatch(line)
        if mark and mark[1] and generated_lines:
            generated.append(generated_lines[0][0])
            generated_lines = []
        elif generated_lines or mark:
            generated_lines.append((number, line))
        else:
            yield number, line
    yield from generated_lines[1:]  # A block that never ends was not generated.


READER = Reader(
    name="instructions for agents",
    title="CLAUDE.md and AGENTS.md",
    file_type=FileType.NAMED,
    order=50,
    recognises=recognises,
    read=read,
    advice="Apps load these files by themselves, so in the brief they take room a second time.",
)
