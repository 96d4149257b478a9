"""Each computer's card on the carrier: who it is, who else belongs, who has been removed, and the keys.

A card is the only file that is ever written twice, and only by its own computer. Whoever has the key belongs. A removal
makes a new key, which each card hands to the remaining computers alone.
"""

import json
import secrets
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple, TypeVar

from django.utils import timezone
from pydantic import BaseModel, ValidationError

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import seat
from memory.models import Kind
from relay.sync import envelopes, sharing
from relay.sync.carriers.base import NOT_DOWNLOADED, Carrier
from relay.sync.envelopes import MALFORMED, Envelope, UnreadableError
from relay.sync.membership import Computer, ComputerId, Key, Membership

Model = TypeVar("Model", bound=BaseModel)

ENDING = ".computer"
RENEWED_AFTER = timedelta(hours=1)
"""A computer with nothing to tell writes its card this often, so that the others know when it was last there."""
LARGEST = 1 << 20
SECOND_HAND = {"public_key", "name", "seat", "has_left"}
"""A card tells this much of the other computers."""


class Header(BaseModel):
    """What a card says in the clear, since a computer has to act on it before it has the new key."""

    keys: dict[ComputerId, str]
    """The card's key, wrapped for each other computer that belongs."""
    removed: list[ComputerId]
    known: list[ComputerId]
    """All the computers that its writer knows of."""


class Content(BaseModel):
    computer: Computer
    others: list[Computer]
    keys: dict[str, Key]


class Card(NamedTuple):
    name: str
    envelope: Envelope
    header: Header

    def open(self, own: Membership) -> bytes:
        return self.envelope.open(own.secret(self.envelope.header["key"]))


class Cards:
    """The cards on the carrier. Making this takes what they say into the membership, which the caller saves."""

    def __init__(self, own: Membership, carrier: Carrier, sizes: dict[str, int]) -> None:
        self.own = own
        self.notes: dict[str, str] = {}
        """Why each file that was passed over could not be used."""
        self.unread: dict[str, Card] = {}
        self._doubles: dict[str, str] = {}
        """The writer of each card that has another name than its own."""
        self._names = [name for name in sizes if name.endswith(ENDING)]
        self._find(carrier, sizes)
        self.published = self.unread.pop(own.id, None)
        # Removals are taken first each time, so that a removed computer's card brings nobody in.
        while self._take_removals() or any(map(self._read, sorted(self.unread))):
            pass
        self._look_for_a_twin()

    @property
    def shut_out_by(self) -> list[Computer]:
        """Return the computers whose cards are whole, and yet cannot be opened here."""
        return [computer for computer in self.own.others if computer.id in self.unread]

    @property
    def strays(self) -> list[str]:
        """Return the cards that are to go. A double is left to its writer, if that is still there to see it."""
        own = self.own
        left = {name for name, each in own.computers.items() if each.has_left and f"{name}{ENDING}" in self._names}
        doubles = [name for name, writer in self._doubles.items() if writer in {own.id, *own.removed, *left}]
        return doubles + [card.name for writer, card in self.unread.items() if writer in own.removed]

    def write(self, lengths: dict[str, int], highest: dict[str, int], wants: list[str]) -> Path | None:
        """Write this computer's card, unless the one on the carrier still says it all. Return the file."""
        own, me = self.own, self.own.me
        me.lengths, me.wants = lengths, wants
        key = own.current_key()
        is_fresh = me.written_at and abs(timezone.now() - me.written_at) < RENEWED_AFTER
        if is_fresh and self.published and self._says_it_all(self.published, key):
            return None
        me.highest = highest
        me.serial, me.nonce = me.serial + 1, secrets.token_hex(4)
        me.written_at = me.seen_at = timezone.now()
        own.save()
        wrapped = {computer.id: envelopes.wrap_key(key, computer.public_key) for computer in own.others}
        file = seat.sync_folder() / f"{own.id}{ENDING}"
        header = Header(keys=wrapped, removed=own.removed, known=sorted(own.computers))
        private_files.write(file, envelopes.seal(file.name, self._content(), key, own.signer, **header.model_dump()))
        return file

    def _says_it_all(self, card: Card, key: bytes) -> bool:
        header = card.envelope.header
        is_current = header["key"] == envelopes.key_id(key) and header["format"] == envelopes.FORMAT
        return is_current and card.name == header["name"] and card.envelope.open(key) == self._content()

    def _content(self) -> bytes:
        own = self.own
        others = [computer for name, computer in sorted(own.computers.items()) if name != own.id]
        content = {
            "computer": own.me.model_dump(mode="json"),
            "others": [computer.model_dump(mode="json", include=SECOND_HAND) for computer in others],
            "keys": {name: key.model_dump() for name, key in sorted(own.keys.items())},
        }
        return json.dumps(content).encode()

    def _find(self, carrier: Carrier, sizes: dict[str, int]) -> None:
        self.notes |= {name: "is not one of FlowState's" for name in self._names if sizes[name] > LARGEST}
        # A conflicted copy has a longer name than the card, and so is used only if that is missing or damaged.
        names = sorted(set(self._names) - self.notes.keys(), key=lambda name: (len(name), name))
        for name, data in carrier.read_all(names):
            try:
                envelope = envelopes.verify(must_be_there(data, sizes[name]))
                if envelope.header["name"] != f"{envelope.writer}{ENDING}":
                    raise UnreadableError(MALFORMED)
                card = Card(name, envelope, _parse(Header, json.dumps(envelope.header)))
            except UnreadableError as error:
                self.notes[name] = str(error)
                continue
            self.unread.setdefault(envelope.writer, card)
            if name != envelope.header["name"]:
                self._doubles[name] = envelope.writer

    def _take_removals(self) -> bool:
        """Learn of removals. Two computers that have each removed the other are both out."""
        own = self.own
        removed = set(own.removed)
        for card in self.unread.values():
            if own.may_write(card.envelope) and not set(card.header.removed) <= set(own.removed):
                # A computer that the remover had not heard of may be one that the removed one has made up.
                removed |= {*card.header.removed, *(own.computers.keys() - {own.id, *card.header.known})}
        is_news = removed != set(own.removed)
        own.removed = sorted(removed)
        return is_news

    def _read(self, writer: str) -> bool:
        """Take in the computer's card if it may be believed and can be opened, and return whether it was."""
        own, card = self.own, self.unread[writer]
        is_member = own.may_write(card.envelope)
        try:
            if writer in own.removed:
                raise UnreadableError("is that of a removed computer")
            if is_member:
                check_format(card.envelope, own)
                if wrapped := card.header.keys.get(own.id):
                    own.add_key(envelopes.unwrap_key(wrapped, own.signer), card.header.removed)
            elif not own.is_safe(card.envelope.header["key"]):
                raise UnreadableError("is that of a computer which has not joined with the present code")
            content = card.open(own)
            if not is_member:  # Its removals are taken before anything else that it says.
                own.computers[writer] = Computer(public_key=card.envelope.public_key)
                return True
            del self.unread[writer]
            self._take(card, _parse(Content, content))
        except UnreadableError as error:
            self.notes[card.name] = str(error)
            return False
        self.notes.pop(card.name, None)
        return True

    def _take(self, card: Card, content: Content) -> None:
        own, told = self.own, content.computer
        counters = {*Kind.values, *(model._meta.label_lower for model in sharing.shared_models())}
        if told.public_key != card.envelope.public_key or not told.highest.keys() <= counters:
            raise UnreadableError(MALFORMED)
        for key in content.keys.values():
            known = own.keys.setdefault(envelopes.key_id(bytes.fromhex(key.secret)), Key(secret=key.secret))
            # A computer that could call a key unknown to itself could go on reading after its removal.
            known.unknown_to = sorted({*known.unknown_to, *set(key.unknown_to).intersection(card.header.removed)})
        if told.serial > own.computers[told.id].serial:  # An older card may have been put back.
            told.has_left |= own.computers[told.id].has_left
            told.seen_at = timezone.now()
            own.computers[told.id] = told
        # A computer that has not heard of a removal yet still lets in whoever has the old key.
        may_bring_in = set(own.removed) <= set(card.header.removed)
        for other in content.others:
            if other.id != own.id and (may_bring_in or other.id in own.computers):
                facts = Computer(**other.model_dump(include=SECOND_HAND))
                own.computers.setdefault(other.id, facts).has_left |= other.has_left

    def _look_for_a_twin(self) -> None:
        if self.published is None:
            return
        check_format(self.published.envelope, self.own)  # An older FlowState may have been installed here since.
        try:
            told = _parse(Content, self.published.open(self.own)).computer
        except UnreadableError:  # It has a key that this computer has never had, or words that it has never written.
            self.own.has_a_twin = True
            return
        me = self.own.me
        if told.serial > me.serial or (told.serial == me.serial and told.nonce != me.nonce):
            self.own.has_a_twin = True


def must_be_there(data: bytes | None, size: int) -> bytes:
    if data is not None:
        return data
    if size == NOT_DOWNLOADED:
        raise UnreadableError("is only in iCloud (download its folder in the Finder)")
    raise UnreadableError("cannot be read just now")


def check_format(envelope: Envelope, own: Membership) -> None:
    if envelope.header["format"] > envelopes.FORMAT:
        raise Refusal(
            "sync_paused",
            f"Sync is paused: {own.label_of(envelope.writer)} has a newer FlowState, whose files this one cannot read.",
            "Run `flowstate update` here. What is saved meanwhile is kept, and is sent afterwards.",
        )


def _parse(model: type[Model], text: str | bytes) -> Model:
    try:
        return model.model_validate_json(text)
    except ValidationError:
        raise UnreadableError(MALFORMED) from None
