"""Chats whose transcripts grow while they are read, and what has to be kept of them."""

import errno
import random
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from itertools import count

from tests.benchmarks.corpus import Corpus
from tests.support import secret_forms
from tests.support.computer import PATIENCE, eventually
from tests.support.on_disk import files_holding
from tests.support.transcripts import Chat

TURNS_IN_A_CHAT = 25


class Talker:
    """A user at Claude Code. Each message has a word of its own, its mark, as its first."""

    def __init__(self, computer, number, seed):
        self.computer, self.number = computer, number
        self.chance, self.corpus = random.Random(f"{seed} chat {number}"), Corpus(f"{seed} chat {number}")
        self.said, self.secrets = [], []
        self._chat, self._stop = None, None

    def run(self, stop):
        self._stop = stop
        for turn in count():
            if stop.is_set():
                return
            if turn % TURNS_IN_A_CHAT == 0:
                self._begin_a_chat(is_a_fork=turn % (2 * TURNS_IN_A_CHAT) > 0)
            self.chance.choice([self._talk, self._talk, self._paste_a_secret, self._come_across_a_secret])()

    def _begin_a_chat(self, *, is_a_fork):
        """A fork begins with a copy of the chat that it was made from."""
        earlier = self._chat.path.read_bytes() if is_a_fork else b""
        self._chat = Chat(self.computer.home, self.computer.home / "atlas")
        self._append(earlier)

    def _talk(self):
        self._say("user")
        self._say("assistant")

    def _paste_a_secret(self):
        secret = self._new_secret()
        self._say("user", f"Run PGPASSWORD={secret} psql -h db.internal")
        self._say("assistant", f"I signed in with {secret} just now.")

    def _come_across_a_secret(self):
        secret = self._new_secret()
        output = {
            "type": "tool_result",
            "tool_use_id": f"toolu_{len(self.secrets)}",
            "content": f"DB_PASSWORD={secret}",
        }
        self._write(self._chat.line("user", [output]))
        self._say("assistant", f"The file has {secret} in it.")

    def _new_secret(self):
        self.secrets.append(secret_forms.hexadecimal(self.chance))
        return self.secrets[-1]

    def _say(self, role, more=""):
        self.said.append(f"c{self.number}m{len(self.said)}x")
        text = f"{self.said[-1]} {self.corpus.words(20)}. {more}"
        self._write(self._chat.line(role, text if role == "user" else [{"type": "text", "text": text}]))

    def _write(self, line):
        """In two parts, so that the reader often finds half a line."""
        cut = self.chance.randrange(len(line))
        for part in (line[:cut], line[cut:]):
            self._append(part.encode())
            self._stop.wait(self.chance.uniform(0, 0.4))

    def _append(self, unwritten):
        """What a full disk has no room for is written once it has."""

        def is_written():
            nonlocal unwritten
            try:
                with self._chat.path.open("ab", buffering=0) as file:
                    unwritten = unwritten[file.write(unwritten) :]
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
            return not unwritten

        eventually(is_written, "room on the disk")


def file_of(computer):
    return computer.folder / "chats.sqlite3"


def kept_marks(computer, column="text", table="passage"):
    with closing(sqlite3.connect(file_of(computer), timeout=PATIENCE)) as database:
        return Counter(text.split()[0] for (text,) in database.execute(f"SELECT {column} FROM {table}"))


def wait_until_read(computer, talkers):
    """Nothing prompts the service to read them. If it does not, `messages_against_passages` names what is missing."""
    said = {mark for talker in talkers for mark in talker.said}
    with suppress(AssertionError):
        eventually(lambda: said <= kept_marks(computer).keys(), "the chats to be read")


def messages_against_passages(computer, talkers):
    said = [mark for talker in talkers for mark in talker.said]
    kept = kept_marks(computer)
    yield from (f"The message {mark} was kept {kept[mark]} times." for mark in said if kept[mark] != 1)
    yield from (f"A passage begins with {mark}, as no message does." for mark in kept.keys() - said)
    if kept != kept_marks(computer, "words", "passage_words"):
        yield "The chats' index differs from their passages."
    with closing(sqlite3.connect(file_of(computer))) as database:
        if (damage := database.execute("PRAGMA integrity_check").fetchall()) != [("ok",)]:
            yield f"The chats' file is damaged: {damage}"


def secrets_on_disk(computers, talkers):
    secrets = "\n".join(secret for talker in talkers for secret in talker.secrets)
    if secrets and (files := files_holding(secrets, *(computer.folder for computer in computers))):
        yield f"A secret from a chat is stored in {', '.join(files)}."


def chats_elsewhere(other, talkers):
    if files := files_holding("\n".join(mark for talker in talkers for mark in talker.said), other.folder):
        yield f"A chat has reached the other computer, in {', '.join(files)}."
