from memory.models.base import Journaled
from memory.models.bookkeeping import Counter, Format, Leftover, RecentWrite
from memory.models.journal import Change, Event, RowChange
from memory.models.links import Alert, Link, LinkType
from memory.models.problems import Attempt, Solution
from memory.models.projects import Component, Project
from memory.models.records import Category, Kind, Priority, Record, Source
from memory.models.sessions import Session
from memory.models.teamwork import Claim, Handoff

JOURNALED: tuple[type[Journaled], ...] = (Project, Component, Record, Attempt, Solution, Link, Handoff, Claim, Alert)
"""Every model that the journal knows, each after those that it refers to."""

__all__ = [
    "JOURNALED",
    "Alert",
    "Attempt",
    "Category",
    "Change",
    "Claim",
    "Component",
    "Counter",
    "Event",
    "Format",
    "Handoff",
    "Journaled",
    "Kind",
    "Leftover",
    "Link",
    "LinkType",
    "Priority",
    "Project",
    "RecentWrite",
    "Record",
    "RowChange",
    "Session",
    "Solution",
    "Source",
]
