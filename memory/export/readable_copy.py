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
    """Write the readable files and commit them. Return False if nothing has changed."""
    exports, attached = (data_git.folder() / top / data_git.computer() for top in ("export", "projects"))
    with database.engine().read_snapshot():
        newest = Change.objects.aggregate(pk=Max("pk"))["pk"] or 0
        current = {*_write_exports(exports, actor), *_copy_attachments(attached)}
    for path in [*exports.rglob("*"), *attached.rglob("*")]:
        if path not in current and not path.is_dir():
            private_files.remove(path)
    has_changed = data_git.commit(message)
    private_files.write(_last_change_file(), str(newest))
    return has_changed


def status() -> dict[str, object]:
    written = private_files.read(_last_change_file())
    remote = data_git.remote()
    commits = [
        {"hash": last.full_hash[:7], "message": last.message[:200], "date": last.date} for last in data_git.history(1)
    ]
    return {
        "initialized": data_git.exists(),
        "has_remote": bool(remote),
        "remote_url": without_password(remote) or None,
        "branch": data_git.BRANCH if data_git.exists() else None,
        "pending_changes": Change.objects.filter(pk__gt=int(written) if written.isdigit() else 0).count(),
        "last_commit": commits[0] if commits else None,
    }


def _write_exports(folder: Path, actor: Actor) -> Iterator[Path]:
    for project in Project.objects.visible_to(actor):
        path = folder / f"{_project_slug(project)}.md"
        text = "\n".join(markdown_copy.write(project, actor)).strip()
        if _TIMES.sub("", text) != _TIMES.sub("", private_files.read(path)):
            private_files.write(path, f"{text}\n")
        yield path


def _copy_attachments(folder: Path) -> Iterator[Path]:
    for row in Attachment.objects.exclude(sha256="").select_related("project"):
        if source := attached_files.find(row.sha256):
            ending = f".{_slug(row.file_type)}" if row.file_type else ""
            path = folder / _project_slug(row.project) / f"{row.pk}-{_slug(row.name.rsplit('.', 1)[0])}{ending}"
            if not path.exists():
                with source.open("rb") as stored, private_files.writing(path) as file:
                    shutil.copyfileobj(stored, file)
            yield path


def _project_slug(project: Project) -> str:
    return f"{_slug(project.name)}-{project.pk}"


def _slug(name: str) -> str:
    """Return a name that every file system spells alike."""
    return slugify(name)[:40] or "unnamed"


def _last_change_file() -> Path:
    return data_git.folder() / ".git" / "flowstate-written"
