from memory.models.base import Journaled
from memory.models.bookkeeping import Counter, Format, RecentWrite
from memory.models.journal import Change, RowChange
from memory.models.projects import Component, Project
from memory.models.records import Category, Kind, Priority, Record, Source

__all__ = [
    "Category",
    "Change",
    "Component",
    "Counter",
    "Format",
    "Journaled",
    "Kind",
    "Priority",
    "Project",
    "RecentWrite",
    "Record",
    "RowChange",
    "Source",
]
