"""Attached files, which lie in a folder for each project beside the older database."""

import hashlib
from collections.abc import Iterator
from pathlib import PurePosixPath, PureWindowsPath

from memory.db import attached_files
from memory.export import archive
from memory.export.archive import Line
from memory.models import Attachment, Kind
from memory.text import limits
from review.imports import sources
from review.imports.flowstate2.context import Context
from review.imports.flowstate2.database import Row
from review.imports.found import Remark, UnreadableError, paragraphs
from review.imports.sources import Document

BUNDLES = "projects"


class Files:
    def __init__(self, database: Document) -> None:
        self.database = database
        self._waiting: list[Iterator[Line | Remark]] = []
        self._sent: set[str] = set()
        self._bundles = self._find_bundles()

    def attachment(self, context: Context, row: Row) -> Attachment:
        project_id = context.project(row.number("project_id"), row)
        path = row.text("file_path")
        new: Attachment = context.build("attachment", "attachments", row, project_id=project_id)
        new.size = row.number("file_size") or 0
        new.name = limits.shorten(row.text("file_name") or PureWindowsPath(path).name, 255)
        new.component_id = row.number("component_id")
        new.problem_id = context.record_key(Kind.PROBLEM, row["problem_id"])
        new.description = paragraphs(*map(row.text, ("user_description", "ai_description", "ai_summary")))
        new.tags = [tag.strip() for text in row.texts("tags") for tag in text.split(",") if tag.strip()]
        new.author_id = context.author_of("attachments", row)
        if row.number("is_external"):
            new.external_path = path
        elif found := self._find(
            context.old.first_state("projects", project_id), context.old.live("projects", project_id), row
        ):
            document, new.sha256 = found
            new.size = document.size
            if new.sha256 not in self._sent:
                self._sent.add(new.sha256)
                self._waiting.append(_content(document, new.sha256))
        elif row.is_live:
            self._waiting.append(iter([Remark(0, f"the file of attachment #{new.pk} is not in its project's folder")]))
        return new

    def drain(self) -> Iterator[Line | Remark]:
        """Yield the content of the files that were found since the last call, and remarks on those that were not."""
        while self._waiting:
            yield from self._waiting.pop(0)

    def _find(self, first: Row, now: Row, row: Row) -> tuple[Document, str] | None:
        """Find the file and its hash. A renamed project's are under its old name, so any folder's may be right."""
        parts = PureWindowsPath(row.text("file_path")).parts
        own = [f"{project.text('name').lower().replace(' ', '-')}.flowstate" for project in (now, first)]
        for bundle in dict.fromkeys([*own, *sorted({path.parts[0] for path in self._bundles})]):
            for inner in (parts, ("attachments", *parts)):
                # Only files that were found inside the folder are in this table, so no `..` or link can match.
                document = self._bundles.get(PurePosixPath(bundle, *inner))
                digest = _hash(document) if document else ""
                if document and digest and (bundle in own or row.text("file_hash").lower() in ("", digest)):
                    return document, digest
        return None

    def _find_bundles(self) -> dict[PurePosixPath, Document]:
        source = self.database.source
        root = self.database.path.parent / BUNDLES
        inside = {path.relative_to(root): file for path, file in source.documents.items() if root in path.parents}
        sources.check_size(source, [file for file in inside.values() if not file.on_disk])
        folder = self.database.on_disk.parent / BUNDLES if self.database.on_disk else None
        return sources.files_in(folder) if folder and folder.is_dir() else inside


def _hash(document: Document) -> str:
    digest = hashlib.sha256()
    try:
        with document.open() as file:
            while block := file.read(attached_files.BLOCK):
                digest.update(block)
        return digest.hexdigest()
    except UnreadableError:
        return ""


def _content(document: Document, sha256: str) -> Iterator[Line | Remark]:
    with document.open() as file:
        yield from archive.file_lines(sha256, file)
