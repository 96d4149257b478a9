"""Turning a transcript's events into rows. The slow work is done first, and then a batch is saved in one step."""

import math
import time
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from memory.chats import chat_rows, consent, store
from memory.chats.chat_rows import Chat
from memory.chats.cleaning import Cleaner
from memory.chats.events import Act, At, Did, Event, Failed, InFolder, Rewound, Said, Speaker
from memory.chats.store import Db
from memory.git import paths
from memory.recall import english, words

LONGEST_TURN = 3600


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

    def __init__(self, chat: Chat, modified_at: float, cleaner: Cleaner, root_of: Callable[[str], Path | None]) -> None:
        self.chat = chat
        self._modified_at = modified_at
        self._cleaner, self._root_of = cleaner, root_of
        self._waiting: list[Message | Deed | Failed | Rewound] = []

    def add(self, event: Event) -> None:
        if isinstance(event, At):
            self.chat.line_at = event.time
        elif isinstance(event, InFolder):
            self.chat.folder = event.path if self._root_of(event.path) else ""
        elif isinstance(event, Said):
            self._add_message(event)
        elif isinstance(event, Did):
            self._add_deed(event)
        else:
            self._waiting.append(event)

    def _add_message(self, said: Said) -> None:
        if said.speaker is Speaker.USER:
            self.chat.prompts += 1
        else:
            self.chat.replies += 1
        if said.text and self.chat.folder and (parts := self._cleaner.passages(said)):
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
            did = did._replace(path=self._cleaner.without_secrets(path.relative_to(root).as_posix()))
        self._waiting.append(Deed(self.chat.line_at, did))

    def save(self, db: Db) -> bool:
        """Save the batch and the chat's place. Return False if the owner has meanwhile said not to read it."""
        chat = self.chat
        with store.transaction(db):
            is_forgotten = db.execute("SELECT 1 FROM chat WHERE id = ? AND is_forgotten", [chat.id]).fetchone()
            if is_forgotten or not consent.read(db).is_on:
                return False
            if chat.id is None:
                chat_rows.save(db, chat)
            forgotten = "SELECT coalesce(max(up_to), 0) FROM forgotten WHERE project IN ('', ?)"
            (too_old,) = db.execute(forgotten, [chat.project]).fetchone()
            for one in self._waiting:
                if isinstance(one, Failed):
                    db.execute("DELETE FROM act WHERE chat = ? AND call = ?", [chat.id, one.call])
                elif isinstance(one, Rewound):
                    self._rewind(db, one.message)
                elif (one.at or self._modified_at) > too_old and self._is_new(db, one):
                    self._insert(db, one, min(one.at or self._modified_at, time.time()))
            # Cursor dates only the start of a turn, and copying or compressing a file makes it look new.
            chat.active_at = min(self._modified_at, chat.line_at + LONGEST_TURN if chat.line_at else math.inf)
            chat_rows.save(db, chat)
        self._waiting.clear()
        return True

    def _is_new(self, db: Db, one: Message | Deed) -> bool:
        what = one.parts if isinstance(one, Message) else [one.did.act.value, one.did.call, one.did.path]
        digest = sha256(ascii([one.at or self.chat.name, what]).encode()).digest()
        inserted = db.execute("INSERT OR IGNORE INTO seen VALUES (?)", [int.from_bytes(digest[:8], signed=True)])
        return inserted.rowcount > 0

    def _insert(self, db: Db, one: Message | Deed, at: float) -> None:
        chat = self.chat
        if isinstance(one, Deed):
            row = [chat.id, chat.turn, at, one.did.act.value, one.did.call, one.did.path]
            db.execute("INSERT INTO act (chat, turn, at, kind, call, path) VALUES (?, ?, ?, ?, ?, ?)", row)
            return
        if one.speaker is Speaker.USER:
            chat.turn += 1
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
