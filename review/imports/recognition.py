"""Which format each file of a source is in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

from flowstate_site.lib.refusal import Refusal
from review.imports import flowstate2, json_values, sources, sqlite_files
from review.imports.found import Found, Remark, UnreadableError
from review.imports.readers import (
    basic_memory,
    beads,
    claude,
    claude_code,
    decision_records,
    edited_markdown,
    export,
    flowly,
    instructions,
    json_list,
    memory_server,
    pasted,
    pipeline,
)
from review.imports.sources import Document, Source


class Reader(Protocol):
    NAME: str

    def recognises(self, document: Document) -> bool: ...

    def read(self, document: Document) -> Iterator[Found | Remark]: ...


OF_TEXT: list[Reader] = [flowly, decision_records, claude_code, basic_memory, pasted]
OF_JSON: list[Reader] = [claude, memory_server, beads, json_list]
NOTES = (".md", ".markdown", ".txt")
DATA = (".json", ".jsonl", ".ndjson")
DATABASES = (".db", ".sqlite", ".sqlite3")
TRANSCRIPTS = "it holds chat transcripts, not memories. Ask the assistant to list its memories, and import that"
UNKNOWN = "it is in no known format"

_TRANSCRIPT = re.compile(r'"(?:chat_messages|mapping)"\s*:')
_TRANSCRIPT_NAME = re.compile(r"conversations(?:-\d+)?\.json")
_INDEX = re.compile(r"(?:readme|index|(?:m?adr-)?template[\w-]*)\.md", re.I)


@dataclass
class Contents:
    readable: list[tuple[Document, Reader]] = field(default_factory=list)
    whole: list[Document] = field(default_factory=list)
    """A FlowState's database, or its export."""
    copies: list[Document] = field(default_factory=list)
    """From `export-md`."""
    unread: list[tuple[str, str]] = field(default_factory=list)
    """Each with the reason."""
    others: int = 0
    """Files that cannot hold memories, such as code and pictures."""


def recognise(source: Source) -> Contents:
    contents, unsigned = Contents(unread=list(source.unread)), []
    candidates = [
        document
        for document in source.documents.values()
        if document.is_alone or document.path.suffix.lower() in (*NOTES, *DATA, *DATABASES, ".zip")
    ]
    contents.others = len(source.documents) - len(candidates)
    packed = [each for each in candidates if not (each.on_disk or _TRANSCRIPT_NAME.fullmatch(each.path.name))]
    sources.check_size(source, packed)
    for document in candidates:
        try:
            if not _sort(document, contents):
                unsigned.append(document)
        except UnreadableError as error:
            contents.unread.append((str(document.path), str(error)))
    _sort_unsigned(unsigned, contents)
    sources.check_size(source, [*(document for document, _ in contents.readable), *contents.copies])
    if not (contents.readable or contents.whole or contents.copies):
        reasons = (
            "; ".join(f"{name}: {reason}" for name, reason in contents.unread[:5]) or f"{source.name} has no notes"
        )
        raise Refusal(
            "unknown_format", f"Nothing to import. {reasons}.", "`flowstate import --help` lists the formats."
        )
    return contents


def _sort(document: Document, contents: Contents) -> bool:
    """False if nothing in it says what it is."""
    reader: Reader | None = None
    if document.starts_with(sqlite_files.MARK):
        if flowstate2.recognises(document):
            contents.whole.append(document)
            return True
        if not pipeline.recognises(document):
            raise UnreadableError(flowstate2.why_not(document))
        reader = pipeline
    elif "\0" in (head := document.head()) or document.starts_with(b"%PDF", b"PK\3\4", b"\x1f\x8b", b"{\\rtf"):
        sources.check_size(document.source, [document])
        raise UnreadableError("it is not plain text. Unpack it, or save it as text")
    elif not head.strip() and document.size < sources.HEAD:
        raise UnreadableError("it is empty")
    elif export.recognises(document) or edited_markdown.recognises(document):
        (contents.whole if export.recognises(document) else contents.copies).append(document)
        return True
    else:
        reader = _of_text(document)
    contents.readable += [(document, reader)] if reader else []
    return reader is not None


def _of_text(document: Document) -> Reader | None:
    if instructions.recognises(document):
        return instructions
    if document.is_alone and pasted.is_mostly_dated(document) and not flowly.recognises(document):
        return pasted
    if json_values.looks_like_json(document):
        reader = next((each for each in OF_JSON if each.recognises(document)), None)
        is_like_one = _TRANSCRIPT.search(document.head()) and reader not in (memory_server, beads)
        if is_like_one or _TRANSCRIPT_NAME.fullmatch(document.path.name):
            raise UnreadableError(TRANSCRIPTS)
        return reader
    readers = (each for each in OF_TEXT if not (each is pasted and document.source.is_repository))
    return next((each for each in readers if each.recognises(document)), None)


def _sort_unsigned(documents: list[Document], contents: Contents) -> None:
    """A note without signs is what those around it are. A repository's own files are no memories."""
    readers = {reader for _, reader in contents.readable}
    has_anything = bool(readers or contents.whole or contents.copies)
    notes = sum(reader is basic_memory for _, reader in contents.readable)
    of_decisions = {document.path.parent for document, reader in contents.readable if reader is decision_records}
    for document in documents:
        is_json = document.path.suffix.lower() not in NOTES or json_values.looks_like_json(document)
        if document.is_alone:
            contents.readable.append((document, json_list if json_values.looks_like_json(document) else pasted))
        elif document.path.parent in of_decisions and decision_records.is_named_so(document):
            contents.readable.append((document, decision_records))
        elif not is_json and notes and (notes >= len(documents) or not document.source.is_repository):
            contents.readable.append((document, basic_memory))
        elif not is_json and not (has_anything or document.source.is_repository):
            contents.readable.append((document, pasted))
        elif claude in readers and claude.is_project_list(document):
            contents.unread.append((str(document.path), "it only gave the projects' names"))
        elif decision_records in readers and _INDEX.fullmatch(document.path.name):
            contents.others += 1
        else:
            contents.unread.append((str(document.path), f"{UNKNOWN}. To have it read as a list, import it alone"))
