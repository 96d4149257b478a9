"""Bringing this computer's segments and the carrier's into line."""

import json
from pathlib import Path

from memory.models import LogPosition
from relay.sync import cards, envelopes, segments, shapes
from relay.sync.carriers.base import NOT_DOWNLOADED, Carrier, NotForgottenError
from relay.sync.envelopes import UnreadableError
from relay.sync.membership import Membership
from relay.sync.segments import Segment, Store

LARGEST = 1 << 30
"""No segment is larger than this, so a larger file is not even read."""
MOST_WANTS = 100
"""A card has to stay small, however many damaged files there are."""


class Exchange:
    def __init__(self, own: Membership, store: Store, carrier: Carrier, sizes: dict[str, int]) -> None:
        self.own, self.store, self.carrier, self.sizes = own, store, carrier, sizes
        self.offered = {segment for name in sizes if (segment := Segment.parse(name))}
        self.notes: dict[str, str] = {}
        """Why each file that was passed over could not be used."""
        self.strays: list[str] = []
        """The files that are to go: doubles under another name, and what a removed computer has written."""
        self.settled: set[str] = set()
        """The files that `publish` has written or removed."""
        self.warnings: list[str] = []

    def fetch(self) -> None:
        """Copy in each segment that is whole, is by a computer that belongs, and has anything new."""
        written = max(self.own.lines_written, self.store.lengths().get(self.own.id, 0))
        untried = self.offered - self.store.held
        # If one turns out to be damaged, those whose place it would have taken are worth reading after all.
        while best := untried - segments.needless((), untried | self.store.held).keys():
            self._fetch([segment.name for segment in sorted(best)])
            untried -= best
        others = [name for name in self.sizes if not Segment.parse(name) and not name.endswith(cards.ENDING)]
        doubles = {name: segment for name in others if (segment := Segment.doubled_by(name))}
        covered = {*self.store.held, *segments.needless(doubles.values(), self.store.held)}
        # These go unread, since even a damaged one may hold what was erased.
        self.strays += [name for name, segment in doubles.items() if segment in covered]
        self._fetch([name for name in others if doubles.get(name) not in covered])
        if self.store.lengths().get(self.own.id, 0) > written:
            self.own.has_a_twin = True

    def drop_replaced(self) -> None:
        """Drop the copies whose place another has taken."""
        for old in segments.needless((), self.store.held):
            self.store.drop(old)

    @property
    def wants(self) -> list[str]:
        """Return the damaged segments, which a computer that has them whole then writes again."""
        replaced = segments.needless(self.offered, self.store.held)
        damaged = (name for name in self.notes if (segment := Segment.parse(name)) and segment not in replaced)
        return sorted(damaged)[:MOST_WANTS]

    def publish(self, card: Path | None, stray_cards: list[str]) -> None:
        own, store = self.own, self.store
        files = [store.path(segment) for segment in self._lacking()]
        if card:  # It comes last, since it tells the others which lines there are.
            files.append(card)
        written = {file.name for file in files}
        replaced = [segment.name for segment in segments.needless(self.offered, store.held) if segment in self.offered]
        gone = sorted({*replaced, *self.strays, *stray_cards} - written)
        try:
            if files or gone or own.must_forget:
                self.carrier.publish(files, gone, forget=own.must_forget)
            own.must_forget = False
        except NotForgottenError as error:
            self.warnings.append(str(error))
        self.settled = {*written, *gone}

    def _lacking(self) -> list[Segment]:
        """Return the segments that the carrier has not, or has damaged."""
        store = self.store
        paths = {segment: store.path(segment) for segment in sorted(store.held)}
        lacking = {
            segment
            for segment, path in paths.items()
            if self.sizes.get(path.name) not in (path.stat().st_size, NOT_DOWNLOADED)
        }
        wanted = {name for computer in self.own.others for name in computer.wants}
        doubted = {segment.name: segment for segment in store.held - lacking if segment.name in wanted}
        for name, data in self.carrier.read_all(doubted):
            if data is not None and data != paths[doubted[name]].read_bytes():
                lacking.add(doubted[name])
        for segment in sorted(lacking):
            if not store.is_whole(segment):  # It is this copy that is damaged. The next round fetches it anew.
                store.drop(segment)
        return sorted(lacking & store.held)

    def _fetch(self, names: list[str]) -> None:
        self.notes |= {name: "is not one of FlowState's" for name in names if self.sizes[name] > LARGEST}
        for name, data in self.carrier.read_all(name for name in names if self.sizes[name] <= LARGEST):
            try:
                self._take(name, cards.must_be_there(data, self.sizes[name]))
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
        segment = Segment.parse(envelope.header["name"])
        if segment and segment not in self.store.held:
            lines = self.store.open(segment, envelope)
            shapes.check(lines)
            self._look_for_a_fork(segment, lines)
            self.store.keep(segment, data)
        if name != envelope.header["name"]:
            self.strays.append(name)

    def _look_for_a_fork(self, new: Segment, lines: list[bytes]) -> None:
        """Notice if a computer and its copy have both written this part of its log.

        They stop, and send their changes anew when they join again. The others read the part that wins once more.
        """
        for old in self.store.of_log(new.log):
            first = max(old.first, new.first)
            if first > min(old.last, new.last):
                continue
            pairs = zip(self.store.read(old)[first - old.first :], lines[first - new.first :], strict=False)
            codes = ((one.get("code"), json.loads(other).get("code")) for one, other in pairs)
            if any(one and other and one != other for one, other in codes):
                LogPosition.objects.filter(log=new.log, taken__gte=first).update(taken=first - 1)
                if new.log == self.own.id:
                    self.own.has_a_twin = True
                    self.own.save()
