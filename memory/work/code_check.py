"""A background check of the memory against the code: which files have gone, and which branches are merged."""

import logging
from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from pathlib import Path

from django.utils import timezone

from flowstate_site.lib import private_files
from flowstate_site.lib.chunks import in_chunks
from flowstate_site.lib.db.engine import is_postgres
from memory.git import checkouts
from memory.git.checkouts import Checkout
from memory.git.repository import MAIN_NAMES, Fate, GitError, Repository
from memory.models import Capture, Folder, FormerFile, Record, Revision, Session
from memory.models.folders import sightings_folder
from memory.work.ties import Tie

logger = logging.getLogger(__name__)

OTHER_CLONES = 5
BEFORE_FIRST_RECORD_SECONDS = 30 * 24 * 3600


class Checker:
    """Runs git only for the projects whose repositories or revisions have changed since the last check."""

    def __init__(self) -> None:
        self._repository = lru_cache(maxsize=100)(Repository)
        self._last_signs: dict[tuple[int, str], object] = {}
        self._tied: dict[int, list[Checkout]] = {}
        self._clones: dict[int, list[Checkout]] = {}
        self._unmerged: dict[int, list[int]] = {}
        self._last_move = 0

    def read_projects(self) -> None:
        """Read the ties and the unmerged revisions anew. Call this whenever the memory may have changed."""
        own: dict[int, list[Checkout]] = defaultdict(list)
        _forget_sightings_of_former_rows()
        self._last_move = _last_move()
        for row in Folder.objects.order_by("pk"):
            if checkout := Tie(row).checkout:
                own[row.project_id].append(checkout)
        tied_anywhere = Folder.objects.values("project") if is_postgres() else own  # Another machine may have it.
        untied = FormerFile.objects.exclude(project__in=tied_anywhere)
        if untied.exists():  # Even an empty delete takes the lock.
            untied.delete()
        self._last_signs = {key: signs for key, signs in self._last_signs.items() if key[0] in own}
        self._tied = own
        self._unmerged = defaultdict(list)
        undecided = Revision.objects.filter(project__in=own).exclude(is_merged=True).exclude(branch="")
        for pk, project in undecided.values_list("pk", "project"):
            self._unmerged[project].append(pk)
        for project, tied in own.items():
            visited = Session.objects.filter(project=project).exclude(folder="").order_by("-pk")
            named = visited.values_list("folder", flat=True)[:OTHER_CLONES] if self._unmerged[project] else []
            found = [*tied, *filter(None, (checkouts.checkout_of(Path(folder)) for folder in named))]
            clones: dict[Path, Checkout] = {}
            for checkout in found:
                clones.setdefault(checkout.common_dir, checkout)
            self._clones[project] = list(clones.values())

    def check(self) -> None:
        is_one_gone = any(not checkouts.checkout_at(clone.root) for tied in self._tied.values() for clone in tied)
        if is_one_gone or self._last_move != _last_move():
            self.read_projects()
        for project, tied in self._tied.items():
            self._when_changed(project, _check_files, tied)
            if revisions := self._unmerged[project]:
                self._when_changed(project, _check_branches, self._clones[project], max(revisions))

    def _when_changed(
        self, project: int, check: Callable[[int, list[Repository]], None], where: list[Checkout], *more: object
    ) -> None:
        signs = [*(checkout.signs_of_change() for checkout in where), *more]
        if self._last_signs.get((project, check.__name__)) != signs:
            try:
                check(project, [self._repository(checkout.root) for checkout in where])
            except GitError as error:  # What was found before stands, and it is tried again at the next change.
                logger.warning("Project #%s could not be checked against its code (%s).", project, error)
            self._last_signs[project, check.__name__] = signs


def _check_files(project: int, repositories: list[Repository]) -> None:
    # Commits that were learned go back years, and git would search all that time for renames after each new one.
    logged = Record.objects.filter(project=project).logged()
    first = logged.order_by("created_at").values_list("created_at", flat=True).first()
    since = (first or timezone.now()).timestamp() - BEFORE_FIRST_RECORD_SECONDS
    found = [repository.files(since) for repository in repositories]
    taken = {name for present, _ in found for name in present}
    fates = {name: fate for _, former in found for name, fate in former.items() if name not in taken}
    rows = FormerFile.objects.filter(project=project).values_list("pk", "name", "now_at", "gone_at")
    stored = {(name, Fate(now_at, gone_at)): pk for pk, name, now_at, gone_at in rows}
    for keys in in_chunks([pk for fate, pk in stored.items() if fate not in fates.items()]):
        FormerFile.objects.filter(pk__in=keys).delete()
    missing = fates.items() - stored.keys()
    for new in in_chunks([FormerFile(project_id=project, name=name, **fate._asdict()) for name, fate in missing]):
        FormerFile.objects.bulk_create(new, ignore_conflicts=True)


def _check_branches(project: int, repositories: list[Repository]) -> None:
    for repository in repositories:
        repository.read_branches()
    main_names = {*MAIN_NAMES, *(name for repository in repositories for name in repository.main_branches())}
    undecided = Revision.objects.filter(project=project).exclude(is_merged=True).exclude(branch="")
    for revision in list(undecided):
        # A record's work may have been committed only after it was logged, so the whole branch counts.
        tips = [tip for repository in repositories for tip in repository.tips(revision.branch)]
        tip = tips[0] if tips else (revision.tip or revision.commit)
        is_main = revision.branch in main_names
        verdicts = {True} if is_main else {repository.is_merged(tip) for repository in repositories} - {None}
        is_merged = any(verdicts) if verdicts else revision.is_merged
        if is_merged and tips and revision.is_merged is None and not is_main:
            is_merged = None  # A new branch looks just like a merged one, until it gets a commit of its own.
        if (is_merged, tip) != (revision.is_merged, revision.tip):
            Revision.objects.filter(pk=revision.pk).update(is_merged=is_merged, tip=tip)


def _forget_sightings_of_former_rows() -> None:
    files = set(sightings_folder().glob("*.json"))  # Listed before the rows are read, so that a new one is spared.
    for file in files - {row.sighting_file for row in chain(Folder.objects.all(), Capture.objects.all())}:
        private_files.remove(file)


def _last_move() -> int:
    """Return a number that changes once any process has seen a repository in a new place."""
    try:
        return sightings_folder().stat().st_mtime_ns
    except OSError:
        return 0
