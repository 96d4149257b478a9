"""A secret whose label is in one field, such as the summary "Staging DB password", and whose value is in another."""

import re
from collections.abc import Mapping

from memory.text.secrets import labels, names, values

NAMED_ELSEWHERE = "password or key that another field names"

_HEADINGS = ("summary", "title", "name", "topic")
_BODIES = ("details", "description", "notes")
# What follows the label only says whose it is, as in "Admin password for Grafana (prod):".
_AFTER_THE_LABEL = re.compile(r" (?:for|of|on|to|at|in) .*| ?\(.*| (?:is|was)\W*$")
_LAST_WORDS = re.compile(r"(?:[A-Za-z0-9]++ )?[\w.-]++(?=\W*+$)")
_LONGEST_HEADING = 200
_ALONE_ON_THE_FIRST_LINE = re.compile(r"\s*+(?:```\w*+\r?\n)?(\S++)[ \t\r]*+(?:\n|$)")


def field_with_labelled_secret(texts: Mapping[str, object]) -> str | None:
    """Return the field that begins with a secret on a line of its own, if a heading says that it is one."""
    headings = [text for field in _HEADINGS if isinstance(text := texts.get(field), str)]
    for field in _BODIES:
        body = texts.get(field)
        if isinstance(body, str) and (alone := _ALONE_ON_THE_FIRST_LINE.match(body)):
            value = values.read(body, alone.start(1))
            if any(_announces(heading, value) for heading in headings):
                return field
    return None


def _announces(heading: str, value: values.Value) -> bool:
    # Under "Rotate the API key", a commit's hash says where that was done.
    if labels.COMMIT.fullmatch(value.text) and not heading.rstrip().endswith(":"):
        return False
    heading = heading[-_LONGEST_HEADING:]
    ends = [len(heading)]
    ends += [at for at in range(len(heading)) if _AFTER_THE_LABEL.match(heading, at)]
    for end in ends:
        name = _LAST_WORDS.search(heading, max(0, end - 60), end)
        if name and names.ends_in_a_label(name[0]) and labels.is_value_of(name[0], value):
            return True
    return False
