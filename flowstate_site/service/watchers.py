"""The threads that keep up with the records: for their vectors, git, large imports and large deletes.

A fifth wakes them. It polls, and so notices the writes of other processes too. A second in which nothing has changed
costs one small query and a few `stat` calls. It also keeps the guards' file current, and logs the calls that they stop.
A sixth reads the apps' transcripts, if the owner has agreed to that.
"""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from django.db import connection

from flowstate_site.mcp import workers
from memory.chats.following import FOLLOWER
from memory.db import database, guard_file
from memory.recall.meaning import current
from memory.work import recent_commits, sessions, stopped_calls
from memory.work.code_check import Checker
from review import bulk_runs, capture
from review.imports import batches

logger = logging.getLogger(__name__)

Work = Callable[[], None]

SECONDS = 1.0
GIVE_WAY_SECONDS = 0.005
AFTER_A_FAULT_SECONDS = 30


def start(stop: threading.Event) -> None:
    current.kept_in_background = True
    followers = (Checker(), capture.Watcher(), recent_commits.Watcher())

    def follow_git() -> None:
        for follower in followers:
            follower.check()

    def read_projects() -> None:
        for follower in followers:
            follower.read_projects()
        follow_git()

    embedding = _on_demand("meaning", partial(_embed, stop), stop)
    importing = _on_demand("import", partial(batches.finish_all, stop.is_set), stop)
    finish_jobs = partial(bulk_runs.finish_all, stop.is_set)
    # A sync round may hand this computer a job without making any change, so this also looks once a second.
    deleting = _on_demand("delete", finish_jobs, stop, meanwhile=finish_jobs)
    checking = _on_demand("code", read_projects, stop, meanwhile=follow_git)
    others = [importing, deleting, checking]
    threading.Thread(target=_poll, args=[embedding, others, stop], name="poll", daemon=True).start()
    threading.Thread(target=_follow_chats, args=[stop], name="chats", daemon=True).start()


def _follow_chats(stop: threading.Event) -> None:
    def give_way() -> None:
        """Reading keeps Python busy, which would make every query of a tool call wait for its turn."""
        if workers.is_busy():
            time.sleep(GIVE_WAY_SECONDS)

    stop.wait(SECONDS)
    while not stop.is_set():
        _attempt(partial(FOLLOWER.run, stop, give_way), stop)
    connection.close()


def _poll(embedding: threading.Event, others: list[threading.Event], stop: threading.Event) -> None:
    seen: object = None
    model: object = None
    is_published = True

    def one_round() -> None:
        nonlocal seen, model, is_published
        newest, chosen = sessions.latest_changes(), current.chosen_model()
        if chosen != model or (chosen and newest != seen):
            embedding.set()
        if newest != seen:
            for is_due in others:
                is_due.set()
        # On PostgreSQL, another computer may have changed a guard. And a full disk may have room again.
        if newest != seen or not is_published:
            was_published, is_published = is_published, guard_file.refresh()
            if was_published and not is_published:
                logger.warning("The guards could not be published.")
        stopped_calls.collect()
        seen, model = newest, chosen

    while not stop.wait(SECONDS):  # Waiting first keeps out of the way of the call that started this process.
        _attempt(one_round, stop)
    connection.close()
    for is_due in (embedding, *others):
        is_due.set()  # Each thread wakes, sees `stop`, and ends.


def _on_demand(name: str, work: Work, stop: threading.Event, meanwhile: Work | None = None) -> threading.Event:
    """Start a thread that does `work` whenever the returned event is set, and `meanwhile` once a second."""
    is_due = threading.Event()

    def keep_up() -> None:
        while True:
            was_woken = is_due.wait(SECONDS if meanwhile else None)
            if stop.is_set():
                break
            if was_woken:
                is_due.clear()
            if not _attempt(meanwhile if meanwhile and not was_woken else work, stop):
                is_due.set()
        connection.close()

    threading.Thread(target=keep_up, name=name, daemon=True).start()
    return is_due


def _attempt(work: Work, stop: threading.Event) -> bool:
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
    chosen = current.chosen_model()
    if vectors := current.refresh().vectors:
        for _ in vectors.embed_missing():
            vectors.load()
            if stop.is_set() or current.chosen_model() != chosen:
                return
        vectors.load()
