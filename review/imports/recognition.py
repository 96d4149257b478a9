"""Which format each file of a source is in."""

import re
from dataclasses import dataclass, field

from flowstate_site.lib.refusal import Refusal
from memory.db import dumps, seals
from memory.models import Format
from review.imports import edited_markdown, export_lines, json_values, pasted_text, sources, sqlite_files
from review.imports.flowstate2 import conversion
from review.imports.found import UnreadableError
from review.imports.readers import (
    FileType,
    Reader,
    basic_memory,
    claude,
    decision_records,
    find_reader,
    flowly,
    instructions,
    json_list,
    pasted,
)
from review.imports.sources import Document, Source

NOTES = (".md", ".markdown", ".mdc", ".txt")
OTHER_TEXTS = (".rst", ".adoc", ".org")
"""These are not read as Markdown. They may hold memories all the same, so the report names them."""
DATA = (".json", ".jsonl", ".ndjson")
DATABASES = (".db", ".sqlite", ".sqlite3")
TRANSCRIPTS = "it holds chat transcripts, not memories. Ask the assistant to list its memories, and import that"
UNKNOWN = "it is in no known format. To have a file read as notes, import it alone"
SAMPLE = "it is among the repository's tests, templates or borrowed code"
FORMATS_ARE_LISTED = "`flowstate import --help` lists the formats."
OUR_BACKUP = (
    "it is a backup of a FlowState. `flowstate restore FILE --force` puts it in place of this memory. To add it to "
    "this one instead, run `flowstate restore FILE --to COPY` and `flowstate --db COPY export`, and import that"
)
OUR_DATABASE = "it is this FlowState's own kind of database. Run `flowstate --db FILE export`, and import that"

_TRANSCRIPT = re.compile(r'"(?:chat_messages|mapping)"\s*:')
_TRANSCRIPT_NAME = re.compile(r"conversations(?:-\d+)?\.json")
_TESTS = re.compile(r"(?:.*[-_])?tests?_*", re.I)
_SAMPLES = re.compile(r"_*(?:fixtures?|test-?data|templates?|vendor|third[-_]party)_*", re.I)


@dataclass
class Contents:
    readable: list[tuple[Document, Reader]] = field(default_factory=list)
    whole_memories: list[Document] = field(default_factory=list)
    """Each is a FlowState 2.4 database, or the file from `export`."""
    markdown_exports: list[Document] = field(default_factory=list)
    unread: list[tuple[str, str]] = field(default_factory=list)
    """The name of each file that cannot be read, with the reason."""
    others: int = 0
    """How many files cannot hold memories, such as code and pictures."""


def recognise(source: Source) -> Contents:
    """Sort out the source, and refuse it if it is too large or has nothing to import."""
    contents = sort_out(source)
    sources.check_size(source, [*(document for document, _ in contents.readable), *contents.markdown_exports])
    if not (contents.readable or contents.whole_memories or contents.markdown_exports):
        reasons = (
            "; ".join(f"{name}: {reason}" for name, reason in contents.unread[:5]) or f"{source.name} has no notes"
        )
        raise Refusal("unknown_format", f"Nothing to import. {reasons}.", FORMATS_ARE_LISTED)
    return contents


def sort_out(source: Source) -> Contents:
    contents = Contents(unread=list(source.unread))
    candidates = [
        document for document in source.documents.values() if document.is_alone or _may_hold_memories(document)
    ]
    contents.others = len(source.documents) - len(candidates)
    zipped = [file for file in candidates if not (file.on_disk or _TRANSCRIPT_NAME.fullmatch(file.path.name))]
    sources.check_size(source, zipped)
    unrecognised = []
    for document in candidates:
        try:
            if _is_sample(document):
                contents.unread.append((str(document.path), SAMPLE))
            elif document.path.suffix.lower() in OTHER_TEXTS and not document.is_alone:
                contents.unread.append((str(document.path), UNKNOWN))
            elif not _classify(document, contents):
                unrecognised.append(document)
        except UnreadableError as error:
            contents.unread.append((str(document.path), str(error)))
    _classify_by_neighbours(unrecognised, contents)
    return contents


def _may_hold_memories(document: Document) -> bool:
    suffix = document.path.suffix.lower()
    return suffix in (*NOTES, *DATA, *DATABASES, *OTHER_TEXTS, ".zip") or instructions.is_loaded_by_an_app(document)


def _is_sample(document: Document) -> bool:
    """Return whether a repository has the file only to test with, or to copy from. It may look just like a real one."""
    if not document.source.is_repository:
        return False
    folders = document.path.parent.parts
    is_among_tests = any(map(_TESTS.fullmatch, folders)) and not instructions.is_loaded_by_an_app(document)
    return is_among_tests or any(map(_SAMPLES.fullmatch, folders))


def _classify(document: Document, contents: Contents) -> bool:
    """Add the document to `contents`. Return False if nothing in it shows its format."""
    head = document.head()
    if document.starts_with(sqlite_files.MAGIC):
        _classify_database(document, contents)
    elif document.starts_with(f"{dumps.MANIFEST}\0".encode()):
        raise UnreadableError(OUR_BACKUP)
    elif "\0" in head or document.starts_with(b"%PDF", b"PK\3\4", b"\x1f\x8b", b"{\\rtf"):
        sources.check_size(document.source, [document])
        raise UnreadableError("it is not plain text. Unpack it, or save it as text")
    elif not head.strip() and document.size < sources.HEAD:
        raise UnreadableError("it is empty")
    elif export_lines.recognises(document):
        contents.whole_memories.append(document)
    elif edited_markdown.recognises(document):
        contents.markdown_exports.append(document)
    elif reader := _text_reader(document):
        contents.readable.append((document, reader))
    else:
        return False
    return True


def _classify_database(document: Document, contents: Contents) -> None:
    if conversion.recognises(document):
        contents.whole_memories.append(document)
    elif reader := find_reader(document, FileType.SQLITE):
        contents.readable.append((document, reader))
    else:
        path = sqlite_files.path_of(document)
        tables = sqlite_files.tables(path)
        if Format._meta.db_table in tables:
            raise UnreadableError(OUR_BACKUP if seals.is_a_copy(path) else OUR_DATABASE)
        raise UnreadableError("it is another program's database" if tables else "it is a database with nothing in it")


def _text_reader(document: Document) -> Reader | None:
    # A lone file of mostly dated lines is a pasted list, whatever its other lines look like.
    if document.is_alone and pasted_text.is_mostly_dated(document.head()) and not flowly.recognises(document):
        return pasted.READER
    if not json_values.looks_like_json(document):
        return find_reader(document, FileType.TEXT)
    reader = find_reader(document, FileType.JSON)
    if not reader and instructions.is_loaded_by_an_app(document):
        return instructions.READER
    has_transcript = (reader is None or reader.may_be_transcript) and _TRANSCRIPT.search(document.head())
    if has_transcript or _TRANSCRIPT_NAME.fullmatch(document.path.name):
        raise UnreadableError(TRANSCRIPTS)
    return reader


def _classify_by_neighbours(documents: list[Document], contents: Contents) -> None:
    """Take a note that shows no format for what those around it are. A repository's own files are no memories."""
    readers = {reader for _, reader in contents.readable}
    has_anything = bool(readers or contents.whole_memories or contents.markdown_exports)
    basic_memory_notes = sum(reader is basic_memory.READER for _, reader in contents.readable)
    decision_folders = {
        document.path.parent for document, reader in contents.readable if reader is decision_records.READER
    }
    for document in documents:
        is_note = document.path.suffix.lower() in NOTES and not json_values.looks_like_json(document)
        if document.is_alone:
            reader = json_list.READER if json_values.looks_like_json(document) else pasted.READER
            contents.readable.append((document, reader))
        elif is_note and document.path.parent in decision_folders and decision_records.has_record_name(document):
            contents.readable.append((document, decision_records.READER))
        elif (
            is_note
            and basic_memory_notes
            and (basic_memory_notes >= len(documents) or not document.source.is_repository)
        ):
            contents.readable.append((document, basic_memory.READER))
        elif is_note and not (has_anything or document.source.is_repository or document.path.stem.lower() == "readme"):
            contents.readable.append((document, pasted.READER))
        elif claude.READER in readers and claude.is_project_list(document):
            contents.unread.append((str(document.path), "it only gave the projects' names"))
        else:
            contents.unread.append((str(document.path), UNKNOWN))
