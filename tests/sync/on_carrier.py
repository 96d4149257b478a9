"""Looking at the shared folder and at the computers from outside."""

import json

from relay.sync.carriers.folder import NAME


def files(place, pattern="*"):
    return sorted((place / NAME).glob(pattern))


def id_of(machine):
    """The first computer in its membership is itself."""
    return next(iter(json.loads((machine.computer.folder / "sync" / "membership.json").read_text())["computers"]))


def card_of(machine, place):
    return place / NAME / f"{id_of(machine)}.computer"


def send(machine, place, summary):
    """Log a decision and sync, and return the segment that it is in."""
    before = files(place, "*.segment")
    machine.claude.log("decision", summary)
    machine.sync()
    (segment,) = set(files(place, "*.segment")) - set(before)
    return segment


def has(machine, summary):
    return bool(machine.computer.sql("SELECT 1 FROM memory_record WHERE summary = ?", summary))


def erase(machine, summary):
    ((number,),) = machine.computer.sql("SELECT number FROM memory_record WHERE summary = ?", summary)
    machine.claude.memory("delete", f"decision {number}")
    machine.do("erase", "decision", number)
