"""Attached files, which lie in a folder for each project beside the older database."""

import hashlib
from collections.abc import Iterator
from io import BufferedIOBase
from pathlib import PurePosixPath, PureWindowsPath
from typing import cast

from memory.export import archive
from memory.export.archive import Line
from memory.models import Attachment, Kind
from memory.text import limits
from review.imports import sources
from review.imports.flowstate2.context import Context
from review.imports.flowstate2.database import Row
from review.imports.found import Remark, UnreadableError, paragraphs
from review.imports.sources import Document

BUNDLES_FOLDER = "projects"
"""The folder beside the database that holds the bundles. A bundle is one project's folder, `NAME.flowstate/`."""


class Files:
    def __init__(self, database: Document) -> None:
        self.database = database
        self._pending_lines: list[Iterator[Line | Remark]] = []
        self._sent: set[str] = set()
        self._files_by_path = self._list_files()

    def convert_attachment(self, context: Context, row: Row) -> Attachment:
        project_id = context.project(row.number("project_id"), row)
        path = row.text("file_path")
        new: Attachment = context.build(row, as_type="attachment", from_table="attachments", project_id=project_id)
        new.size = row.number("file_size") or 0
        new.name = limits.shorten(row.text("file_name") or PureWindowsPath(path).name, 255)
        new.component_id = row.number("component_id")
        new.problem_id = context.record_key(Kind.PROBLEM, row["problem_id"])
        new.description = paragraphs(*map(row.text, ("user_description", "ai_description", "ai_summary")))
        new.tags = [tag.strip() for text in row.texts("tags") for tag in text.split(",") if tag.strip()]
        new.author_id = context.author_of("attachments", row)
        if row.number("is_external"):
            new.external_path = path
            return new
        project_at_first = context.old.first_state("projects", project_id)
        project_now = context.old.live("projects", project_id)
        if found := self._find(project_at_first, project_now, row):
            document, sha256 = found
            new.sha256 = sha256
            new.size = document.size
            if sha256 not in self._sent:
                self._sent.add(sha256)
                self._pending_lines.append(_content(document, sha256))
        elif row.is_live:
            remark = Remark(0, f"the file of attachment #{new.pk} is not in its project's folder")
            self._pending_lines.append(iter([remark]))
        return new

    def drain(self) -> Iterator[Line | Remark]:
        """Yield the content of the files that were found since the last call, and remarks on those that were not."""
        while self._pending_lines:
            yield from self._pending_lines.pop(0)

    def _find(self, project_at_first: Row, project_now: Row, row: Row) -> tuple[Document, str] | None:
        """Find the file and its hash. A renamed project's are under its old name, so any folder's may be right."""
        parts = PureWindowsPath(row.text("file_path")).parts
        own_bundles = [
            f"{project.text('name').lower().replace(' ', '-')}.flowstate" for project in (project_now, project_at_first)
        ]
        for bundle in dict.fromkeys([*own_bundles, *sorted({path.parts[0] for path in self._files_by_path})]):
            for inner in (parts, ("attachments", *parts)):
                # Only files that were found inside the folder are in this table, so no `..` or link can match.
                document = self._files_by_path.get(PurePosixPath(bundle, *inner))
                digest = _hash(document) if document else ""
                # In another project's bundle, accept the file only if the stored hash does not contradict it.
                if document and digest and (bundle in own_bundles or row.text("file_hash").lower() in ("", digest)):
                    return document, digest
        return None

    def _list_files(self) -> dict[PurePosixPath, Document]:
        """Return the bundles' files: from the folder beside the database, or else from the members of its ZIP."""
        source = self.database.source
        root = self.database.path.parent / BUNDLES_FOLDER
        inside = {path.relative_to(root): file for path, file in source.documents.items() if root in path.parents}
        sources.check_size(source, [file for file in inside.values() if not file.on_disk])
        folder = self.database.on_disk.parent / BUNDLES_FOLDER if self.database.on_disk else None
        return sources.files_in(folder) if folder and folder.is_dir() else inside


def _hash(document: Document) -> str:
    """Return the SHA-256 of the file, or "" if it cannot be read."""
    try:
        with document.open() as file:
            return hashlib.file_digest(cast(BufferedIOBase, file), "sha256").hexdigest()
    except UnreadableError:
        return ""


def _content(document: Document, sha256: str) -> Iterator[Line | Remark]:
    with document.open() as file:
        yield from archive.file_lines(sha256, file)
