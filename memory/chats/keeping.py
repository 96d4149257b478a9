"""Turning a transcript's events into rows. The slow work is done first, and then a batch is saved in one step."""

import math
import re
import time
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from memory.chats import chat_rows, consent, store
from memory.chats.chat_rows import Chat
from memory.chats.cleaning import Cleaner
from memory.chats.events import Act, At, Did, Event, Failed, InFolder, Rewound, Said, Saw, Speaker
from memory.chats.store import Db
from memory.git import paths
from memory.recall import english, words
from memory.text import injected

LONGEST_TURN = 3600
REPEATING_SECONDS = 1
"""For this long after a summary, Gemini CLI writes the chat's last messages again, under new ids and times."""

# A worktree that has been removed looks like a folder of the repository that held it.
_FORMER_WORKTREE = re.compile(r"^\.claude/worktrees/[^/]+/")


class Message(NamedTuple):
    at: float
    speaker: Speaker
    id: str
    parts: list[str]
    words: list[str]
    is_task: bool


class Deed(NamedTuple):
    at: float
    did: Did


class Batch:
    """`root_of` takes a folder, and returns the checkout that it is in if that belongs to the chat's project."""

    def __init__(self, chat: Chat, modified_at: float, root_of: Callable[[str], Path | None]) -> None:
        self.chat = chat
        self._modified_at = modified_at
        self._cleaner, self._root_of = Cleaner(), root_of
        self._waiting: list[Message | Deed | Failed | Rewound] = []

    def recall_secrets(self, events: list[Event]) -> None:
        """Go through an earlier line again. No secret is stored in any form, so this is how one is known again."""
        for event in events:
            if isinstance(event, Said):
                self._cleaner.passages(event)
            elif isinstance(event, Saw):
                self._cleaner.look_through(event.text)

    def add_line(self, events: list[Event] | None, place: int) -> None:
        self.chat.count_line(is_known=events is not None)
        known_secrets = len(self._cleaner.secrets)
        for event in events or ():
            self._add(event)
        if len(self._cleaner.secrets) > known_secrets:
            self.chat.note_secret_at(place)

    def _add(self, event: Event) -> None:
        if isinstance(event, At):
            self.chat.line_at = event.time
        elif isinstance(event, InFolder):
            self.chat.folder = event.path if self._root_of(event.path) else ""
        elif isinstance(event, Said):
            self._add_message(event)
        elif isinstance(event, Saw):
            self._cleaner.look_through(event.text)
        elif isinstance(event, Did):
            self._add_deed(event)
        else:
            self._waiting.append(event)

    def _add_message(self, said: Said) -> None:
        chat = self.chat
        if said.speaker is Speaker.USER:
            chat.prompts += 1
            if said.text:
                chat.is_reminded = injected.is_reminder(injected.without_additions(said.text))
        else:
            chat.replies += 1
        is_for_us = chat.is_reminded and said.speaker is Speaker.MODEL
        if said.text and chat.folder and not is_for_us and (parts := self._cleaner.passages(said)):
            last = self._waiting[-1] if self._waiting else None
            if said.speaker is Speaker.SUMMARY and isinstance(last, Message) and last.parts == parts:
                self._waiting.pop()  # Codex first writes its summary as if it were the model's answer.
            indexed = list(map(words.index_words, parts))
            is_task = said.speaker is Speaker.USER and not all(map(english.is_empty, indexed[0].split()))
            self._waiting.append(Message(self.chat.line_at, said.speaker, said.message, parts, indexed, is_task))

    def _add_deed(self, did: Did) -> None:
        if not self.chat.folder:
            return
        if did.act is Act.COMMIT:
            did = did._replace(path=self.chat.folder)
        elif did.act is Act.EDIT:
            path = paths.local_absolute(str(Path(self.chat.folder, did.path)))
            if not (path and (root := self._root_of(str(path.parent))) and path.is_relative_to(root)):
                return
            name = _FORMER_WORKTREE.sub("", path.relative_to(root).as_posix())
            did = did._replace(path=self._cleaner.without_secrets(name))
        self._waiting.append(Deed(self.chat.line_at, did))

    def save(self, db: Db) -> bool:
        """Save the batch and the chat's place. Return False if the owner has said not to read it."""
        chat = self.chat
        with store.transaction(db):
            if not consent.read(db).is_on:
                return False
            if chat.id is None:
                chat_rows.save(db, chat)
            if self._continues_a_forgotten_chat(db):
                db.execute("UPDATE chat SET is_forgotten = 1, first_folder = '', folder = '' WHERE id = ?", [chat.id])
                return False
            forgotten = "SELECT coalesce(max(up_to), 0) FROM forgotten WHERE project IN ('', ?)"
            (too_old,) = db.execute(forgotten, [chat.project]).fetchone()
            for one in self._waiting:
                if isinstance(one, Failed):
                    db.execute("DELETE FROM act WHERE chat = ? AND call = ?", [chat.parent or chat.id, one.call])
                elif isinstance(one, Rewound):
                    self._rewind(db, one.message)
                elif (one.at or self._modified_at) > too_old and self._is_new(db, one):
                    self._insert(db, one, min(one.at or self._modified_at, time.time()))
            # Cursor dates only the start of a turn, and copying or compressing a file makes it look new.
            chat.active_at = min(self._modified_at, chat.line_at + LONGEST_TURN if chat.line_at else math.inf)
            chat_rows.save(db, chat)
        return True

    def _continues_a_forgotten_chat(self, db: Db) -> bool:
        """A fork has a file of its own, which begins with the messages of the chat that it was made from."""
        first = [_digest(one.at, one) for one in self._waiting if isinstance(one, Message) and one.at][:1]
        relatives = f"id IN (?, ?) OR id IN (SELECT chat FROM seen WHERE digest IN ({store.marks(first)}))"
        found = db.execute(
            f"SELECT 1 FROM chat WHERE is_forgotten AND ({relatives})", [self.chat.id, self.chat.parent, *first]
        )
        return bool(found.fetchone())

    def _is_new(self, db: Db, one: Message | Deed) -> bool:
        def is_first(digest: int) -> bool:
            return db.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", [digest, self.chat.id]).rowcount > 0

        is_first_in_the_chat = is_first(_digest(self.chat.name, one))
        if not one.at:
            return is_first_in_the_chat
        may_be_a_repeat = 0 <= one.at - self.chat.summary_at < REPEATING_SECONDS
        if may_be_a_repeat and isinstance(one, Message) and one.id and one.speaker is Speaker.MODEL:
            return False  # Gemini CLI joins several answers into one, which no digest would know.
        return is_first(_digest(one.at, one)) and (is_first_in_the_chat or not may_be_a_repeat)

    def _insert(self, db: Db, one: Message | Deed, at: float) -> None:
        chat = self.chat
        if isinstance(one, Deed):
            turn = chat.turn
            if chat.parent:
                then = "SELECT coalesce(max(turn), 0) FROM passage WHERE chat = ? AND at <= ?"
                (turn,) = db.execute(then, [chat.parent, at]).fetchone()
            row = [chat.parent or chat.id, turn, at, one.did.act.value, one.did.call, one.did.path]
            db.execute("INSERT INTO act (chat, turn, at, kind, call, path) VALUES (?, ?, ?, ?, ?, ?)", row)
            return
        if one.speaker is Speaker.SUMMARY:
            chat.summary_at = one.at
        if one.speaker is Speaker.USER:
            chat.turn += 1
            chat.summary_at = 0
        for part, (text, indexed) in enumerate(zip(one.parts, one.words, strict=True)):
            inserted = db.execute(
                "INSERT INTO passage (chat, turn, part, speaker, at, is_task, message, text)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                [chat.id, chat.turn, part, one.speaker.value, at, one.is_task, one.id, text],
            )
            db.execute("INSERT INTO passage_words (rowid, words) VALUES (?, ?)", [inserted.lastrowid, indexed])

    def _rewind(self, db: Db, message: str) -> None:
        first = "SELECT min(id) FROM passage WHERE chat = :chat AND message = :message"
        taken_back = f"SELECT id FROM passage WHERE chat = :chat AND id >= ({first})"
        values = {"chat": self.chat.id, "message": message}
        db.execute(f"DELETE FROM passage_words WHERE rowid IN ({taken_back})", values)
        db.execute(f"DELETE FROM passage WHERE id IN ({taken_back})", values)


def _digest(when_or_where: float | str, one: Message | Deed) -> int:
    what = one.parts if isinstance(one, Message) else [one.did.act.value, one.did.call, one.did.path]
    return int.from_bytes(sha256(ascii([when_or_where, what]).encode()).digest()[:8], signed=True)
