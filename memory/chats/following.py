"""Keeping up with the transcripts: finding those that have grown, and reading each from where it was left."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

from django.conf import settings
from filelock import Timeout

from flowstate_site.lib.db.prepared import Query, prepared
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, IdentifiedBy
from memory.chats import chat_rows, consent, store, transcripts
from memory.chats.chat_rows import Chat
from memory.chats.consent import Consent
from memory.chats.events import InFolder
from memory.chats.keeping import Batch
from memory.chats.store import Db
from memory.chats.transcripts import Transcript
from memory.models import Folder, Project
from memory.work import ties

logger = logging.getLogger(__name__)

ROUND_SECONDS = 2
"""A round saves what it has and ends after this long, so that the newest chats are never behind a long backlog."""
PAUSE_SECONDS = 2
PAUSE_FOR_SEARCHING = 200
"""The pause is at least so many times as long as it takes to list the transcripts."""
BEFORE_A_BRIEF_SECONDS = 0.5
QUICK_SECONDS = 0.002
LINES_TO_NAME_A_FOLDER = 200

_READER = Actor(app="FlowState", identified_by=IdentifiedBy.FLOWSTATE, on_this_computer=True)


@prepared
def _ties() -> Query:
    return Folder.objects.order_by("pk").values_list("pk", "project", "updated_at")


class Follower:
    """It remembers only what spares it work. All that counts is in the file, so any process can take over."""

    def __init__(self) -> None:
        self.bytes_behind = 0
        self._is_in_background = False
        self._listing_seconds = 0.0
        self._done: set[Transcript] = set()
        self._valid_for: object = None
        self._root_of = lru_cache(maxsize=2_000)(_root_of)

    def run(self, stop: threading.Event, give_way: Callable[[], None]) -> None:
        """Do a round in the background, and wait until the next is due. `give_way` is called after every line."""
        self._is_in_background = True
        self.catch_up(ROUND_SECONDS, give_way)
        # Even with a backlog there is a gap, in which another process can have the lock.
        stop.wait(0.1 if self.bytes_behind else max(PAUSE_SECONDS, PAUSE_FOR_SEARCHING * self._listing_seconds))

    def before_brief(self, since: float) -> None:
        """Read the end of a chat that has just been left, unless that is slow and the background has it in hand."""
        if self._is_in_background and (self.bytes_behind or self._listing_seconds > QUICK_SECONDS):
            return
        try:
            self.catch_up(BEFORE_A_BRIEF_SECONDS, since=since)
        except Refusal as refusal:
            logger.warning("%s", refusal.message)

    def catch_up(self, seconds: float, give_way: Callable[[], None] = lambda: None, *, since: float = 0) -> None:
        """Read for at most about so long, newest first, and set `bytes_behind`."""
        agreed = consent.current()
        if not agreed.is_on:
            self.bytes_behind = 0
            return
        deadline = time.monotonic() + seconds
        due = [transcript for transcript in self._due(agreed) if transcript.modified / 1e9 > since]
        left = {transcript: transcript.size for transcript in due}
        if due:
            with suppress(Timeout), store.writers_lock().acquire(seconds), store.opened() as db:
                for transcript in due:
                    left[transcript] = self._read(db, transcript, deadline, give_way)
                    if not left[transcript]:
                        self._done.add(transcript)
                    if time.monotonic() > deadline:
                        break
        self.bytes_behind = sum(left.values())

    def _due(self, agreed: Consent) -> list[Transcript]:
        valid_for = (agreed.switched_at, _ties())
        if valid_for != self._valid_for:
            self._valid_for, self._done = valid_for, set()
            self._root_of.cache_clear()
            _adopt_orphans()
        began = time.thread_time()
        found = transcripts.find(agreed) if valid_for[1] else []
        self._listing_seconds = time.thread_time() - began
        self._done = self._done.intersection(found)
        return [transcript for transcript in found if transcript not in self._done]

    def _read(self, db: Db, transcript: Transcript, deadline: float, give_way: Callable[[], None]) -> int:
        """Read until the end or the deadline, and return about how many bytes are left."""
        chat = chat_rows.load(db, transcript.app, transcript.name)
        if chat and chat.unknown and chat.read_by != settings.VERSION:
            chat.start_over()  # This version may understand more.
        elif chat and (chat.size, chat.modified) == (transcript.size, transcript.modified):
            return 0
        if chat and chat.is_forgotten:
            return 0
        try:
            folder = chat.first_folder if chat and chat.project else _first_folder(transcript)
            if folder is None:
                _note_not_understood(db, transcript, chat)
            elif tie := ties.locate(folder, actor=_READER):
                if not (chat and chat.project):
                    chat = _new_chat(db, transcript, tie.project, folder, chat)
                # A chat stays with its project when the folder is tied to another.
                if chat and chat.project == tie.project.uuid.hex:
                    batch = Batch(chat, transcript.modified / 1e9, partial(self._root_of, tie.project))
                    return _read_on(db, transcript, batch, deadline, give_way)
        except transcripts.UNREADABLE as error:
            logger.warning("A transcript of %s could not be read: %s", transcript.reader.title, type(error).__name__)
        return 0


def _root_of(project: Project, folder: str) -> Path | None:
    return ties.root_of(Path(folder), project, actor=_READER)


def _adopt_orphans() -> None:
    """Give the chats of a deleted project to the one that has its folder now, as when a project is made anew."""
    existing = {uuid.hex for uuid in Project.objects.values_list("uuid", flat=True)}
    with store.opened() as db:
        places = db.execute("SELECT DISTINCT project, first_folder FROM chat WHERE first_folder != ''").fetchall()
        for project, folder in places:
            if project not in existing and (tie := ties.locate(folder, actor=_READER)):
                moving = "UPDATE chat SET project = ? WHERE project = ? AND first_folder = ?"
                db.execute(moving, [tie.project.uuid.hex, project, folder])


def _first_folder(transcript: Transcript) -> str | None:
    """Return the folder in which the chat began, "" if that is not for us to know, or None if no line names it."""
    if folders_of := transcript.reader.folders_of:
        folders = folders_of(Path(transcript.path))
        projects = {tie.project_id if (tie := ties.locate(folder, actor=_READER)) else None for folder in folders}
        return folders[0] if len(projects) == 1 else ""
    with transcripts.opened(transcript) as lines:
        events = (event for line in islice(lines, LINES_TO_NAME_A_FOLDER) for event in line or ())
        return next((event.path for event in events if isinstance(event, InFolder)), None)


def _new_chat(db: Db, transcript: Transcript, project: Project, folder: str, known: Chat | None) -> Chat | None:
    """Return the transcript's row, or None if it is a subagent's and the chat that started it has not been read."""
    chat = Chat(transcript.app, transcript.name, project.uuid.hex, folder, folder, known.id if known else None)
    parent_of = transcript.reader.parent_of
    if parent_of and (name := parent_of(Path(transcript.path))):
        parent = chat_rows.load(db, transcript.app, name)
        if not parent or parent.project != chat.project:
            return None
        chat.parent = parent.id
    return chat


def _note_not_understood(db: Db, transcript: Transcript, known: Chat | None) -> None:
    """Count the lines of a transcript whose folder is unknown, for `doctor`. None of its text is kept."""
    chat = Chat(transcript.app, transcript.name, "", "", "", known.id if known else None)
    with transcripts.opened(transcript) as lines:
        for events in islice(lines, LINES_TO_NAME_A_FOLDER):
            chat.count_line(is_known=events is not None)
    chat.size, chat.modified, chat.read_by = transcript.size, transcript.modified, settings.VERSION
    chat.active_at = transcript.modified / 1e9
    chat_rows.save(db, chat)


def _read_on(db: Db, transcript: Transcript, batch: Batch, deadline: float, give_way: Callable[[], None]) -> int:
    chat = batch.chat
    with transcripts.opened(transcript, chat.read_up_to) as lines:
        if chat.read_up_to and lines.last_bytes != chat.last_bytes:  # The app has written the file anew.
            chat.start_over()
            return _read_on(db, transcript, batch, deadline, give_way)
        for place in map(int, chat.secrets_at.split()):
            with transcripts.opened(transcript, place) as earlier:
                batch.recall_secrets([event for events in islice(earlier, 1) for event in events or ()])
        left, place = 0, lines.place
        for events in lines:
            batch.add_line(events, place)
            place = lines.place
            give_way()
            if time.monotonic() > deadline:
                left = max(1, transcript.size - lines.place)
                break
        chat.read_up_to, chat.last_bytes, chat.read_by = lines.place, lines.last_bytes, settings.VERSION
    chat.size, chat.modified = (-1, 0) if left else (transcript.size, transcript.modified)
    return left if batch.save(db) else 0


FOLLOWER = Follower()
