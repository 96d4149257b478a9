"""Filling in templates/kickoff/, which make plain text and Markdown."""

import re

from django.template import Context, engines
from django.template.backends.django import DjangoTemplates

from memory.models import Project
from memory.text.neutral import FENCE_CLOSE, FENCE_OPEN, neutralise
from memory.text.quoting import Line, flat
from memory.work import rules


def render(name: str, /, **values: object) -> str:
    backend = engines["django"]
    assert isinstance(backend, DjangoTemplates)
    values |= {"fence_open": FENCE_OPEN, "fence_close": FENCE_CLOSE}
    text = backend.engine.get_template(f"kickoff/{name}").render(Context(values, autoescape=False))
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def harmless(text: str) -> str:
    """For a model to read. Claude Code would also pull in any file whose path follows an @."""
    return re.sub(r"(?<![\w`])@", "\uff20", neutralise(text))


def line(text: str) -> str:
    """For the owner's own words, which may stand outside the fence."""
    return harmless(flat(text))


def quoted(label: str, stored: str) -> str:
    """For all that an app may have chosen. It belongs inside the fence."""
    return harmless(str(Line(label, stored)))


def of_project(project: Project) -> dict[str, list[str]]:
    """The owner's `rules`, and the lines `about` it: its name, and any rule that only an app vouches for."""
    binding = rules.binding(project)
    unconfirmed = [
        quoted("- Rule added by an app, not yet confirmed by the user", rule.text)
        for rule in binding
        if not rule.confirmed_by_id
    ]
    return {
        "rules": [line(rule.text) for rule in binding if rule.confirmed_by_id],
        "about": [quoted("- Project", project.name), *unconfirmed],
    }
