"""Tying a new record to the branch and commit that its author has checked out."""

from dataclasses import replace
from pathlib import Path

from django.db.models import QuerySet

from flowstate_site.lib.db.prepared import prepared_objects
from identity.actor import Actor
from memory.git import checkouts, file_names
from memory.git.checkouts import Checkout
from memory.models import Folder, Project, Revision, Session
from memory.work import ties
from memory.work.records import Draft
from memory.work.ties import Tie


@prepared_objects
def _tied(project: int, /) -> QuerySet[Folder]:
    return Folder.objects.filter(project=project).order_by("pk")


def placed(project: Project, draft: Draft, actor: Actor) -> Draft:
    """The draft with its revision, and its files named from the root of the checkout."""
    checkout = _checkout(project, actor)
    draft = replace(draft, files=file_names.listed(draft.files, str(checkout.root) if checkout else ""))
    branch, commit = checkout.head() if checkout else ("", "")
    if not commit:
        return draft
    return replace(draft, revision=Revision.objects.get_or_create(project=project, branch=branch, commit=commit)[0].pk)


def _checkout(project: Project, actor: Actor) -> Checkout | None:
    """The one that its session named, else the one that it was started in, else for an app the project's own."""
    if not actor.on_this_computer or not (tied := _tied(project.pk)):
        return None
    named = actor.session and Session.objects.filter(pk=actor.session).values_list("folder", flat=True).first()
    if named and (checkout := checkouts.checkout_of(Path(named))):  # It may have been renamed during the session.
        return checkout
    if path := ties.working_copy(project, actor.folder, actor=actor):
        return checkouts.checkout_of(path)
    return Tie(tied[0]).checkout if actor.is_app and len(tied) == 1 else None
