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


def sanitise(text: str) -> str:
    """Make a text safe for a model to read. Claude Code would also pull in any file whose path follows an @."""
    return re.sub(r"(?<![\w`])@", "\uff20", neutralise(text))


def line(text: str) -> str:
    """Return the owner's own words as one safe line, which may stand outside the fence."""
    return sanitise(flat(text))


def quoted(label: str, stored: str) -> str:
    """Return a labelled line for text that an app may have chosen. The line belongs inside the fence."""
    return sanitise(str(Line(label, stored)))


def project_lines(project: Project) -> dict[str, list[str]]:
    """Return the owner's `rules`, and the lines `about` the project: its name, and rules that only apps vouch for."""
    binding = rules.in_force_for(project)
    unconfirmed = [
        quoted("- Rule added by an app, not yet confirmed by the user", rule.text)
        for rule in binding
        if not rule.confirmed_by_id
    ]
    return {
        "rules": [line(rule.text) for rule in binding if rule.confirmed_by_id],
        "about": [quoted("- Project", project.name), *unconfirmed],
    }
