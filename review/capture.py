"""Git capture: new commits become a project's changes. No author or diff is kept."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from flowstate_site.lib.refusal import Refusal
from identity import pauses
from identity.actor import Actor
from memory import journal
from memory.git import checkouts, messages, paths
from memory.git.checkouts import Checkout
from memory.git.repository import Commit, GitError, Repository
from memory.journal import Saved
from memory.models import Capture, CapturedCommit, Kind, Project, Source
from memory.text import secrets
from memory.work import commits, moved_repositories, ties
from memory.work.records import Draft
from review import intake
from review.models import ImportEntry
from review.queue import Queued

logger = logging.getLogger(__name__)


@dataclass
class Captured:
    saved: int = 0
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
    actor = commits.actor()
    pauses.check(actor)
    try:
        new = _new_commits(capture)
    except GitError as error:
        raise _unreadable(repository_root(capture), error) from error
    done = Captured()
    learned = ImportEntry.objects.standing(capture.project)
    for commit in new:
        fingerprint = commits.fingerprint(commit)
        key = {"project": capture.project, "fingerprint": fingerprint}
        if CapturedCommit.objects.filter(**key).exists():
            continue
        with journal.lock(capture.project):
            if learned.filter(key=fingerprint).exists():
                continue
            _, is_new = CapturedCommit.objects.get_or_create(**key, defaults={"commit": commit.name})
            if is_new:
                _log(capture, commit, done, actor)
    return done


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


def _new_commits(capture: Capture) -> list[Commit]:
    repository = Repository(repository_root(capture))
    last = last_captured(capture)
    known = [*capture.baseline, last.commit] if last else capture.baseline
    new = repository.commits_since(known, in_full=capture.with_bodies)
    if not (new and capture.baseline):
        return new
    if not repository.existing(capture.baseline):  # The history was rewritten, and only the dates can tell.
        return [commit for commit in new if commit.time > capture.updated_at.timestamp()]
    rebased = {(commit.time, commit.subject) for commit in repository.left_behind(capture.baseline)}
    return [commit for commit in new if (commit.time, commit.subject) not in rebased]


def _log(capture: Capture, commit: Commit, done: Captured, actor: Actor) -> None:
    if secrets.find(commit.subject):
        done.secrets += 1
        return
    # Without its body, nothing tells whether a commit called "wip" has something to say.
    if capture.with_bodies and messages.noise(commit):
        done.noise += 1
        return
    kept = commits.keep(commit)
    draft = Draft(
        kind=Kind.CHANGE,
        summary=kept.summary,
        details=kept.details,
        files=kept.files,
        component=commits.COMPONENT,
        source=Source.FROM_CODE,
        origin=kept.origin,
    )
    if isinstance(intake.log(capture.project, draft, happened_at=kept.made_at, actor=actor), Queued):
        done.held += 1
    else:
        done.saved += 1


def _unreadable(folder: Path, error: GitError) -> Refusal:
    return Refusal(
        "bad_request",
        f"Cannot read the repository {folder} ({error}).",
        "Check that it is there, and that git is installed.",
    )
