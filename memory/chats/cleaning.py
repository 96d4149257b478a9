"""Making what was said fit to keep: without secrets and without what FlowState itself told the chat."""

import re
from collections import deque

from memory.chats.events import Said, Speaker
from memory.text import injected, limits, secrets
from memory.text.neutral import FENCE_CLOSE, FENCE_OPEN

MESSAGE = 30_000
"""Of a longer message, which is a pasted log or the like, both ends are kept."""
PASSAGE = 1_000
REMEMBERED_SECRETS = 200
SHORTEST_REMEMBERED = 8

_OUR_RECORDS = re.compile(rf"{re.escape(FENCE_OPEN)}.*?(?:{re.escape(FENCE_CLOSE)}|\Z)", re.S)
_OUR_LINKS = re.compile(r"(?<=/sign-in/)[\w.:-]{20,}")


class Cleaner:
    """A model often repeats a password without the label that gave it away, so the latest secrets are remembered."""

    def __init__(self) -> None:
        self._secrets = deque[str](maxlen=REMEMBERED_SECRETS)

    def passages(self, said: Said) -> list[str]:
        text = injected.typed(said.text) if said.speaker is Speaker.USER else injected.without_additions(said.text)
        # Secrets go first, since a cut could leave half of one that is no longer known for what it is.
        text = self.without_secrets(_OUR_RECORDS.sub("", text))
        return _split(limits.both_ends(text, MESSAGE).strip())

    def without_secrets(self, text: str) -> str:
        text = _OUR_LINKS.sub(secrets.LEFT_OUT, text)
        findings = secrets.findings(text)
        for finding in findings:
            value = text[finding.start : finding.end]
            # A password such as "postgres" is a word as well, and stays wherever it is used as one.
            if len(value) >= SHORTEST_REMEMBERED and not value.isalpha() and value not in self._secrets:
                self._secrets.append(value)
        if findings:
            text = secrets.without(text)
        for value in self._secrets:
            text = text.replace(value, secrets.LEFT_OUT)
        return text


def _split(text: str) -> list[str]:
    """Cut a long text at its paragraphs, or else at its lines, sentences or words."""
    parts = []
    while len(text) > PASSAGE:
        ends = (text.rfind(gap, PASSAGE // 3, PASSAGE) for gap in ("\n\n", "\n", ". ", " "))
        end = next((place + 1 for place in ends if place > 0), PASSAGE)
        parts.append(text[:end].strip())
        text = text[end:]
    return list(filter(None, [*parts, text.strip()]))
