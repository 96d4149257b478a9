"""Each computer's card on the carrier: who it is, who else belongs, who has been removed, and the keys.

A card is the only file that is ever written twice, and only by its own computer. Whoever has the key belongs. A removal
makes a new key, which each card hands to the remaining computers alone.
"""

import json
import secrets
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.utils import timezone

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import seat
from relay.sync import envelopes
from relay.sync.carriers.base import Carrier
from relay.sync.envelopes import Envelope, UnreadableError
from relay.sync.membership import Computer, Key, Membership

ENDING = ".computer"
RENEWED_AFTER = timedelta(hours=1)
"""A computer with nothing to tell writes its card this often, so that the others know when it was last there."""
LARGEST = 1 << 20
SECOND_HAND = {"public_key", "name", "seat", "has_left"}
"""A card tells this much of the other computers."""


class Cards:
    """The cards on the carrier. Making this takes what they say into the membership, which the caller saves."""

    def __init__(self, own: Membership, carrier: Carrier, sizes: dict[str, int]) -> None:
        self.own = own
        self.notes: dict[str, str] = {}
        """Why each file that was passed over could not be used."""
        self.unread = self._verified(carrier, sizes)
        self.published = self.unread.pop(own.id, None)
        # Removals are taken first each time, so that a removed computer's card brings nobody in.
        while self._take_removals() or any(map(self._read, sorted(self.unread))):
            pass
        self._look_for_a_twin()

    @property
    def shut_out_by(self) -> list[Computer]:
        """Return the computers whose cards are whole, and yet cannot be opened here."""
        return [computer for computer in self.own.others if computer.id in self.unread]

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
        sealed = envelopes.seal(file.name, self._content(), key, own.signer, keys=wrapped, removed=own.removed)
        private_files.write(file, sealed)
        return file

    def _says_it_all(self, card: Envelope, key: bytes) -> bool:
        is_current = card.header["key"] == envelopes.key_id(key) and card.header["format"] == envelopes.FORMAT
        return is_current and card.open(key) == self._content()

    def _content(self) -> bytes:
        own = self.own
        others = [computer for name, computer in sorted(own.computers.items()) if name != own.id]
        content = {
            "computer": own.me.model_dump(mode="json"),
            "others": [computer.model_dump(mode="json", include=SECOND_HAND) for computer in others],
            "keys": {name: key.model_dump() for name, key in sorted(own.keys.items())},
        }
        return json.dumps(content).encode()

    def _verified(self, carrier: Carrier, sizes: dict[str, int]) -> dict[str, Envelope]:
        found = {}
        for name, size in sizes.items():
            if name.endswith(ENDING) and size <= LARGEST and (data := carrier.read(name)) is not None:
                try:
                    card = envelopes.verify(data)
                except UnreadableError as error:
                    self.notes[name] = str(error)
                    continue
                if name == card.header["name"] == f"{card.writer}{ENDING}":
                    found[card.writer] = card
                else:
                    self.notes[name] = "is a copy under another name"
        return found

    def _take_removals(self) -> bool:
        """Learn of removals. Two computers that have each removed the other are both out."""
        cards = [card for card in self.unread.values() if self.own.may_write(card)]
        named = {computer for card in cards for computer in card.header.get("removed", ())}
        if named <= set(self.own.removed):
            return False
        self.own.removed = sorted({*self.own.removed, *named})
        return True

    def _read(self, writer: str) -> bool:
        """Take in the computer's card if it may be believed and can be opened, and return whether it was."""
        own, card = self.own, self.unread[writer]
        is_member = own.may_write(card)
        try:
            if writer in own.removed:
                raise UnreadableError("is that of a removed computer")
            if is_member and (wrapped := card.header.get("keys", {}).get(own.id)):
                own.add_key(envelopes.unwrap_key(wrapped, own.signer), card.header["removed"])
            if not is_member and not own.is_safe(card.header["key"]):
                raise UnreadableError("is that of a computer which has not joined with the present code")
            content = card.open(own.secret(card.header["key"]))
        except UnreadableError as error:
            self.notes[card.header["name"]] = str(error)
            return False
        check_format(card, own)
        if not is_member:  # Its removals are taken before anything else that it says.
            own.computers[writer] = Computer(public_key=card.public_key)
            return True
        self.notes.pop(card.header["name"], None)
        del self.unread[writer]
        self._take(card, json.loads(content))
        return True

    def _take(self, card: Envelope, content: dict[str, Any]) -> None:
        own = self.own
        for name, key in content["keys"].items():
            known = own.keys.setdefault(name, Key(**key))
            known.unknown_to = sorted({*known.unknown_to, *key["unknown_to"]})
        told = Computer(**content["computer"] | {"public_key": card.public_key, "seen_at": timezone.now()})
        if told.serial > own.computers[told.id].serial:  # An older card may have been put back.
            told.has_left |= own.computers[told.id].has_left
            own.computers[told.id] = told
        for other in (Computer(**facts) for facts in content["others"]):
            if other.id != own.id:
                own.computers.setdefault(other.id, other).has_left |= other.has_left

    def _look_for_a_twin(self) -> None:
        if self.published is None:
            return
        try:
            told = json.loads(self.published.open(self.own.secret(self.published.header["key"])))["computer"]
        except UnreadableError:  # It has a key that this computer has never had.
            self.own.has_a_twin = True
            return
        me = self.own.me
        if told["serial"] > me.serial or (told["serial"] == me.serial and told["nonce"] != me.nonce):
            self.own.has_a_twin = True


def check_format(envelope: Envelope, own: Membership) -> None:
    if envelope.header["format"] > envelopes.FORMAT:
        raise Refusal(
            "sync_paused",
            f"Sync is paused: {own.label_of(envelope.writer)} has a newer FlowState, whose files this one cannot read.",
            "Run `flowstate update` here. What is saved meanwhile is kept, and is sent afterwards.",
        )
