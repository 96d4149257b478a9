"""How much has been read of each app's chats, and whether its reader still understands them."""

from datetime import UTC, datetime
from typing import NamedTuple

from memory.chats import readers, store
from memory.chats.chat_rows import Chat

FEWEST_LINES = 4
LINES_WITHOUT_A_WORD = 100
UNKNOWN_IN_A_ROW = 20


class AppStatus(NamedTuple):
    title: str
    chats: int
    passages: int
    unknown_lines: int
    last_active: datetime | None
    is_understood: bool


def of_apps() -> list[AppStatus]:
    """Return a row for each app of which anything has been read."""
    if not store.exists():
        return []
    found = []
    with store.opened() as db:
        for app, reader in readers.ALL.items():
            kept = (
                "SELECT count(DISTINCT chat), count(*), max(at) FROM passage JOIN chat ON chat.id = chat WHERE app = ?"
            )
            chats, passages, last = db.execute(kept, [app]).fetchone()
            (unknown,) = db.execute(
                "SELECT sum(unknown) FROM chat WHERE app = ? AND NOT is_forgotten", [app]
            ).fetchone()
            newest = "SELECT * FROM chat WHERE app = ? AND lines >= ? AND NOT is_forgotten AND parent ISNULL"
            row = db.execute(f"{newest} ORDER BY active_at DESC", [app, FEWEST_LINES]).fetchone()
            is_understood = row is None or _is_understood(Chat(**row))
            if passages or unknown or not is_understood:
                when = datetime.fromtimestamp(last, UTC) if last else None
                found.append(AppStatus(reader.title, chats, passages, unknown or 0, when, is_understood))
    return found


def _is_understood(chat: Chat) -> bool:
    """Apps add new kinds of line all the time. That only matters if the messages themselves are no longer found."""
    if chat.unknown_in_a_row >= UNKNOWN_IN_A_ROW:
        return False
    return bool(chat.prompts and chat.replies) or (2 * chat.unknown < chat.lines < LINES_WITHOUT_A_WORD)
