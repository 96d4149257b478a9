"""A commit as a record: what git capture and `flowstate learn` both keep of it."""

from dataclasses import dataclass
from datetime import UTC, datetime

from django.utils import timezone

from identity.actor import Actor, IdentifiedBy, this_machine
from memory.git import file_names, messages
from memory.git.repository import Commit
from memory.models import snapshots
from memory.models.records import COMMIT_ORIGIN
from memory.text import limits, overflow, secrets

APP = "git-capture"
COMPONENT = "Git"
LONGEST_BODY = 4_000


@dataclass(frozen=True)
class Kept:
    summary: str
    details: str
    files: tuple[str, ...]
    origin: str
    made_at: datetime
    had_secret: bool


def actor() -> Actor:
    """Return the app that every commit is credited to, however it came in."""
    return Actor(app=APP, identified_by=IdentifiedBy.SELF_REPORTED, machine=this_machine(), tool=APP)


def fingerprint(commit: Commit) -> str:
    """Return what a commit is known by. Unlike its hash, this outlasts a rebase."""
    return snapshots.digest(commit.time, commit.subject)


def keep(commit: Commit) -> Kept:
    """Return what is stored of the commit. Secrets are cut out before it is shortened, or half of one could stay."""
    subject, body = overflow.storable(commit.subject[: messages.MOST_READ]), overflow.storable(messages.body(commit))
    subject, body = secrets.without_in_record(subject, body)
    had_secret = secrets.LEFT_OUT in subject + body
    summary, parts = overflow.fit_to_record(subject if any(map(str.isalnum, subject)) else f"A commit: {subject}", body)
    return Kept(
        summary=summary,
        details=limits.shorten(parts[0], LONGEST_BODY),
        files=_files(commit),
        origin=origin(commit.name),
        made_at=moment(commit.time),
        had_secret=had_secret,
    )


def origin(name: str) -> str:
    return f"{COMMIT_ORIGIN}{name[:12]}"


def moment(time: int) -> datetime:
    # A commit may claim any date, even one that `datetime` cannot hold.
    return min(timezone.now(), datetime.fromtimestamp(min(max(0, time), 2**33), UTC))


def _files(commit: Commit) -> tuple[str, ...]:
    """Return as many of the commit's files as a record may list, but none whose name holds a secret."""
    paths = file_names.cut_to_fit(messages.files(commit))
    # One search of all the names spares nearly every commit a search of each.
    if secrets.find("\n".join(paths)):
        return tuple(path for path in paths if not secrets.find(path))
    return paths
