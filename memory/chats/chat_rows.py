"""A chat's row: whose it is, how far it has been read, and how much of it was understood."""

from dataclasses import asdict, dataclass

from memory.chats.store import Db

LINES_WITH_SECRETS = 20


@dataclass
class Chat:
    """The fields are explained in schema.sql."""

    app: str
    name: str
    project: str
    first_folder: str
    folder: str
    id: int | None = None
    line_at: float = 0
    active_at: float = 0
    turn: int = 0
    summary_at: float = 0
    is_reminded: bool = False
    secrets_at: str = ""
    parent: int | None = None
    is_forgotten: bool = False
    size: int = 0
    modified: int = 0
    read_up_to: int = 0
    last_bytes: bytes = b""
    read_by: str = ""
    lines: int = 0
    unknown: int = 0
    unknown_in_a_row: int = 0
    prompts: int = 0
    replies: int = 0

    def start_over(self) -> None:
        """Go back to the first line. What has been kept stays, and is not kept a second time."""
        self.folder, self.line_at, self.secrets_at = self.first_folder, 0, ""
        self.read_up_to = self.lines = self.unknown = self.unknown_in_a_row = self.prompts = self.replies = 0

    def note_secret_at(self, place: int) -> None:
        self.secrets_at = " ".join([*self.secrets_at.split(), str(place)][-LINES_WITH_SECRETS:])

    def count_line(self, *, is_known: bool) -> None:
        self.lines += 1
        if is_known:
            self.unknown_in_a_row = 0
        else:
            self.unknown += 1
            self.unknown_in_a_row += 1


def load(db: Db, app: str, name: str) -> Chat | None:
    row = db.execute("SELECT * FROM chat WHERE app = ? AND name = ?", [app, name]).fetchone()
    return Chat(**row) if row else None


def save(db: Db, chat: Chat) -> None:
    values = asdict(chat)
    placeholders = ", ".join(f":{name}" for name in values)
    chat.id = db.execute(f"REPLACE INTO chat ({', '.join(values)}) VALUES ({placeholders})", values).lastrowid
