"""The thread that syncs by itself. Others only wake it, so a carrier that hangs holds up nothing else.

It polls, and so notices the writes of every process. On a computer that does not sync, that is one look for a file a
second, and the rest of this package is never imported.
"""

import logging
import threading
import time

from django.db import connection

from flowstate_site.lib.refusal import Refusal
from memory.db import database, seat
from memory.models import LogPosition
from memory.work import sessions
from relay.sync import pace, status

logger = logging.getLogger(__name__)

TICK_SECONDS = 1
STUCK_SECONDS = 600


def has_unsent() -> bool:
    """Return whether the journal has a change that no round has looked at. A round looks at its own writes too."""
    sent_up_to = LogPosition.objects.exclude(sent_up_to=None).values_list("sent_up_to", flat=True).first()
    return sent_up_to is None or sessions.newest_change() > sent_up_to


class Syncer:
    def __init__(self) -> None:
        self._pace = pace.Pace()
        self._woken = threading.Event()
        self._chat_has_started = False
        self._requests: list[threading.Event] = []
        self._turn = threading.Lock()
        self._began_at: float | None = None
        self._newest = 0

    @property
    def is_at_work(self) -> bool:
        return self._began_at is not None

    @property
    def is_stuck(self) -> bool:
        """Whether a round has lasted too long. A drive that hangs gives no error, so no status tells of it."""
        began_at = self._began_at
        return began_at is not None and time.monotonic() - began_at > STUCK_SECONDS

    def start(self, stop: threading.Event) -> None:
        threading.Thread(target=self._run, args=[stop], name="sync", daemon=True).start()

    def wake_for_chat(self) -> None:
        self._chat_has_started = True
        self._woken.set()

    def ask_for_round(self) -> threading.Event:
        """Have a round begin at once. The event is set when it has ended."""
        ended = threading.Event()
        self._requests.append(ended)
        self._woken.set()
        return ended

    def finish(self) -> None:
        """Wait for the round under way, and then send what is left. The process is about to exit."""
        with self._turn:
            if seat.current() is not None and (self._pace.failures or has_unsent()):
                self._round()

    def _run(self, stop: threading.Event) -> None:
        while True:
            self._woken.wait(TICK_SECONDS)
            self._woken.clear()
            if stop.is_set():
                break
            if seat.current() is None:
                self._pace = pace.Pace()
                continue
            try:
                with self._turn:
                    self._round_if_due()
            except Exception:
                logger.exception("Sync failed.")
                connection.close()
                self._pace.note_round(time.time(), has_failed=True)
        connection.close()

    def _round_if_due(self) -> None:
        # The database is not asked during a back-off, since it may be the very thing that fails.
        has_changed = not self._pace.failures and self._has_changed()
        is_due = self._pace.is_due(time.time(), chat_has_started=self._chat_has_started, has_changed=has_changed)
        if not (is_due or self._requests):
            return
        requests, self._chat_has_started = list(self._requests), False
        try:
            self._round()
        finally:
            for ended in requests:
                self._requests.remove(ended)
                ended.set()

    def _has_changed(self) -> bool:
        database.prepare()
        was_restored = sessions.newest_change() < self._newest
        return was_restored or has_unsent()

    def _round(self) -> None:
        self._began_at = time.monotonic()
        try:
            database.prepare()
            has_failed = not self._sync()
            self._newest = sessions.newest_change()
            self._pace.note_round(time.time(), has_failed=has_failed)
        finally:
            self._began_at = None

    def _sync(self) -> bool:
        from relay.sync import membership, rounds  # They load the cryptography, which few computers need.

        try:
            self._pace.periods = pace.GIT if membership.require().is_git else pace.FOLDER
        except Refusal as refusal:
            if membership.is_set_up():  # Its file is damaged, so no round gets far enough to say that.
                status.record(str(refusal), [], status.STOPPED)
            return False
        try:
            rounds.run()
        except Refusal as refusal:
            if not self._pace.failures:
                logger.warning("Sync was refused (%s).", refusal.code)
            return False
        return True


SYNCER = Syncer()
