"""The headings of `flowstate --help`, in their order. Each command names its own."""

from enum import Enum


class Group(Enum):
    START = "Getting started"
    KICKOFF = "Kicking off a project"
    MEMORY = "Your memory"
    TRANSFER = "In and out"
    SAFETY = "Keeping it safe"
    REVIEW = "You stay in charge"
    SERVICE = "Running it"
    REMOTE = "Reaching it from elsewhere"
    APPS = "What apps run"
