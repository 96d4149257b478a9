"""Filling a brief, and reading it as its opening line says to."""

import re

from django.db import transaction

from identity.actor import Actor, IdentifiedBy
from memory.models import Project
from memory.text.neutral import FENCE_CLOSE, FENCE_OPEN
from memory.work import records

FILLER = Actor(app="codex", identified_by=IdentifiedBy.SELF_REPORTED)
EVERYDAY = "is a note of an everyday length, about so long as this"
LONG = f"{EVERYDAY}, and then goes on for just as long again, or longer"


def log_many(kind, count, project="Atlas", words=EVERYDAY, actor=FILLER):
    """They read "Decision 1 …", "Decision 2 …" and so on."""
    home = Project.objects.get(name=project)
    with transaction.atomic():
        for number in range(1, count + 1):
            records.log(home, records.Draft(kind=kind, summary=f"{kind.capitalize()} {number} {words}"), actor=actor)


def project_in(brief):
    """The name of the project that it is about, or None if the text is no brief."""
    found = re.search(r"^FlowState brief: .*?^Project \| (.*?)$", brief, re.M | re.S)
    return found and found[1]


def own_words(text):
    """Its lines without what they quote. A bar quotes only inside the fence, so outside it a line stays whole."""
    lines, is_inside = [], False
    for line in text.splitlines():  # At every kind of line break.
        lines.append(line.partition("|")[0] if is_inside else line)
        is_inside = line == FENCE_OPEN or (is_inside and line != FENCE_CLOSE)
    return lines
