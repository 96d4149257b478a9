"""Making what was said fit to keep: without secrets and without what FlowState itself told the chat."""

import re

from memory.chats.events import Said, Speaker
from memory.text import injected, limits, secrets
from memory.text.neutral import FENCE_CLOSE, FENCE_OPEN

MESSAGE = 30_000
"""Of a longer message, which is a pasted log or the like, both ends are kept."""
PASSAGE = 1_000
SHORTEST_REMEMBERED = 8
SHORT_OUTPUT = 8_000
"""An output is looked through for secrets only if it is as short as a file of settings."""

_OUR_RECORDS = re.compile(rf"{re.escape(FENCE_OPEN)}.*?(?:{re.escape(FENCE_CLOSE)}|\Z)", re.S)
_OUR_LINKS = re.compile(r"(?<=/sign-in/)[\w.:-]{20,}")
_MAY_SET_A_SECRET = re.compile(r"(?:PASS\w*|SECRET\w*|TOKEN|KEY|assword|ecret)['\"]? ?[=:]|://[^/\s:]*:[^/\s]*@")


class Cleaner:
    """A model often repeats a password without the label that gave it away, so one chat's secrets are remembered."""

    def __init__(self) -> None:
        self.secrets: set[str] = set()

    def passages(self, said: Said) -> list[str]:
        text = said.text
        if said.speaker is Speaker.USER:
            text = injected.typed(text)
        elif said.speaker is Speaker.SUMMARY:
            text = injected.without_additions(text)
        # A cut could leave half of a secret that is no longer known for what it is. So the first cut, which only saves
        # time, is far from what is kept, and the second comes after the secrets are out.
        text = self.without_secrets(limits.both_ends(_OUR_RECORDS.sub("", text), 3 * MESSAGE))
        return _split(limits.both_ends(text, MESSAGE).strip())

    def look_through(self, output: str) -> None:
        if len(output) <= SHORT_OUTPUT and _MAY_SET_A_SECRET.search(output):
            self._remember("\n".join(filter(_MAY_SET_A_SECRET.search, output.splitlines())))

    def without_secrets(self, text: str) -> str:
        text = _OUR_LINKS.sub(secrets.LEFT_OUT, text)
        if self._remember(text):
            text = secrets.without(text)
        for value in sorted(self.secrets, key=len, reverse=True):
            text = text.replace(value, secrets.LEFT_OUT)
        return text

    def _remember(self, text: str) -> bool:
        """Remember the text's secrets, and return whether it has any."""
        values = [text[finding.start : finding.end] for finding in secrets.findings(text)]
        # A password such as "postgres" is a word as well, and stays wherever it is used as one.
        self.secrets.update(value for value in values if len(value) >= SHORTEST_REMEMBERED and not value.isalpha())
        return bool(values)


def _split(text: str) -> list[str]:
    """Cut a long text at its paragraphs, or else at its lines, sentences or words."""
    parts = []
    while len(text) > PASSAGE:
        ends = (text.rfind(gap, PASSAGE // 3, PASSAGE) for gap in ("\n\n", "\n", ". ", " "))
        end = next((place + 1 for place in ends if place > 0), PASSAGE)
        parts.append(text[:end].strip())
        text = text[end:]
    return list(filter(None, [*parts, text.strip()]))
