"""This computer's part of the data-git folder, and what is known of that folder."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from django.db.models import Max
from django.utils.text import slugify

from flowstate_site.lib import private_files
from flowstate_site.lib.git import without_password
from identity.actor import Actor
from memory.backups import data_git
from memory.db import attached_files, database
from memory.export import markdown_copy
from memory.models import Attachment, Change, Project

_TIMES = re.compile(r"^<!-- flowstate-(?:export|as-of) .*", re.M)


def commit(message: str, actor: Actor) -> bool:
    """False if nothing has changed."""
    exports, attached = (data_git.folder() / top / data_git.computer() for top in ("export", "projects"))
    with database.one_state():
        newest = Change.objects.aggregate(pk=Max("pk"))["pk"] or 0
        wanted = {*_exports(exports, actor), *_attachments(attached)}
    for path in [*exports.rglob("*"), *attached.rglob("*")]:
        if path not in wanted and not path.is_dir():
            private_files.remove(path)
    has_changed = data_git.commit(message)
    private_files.write(_mark(), str(newest))
    return has_changed


def status() -> dict[str, object]:
    written, remote, last = private_files.read(_mark()), data_git.remote(), data_git.history(1)
    return {
        "initialized": data_git.exists(),
        "has_remote": bool(remote),
        "remote_url": without_password(remote) or None,
        "branch": data_git.BRANCH if data_git.exists() else None,
        "pending_changes": Change.objects.filter(pk__gt=int(written) if written.isdigit() else 0).count(),
        "last_commit": next(
            ({"hash": each.full_hash[:7], "message": each.message[:200], "date": each.date} for each in last), None
        ),
    }


def _exports(folder: Path, actor: Actor) -> Iterator[Path]:
    for project in Project.objects.visible_to(actor):
        path, text = folder / f"{_name(project)}.md", "\n".join(markdown_copy.write(project, actor)).strip()
        if _TIMES.sub("", text) != _TIMES.sub("", private_files.read(path)):
            private_files.write(path, f"{text}\n")
        yield path


def _attachments(folder: Path) -> Iterator[Path]:
    for row in Attachment.objects.exclude(sha256="").select_related("project"):
        if source := attached_files.find(row.sha256):
            ending = f".{_plain(row.file_type)}" * bool(row.file_type)
            path = folder / _name(row.project) / f"{row.pk}-{_plain(row.name.rsplit('.', 1)[0])}{ending}"
            if not path.exists():
                with source.open("rb") as stored, private_files.writing(path) as file:
                    shutil.copyfileobj(stored, file)
            yield path


def _name(project: Project) -> str:
    return f"{_plain(project.name)}-{project.pk}"


def _plain(name: str) -> str:
    """A name that every file system spells alike."""
    return slugify(name)[:40] or "unnamed"


def _mark() -> Path:
    return data_git.folder() / ".git" / "flowstate-written"
