"""What a checkout's recent commits say, for the brief. Nothing of this is stored.

The messages are read on a thread of their own, once for each commit that the checkout stands at, and the service does
so as soon as that changes. So a brief waits for git only if it comes before the service has looked.
"""

import logging
import threading
import time
from concurrent.futures import Future, wait
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from memory.git import messages
from memory.git.checkouts import Place
from memory.git.recent_work import RecentWork
from memory.git.repository import Commit, GitError
from memory.models import Folder
from memory.recall.commit_claims import Claims
from memory.work import commits
from memory.work.commits import Kept
from memory.work.ties import Tie
from memory.work.unlogged import LOOK_BACK_SECONDS

logger = logging.getLogger(__name__)

WAIT_SECONDS = 1.0
KEPT_READINGS = 40
EXPLAINED_AMONG = 10


class History(NamedTuple):
    claims: Claims
    explained: dict[str, Kept]
    """Those of the newest commits that have a body, newest first and by their names."""


class Watcher:
    """Has the commits read before a brief asks for them."""

    def __init__(self) -> None:
        self._places: list[Place] = []

    def read_projects(self) -> None:
        # With more than are kept, each round would push out what the last one read.
        ties = map(Tie, Folder.objects.order_by("-pk")[: KEPT_READINGS // 2])
        self._places = [tie.place for tie in ties if tie.checkout]

    def check(self) -> None:
        for place in self._places:
            wait(_readings([place]))  # One at a time, so that a start does not run git in every repository at once.


def at(places: list[Place]) -> list[History]:
    """Return the history of each of the places' checkouts that can be read in time."""
    readings = _readings(places)
    wait(readings, WAIT_SECONDS)
    return [reading.result() for reading in readings if reading.done()]


def newest_explained(places: list[Place], names: list[str]) -> tuple[str, Kept] | None:
    """Return the newest of the named commits that has a body, with its name."""
    found = [pair for history in at(places) for pair in history.explained.items() if pair[0] in names]
    return max(found, key=lambda pair: pair[1].made_at, default=None)


def _explained(found: list[Commit]) -> dict[str, Kept]:
    return {one.name: commits.keep(one) for one in found if messages.body(one) and not messages.noise(one)}


def _readings(places: list[Place]) -> list[Future[History]]:
    heads = ((place.checkout.root, place.subfolder, place.checkout.head()[1]) for place in places if place.checkout)
    return [_start_reading(root, subfolder, head) for root, subfolder, head in dict.fromkeys(heads) if head]


@lru_cache(maxsize=KEPT_READINGS)
def _start_reading(root: Path, subfolder: str, head: str) -> Future[History]:
    reading: Future[History] = Future()

    def read() -> None:
        history = History(Claims([]), {})
        try:
            found = RecentWork(root).messages(head, time.time() - LOOK_BACK_SECONDS, subfolder)
            history = History(Claims(found), _explained(found[:EXPLAINED_AMONG]))
        except GitError as error:  # It is tried again at the next commit.
            logger.warning("A repository's commits could not be read (%s).", error)
        finally:
            reading.set_result(history)

    # An executor's thread would keep a command from ending for as long as git hangs.
    threading.Thread(target=read, name="commits", daemon=True).start()
    return reading
