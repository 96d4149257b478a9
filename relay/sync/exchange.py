"""Bringing this computer's segments and the carrier's into line."""

from pathlib import Path

from memory.models import LogPosition
from relay.sync import cards, envelopes, segments
from relay.sync.carriers.base import Carrier
from relay.sync.envelopes import UnreadableError
from relay.sync.membership import Membership
from relay.sync.segments import Segment, Store

LARGEST = 1 << 30
"""No segment is larger than this, so a larger file is not even read."""


class Exchange:
    def __init__(self, own: Membership, store: Store, carrier: Carrier, sizes: dict[str, int]) -> None:
        self.own, self.store, self.carrier, self.sizes = own, store, carrier, sizes
        self.offered = {segment for name in sizes if (segment := Segment.parse(name))}
        self.notes: dict[str, str] = {}
        """Why each file that was passed over could not be used."""
        self.strays: list[str] = []
        """The files that are to go: doubles under another name, and what a removed computer has written."""

    def fetch(self) -> None:
        """Copy in each segment that is whole, is by a computer that belongs, and has anything new."""
        written = max(self.own.lines_written, self.store.lengths().get(self.own.id, 0))
        reached: dict[str, int] = {}
        for segment in sorted(self.offered | self.store.held, key=lambda segment: segment.order):
            if segment not in self.store.held and segment.last > reached.get(segment.log, 0):
                self._fetch(segment.name)
            if segment in self.store.held:
                reached[segment.log] = max(segment.last, reached.get(segment.log, 0))
        for name in self.sizes:
            if not Segment.parse(name) and not name.endswith(cards.ENDING):
                self._fetch(name)
        if self.store.lengths().get(self.own.id, 0) > written:
            self.own.has_a_twin = True

    def drop_replaced(self) -> None:
        """Drop the copies whose place another has taken."""
        for old, new in segments.needless((), self.store.held).items():
            pairs = zip(self.store.read(old), self.store.read(new)[old.first - new.first :], strict=False)
            codes = [(one.get("code"), other.get("code")) for one, other in pairs]
            if any(one and other and one != other for one, other in codes):
                # A computer and its copy have both written this part of its log. Whichever lost sends its changes
                # anew when it joins again, and the part that has won is read here once more.
                LogPosition.objects.filter(log=old.log, taken__gte=old.first).update(taken=old.first - 1)
                self.own.has_a_twin |= old.log == self.own.id
                self.own.save()
            self.store.drop(old)

    @property
    def wants(self) -> list[str]:
        """Return the damaged segments, which a computer that has them whole then writes again."""
        replaced = segments.needless(self.offered, self.store.held)
        return sorted(name for name in self.notes if (segment := Segment.parse(name)) and segment not in replaced)

    def publish(self, card: Path | None) -> None:
        own, store = self.own, self.store
        wanted = {name for computer in own.others for name in computer.wants}
        files = [path for path in map(store.path, sorted(store.held)) if self._lacks(path, path.name in wanted)]
        gone = [segment.name for segment in segments.needless(self.offered, store.held) if segment in self.offered]
        gone += self.strays
        gone += [name for computer in own.removed if (name := f"{computer}{cards.ENDING}") in self.sizes]
        # The card comes last, since it tells the others which lines there are.
        if files or card or gone or own.must_forget:
            self.carrier.publish([*files, *filter(None, [card])], gone, forget=own.must_forget)
        own.must_forget = False
        for name in (*gone, *(file.name for file in files), *(file.name for file in filter(None, [card]))):
            self.notes.pop(name, None)

    def _lacks(self, path: Path, is_wanted: bool) -> bool:
        if self.sizes.get(path.name) != path.stat().st_size:
            return True
        return is_wanted and self.carrier.read(path.name) != path.read_bytes()

    def _fetch(self, name: str) -> None:
        try:
            if self.sizes[name] > LARGEST:
                raise UnreadableError("is not one of FlowState's")
            if (data := self.carrier.read(name)) is None:
                raise UnreadableError("cannot be read just now")
            self._take(name, data)
        except UnreadableError as error:
            self.notes[name] = str(error)

    def _take(self, name: str, data: bytes) -> None:
        envelope = envelopes.verify(data)
        if envelope.writer in self.own.removed:
            self.strays.append(name)
            return
        if not self.own.may_write(envelope):
            raise UnreadableError("is by a computer that is not known here")
        cards.check_format(envelope, self.own)
        if segment := Segment.parse(envelope.header["name"]):
            self.store.open(segment, envelope)
            if segment not in self.store.held:
                self.store.keep(segment, data)
        if name != envelope.header["name"]:
            self.strays.append(name)
