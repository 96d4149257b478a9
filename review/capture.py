"""Git capture: new commits become a project's changes. No author or diff is kept."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from flowstate_site.lib.refusal import Refusal
from identity import pauses
from identity.actor import Actor
from memory import journal
from memory.git import checkouts, messages, moved_repositories, paths
from memory.git.checkouts import Checkout
from memory.git.repository import Commit, GitError, Repository
from memory.journal import Saved, protection
from memory.models import Capture, CapturedCommit, Kind, Project, Record, Source
from memory.text import secrets
from memory.work import amended_commits, commits, ties
from memory.work.commits import Kept
from memory.work.records import Draft
from review import holds, intake, queue
from review.models import ImportEntry, Item
from review.queue import Queued

logger = logging.getLogger(__name__)


@dataclass
class Captured:
    saved: int = 0
    updated: int = 0
    held: int = 0
    secrets: int = 0
    noise: int = 0


def enable(project: Project, folder: str, *, with_bodies: bool | None = None, actor: Actor) -> Saved[Capture]:
    """Capture the repository's commits from now on. Those already there, on any branch, are not captured.

    Unless `with_bodies` says otherwise, a new capture takes bodies and files, and an earlier one what it took before.
    """
    path = paths.local_absolute(folder)
    checkout = None
    if path and not paths.is_on_network(path) and path.is_dir():
        checkout = checkouts.checkout_of(path)
    if not checkout or project.is_everywhere:
        why = f"{project.name} has no repository." if checkout else f"{folder} is not in a git repository."
        raise Refusal("bad_request", why, "Check --project and --repo.")
    try:
        values = {"path": str(checkout.root), "is_enabled": True, "baseline": Repository(checkout.root).all_tips()}
    except GitError as error:
        raise _unreadable(checkout.root, error) from error
    with journal.change(actor, project=project) as change:
        row = Capture.objects.filter(project=project).first()
        if row is None:
            row = change.create(Capture(project=project, with_bodies=with_bodies is not False, **values))
        elif not (row.is_enabled and repository_root(row) == checkout.root):
            change.update(row, **values)
        if with_bodies and not row.with_bodies and not actor.is_owner:
            message = f"Git capture takes only subjects in {project.name}, and only the user widens that."
            raise Refusal("user_only", f"{message} Nothing was changed.", "Run it yourself, in a terminal window.")
        if with_bodies is not None:
            change.update(row, with_bodies=with_bodies)
    moved_repositories.remember(row, checkout)
    return Saved(row, change.receipt)


def disable(project: Project, *, actor: Actor) -> bool:
    with journal.change(actor, project=project) as change:
        if row := Capture.objects.filter(project=project).first():
            change.update(row, is_enabled=False)
    return bool(change.receipt)


def repository_root(capture: Capture) -> Path:
    """Return where the repository is today. After a move, the project's tie may have been seen there first."""

    def tied() -> Iterator[Checkout]:
        for path in ties.paths_of(capture.project):
            if checkout := checkouts.checkout_of(Path(path)):
                yield checkout

    return moved_repositories.current_path(capture, tied())


def last_captured(capture: Capture) -> CapturedCommit | None:
    return CapturedCommit.objects.filter(project=capture.project_id).order_by("pk").last()


def run(capture: Capture) -> Captured:
    """Log the new commits as an app would: the review mode may hold them, and a pause stops them."""
    pauses.check(commits.actor())
    root = repository_root(capture)
    try:
        return _Run(capture, Repository(root)).take_all()
    except GitError as error:
        raise _unreadable(root, error) from error


class Watcher:
    """Runs a capture when git's own files have changed since it last did."""

    def __init__(self) -> None:
        self._enabled: list[Capture] = []
        self._seen: dict[int, object] = {}

    def read_projects(self) -> None:
        self._enabled = list(Capture.objects.filter(is_enabled=True).select_related("project"))

    def check(self) -> None:
        for capture in self._enabled:
            checkout = checkouts.checkout_of(repository_root(capture))
            if not checkout:
                continue
            signs = (checkout.signs_of_change(), capture.updated_at)
            if signs != self._seen.get(capture.pk):
                try:
                    run(capture)
                except Refusal as refusal:  # The capture is tried again at the next commit.
                    logger.warning("Git capture of project #%s did not run (%s).", capture.project_id, refusal.code)
                self._seen[capture.pk] = signs


class _Run:
    def __init__(self, capture: Capture, repository: Repository) -> None:
        self.capture, self.project, self.repository = capture, capture.project, repository
        self.actor = commits.actor()
        self.done = Captured()

    def take_all(self) -> Captured:
        found = self._commits_since_last()
        earlier = self._from_before_enabling(found)
        for commit in found:
            if commit.name not in earlier or self._has_outdated_record(commit):
                self._take(commit)
        return self.done

    def _commits_since_last(self) -> list[Commit]:
        last = last_captured(self.capture)
        known = [*self.capture.baseline, last.latest] if last else self.capture.baseline
        checkout = checkouts.checkout_of(self.repository.root)
        folders = ties.subfolders_in(checkout, self.project) if checkout else []
        return self.repository.commits_since(known, folders, in_full=self.capture.with_bodies)

    def _from_before_enabling(self, found: list[Commit]) -> set[str]:
        """Return the names of those commits that were there at the start, and have only been rewritten since."""
        baseline = self.capture.baseline
        if not (found and baseline):
            return set()
        if not self.repository.existing(baseline):  # The history was rewritten, and only the dates can tell.
            return {commit.name for commit in found if commit.time <= self.capture.updated_at.timestamp()}
        rebased = {(commit.time, commit.subject) for commit in self.repository.left_behind(baseline)}
        return {commit.name for commit in found if (commit.time, commit.subject) in rebased}

    def _has_outdated_record(self, commit: Commit) -> bool:
        if not self.capture.with_bodies:
            return False
        kept = commits.keep(commit)
        record = amended_commits.record_of(self.project, kept)
        return bool(record and amended_commits.new_values(record, commit, kept))

    def _take(self, commit: Commit) -> None:
        key = {"project": self.project, "fingerprint": commits.fingerprint(commit)}
        met = CapturedCommit.objects.filter(**key).first()
        if met and met.latest == commit.name:
            return
        kept = commits.keep(commit)
        if self._is_namesake(commit, kept, met):
            return
        with journal.lock(self.project):
            row, is_new = CapturedCommit.objects.get_or_create(
                **key, defaults={"commit": commit.name, "is_stored": False}
            )
            if not is_new and row.latest == commit.name:  # Another process was quicker.
                return
            is_learned = ImportEntry.objects.standing(self.project).filter(key=row.fingerprint).exists()
            if not (row.is_stored or is_learned or amended_commits.record_of(self.project, kept)):
                self._log_unless_left_out(commit, kept, row)
            elif self.capture.with_bodies:
                self._update(commit, kept, row)
            CapturedCommit.objects.filter(pk=row.pk).update(rewritten_as="" if is_new else commit.name)

    def _is_namesake(self, commit: Commit, kept: Kept, met: CapturedCommit | None) -> bool:
        """Return whether a stored commit with the same second and subject is still there, and so was not amended."""
        if met and met.is_stored:
            stored = met.latest
        elif record := amended_commits.record_of(self.project, kept):
            stored = amended_commits.commit_named_by(record)
        else:
            return False
        return not commit.name.startswith(stored) and self.repository.leads_to_head(stored)

    def _log_unless_left_out(self, commit: Commit, kept: Kept, row: CapturedCommit) -> None:
        if not self.capture.with_bodies and secrets.find(commit.subject):
            self.done.secrets += 1
        # Without its body, nothing tells whether a commit called "wip" has something to say.
        elif self.capture.with_bodies and messages.noise(commit):
            self.done.noise += 1
        else:
            self._log(commit, kept, row)

    def _log(self, commit: Commit, kept: Kept, row: CapturedCommit) -> None:
        draft = Draft(
            kind=Kind.CHANGE,
            summary=kept.summary,
            details=kept.details,
            files=kept.files,
            component=commits.COMPONENT,
            source=Source.FROM_CODE,
            origin=kept.origin,
        )
        if isinstance(intake.log(self.project, draft, happened_at=kept.made_at, actor=self.actor), Queued):
            self.done.held += 1
        else:
            self.done.saved += 1
        CapturedCommit.objects.filter(pk=row.pk).update(commit=commit.name, is_stored=True)

    def _update(self, commit: Commit, kept: Kept, row: CapturedCommit) -> None:
        """Bring the record, or the item that waits for it, in step. What was deleted or rejected has neither."""
        waiting = Item.objects.pending().filter(project=self.project, author__app=commits.APP)
        if record := amended_commits.record_of(self.project, kept, row.commit):
            for item in waiting.filter(about=record).exclude(details=kept.details):
                self._withdraw(item)
            if values := amended_commits.new_values(record, commit, kept):
                self._edit(record, values)
            return
        held = waiting.filter(kind=Kind.CHANGE, payload__origin=commits.origin(row.commit)).first()
        if held and (held.details, held.payload.get("files", [])) != (kept.details, list(kept.files)):
            self._withdraw(held)
            self._log(commit, kept, row)

    def _edit(self, record: Record, values: dict[str, Any]) -> None:
        if not holds.words_wait(self.project, Kind.CHANGE, self.actor) and not protection.forbids(record, values):
            with journal.change(self.actor, project=self.project) as change:
                amended_commits.write(change, record, values)
            self.done.updated += 1
            return
        # A suggested edit has no place for files, so only the body waits.
        _, queued = intake.update(record, {"details": values["details"]}, actor=self.actor)
        if queued:
            self.done.held += 1

    def _withdraw(self, item: Item) -> None:
        with journal.change(self.actor, project=self.project, by_review=True) as change:
            queue.withdraw(change, item, "The commit was amended.")


def _unreadable(folder: Path, error: GitError) -> Refusal:
    return Refusal(
        "bad_request",
        f"Cannot read the repository {folder} ({error}).",
        "Check that it is there, and that git is installed.",
    )
