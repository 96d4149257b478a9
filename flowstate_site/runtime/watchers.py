"""The threads that keep up with the records: one gives them vectors, one follows git, and one saves large imports.

They poll, and so follow the writes of other processes too. A round in which nothing has changed is one small query
and a few `stat` calls.
"""

import logging
import threading
from collections.abc import Callable

from django.db import connection

from memory.recall.meaning import current, files
from memory.safekeeping import database
from memory.work import sessions
from memory.work.code_check import Checker
from review import batches, capture, conflicts

logger = logging.getLogger(__name__)

SECONDS = 1.0
AFTER_A_FAULT_SECONDS = 30


def start(stop: threading.Event) -> None:
    current.kept_in_background = True
    for name, one_round in [("meaning", _embedding(stop)), ("code", _checking()), ("import", _importing(stop))]:
        threading.Thread(target=_keep_up, args=[one_round, stop], name=name, daemon=True).start()


def _keep_up(one_round: Callable[[], None], stop: threading.Event) -> None:
    pause = SECONDS  # First of all, out of the way of the call that started this process.
    while not stop.wait(pause):
        try:
            database.prepare()
            one_round()
            pause = SECONDS
        except Exception:
            logger.exception("Background work failed.")
            connection.close()
            pause = AFTER_A_FAULT_SECONDS
    connection.close()


def _embedding(stop: threading.Event) -> Callable[[], None]:
    seen: object = None

    def one_round() -> None:
        nonlocal seen
        now = current.choice(), files.in_use() and sessions.latest_changes()
        if now != seen and (vectors := current.refresh().vectors):
            for records in vectors.embed_missing():
                vectors.load()
                conflicts.flag_by_meaning(records, vectors)
                if stop.is_set() or current.choice() != now[0]:
                    return
            vectors.load()
        seen = now

    return one_round


def _checking() -> Callable[[], None]:
    followers, seen = (Checker(), capture.Watcher()), None

    def one_round() -> None:
        nonlocal seen
        if (newest := sessions.latest_changes()) != seen:
            for follower in followers:
                follower.read_projects()
            seen = newest
        for follower in followers:
            follower.check()

    return one_round


def _importing(stop: threading.Event) -> Callable[[], None]:
    seen = None

    def one_round() -> None:
        nonlocal seen
        if (newest := sessions.latest_changes()) != seen:
            batches.finish_all(stop.is_set)
            seen = newest

    return one_round
