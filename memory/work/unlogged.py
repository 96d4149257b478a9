"""Work that was committed while nothing was logged."""

import time
from pathlib import Path

from django.db.models import QuerySet

from flowstate_site.lib.db.prepared import Query, prepared, prepared_objects
from identity.actor import IdentifiedBy
from memory.git import checkouts
from memory.git.checkouts import Checkout
from memory.models import Change, Folder, Project
from memory.work.ties import Tie

LOOK_BACK_SECONDS = 14 * 24 * 3600
FOLLOWING_SECONDS = 15 * 60
"""A lone commit this soon after a record is taken to be the work that was logged."""


@prepared_objects
def _repositories(project: int, /) -> QuerySet[Folder]:
    """Return the ties of whole repositories. The reflog does not say which part of one a commit touched."""
    return Folder.objects.filter(project=project, subfolder="")


@prepared
def _last_logged(project: int, /) -> Query:
    changes = Change.objects.filter(project=project).exclude(author__identified_by=IdentifiedBy.FLOWSTATE)
    work = changes.of_work()
    return work.order_by("-pk").values_list("recorded_at", "record_type")[:1]


def in_project(project: Project, also: Path | None = None) -> int:
    """Count the unlogged commits in every worktree of the project's repositories, and of the clone at `also`."""
    found = [Tie(row).checkout for row in _repositories(project.pk)]
    if also and found:
        found.append(checkouts.checkout_of(also))
    repositories = {checkout.common_dir: checkout for checkout in found if checkout}.values()
    return _count(project, [(checkout, git_dir) for checkout in repositories for git_dir in checkout.worktrees()], 0)


def in_worktree(project: Project, folder: Path, since: float) -> int:
    checkout = checkouts.checkout_of(folder) if _repositories(project.pk) else None
    return _count(project, [(checkout, checkout.git_dir)] if checkout else [], since)


def describe(commits: int) -> str:
    subject = "1 commit was" if commits == 1 else f"{commits} commits were"
    return f"{subject} made since anything was last logged"


def _count(project: Project, worktrees: list[tuple[Checkout, Path]], since: float) -> int:
    if not worktrees:
        return 0
    logged, record_type = next(((at.timestamp(), about) for at, about in _last_logged(project.pk)), (0, ""))
    start = max(logged, since, time.time() - LOOK_BACK_SECONDS)
    times = [made for checkout, git_dir in worktrees for made in checkouts.commit_times(checkout, git_dir, start)]
    follows_a_record = start == logged and record_type not in (Project.type_name(), Folder.type_name())
    return 0 if follows_a_record and len(times) == 1 and times[0] - logged < FOLLOWING_SECONDS else len(times)
