"""Recognise credentials, so that they never enter a memory that every connected app can read.

A secret is known by its own form (`providers`, `unlabelled`) or by where it stands (`labels`, `commands`, `configs`,
`calls`, `tables`, `fields`, `web`). In the second case `values` judges whether what stands there is the secret itself,
or only points to it. The less certain the place, the more the value has to look like one, since a refused note is lost
knowledge too.

Each finder takes the text and `lower`, an ASCII copy of the same length in lower case, and yields the secrets' spans.
The time must stay linear in the text: a pattern that may be tried at many places needs a bound on each repetition.
"""

from memory.text.secrets.detection import LEFT_OUT, check, check_together, find, findings, without, without_in_record
from memory.text.secrets.fields import NAMED_ELSEWHERE, field_with_labelled_secret
from memory.text.secrets.values import could_be_one

__all__ = [
    "LEFT_OUT",
    "NAMED_ELSEWHERE",
    "check",
    "check_together",
    "could_be_one",
    "field_with_labelled_secret",
    "find",
    "findings",
    "without",
    "without_in_record",
]
