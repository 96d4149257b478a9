"""Work that was committed, or only edited, while nothing was logged."""

import logging
import time
from pathlib import Path
from typing import NamedTuple

from django.db.models import Q, QuerySet

from flowstate_site.lib.db.prepared import Query, Rows, prepared, prepared_objects
from identity.actor import IdentifiedBy
from memory.git import checkouts
from memory.git.checkouts import Checkout, Place
from memory.git.recent_work import RecentWork
from memory.git.repository import GitError
from memory.models import Change, Folder, Handoff, Project
from memory.work.ties import Tie

logger = logging.getLogger(__name__)

LOOK_BACK_SECONDS = 14 * 24 * 3600
FOLLOWING_SECONDS = 15 * 60
"""Edits or a lone commit this soon after a record are taken to be the work that was logged."""
SETTING_UP = (Project.type_name(), Folder.type_name())
LOG_COMMAND = "log"


class Span(NamedTuple):
    """The time in which work counts as unlogged."""

    start: float
    follows_a_record: bool

    @classmethod
    def after(cls, last_write: Rows, since: float = 0) -> "Span":
        logged, record_type = next(((at.timestamp(), about) for at, about in last_write), (0, ""))
        start = max(logged, since, time.time() - LOOK_BACK_SECONDS)
        return cls(start, start == logged and record_type not in SETTING_UP)

    def belongs_to_the_record(self, moment: float) -> bool:
        return self.follows_a_record and moment - self.start < FOLLOWING_SECONDS


@prepared_objects
def _ties(project: int, /) -> QuerySet[Folder]:
    return Folder.objects.filter(project=project)


@prepared
def _last_write(project: int, /) -> Query:
    return _newest(Change.objects.filter(project=project).of_work())


@prepared
def _last_logged(project: int, /) -> Query:
    """Return the last write by a chat or by `flowstate log`. What is captured or imported says nothing of the why."""
    is_by_hand = Q(session__isnull=False) | Q(tool=LOG_COMMAND) | Q(record_type__in=SETTING_UP)
    return _newest(Change.objects.filter(is_by_hand, project=project).of_work())


@prepared
def _last_pick_up(project: int, /) -> Query:
    picked_up = Handoff.objects.filter(project=project, picked_up_at__isnull=False)
    return picked_up.order_by("-picked_up_at").values_list("picked_up_at")[:1]


def _newest(changes: QuerySet[Change]) -> Query:
    by_others = changes.exclude(author__identified_by=IdentifiedBy.FLOWSTATE)
    return by_others.order_by("-pk").values_list("recorded_at", "record_type")[:1]


def places_of(project: Project, also: Path | None = None) -> list[Place]:
    """Return the project's tied folders that are in repositories, and the same parts of the clone at `also`."""
    ties = [Tie(row) for row in _ties(project.pk)]
    places = [Place(tie.checkout.root / tie.row.subfolder, tie.checkout) for tie in ties if tie.checkout]
    if also and ties and (clone := checkouts.checkout_of(also)):
        places += [Place(clone.root / tie.row.subfolder, clone) for tie in ties]
    return places


def in_project(project: Project, places: list[Place]) -> list[str]:
    """Name the commits since the project's last write, in every worktree of the places' repositories.

    Only whole repositories count. The reflog does not say which part of one a commit touched.
    """
    whole = {place.checkout.common_dir: place.checkout for place in places if place.checkout and not place.subfolder}
    worktrees = [(checkout, git_dir) for checkout in whole.values() for git_dir in checkout.worktrees()]
    return _commits(project, worktrees, Span.after(_last_write(project.pk))) if worktrees else []


def in_chat(project: Project, folder: Path, since: float, *, with_edits: bool) -> str:
    """Describe what was done in the folder's worktree after that time and was not logged. Return "" if nothing was."""
    is_whole = any(not row.subfolder for row in _ties(project.pk))
    checkout = checkouts.checkout_of(folder) if is_whole else None
    if checkout is None:
        return ""
    span = Span.after(_last_logged(project.pk), since)
    if commits := _commits(project, [(checkout, checkout.git_dir)], span):
        return describe(len(commits))
    if with_edits and (files := _count_edited_files(checkout, span)):
        subject = "1 file was" if files == 1 else f"{files:,} files were"
        return f"{subject} edited, and not committed, since anything was last logged"
    return ""


def describe(commits: int) -> str:
    subject = "1 commit was" if commits == 1 else f"{commits} commits were"
    return f"{subject} made since anything was last logged"


def _commits(project: Project, worktrees: list[tuple[Checkout, Path]], span: Span) -> list[str]:
    made = [one for checkout, git_dir in worktrees for one in checkouts.commits_since(checkout, git_dir, span.start)]
    if len(made) == 1 and span.belongs_to_the_record(made[0].time):
        # A chat that took up a handoff meanwhile has begun new work, however soon that was.
        picked_up = _last_pick_up(project.pk)
        if not (picked_up and span.start < picked_up[0][0].timestamp() < made[0].time + 1):
            return []
    return [one.name for one in made]


def _count_edited_files(checkout: Checkout, span: Span) -> int:
    try:
        written = RecentWork(checkout.root).edit_times()
    except GitError as error:
        logger.warning("A repository's edited files could not be listed (%s).", error)
        return 0
    now = time.time()
    # A file that is dated in the future would be news to every chat.
    times = [moment for moment in written if span.start < moment <= now]
    return len(times) if times and not span.belongs_to_the_record(max(times)) else 0
