"""Attaching files to a project, and searching those that are text."""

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
    named: str,
    *,
    copy: bool = True,
    component: Component | None = None,
    problem: Record | None = None,
    description: str = "",
    tags: Sequence[str] = (),
    actor: Actor,
) -> Saved[Attachment]:
    path = _readable(named, actor)
    row = Attachment(project=project, component=component, problem=problem, description=description, tags=list(tags))
    row.name = path.name.encode(errors="replace").decode()
    try:
        secrets.check("file_path", _text(path))
        with journal.change(actor, project=project) as change, path.open("rb") as file:
            if copy:
                row.sha256, row.size = attached_files.store(iter(partial(file.read, attached_files.BLOCK), b""))
            else:
                row.external_path, row.size = str(path), path.stat().st_size
            row.author = change.entry.author
            change.create(row)
    except OSError as error:
        raise _bad(f"{path} could not be attached: {error.strerror}.", "Check the file, and the disk.") from error
    return Saved(row, change.receipt)


def location(attachment: Attachment) -> Path | None:
    """None if the file is missing."""
    if not attachment.external_path:
        return attached_files.find(attachment.sha256)
    path = paths.local(attachment.external_path)
    # A link that has been put in its place could lead anywhere.
    is_same = path and not paths.is_on_network(path) and str(path) == attachment.external_path
    return path if path and is_same and _is_file(path) and not _is_ours(path) else None


def text_of(attachment: Attachment) -> str:
    """Empty if it is no text, is missing or cannot be read."""
    try:
        return _text(path) if (path := location(attachment)) else ""
    except OSError:
        return ""


def drop_copy(attachment: Attachment) -> bool:
    """For one that has been deleted. False if there is no copy, or another attachment has the same."""
    is_last = bool(attachment.sha256) and not Attachment.objects.filter(sha256=attachment.sha256).exists()
    if is_last:
        attached_files.set_aside(attachment.sha256)
    return is_last


def search(attachments: Iterable[Attachment], query: str) -> Iterator[Section]:
    """The sections that have all of the query's words, shown without their secrets."""
    wanted = list(dict.fromkeys(query.casefold().split()))
    for attachment in attachments:
        text = text_of(attachment)
        lines = text.split("\n") if _has_all(text, wanted) else []
        for start in range(0, len(lines), SECTION_LINES):
            section = lines[start : start + SECTION_LINES]
            whole = "\n".join(section)
            # A file that is not copied may have been given a secret since. Searching for that must not confirm it.
            if _has_all(whole, wanted) and _has_all(shown := secrets.without(whole), wanted):
                yield Section(attachment, start + 1, start + len(section), _excerpt(shown.split("\n"), wanted))


def _has_all(text: str, words: list[str]) -> bool:
    folded = text.casefold()
    return all(word in folded for word in words)


def _excerpt(lines: list[str], wanted: list[str]) -> str:
    best = max(range(len(lines)), key=lambda at: sum(word in lines[at].casefold() for word in wanted))
    text = " ".join(" ".join(lines[best:]).split())
    first = min(place for word in wanted if (place := text.casefold().find(word)) >= 0)
    return one_line(text if first < EXCERPT // 2 else "…" + text[first - EXCERPT // 4 :], EXCERPT)


def _text(path: Path) -> str:
    """Empty for a file that is not text. One that was not copied may have grown, and is read up to the limit."""
    with path.open("rb") as file, decoding.reader(file) as reader:
        beginning = reader.read(attached_files.BLOCK)
        text = "" if "\0" in beginning else beginning + reader.read(MOST_BYTES - len(beginning))
    return "" if "\0" in text else text.removesuffix("\n")


def _readable(named: str, actor: Actor) -> Path:
    actor.check_has_owners_credential("attach a file")
    if not actor.on_this_computer:
        message = "Only an app on the computer that FlowState runs on can attach a file."
        raise Refusal("not_allowed_remotely", message, "Log what matters in it instead.")
    path = paths.local(named) or (paths.local(str(Path(actor.folder, named))) if actor.folder else None)
    if path is None or paths.is_on_network(path) or not _is_file(path):
        raise _bad(f'There is no file "{one_line(named, 200)}" on this computer.', "Give its full path.")
    if _is_ours(path):
        raise _bad("FlowState's own files cannot be attached.", "Name another.")
    if path.stat().st_size > MOST_BYTES:
        raise Refusal("too_large", f"The file is larger than {MOST_BYTES >> 20} MB.", "Log where it is instead.")
    return path


def _is_ours(path: Path) -> bool:
    return path.is_relative_to(settings.DATA_FOLDER) or is_our_database(path)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _bad(message: str, next_step: str) -> Refusal:
    return Refusal("bad_request", message, next_step, field="file_path")
