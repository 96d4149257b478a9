"""Filling in templates/kickoff/, which make plain text and Markdown."""

import re

from django.template import Context, engines
from django.template.backends.django import DjangoTemplates

from memory.text.neutral import neutralise


def render(name: str, /, **values: object) -> str:
    backend = engines["django"]
    assert isinstance(backend, DjangoTemplates)
    text = backend.engine.get_template(f"kickoff/{name}").render(Context(values, autoescape=False))
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def harmless(text: str) -> str:
    """For a model to read. Claude Code would also pull in any file whose path follows an @."""
    return re.sub(r"(?<![\w`])@", "\uff20", neutralise(text))


def line(text: str) -> str:
    """It cannot then pose as a heading, or as a rule of its own."""
    return harmless(" ".join(text.split()))
