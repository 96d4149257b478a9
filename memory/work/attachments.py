"""Attaching files to a project, and searching those that are text."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from flowstate_site.lib import decoding
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory import journal
from memory.db import attached_files
from memory.db.location import is_our_database
from memory.git import paths
from memory.journal import Saved
from memory.models import Attachment, Component, Project, Record
from memory.text import secrets
from memory.text.limits import one_line

MOST_BYTES = 50 * 1024 * 1024
SECTION_LINES = 40
EXCERPT = 300


class Section(NamedTuple):
    attachment: Attachment
    first_line: int
    last_line: int
    excerpt: str


def attach(
    project: Project,
    file_path: str,
    *,
    copy: bool = True,
    component: Component | None = None,
    problem: Record | None = None,
    description: str = "",
    tags: Sequence[str] = (),
    actor: Actor,
) -> Saved[Attachment]:
    path = _checked_path(file_path, actor)
    row = Attachment(project=project, component=component, problem=problem, description=description, tags=list(tags))
    row.name = path.name.encode(errors="replace").decode()
    try:
        secrets.check("file_path", _read_text(path))
        with journal.change(actor, project=project) as change, path.open("rb") as file:
            if copy:
                row.sha256, row.size = attached_files.store(iter(partial(file.read, attached_files.BLOCK), b""))
            else:
                row.external_path, row.size = str(path), path.stat().st_size
            row.author = change.entry.author
            change.create(row)
    except OSError as error:
        raise _bad_file(f"{path} could not be attached: {error.strerror}.", "Check the file, and the disk.") from error
    return Saved(row, change.receipt)


def location(attachment: Attachment) -> Path | None:
    """Return where the file is, or None if it is missing."""
    if not attachment.external_path:
        return attached_files.find(attachment.sha256)
    path = paths.local_absolute(attachment.external_path)
    if path is None or paths.is_on_network(path):
        return None
    is_same = str(path) == attachment.external_path  # A link put in the file's place could lead anywhere.
    return path if is_same and os.path.isfile(path) and not _is_ours(path) else None  # noqa: PTH113 - Path's can raise


def text_of(attachment: Attachment) -> str:
    """Return the file's text, or "" if it is not text, is missing or cannot be read."""
    try:
        return _read_text(path) if (path := location(attachment)) else ""
    except OSError:
        return ""


def drop_copy(attachment: Attachment) -> bool:
    """Set aside the copy of a deleted attachment. Return False if there is none, or another attachment shares it."""
    is_last = bool(attachment.sha256) and not Attachment.objects.filter(sha256=attachment.sha256).exists()
    if is_last:
        attached_files.set_aside(attachment.sha256)
    return is_last


def search(attachments: Iterable[Attachment], query: str) -> Iterator[Section]:
    """Yield the sections that have all of the query's words, with their secrets left out."""
    words = list(dict.fromkeys(query.casefold().split()))
    for attachment in attachments:
        text = text_of(attachment)
        lines = text.split("\n") if _has_all(text, words) else []
        for start in range(0, len(lines), SECTION_LINES):
            section = lines[start : start + SECTION_LINES]
            whole = "\n".join(section)
            # A file that is not copied may have been given a secret since. Searching for that must not confirm it.
            shown = secrets.without(whole) if _has_all(whole, words) else ""
            if _has_all(shown, words):
                yield Section(attachment, start + 1, start + len(section), _excerpt(shown.split("\n"), words))


def _has_all(text: str, words: list[str]) -> bool:
    folded = text.casefold()
    return all(word in folded for word in words)


def _excerpt(lines: list[str], words: list[str]) -> str:
    best = max(range(len(lines)), key=lambda at: sum(word in lines[at].casefold() for word in words))
    text = " ".join(" ".join(lines[best:]).split())
    first = min(place for word in words if (place := text.casefold().find(word)) >= 0)
    return one_line(text if first < EXCERPT // 2 else "…" + text[first - EXCERPT // 4 :], EXCERPT)


def _read_text(path: Path) -> str:
    """Return the file's text up to the limit, since it may have grown, or "" if it is not text."""
    with path.open("rb") as file, decoding.reader(file) as reader:
        beginning = reader.read(attached_files.BLOCK)
        text = "" if "\0" in beginning else beginning + reader.read(MOST_BYTES - len(beginning))
    return "" if "\0" in text else text.removesuffix("\n")


def _checked_path(file_path: str, actor: Actor) -> Path:
    actor.check_has_owners_credential("attach a file")
    if not actor.on_this_computer:
        message = "Only an app on the computer that FlowState runs on can attach a file."
        raise Refusal("not_allowed_remotely", message, "Log what matters in it instead.")
    path = paths.local_absolute(file_path)
    if path is None and actor.folder:
        path = paths.local_absolute(str(Path(actor.folder, file_path)))
    if path is None or paths.is_on_network(path) or not os.path.isfile(path):  # noqa: PTH113 - Path's can raise
        raise _bad_file(f'There is no file "{one_line(file_path, 200)}" on this computer.', "Give its full path.")
    if _is_ours(path):
        raise _bad_file("FlowState's own files cannot be attached.", "Name another.")
    if path.stat().st_size > MOST_BYTES:
        raise Refusal("too_large", f"The file is larger than {MOST_BYTES >> 20} MB.", "Log where it is instead.")
    return path


def _is_ours(path: Path) -> bool:
    return path.is_relative_to(settings.DATA_FOLDER) or is_our_database(path)


def _bad_file(message: str, next_step: str) -> Refusal:
    return Refusal("bad_request", message, next_step, field="file_path")
