"""Adding the review queue's lines to the brief, which `memory.recall.brief` lays out."""

from collections.abc import Callable, Sequence
from pathlib import Path

from django.db.models import Count, QuerySet

from flowstate_site.lib.db.prepared import Query, prepared, prepared_objects
from identity.actor import Actor
from memory.chats import last_chats
from memory.models import Project
from memory.recall import brief
from memory.work import finished_todos, loaded_lines, recent_commits, unlogged
from review import safeguards, summary_lines
from review.models import Item, ItemKind


@prepared
def _waiting_count(project: int, /) -> Query:
    return Item.objects.waiting().filter(project=project).values("project").annotate(n=Count("pk")).values_list("n")


@prepared_objects
def _last_kept_summary(project: int, /) -> QuerySet[Item]:
    kept = Item.objects.filter(project=project, kind=ItemKind.SESSION_SUMMARY, status=Item.Status.APPROVED)
    return kept.select_related("author", "session").order_by("-pk")[:1]


def render(
    project: Project,
    size: str,
    *,
    actor: Actor,
    focus: str = "",
    visit: brief.Visit | None = None,
    notices: Sequence[str] = (),
    first_lines: Sequence[str] = (),
    where_to_decide: Callable[[], Sequence[str]] | None = None,
    clone: Path | None = None,
    folder: str = "",
    fits: Callable[[str], bool] = brief.fits_an_answer,
) -> brief.Brief:
    """Return the brief's text, and the keys of the records that it says whole.

    `visit` holds the reader's session and news. `notices` go above the header, and `first_lines` open the status
    lines below it. `where_to_decide` is called if items wait, for lines that say where the user can decide them.
    `clone` is the reader's working folder, if that is known to be the project's. `folder` is the one that the reader
    names, whoever's it is. `fits` says whether a text is short enough to be delivered.
    """
    lines = list(first_lines)
    places = unlogged.places_of(project, clone)
    if commits := unlogged.in_project(project, places):
        lines.append(f"Not in this brief: {unlogged.describe(len(commits))}. `git log` has that work.")
    captured = [last_chats.section(project, brief.SIZES[size].chats, actor)]
    # A key or a remote app may not be meant to read the repository.
    if commits and actor.is_at_home and (explained := recent_commits.newest_explained(places, commits)):
        name, kept = explained
        captured.append(brief.not_captured(name, kept.summary, kept.details, brief.SIZES[size]))
    if finished := finished_todos.in_project(project, places):
        lines.append(finished_todos.describe(finished))
    queue_lines = []
    for (count,) in _waiting_count(project.pk):  # There is one row, or none if nothing waits.
        queue_lines.append(f"Review queue: {count} waiting for the user (manage_review)")
        if where_to_decide:
            queue_lines += where_to_decide()
    # Everywhere is the project whose rules hold in all others. Whatever an app writes to it is reviewed.
    lines.append(f"Review mode: {'everything' if project.is_everywhere else safeguards.in_force(project).level}")
    last = next(map(summary_lines.for_item, _last_kept_summary(project.pk)), "")
    return brief.write(
        project,
        size,
        actor=actor,
        focus=focus,
        visit=visit,
        last_session=last,
        captured=captured,
        loaded=loaded_lines.find(project, [folder], actor=actor),
        fits=fits,
        status_lines=lines,
        queue_lines=queue_lines,
        notices=notices,
    )
