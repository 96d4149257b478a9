"""The brief's lines on what the last chats did and did not log."""

import time
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Row

from identity.actor import Actor
from memory.chats import consent, passages
from memory.chats.events import Act
from memory.chats.following import FOLLOWER
from memory.chats.passages import Passage
from memory.chats.store import Db
from memory.git import checkouts
from memory.git.checkouts import Made
from memory.models import Project
from memory.recall.brief.sizes import Room
from memory.recall.brief.trimming import Item, Section
from memory.text import secrets, times
from memory.text.limits import one_line
from memory.text.quoting import Line

HEADING = 'Captured from chats that did not log it, unchecked (search(query="chat:N") has more)'
RECENT_SECONDS = 7 * 24 * 3600
CHATS_LOOKED_AT = 6
PROMPTS_LOOKED_AT = 5
FEW_WORDS = 4
MOST_FILES, MOST_COMMITS = 4, 2


@dataclass(frozen=True)
class Unlogged:
    """What a chat did after it last logged anything."""

    asked: list[Passage]
    """The first prompt, and the last if that is another."""
    ending: Passage | None
    files: list[str]
    commits: list[Made]


def section(project: Project, room: Room, actor: Actor) -> Section:
    FOLLOWER.before_brief(since=time.time() - RECENT_SECONDS)
    found = consent.look(actor, lambda db: _last_chats(db, project, room.items, actor)) or []
    return Section(HEADING, [_item(one, room.characters // len(found)) for one in found], room)


def _last_chats(db: Db, project: Project, most: int, actor: Actor) -> list[Unlogged]:
    chats = db.execute(
        "SELECT * FROM chat WHERE project = ? AND active_at > ? AND turn AND NOT is_forgotten"
        " ORDER BY active_at DESC LIMIT ?",
        [project.uuid.hex, time.time() - RECENT_SECONDS, CHATS_LOOKED_AT],
    )
    found: list[Unlogged] = []
    is_last = True
    for chat in chats.fetchall():
        unlogged = _unlogged(db, chat, project)
        did_work = unlogged is not None and bool(unlogged.files or unlogged.commits)
        if not did_work and _may_be_the_readers(chat, actor):
            continue
        # Most chats that only talk have asked a question and had their answer. Only the last is worth its lines.
        if unlogged and (did_work or (is_last and unlogged.ending)):
            found.append(unlogged)
        is_last = False
        if len(found) == most:
            break
    return found


def _may_be_the_readers(chat: Row, actor: Actor) -> bool:
    """Whether the chat may be the one that is calling start_here. A tool call does not say which chat it is from."""
    is_same_app = chat["app"].partition("-")[0] in actor.app.lower()
    return actor.tool == "start_here" and is_same_app and chat["turn"] == 1 and time.time() - chat["active_at"] < 60


def _unlogged(db: Db, chat: Row, project: Project) -> Unlogged | None:
    saves = "SELECT turn, at, id FROM act WHERE chat = ? AND kind = ? ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT 1"
    last_save = tuple(db.execute(saves, [chat["id"], Act.SAVE.value]).fetchone() or (0, 0, 0))
    since = "SELECT turn, at, kind, path FROM act WHERE chat = ? AND (turn, at, id) > (?, ?, ?) ORDER BY id"
    acts = db.execute(since, [chat["id"], *last_save]).fetchall()
    edits = [act for act in acts if act["kind"] == Act.EDIT]
    tasks = "SELECT turn FROM passage WHERE chat = ? AND speaker = 'user' AND turn > ? AND is_task AND part = 0"
    # A commit alone does not count, since it is the usual step after logging.
    turns = {turn for (turn,) in db.execute(tasks, [chat["id"], last_save[0]])} | {act["turn"] for act in edits}
    if not turns:
        return None
    prompts = dict.fromkeys(number for turn in (min(turns), max(turns)) for number in _prompt_for(db, chat, turn))
    if not (asked := passages.load(db, prompts, {project.uuid.hex: project})):
        return None
    return Unlogged(
        asked,
        passages.last_answer(db, chat["id"], max(turns), project),
        list(dict.fromkeys(act["path"] for act in edits)),
        _commits(db, chat, [act for act in acts if act["kind"] == Act.COMMIT][-MOST_COMMITS:]),
    )


def _prompt_for(db: Db, chat: Row, turn: int) -> list[int]:
    """A prompt such as "yes, do it" says nothing, so the last one before it that does stands in."""
    latest = db.execute(
        "SELECT id, is_task, text FROM passage WHERE chat = ? AND speaker = 'user' AND turn <= ? AND part = 0"
        " ORDER BY turn DESC LIMIT ?",
        [chat["id"], max(turn, 1), PROMPTS_LOOKED_AT],
    ).fetchall()
    telling = [row for row in latest if row["is_task"] or len(row["text"].split()) > FEW_WORDS]
    return [row["id"] for row in (telling or latest)[:1]]


def _commits(db: Db, chat: Row, commands: list[Row]) -> list[Made]:
    """Find in the reflog the commits that these commands made. Their output is not read."""
    found: list[Made] = []
    for command in commands:
        (next_words,) = db.execute(
            "SELECT min(at) FROM passage WHERE chat = ? AND speaker IN ('user', 'model') AND part = 0"
            " AND turn >= ? AND at > ?",
            [chat["id"], command["turn"], command["at"]],
        ).fetchone()
        was_over = next_words or chat["active_at"]
        checkout = checkouts.checkout_of(Path(command["path"]))
        made = checkouts.commits_made(checkout.git_dir) if checkout else []
        # An app may note a command only just after it has begun, and the reflog has whole seconds.
        found += [commit for commit in made if command["at"] - 2 <= commit.time <= was_over + 1]
    return list(dict.fromkeys(found))


def _item(unlogged: Unlogged, characters: int) -> Item:
    first, *later = unlogged.asked
    share = characters // 5
    when = times.minute((unlogged.ending or unlogged.asked[-1]).at)
    lines = [Line(f"- chat:{first.id} ({when}, {first.app_title}) asked", one_line(first.text, share))]
    lines += [Line("  Last asked", one_line(prompt.text, share)) for prompt in later]
    if ending := unlogged.ending:
        lines.append(Line(f"  Last said, chat:{ending.id}", one_line(ending.text, 2 * share)))
    else:
        lines.append(Line("  No answer"))
    if files := unlogged.files:
        label = "  Edited" if len(files) <= MOST_FILES else f"  Edited {len(files)} files"
        lines.append(Line(label, one_line(", ".join(files[:MOST_FILES]), share)))
    for commit in unlogged.commits[-MOST_COMMITS:]:
        lines.append(Line(f"  Commit {commit.name[:7]}", one_line(secrets.without(commit.subject), 80)))
    return Item(*lines)
