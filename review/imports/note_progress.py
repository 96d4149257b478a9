"""How far a note's work is where no tick says so, going by its words and by the headings above it."""

import re

from review.imports import statuses
from review.imports.markdown import Statement
from review.imports.markdown.wording import after_struck_words, begins_struck_out, is_struck_out, rules_out
from review.imports.statuses import Progress

_FINISHED = r"done|completed?|finished|fixed|resolved|solved|shipped"
_BEGINS_FINISHED = re.compile(rf"\W{{0,4}}?(?:[✅✔✓]|(?:{_FINISHED.upper()})\b|(?i:{_FINISHED})[*_ ]*[:)\]])")
_ENDS_FINISHED = re.compile(rf"(?:[✅✔✓]|[-(\[\u2013\u2014] ?\W{{0,2}}(?:{_FINISHED})(?: (?:in|on) \S+)?)\W*$", re.I)
_FINISHED_HEADING = re.compile(
    rf"(?<!not )(?<!be )(?<!yet )(?<!partially )\b(?:{_FINISHED}|erledigt|fertig|hecho|terminé|feito|готово)\b"
    r"|[✅✔]|完了|已完成",
    re.I,
)
# Such a heading says "not" of what is missing, and does not rule the work out.
_STILL_LACKING = re.compile(r"\W*not (?:yet )?(?:implemented|working|finished|tested|started)(?: yet)?\W*", re.I)


def of(statement: Statement, *, has_empty_box: bool) -> Progress:
    """Return how far work is that has no tick, going by its words or by a heading such as "Done" or "Later"."""
    if begins_struck_out(statement.text):
        return Progress.DROPPED if has_empty_box else _of_struck(statement.text)
    if not has_empty_box and (_BEGINS_FINISHED.match(statement.text) or _ENDS_FINISHED.search(statement.text[-40:])):
        return Progress.DONE
    for heading in reversed(statement.path):
        if progress := statuses.progress_of(heading):
            return progress
        if is_struck_out(heading):
            return Progress.HELD if has_empty_box else _of_struck(heading)
        if _FINISHED_HEADING.search(heading):
            return Progress.HELD if has_empty_box else Progress.DONE
    is_ruled_out = any(rules_out(heading) and not _STILL_LACKING.fullmatch(heading) for heading in statement.path)
    return Progress.HELD if is_ruled_out else Progress.OPEN


def _of_struck(text: str) -> Progress:
    """What is struck out is done, unless the words after it give it up, or may name other work in its place."""
    rest = after_struck_words(text)
    if statuses.progress_of(rest) is Progress.DROPPED:
        return Progress.DROPPED
    is_done = (is_struck_out(text) or _FINISHED_HEADING.search(rest)) and not rules_out(rest)
    return Progress.DONE if is_done else Progress.HELD
