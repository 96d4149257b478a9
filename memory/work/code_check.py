"""Checking the memory against the code: which files have gone, and which branches are merged. For the background."""

import logging
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from pathlib import Path

from django.utils import timezone

from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db.engine import is_postgres
from memory.git import checkouts
from memory.git.checkouts import Checkout
from memory.git.repository import MAIN_NAMES, GitError, Repository
from memory.models import Capture, Folder, FormerFile, Record, Revision, Session
from memory.work import moved_repositories
from memory.work.ties import Tie

logger = logging.getLogger(__name__)

OTHER_CLONES = 5
BEFORE_FIRST_RECORD_SECONDS = 30 * 24 * 3600


class Checker:
    """Runs git only where git's own files, or the revisions, have changed since it last did."""

    def __init__(self) -> None:
        self._repository = lru_cache(maxsize=100)(Repository)
        self._seen: dict[tuple[int, str], object] = {}
        self._own: dict[int, list[Checkout]] = {}
        self._clones: dict[int, list[Checkout]] = {}
        self._open: dict[int, list[int]] = {}
        self._last_move = 0

    def read_projects(self) -> None:
        """Call it when the memory may have changed."""
        own: dict[int, list[Checkout]] = defaultdict(list)
        moved_repositories.forget_all_but(chain(Folder.objects.all(), Capture.objects.all()))
        self._last_move = moved_repositories.last_change()
        for row in Folder.objects.order_by("pk"):
            if checkout := Tie(row).checkout:
                own[row.project_id].append(checkout)
        tied_anywhere = Folder.objects.values("project") if is_postgres() else own  # Another machine may have it.
        if (
            untied := FormerFile.objects.exclude(project__in=tied_anywhere)
        ).exists():  # Even an empty delete takes the lock.
            untied.delete()
        self._seen = {key: signs for key, signs in self._seen.items() if key[0] in own}
        self._own, self._open = own, defaultdict(list)
        undecided = Revision.objects.filter(project__in=own).exclude(is_merged=True).exclude(branch="")
        for pk, project in undecided.values_list("pk", "project"):
            self._open[project].append(pk)
        for project, tied in own.items():
            visited = Session.objects.filter(project=project).exclude(folder="").order_by("-pk")
            named = visited.values_list("folder", flat=True)[:OTHER_CLONES] if self._open[project] else []
            found = [*tied, *filter(None, (checkouts.checkout_of(Path(folder)) for folder in named))]
            self._clones[project] = list({checkout.common_dir: checkout for checkout in reversed(found)}.values())[::-1]

    def check(self) -> None:
        is_one_gone = any(not checkouts.checkout_at(each.root) for tied in self._own.values() for each in tied)
        if is_one_gone or self._last_move != moved_repositories.last_change():
            self.read_projects()
        for project, tied in self._own.items():
            self._when_changed(project, _check_files, tied)
            if revisions := self._open[project]:
                self._when_changed(project, _check_branches, self._clones[project], max(revisions))

    def _when_changed(
        self, project: int, check: Callable[[int, list[Repository]], None], where: list[Checkout], *more: object
    ) -> None:
        signs = [*(checkout.signs_of_change() for checkout in where), *more]
        if self._seen.get((project, check.__name__)) != signs:
            try:
                check(project, [self._repository(checkout.root) for checkout in where])
            except GitError as error:  # What was found before stands, and it is tried again at the next change.
                logger.warning("Project #%s could not be checked against its code (%s).", project, error)
            self._seen[project, check.__name__] = signs


def _check_files(project: int, repositories: list[Repository]) -> None:
    first = Record.objects.filter(project=project).order_by("created_at").values_list("created_at", flat=True).first()
    since = (first or timezone.now()).timestamp() - BEFORE_FIRST_RECORD_SECONDS
    found = [repository.files(since) for repository in repositories]
    taken = {name for present, _ in found for name in present}
    fates = {name: now_at for _, former in found for name, now_at in former.items() if name not in taken}
    stored = {
        (name, now_at): pk
        for pk, name, now_at in FormerFile.objects.filter(project=project).values_list("pk", "name", "now_at")
    }
    for keys in in_chunks([pk for fate, pk in stored.items() if fate not in fates.items()]):
        FormerFile.objects.filter(pk__in=keys).delete()
    for new in in_chunks(
        [FormerFile(project_id=project, name=name, now_at=now_at) for name, now_at in fates.items() - stored.keys()]
    ):
        FormerFile.objects.bulk_create(new, ignore_conflicts=True)


def _check_branches(project: int, repositories: list[Repository]) -> None:
    for repository in repositories:
        repository.read_branches()
    main_names = {*MAIN_NAMES, *(name for repository in repositories for name in repository.main_branches())}
    undecided = Revision.objects.filter(project=project).exclude(is_merged=True).exclude(branch="")
    for revision in list(undecided):
        # Its work may have been committed only after it was logged, so it is the whole branch that counts.
        tips = [tip for repository in repositories for tip in repository.tips(revision.branch)]
        tip = next(iter(tips), revision.tip or revision.commit)
        verdicts = {True} if revision.branch in main_names else {each.is_merged(tip) for each in repositories} - {None}
        is_merged = any(verdicts) if verdicts else revision.is_merged
        if is_merged and tips and revision.is_merged is None and revision.branch not in main_names:
            is_merged = None  # A new branch looks just like a merged one, until it gets a commit of its own.
        if (is_merged, tip) != (revision.is_merged, revision.tip):
            Revision.objects.filter(pk=revision.pk).update(is_merged=is_merged, tip=tip)
