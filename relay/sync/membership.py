"""What this computer knows of the group that it syncs with. It is a file, so that no restore winds it back."""

import secrets
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Self
from uuid import UUID

from nacl.signing import SigningKey
from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, ValidationError

from flowstate_site.lib import git, private_files
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.refusal import Refusal
from identity.actor import this_machine
from memory.db import kept_out as kept_out_file
from memory.db import seat
from relay.sync import carriers, envelopes
from relay.sync.carriers.base import Carrier

KEY_BYTES = 32

ComputerId = Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
UuidText = Annotated[str, AfterValidator(lambda text: str(UUID(text)))]
Seat = Annotated[int, Field(ge=min(seat.SEATS), le=max(seat.SEATS))]
Count = Annotated[int, Field(ge=0, lt=1 << 53)]


class Computer(BaseModel):
    """A computer as its last card has told of it."""

    public_key: Annotated[str, AfterValidator(envelopes.check_public_key)]
    name: str = ""
    seat: Seat | None = None
    has_left: bool = False
    serial: Count = 0
    """Each card that it writes has a higher one."""
    nonce: str = ""
    """Tells its card from one that a copy of it has written under the same serial."""
    written_at: AwareDatetime | None = None
    """The time of the card, by its own clock."""
    seen_at: AwareDatetime | None = None
    """When that card was first read here, by this computer's clock."""
    lengths: dict[ComputerId, Count] = {}
    """How many lines it has of each log."""
    highest: dict[str, Count] = {}
    """The highest id of each type that it knows of, in the projects that it keeps out too."""
    repositories: list[tuple[str, str, UuidText]] = []
    """Each repository that it has tied, as its remote, the part that is tied and the project's UUID."""
    wants: list[str] = []
    """The files that it has found damaged."""

    @property
    def id(self) -> str:
        return envelopes.computer_id(self.public_key)

    @property
    def label(self) -> str:
        return f"{self.name or 'a computer'} ({self.id[:6]})"

    @property
    def heard_at(self) -> datetime | None:
        return min(self.written_at, self.seen_at) if self.written_at and self.seen_at else None


class Key(BaseModel):
    secret: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
    unknown_to: list[str] = []
    """The computers that had been removed when it was made."""


class Membership(BaseModel):
    place: str
    is_git: bool
    signing_key: str
    folder_inode: int
    """A copy of the data folder has another, even at the same path of another computer."""
    has_a_twin: bool = False
    """Whether the carrier has shown something in this computer's name that it did not write."""
    is_shut_out: bool = False
    """Whether another computer has a key that this one was not given, as after joining with an old code."""
    computers: dict[str, Computer] = {}
    """All that have ever belonged, with this one."""
    removed: list[str] = []
    keys: dict[str, Key] = {}
    kept_out: list[UUID] = Field(default_factory=kept_out_file.load, exclude=True)
    """These have a file of their own. Change them through `keep_out`."""
    may_send_withheld: bool = False
    """Whether a project has been included again, and its history is still to be sent."""
    lines_written: int = 0
    erasures: str = ""
    """A digest of the erasures that the segments in `scrubbed` have been searched for."""
    scrubbed: list[str] = []
    must_forget: bool = False
    """Whether the carrier's earlier states hold something that has to go."""
    restores_seen: list[str] = []
    """The copies that restores have made, and whose last changes have been sent."""

    @classmethod
    def new(cls, place: str, key: bytes | None = None) -> Self:
        """Make a new identity, with the group's key or else the key of a new group. It is not saved yet."""
        check_engine()
        signer = SigningKey.generate()
        folder = private_files.make_folder(seat.sync_folder())
        own = cls(
            place=place,
            is_git=carriers.is_git(place),
            signing_key=bytes(signer).hex(),
            folder_inode=folder.stat().st_ino,
        )
        me = Computer(public_key=bytes(signer.verify_key).hex(), name=this_machine())
        own.computers[me.id] = me
        own.add_key(key or secrets.token_bytes(KEY_BYTES))
        return own

    def save(self) -> None:
        text = self.model_dump_json(indent=1)
        if text != private_files.read(_file()):
            private_files.write(_file(), text)

    def keep_out(self, projects: Iterable[UUID]) -> None:
        self.kept_out = sorted(set(projects))
        kept_out_file.save(self.kept_out)

    @property
    def signer(self) -> SigningKey:
        return SigningKey(bytes.fromhex(self.signing_key))

    @property
    def id(self) -> str:
        return envelopes.computer_id(bytes(self.signer.verify_key).hex())

    @property
    def me(self) -> Computer:
        return self.computers[self.id]

    @property
    def others(self) -> list[Computer]:
        """Return the other computers that belong to the group now."""
        gone = {self.id, *self.removed}
        return [each for name, each in self.computers.items() if name not in gone and not each.has_left]

    @property
    def shown_place(self) -> str:
        return git.without_password(self.place)

    @property
    def is_a_copy(self) -> bool:
        return self.has_a_twin or seat.sync_folder().stat().st_ino != self.folder_inode

    def carrier(self) -> Carrier:
        return carriers.at(self.place, is_git=self.is_git, workspace=seat.sync_folder())

    def label_of(self, computer: str) -> str:
        return self.computers[computer].label if computer in self.computers else f"a computer ({computer[:6]})"

    def may_write(self, envelope: envelopes.Envelope) -> bool:
        known = self.computers.get(envelope.writer)
        return known is not None and known.public_key == envelope.public_key and envelope.writer not in self.removed

    def add_key(self, key: bytes, unknown_to: list[str] | None = None) -> None:
        self.keys.setdefault(envelopes.key_id(key), Key(secret=key.hex(), unknown_to=unknown_to or []))

    def is_safe(self, key_id: str) -> bool:
        """Return whether no removed computer has ever been given this key."""
        return key_id in self.keys and set(self.removed) <= set(self.keys[key_id].unknown_to)

    def current_key(self) -> bytes:
        """Return the key to write with. After a removal, the first computer that needs one makes it."""
        if not any(map(self.is_safe, self.keys)):
            self.add_key(secrets.token_bytes(KEY_BYTES), sorted(self.removed))
            self.save()
        return self.secret(min(filter(self.is_safe, self.keys)))

    def secret(self, key_id: str) -> bytes:
        if key_id not in self.keys:
            raise envelopes.UnreadableError("is encrypted with a key that has not arrived here")
        return bytes.fromhex(self.keys[key_id].secret)


def is_set_up() -> bool:
    return _file().exists()


def load() -> Membership | None:
    if not is_set_up():
        return None
    try:
        return Membership.model_validate_json(private_files.read(_file()))
    except ValidationError:
        next_step = "Run `flowstate sync leave`, and join again with a code from another computer."
        raise Refusal("sync_failed", f"{_file()} is damaged.", next_step) from None


def require() -> Membership:
    if found := load():
        return found
    next_step = "Run `flowstate sync setup PLACE` on the first computer, and `flowstate sync join PLACE` on each other."
    raise Refusal("sync_off", "This computer does not sync.", next_step)


def check_engine() -> None:
    if is_postgres():
        message = "Sync is for memories in SQLite, and this one is in PostgreSQL."
        raise Refusal("sync_off", message, "Let the other computers use that database too.")


def _file() -> Path:
    return seat.sync_folder() / "membership.json"
