"""Open todos that a later commit seems to have finished.

Nothing of this is stored. A checkout's messages are read on a thread of their own, once for each commit that it stands
at, and the service does so as soon as that changes. So a brief waits for git only if it comes before the service has
looked, as the one that starts the service does.
"""

import logging
import threading
import time
from concurrent.futures import Future, wait
from datetime import UTC, datetime
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from django.db.models import Exists, OuterRef

from flowstate_site.lib.db.prepared import Query, prepared
from memory.git.checkouts import Place
from memory.git.recent_work import RecentWork
from memory.git.repository import GitError
from memory.models import Folder, Handoff, Kind, Project, Record
from memory.recall.commit_claims import Claims
from memory.work.ties import Tie
from memory.work.unlogged import LOOK_BACK_SECONDS

logger = logging.getLogger(__name__)

WAIT_SECONDS = 1.0
TODOS_READ = 100
MOST_NOTED = 3
KEPT_READINGS = 40


class Finished(NamedTuple):
    todo: int
    commit: str


class Watcher:
    """Has the commits read before a brief asks for them."""

    def __init__(self) -> None:
        self._places: list[Place] = []

    def read_projects(self) -> None:
        with_todos = Record.objects.filter(kind=Kind.TODO, project=OuterRef("project")).open()
        # With more than are kept, each round would push out what the last one read.
        ties = map(Tie, Folder.objects.filter(Exists(with_todos)).order_by("-pk")[: KEPT_READINGS // 2])
        self._places = [tie.place for tie in ties if tie.checkout]

    def check(self) -> None:
        for place in self._places:
            wait(_readings([place]))  # One at a time, so that a start does not run git in every repository at once.


@prepared
def _open_todos(project: int, /) -> Query:
    todos = Record.objects.filter(project=project, kind=Kind.TODO).open().most_pressing_first()
    return todos.values_list("pk", "number", "summary", "updated_at")[:TODOS_READ]


def in_project(project: Project, places: list[Place]) -> list[Finished]:
    """Return the most pressing such todos. One that was edited or handed off since its commit is known to be open."""
    todos = _open_todos(project.pk) if places else []
    if not todos:
        return []
    readings = _readings(places)
    wait(readings, WAIT_SECONDS)
    histories = [reading.result() for reading in readings if reading.done()]
    now = time.time()
    found = []
    for pk, number, summary, updated_at in todos:
        commits = [commit for claims in histories for commit in claims.finishing(number, summary)]
        if not commits:
            continue
        # A commit's time has whole seconds only, and may be any that its author chose.
        start = max(int(updated_at.timestamp()), now - LOOK_BACK_SECONDS)
        later = [commit for commit in commits if start <= commit.time <= now]
        newest = max(later, key=attrgetter("time"), default=None)
        if newest and not _was_handed_off_since(pk, newest.time):
            found.append(Finished(number, newest.name))
        if len(found) == MOST_NOTED:
            break
    return found


def describe(finished: list[Finished]) -> str:
    pairs = ", ".join(f"todo #{todo} (commit {commit[:10]})" for todo, commit in finished)
    return f"Still open, but a later commit seems to have finished it: {pairs}. If `git show` agrees, mark it done."


def _was_handed_off_since(todo: int, second: int) -> bool:
    return Handoff.objects.filter(todo=todo, created_at__gte=datetime.fromtimestamp(second + 1, UTC)).exists()


def _readings(places: list[Place]) -> list[Future[Claims]]:
    heads = ((place.checkout.root, place.subfolder, place.checkout.head()[1]) for place in places if place.checkout)
    return [_start_reading(root, subfolder, head) for root, subfolder, head in dict.fromkeys(heads) if head]


@lru_cache(maxsize=KEPT_READINGS)
def _start_reading(root: Path, subfolder: str, head: str) -> Future[Claims]:
    reading: Future[Claims] = Future()

    def read() -> None:
        claims = Claims([])
        try:
            claims = Claims(RecentWork(root).messages(head, time.time() - LOOK_BACK_SECONDS, subfolder))
        except GitError as error:  # It is tried again at the next commit.
            logger.warning("A repository's commits could not be read (%s).", error)
        finally:
            reading.set_result(claims)

    # An executor's thread would keep a command from ending for as long as git hangs.
    threading.Thread(target=read, name="commits", daemon=True).start()
    return reading
