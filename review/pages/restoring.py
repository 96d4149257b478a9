"""Restoring a backup from the Backups page, as `flowstate restore --force` does."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import IO

from django import forms
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from flowstate_site.lib.refusal import Refusal
from identity import signin
from identity.actor import Actor
from memory.backups import restoring, uploads
from memory.backups.restoring import Restored
from memory.chats import store as chats
from memory.db import backup_files, database, schema
from memory.git import paths
from memory.models import Change, Project, snapshots
from memory.models.projects import EVERYWHERE
from review import restore_preview, wording
from review.pages import frame
from review.pages.forms import Form, Text

RESTORED = "restored"
"""The session's key for how the last restore went, which the Backups page tells once."""
PROJECTS_NAMED = 20


class ChoiceForm(Form):
    upload = forms.FileField(label="Upload a backup", required=False)
    place = Text(paths.LIMIT, is_stored=False, label="Or its full path", help_text="For a large one, that is quicker.")

    def clean(self) -> None:
        if not self.errors and bool(self.cleaned_data["upload"]) == bool(self.cleaned_data["place"]):
            self.add_error("upload", "Choose a file or type its path, and not both.")


class _NotAgreedError(Exception):
    """The restore would not do what the owner was shown."""


def at_this_computer(view: signin.View[[]]) -> Callable[[HttpRequest], HttpResponse]:
    """A restore can lift any safeguard and reads this computer's files, so the passphrase is not enough."""

    @wraps(view)
    def page(request: HttpRequest, actor: Actor, /) -> HttpResponse:
        if not actor.is_at_home:
            raise Refusal("user_only", "A backup is restored only at FlowState's own computer.", "Sign in there.")
        return view(request, actor)

    return signin.owner_only(page)


def address_for_upload(upload: IO[bytes]) -> str:
    """Keep an uploaded backup, and return the address that shows what restoring it would do."""
    return _address(str(uploads.keep(upload)))


@require_http_methods(["GET", "POST"])
@at_this_computer
def choose(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ChoiceForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with form.refusals("place"):
            if upload := form.cleaned_data["upload"]:
                return redirect(address_for_upload(upload))
            return redirect(_address(str(_find(form.cleaned_data["place"]))))
    return render(request, "backups/choose.html", {"form": form})


@require_http_methods(["GET", "POST"])
@at_this_computer
def restore(request: HttpRequest, actor: Actor) -> HttpResponse:
    try:
        path = _find(request.GET.get("backup", ""))
        if request.method == "POST":
            try:
                done = restoring.restore(path, None, force=True, confirm=partial(_check_is_agreed, request, path))
            except _NotAgreedError:
                return _preview(request, path)
            return _report(request, path, done)
        return _preview(request, path)
    except Refusal as refusal:
        # The Backups page is itself the list of the other copies.
        problem = wording.cause(refusal) if "backup --list" in wording.refusal(refusal) else wording.refusal(refusal)
        if refusal.code == "bad_backup" and uploads.is_upload(path):
            uploads.discard()
            problem = problem.replace(str(path), "The upload")
        frame.show_error(request, problem)
        return redirect("backups")


@require_POST
@at_this_computer
def discard_upload(request: HttpRequest, actor: Actor) -> HttpResponse:
    uploads.discard()
    return redirect("backups")


def _address(backup: str) -> str:
    return reverse("restore", query={"backup": backup})


def _find(name: str) -> Path:
    if not name or "\0" in name:
        raise Refusal("bad_request", "No backup was named.", "Choose one.")
    try:
        path = restoring.find(name)
    except OSError as error:
        raise Refusal("bad_request", f"Cannot read that path: {error.strerror}.", "Check it.") from error
    # Closing a file that SQLite has open in this process would drop the service's locks on it.
    if path.name.endswith(("-shm", "-wal")) or path == chats.file().resolve():
        raise Refusal("bad_request", f"{path} is no backup.", "Name a copy.")
    return path


def _preview(request: HttpRequest, path: Path) -> HttpResponse:
    with restoring.opened(path) as backup:
        losses = restore_preview.losses_if_readable(backup.database)
        with schema.using(backup.database):
            counted = Project.objects.annotate(size=Count("records")).exclude(uuid=EVERYWHERE, size=0)
            projects = list(counted.order_by("-size", "key").values("name", "size"))
            newest = Change.objects.aggregate(at=Max("recorded_at"))["at"]
    values = {
        "path": path,
        "size": path.stat().st_size,
        "copy": next((copy for copy in backup_files.list_copies() if copy.path.resolve() == path), None),
        "is_upload": uploads.is_upload(path),
        "projects": projects[:PROJECTS_NAMED],
        "more_projects": len(projects[PROJECTS_NAMED:]),
        "records": sum(project["size"] for project in projects),
        "newest": newest,
        "losses": "\n".join(losses),
        "about_sync": restore_preview.about_sync(),
        "shown": _digest(path, losses),
        "has_changed": request.method == "POST",
    }
    return render(request, "backups/restore.html", values)


def _check_is_agreed(request: HttpRequest, path: Path, backup: BaseDatabaseWrapper) -> None:
    """Apps go on writing while the owner reads, so compare the losses once more."""
    if request.POST.get("shown") != _digest(path, restore_preview.losses_if_readable(backup)):
        raise _NotAgreedError


def _digest(path: Path, losses: list[str]) -> str:
    found = path.stat()
    return snapshots.digest("\n".join([str(found.st_size), str(found.st_mtime_ns), *losses]))


def _report(request: HttpRequest, path: Path, done: Restored) -> HttpResponse:
    if uploads.is_upload(path):
        uploads.discard()
    outcome = {"records": done.records, "replaced": str(done.replaced or ""), "notes": restore_preview.aftermath(done)}
    if database.was_replaced():
        # A damaged file was moved aside. This service cannot read its successor and is about to stop, so the page
        # does without the database. Only a signed-in owner gets here.
        values = {"restored": outcome, "request": request, "is_signed_in": True}
        return HttpResponse(render_to_string("backups/restarting.html", values))
    signin.keep_owner_signed_in(request)
    request.session[RESTORED] = outcome
    frame.show_success(request, "The backup is restored.")
    return redirect("backups")
