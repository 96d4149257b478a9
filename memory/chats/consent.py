"""Whether the owner has agreed to have chats read, and who may see them."""

import json
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.chats import readers, store
from memory.chats.store import Db

logger = logging.getLogger(__name__)

T = TypeVar("T")

WHAT_IT_DOES = (
    "FlowState can read your past and new chats in Claude Code, Codex, Gemini CLI and Cursor, in the folders that are "
    "tied to a project. Your AI apps can then search them, and are told what the last ones did not log. It keeps what "
    "you and the model said, cuts out the secrets that it recognises, and stores the rest on this computer only."
)


class Consent(NamedTuple):
    is_on: bool = False
    is_shared: bool = False
    """Whether keys, remote apps and the owner's phone see the chats too."""
    switched_at: float = 0
    homes: str = "{}"
    needs_scrub: bool = False

    def admits(self, actor: Actor) -> bool:
        return self.is_on and (actor.is_at_home or (self.is_shared and not actor.is_visitor))

    def homes_of(self, app: str) -> set[Path]:
        """Return where the app may keep its transcripts. The service may lack a variable that the owner's shell has."""
        return {readers.ALL[app].home(), *map(Path, json.loads(self.homes).get(app, []))}


def read(db: Db) -> Consent:
    is_on, is_shared, switched_at, homes, needs_scrub = db.execute("SELECT * FROM consent").fetchone()
    return Consent(bool(is_on), bool(is_shared), switched_at, homes, bool(needs_scrub))


def current() -> Consent:
    if not store.exists():
        return Consent()
    with store.opened() as db:
        return read(db)


def look(actor: Actor, query: Callable[[Db], T]) -> T | None:
    """Run a query if the actor may see chats. A file that cannot be used must not keep the records from anyone."""
    if not store.exists():
        return None
    try:
        with store.opened() as db:
            return query(db) if read(db).admits(actor) else None
    except Refusal as refusal:
        logger.warning("%s", refusal.message)
        return None


def admits(actor: Actor) -> bool:
    return bool(look(actor, lambda db: True))


def switch_on() -> None:
    store.create()
    with store.opened() as db, store.transaction(db):
        homes = {app: sorted(map(str, read(db).homes_of(app))) for app in readers.ALL}
        db.execute("UPDATE consent SET is_on = 1, switched_at = ?, homes = ?", [time.time(), json.dumps(homes)])


def switch_off() -> None:
    """Stop reading chats, and showing those that were read. The file is made too, to note that the owner was asked."""
    store.create()
    with store.opened() as db:
        db.execute("UPDATE consent SET is_on = 0, is_shared = 0")


def share(is_shared: bool) -> None:
    if not current().is_on:
        raise Refusal("nothing_to_do", "Chats are off.", "`flowstate chats on` switches them on.")
    with store.opened() as db:
        db.execute("UPDATE consent SET is_shared = ?", [is_shared])
