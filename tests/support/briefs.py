"""Reading a brief as its opening line says to."""

import re

from memory.text.neutral import FENCE_CLOSE, FENCE_OPEN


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
