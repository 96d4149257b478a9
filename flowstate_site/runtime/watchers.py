"""The threads that keep up with the records: one follows git, one gives them vectors, and one saves large imports.

The first polls, and so notices the writes of other processes too. It wakes the other two. A round in which nothing
has changed is one small query and a few `stat` calls.
"""

import logging
import threading
from collections.abc import Callable
from functools import partial

from django.db import connection

from memory.recall.meaning import current
from memory.safekeeping import database
from memory.work import sessions
from memory.work.code_check import Checker
from review import batches, capture, conflicts

logger = logging.getLogger(__name__)

SECONDS = 1.0
AFTER_A_FAULT_SECONDS = 30


def start(stop: threading.Event) -> None:
    current.kept_in_background = True
    embedding = _on_demand("meaning", partial(_embed, stop), stop)
    importing = _on_demand("import", partial(batches.finish_all, stop.is_set), stop)
    threading.Thread(target=_poll, args=[embedding, importing, stop], name="code", daemon=True).start()


def _poll(embedding: threading.Event, importing: threading.Event, stop: threading.Event) -> None:
    followers = (Checker(), capture.Watcher())
    seen: object = None
    model: object = None

    def one_round() -> None:
        nonlocal seen, model
        newest, chosen = sessions.latest_changes(), current.choice()
        if chosen != model or (chosen and newest != seen):
            embedding.set()
            model = chosen
        if newest != seen:
            importing.set()
            for follower in followers:
                follower.read_projects()
            seen = newest
        for follower in followers:
            follower.check()

    while not stop.wait(SECONDS):  # First of all, out of the way of the call that started this process.
        _attempt(one_round, stop)
    connection.close()
    embedding.set()
    importing.set()


def _on_demand(name: str, work: Callable[[], None], stop: threading.Event) -> threading.Event:
    """A thread that does the work whenever the event that this returns is set."""
    is_due = threading.Event()

    def keep_up() -> None:
        while is_due.wait() and not stop.is_set():
            is_due.clear()
            if not _attempt(work, stop):
                is_due.set()
        connection.close()

    threading.Thread(target=keep_up, name=name, daemon=True).start()
    return is_due


def _attempt(work: Callable[[], None], stop: threading.Event) -> bool:
    try:
        database.prepare()
        work()
    except Exception:
        logger.exception("Background work failed.")
        connection.close()
        stop.wait(AFTER_A_FAULT_SECONDS)
        return False
    return True


def _embed(stop: threading.Event) -> None:
    chosen = current.choice()
    if vectors := current.refresh().vectors:
        for records in vectors.embed_missing():
            vectors.load()
            conflicts.flag_by_meaning(records, vectors)
            if stop.is_set() or current.choice() != chosen:
                return
        vectors.load()
