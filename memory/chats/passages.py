"""A passage of a chat, and what was said around it."""

import re
import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.chats import consent, readers, store
from memory.chats.events import Act, Speaker
from memory.chats.store import Db
from memory.git import file_names
from memory.models import Project
from memory.recall.engines.base import CHAT
from memory.text import limits, times

KIND = CHAT
AROUND = 3
SUGGESTED_SUMMARY = 300

_ID = re.compile(rf"{KIND} ?[ :#] ?#?(\d{{1,9}})", re.I | re.A)

Projects = dict[str, Project]
"""The projects that a reader may see and is looking in, by their UUIDs as the chats have them."""


@dataclass(frozen=True)
class Passage:
    id: int
    chat: int
    turn: int
    speaker: Speaker
    at: datetime
    text: str
    app: str
    project: Project

    kind = KIND

    @property
    def reference(self) -> str:
        return f"{KIND} #{self.id}"

    @property
    def app_title(self) -> str:
        return readers.ALL[self.app].title

    @property
    def origin(self) -> str:
        return f"{KIND}:{self.id}, in {self.app_title} on {times.day(self.at)}"


@dataclass(frozen=True)
class InContext:
    passage: Passage
    before: list[Passage]
    after: list[Passage]
    files: list[str]
    """The files that were edited in the passage's turn."""

    @property
    def files_for_a_record(self) -> tuple[str, ...]:
        return file_names.cut_to_fit(self.files)

    def as_summary_and_details(self) -> dict[str, str]:
        """Return what the form for a record begins with: the passage's first line, and all of it if there is more."""
        first_line, _, rest = self.passage.text.partition("\n")
        summary = limits.shorten(first_line, SUGGESTED_SUMMARY)
        return {"summary": summary, "details": self.passage.text if rest or summary != first_line else ""}


def number_in(text: str) -> int | None:
    """Return the number in an id such as `chat:12`, or None if the text is no such id."""
    match = _ID.fullmatch(text.strip())
    return int(match[1]) if match else None


def number_in_origin(origin: str) -> int | None:
    return number_in(origin.partition(",")[0])


def projects_for(actor: Actor, only: Project | None = None) -> Projects:
    """`only` must come from `visible_to(actor)`."""
    return {project.uuid.hex: project for project in ([only] if only else Project.objects.visible_to(actor))}


def load(db: Db, numbers: Collection[int], projects: Projects) -> list[Passage]:
    """Return the passages in the order given, without those of other projects."""
    rows = db.execute(
        "SELECT passage.id, chat, passage.turn, speaker, at, text, app, project"
        f" FROM passage JOIN chat ON chat.id = chat WHERE passage.id IN ({store.marks(list(numbers))})",
        list(numbers),
    )
    found = {
        number: Passage(number, chat, turn, Speaker(speaker), datetime.fromtimestamp(at, UTC), text, app, projects[of])
        for number, chat, turn, speaker, at, text, app, of in rows
        if of in projects
    }
    return [found[number] for number in numbers if number in found]


def last_answer(db: Db, chat: int, turn: int, project: Project) -> Passage | None:
    """Return the beginning of the model's last message in the turn."""
    last = "SELECT id FROM passage WHERE chat = ? AND turn = ? AND speaker = ? AND part = 0 ORDER BY id DESC LIMIT 1"
    numbers = [number for (number,) in db.execute(last, [chat, turn, Speaker.MODEL.value])]
    return next(iter(load(db, numbers, {project.uuid.hex: project})), None)


def in_context(number: int, actor: Actor, project: Project | None = None, *, around: int = AROUND) -> InContext:
    def read(db: Db) -> InContext | None:
        projects = projects_for(actor, project)
        for passage in load(db, [number], projects):
            beside = "SELECT id FROM passage WHERE chat = ? AND id {} ? ORDER BY id {} LIMIT ?"
            before, after = (
                sorted(other for (other,) in db.execute(beside.format(*side), [passage.chat, number, around]))
                for side in (("<", "DESC"), (">", "ASC"))
            )
            edits = "SELECT path FROM act WHERE chat = ? AND turn = ? AND kind = ? GROUP BY path ORDER BY min(id)"
            files = [path for (path,) in db.execute(edits, [passage.chat, passage.turn, Act.EDIT.value])]
            return InContext(passage, load(db, before, projects), load(db, after, projects), files)
        return None

    if found := consent.look(actor, read):
        return found
    raise Refusal("record_not_found", f"There is no {KIND} #{number} to be seen here.", "Search for its words.")


def note_logged(passage: Passage) -> None:
    """Note that a record was made of the passage, so that briefs stop saying that its turn was not logged."""
    with store.opened() as db:
        row = [passage.chat, passage.turn, time.time(), Act.SAVE.value]
        db.execute("INSERT INTO act (chat, turn, at, kind, call, path) VALUES (?, ?, ?, ?, '', '')", row)
