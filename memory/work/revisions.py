"""Tying a new record to the branch and commit that its author has checked out."""

from dataclasses import replace
from pathlib import Path

from django.db.models import QuerySet

from flowstate_site.lib.db.prepared import Query, prepared, prepared_objects
from identity.actor import Actor
from memory.git import checkouts, file_names
from memory.git.checkouts import Checkout
from memory.models import Folder, Project, Revision, Session
from memory.work import ties
from memory.work.records import Draft
from memory.work.ties import Tie


@prepared_objects
def _folders_of(project: int, /) -> QuerySet[Folder]:
    return Folder.objects.filter(project=project).order_by("pk")


@prepared
def _revision(project: int, branch: str, commit: str, /) -> Query:
    return Revision.objects.filter(project=project, branch=branch, commit=commit).values_list("pk")


@prepared
def _named_folder(session: int, /) -> Query:
    return Session.objects.filter(pk=session).exclude(folder="").values_list("folder")


def with_revision(project: Project, draft: Draft, actor: Actor) -> Draft:
    """Return the draft with its revision, and with its files named from the root of the checkout."""
    checkout = _checkout(project, actor)
    draft = replace(draft, files=file_names.clean(draft.files, str(checkout.root) if checkout else ""))
    branch, commit = checkout.head() if checkout else ("", "")
    if not commit:
        return draft
    for (known,) in _revision(project.pk, branch, commit):
        return replace(draft, revision=known)
    return replace(draft, revision=Revision.objects.get_or_create(project=project, branch=branch, commit=commit)[0].pk)


def _checkout(project: Project, actor: Actor) -> Checkout | None:
    """Return the checkout that the session named, else the one the caller started in, else for an app the project's."""
    tied = _folders_of(project.pk) if actor.on_this_computer else []
    if not tied:
        return None
    named = _named_folder(actor.session) if actor.session else []
    if named and (checkout := checkouts.checkout_of(Path(named[0][0]))):  # It may have been renamed meanwhile.
        return checkout
    if path := ties.working_copy(project, actor.folder, actor=actor):
        return checkouts.checkout_of(path)
    return Tie(tied[0]).checkout if actor.is_app and len(tied) == 1 else None
