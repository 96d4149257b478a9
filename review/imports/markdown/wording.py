"""What the form of a line says about its part in a text: whether it is a label, leads into a list, or runs on."""

import re
from collections.abc import Collection
from itertools import pairwise

SHORTEST_WRAPPED_LINE = 60
MOST_LABEL_WORDS = 7
LONGEST_LABEL = 80
TICK_SIGNS = "xXv✓✔√✅"
STRUCK = r"(?s:~~(?:(?!~~).)*+~~|<(?:del|s|strike)>(?:(?!</?(?:del|s|strike)>).)*+</(?:del|s|strike)>)"
"""Words that are struck out, in Markdown or in HTML."""
STRUCK_OUT = "Struck out"
"""This heads what stands between <del> and </del> on lines of their own."""

_COLONS = (":", "\N{FULLWIDTH COLON}")
_STOPS = (".", "!", "?", "。", "\N{FULLWIDTH EXCLAMATION MARK}")
_CLOSING_MARKS = "*_ )\"'\N{RIGHT DOUBLE QUOTATION MARK}"
_BOLD = re.compile(r"[^\w*`]{0,4}(?:\*\*[^*]{1,100}\*\*|__[^_]{1,100}__):?")
_UNFINISHED = re.compile(r"(?:,|\b(?:an?|the|and|or|of|to|in|on|for|with|by|from|than|is|are|not|never|use))$")
_SENTENCE_GAP = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\b\d\.)\s+(?![a-z\s])|(?<=。)(?=.)")
_POINTS_AHEAD = re.compile(r"\b(?:following|as follows|below|these|this list|do (?:this|that))\b", re.I)
_BEGINS_STRUCK_OUT = re.compile(rf"[^\w`]{{0,4}}?(?:{STRUCK}|~~.*)|{STRUCK_OUT}$", re.I)
_ASIDE = re.compile(r"\([^()]*+\)|[\W_]")
_SECTION_NUMBER = re.compile(r"^\d{1,2}(?:\.\d{1,2}){0,3}[.)] +")

_RULES_OUT = re.compile(
    r"\b(?:not|never|no|\w+n[\u2019']ts?|donts?|avoid\w*|reject\w*"
    r"|forbid\w*|prohibit\w*|banned|anti.?patterns?|bad|wrong"
    r"|incorrect|mistakes?|violations?|deprecated|obsolete|abandoned|dropped|discarded|failed|turned down|ruled out"
    r"|alternatives?|considered|superseded|reverted|out of scope|non.goals?)\b|[❌🚫⛔✗✘]",
    re.I,
)
_AGAINST = re.compile(
    r"(?:you (?:must|should) )?(?:donts?|do not|never|avoid|must not"
    r"|forbidden|prohibited|not allowed|bad|wrong|incorrect)"
    r"(?: do)?(?: this| these)?|(?:\w+ )?to avoid|what not to do|anti ?patterns|common mistakes",
    re.I,
)
_IN_FAVOUR = re.compile(
    r"(?:dos?|always|prefer(?:red)?|allowed|recommended|good|correct)(?: do)?(?: this| these)?(?: instead)?|instead",
    re.I,
)
_REFERS_BACK = re.compile(
    r"(?:It|This|That|They|These|But|So|However|Otherwise|Unless|Except)\b(?! ?:)|(?i:or|and|also|nor)\W*$"
)
_LIMITS = re.compile(
    r"^(?:in|for|on|to) |\b(?:only|if|when|unless|except\w*|without|before|after|until|instead|optional|stop|old|legacy"
    r"|previous\w*|remov\w+|future|planned|propos\w+|draft|ideas?|examples?|pitfalls?|smells?|risks?|unacceptable|errors?)\b",
    re.I,
)

# A title such as "Development Guidelines" or "CLAUDE.md" only says what sort of file it heads.
_SORT_OF_FILE = (
    r"guidelines?|guide|guidance|instructions?|rules|conventions|standards|practices|notes|memor(?:y|ies)|saved"
    r"|context|brief|patterns|progress|to-?dos?|tasks|(?:claude|agents?|gemini)(?:\.local)?\.md|\.?\w{1,10}rules"
)
_GENERAL = (
    r"my|our|the|project|repo(?:sitory)?|development|dev|code|coding|best|general|and|&|for|ai|agents?|assistant"
    r"|github|copilot|claude|chatgpt|cursor|gemini|codex|cline|active|product|system|tech(?:nical)?|contributor"
)
_ONLY_THE_SORT = re.compile(
    rf"(?:^| )(?:(?:{_GENERAL}) ){{0,4}}(?:{_SORT_OF_FILE})(?: (?:{_SORT_OF_FILE}|{_GENERAL}|list|file|bank)){{0,4}}$",
    re.I,
)
_TITLE_PARTS = re.compile(r": | [-|\u2013\u2014] |(?<=rules) for |(?<=guide) for |(?<=tions|lines) for ", re.I)


def ends_with_colon(text: str) -> bool:
    return text.rstrip("*_ ").endswith(_COLONS)


def ends_sentence(text: str) -> bool:
    return text.rstrip(_CLOSING_MARKS).endswith(_STOPS)


def is_bold(line: str) -> bool:
    return bool(_BOLD.fullmatch(line))


def is_label(line: str) -> bool:
    """Return whether the line is set as a heading without being one, as "**Tests**" and "Never do this:" are."""
    if is_bold(line):
        return not ends_sentence(line)
    return is_short(line) and (ends_with_colon(line) or verdict_of(line) is not None)


def verdict_of(heading: str) -> bool | None:
    """Return True for a heading that says no more than "Do", False for one like "Don't", and otherwise None."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"['\u2019]", "", heading[:LONGEST_LABEL])))
    if _AGAINST.fullmatch(words):
        return False
    return True if _IN_FAVOUR.fullmatch(words) else None


def points_ahead(text: str) -> bool:
    return bool(_POINTS_AHEAD.search(text))


def refers_back(text: str) -> bool:
    """Return whether a line or a paragraph makes sense only after the one above."""
    return bool(_REFERS_BACK.match(text))


def is_short(text: str) -> bool:
    return len(text) <= LONGEST_LABEL and len(text.split()) <= MOST_LABEL_WORDS


def could_be_heading(text: str) -> bool:
    """Return whether the text names a subject, where something stands under it. A sentence says something itself."""
    return is_short(text) and _lacks_its_stop(text if " " in text else text.rstrip(".!"))


def leads_in(sentence: str) -> bool:
    """Return whether a list that follows the sentence has to be read with it."""
    return ends_with_colon(sentence) or _lacks_its_stop(sentence) or points_ahead(sentence)


def _lacks_its_stop(text: str) -> bool:
    # A dated entry, some data and an @path need no full stop to be whole.
    return not ends_sentence(text) and not text.startswith(("[", "{", "(", "@"))


def runs_on(line: str, following: str) -> bool:
    """Return whether a sentence was wrapped between the two lines."""
    if (
        ends_sentence(line)
        or ends_with_colon(line)
        or is_bold(following)
        or (line[:1].isupper() and verdict_of(line) is not None)
    ):
        return False
    if _UNFINISHED.search(line[-12:]):
        return True
    return following[:1].islower() or (len(line) >= SHORTEST_WRAPPED_LINE and ends_sentence(following))


def joined(lines: list[str]) -> str:
    """Return the lines as one. Short ones that each say something of their own are kept apart by semicolons."""
    lines = [line.strip() for line in lines if line.strip()]
    parts = []
    for line, following in pairwise(lines):
        is_apart = len(line) < SHORTEST_WRAPPED_LINE and line[-1].isalnum() and following[0].isupper()
        parts.append(f"{line};" if is_apart and not runs_on(line, following) else line)
    return " ".join([*parts, *lines[-1:]])


def rules_out(text: str) -> bool:
    """Return whether a heading or a category says that what stands under it is not to be done, or does not hold."""
    return is_struck_out(text) or bool(_RULES_OUT.search(text.replace("_", " ")))


def begins_struck_out(text: str) -> bool:
    return bool(_BEGINS_STRUCK_OUT.match(text))


def after_struck_words(text: str) -> str:
    """Return what follows the words that are struck out at the start of the text."""
    struck = _BEGINS_STRUCK_OUT.match(text)
    return text[struck.end() :] if struck else text


def is_struck_out(text: str) -> bool:
    """Return whether all of the text is struck out, but for a remark in brackets."""
    return begins_struck_out(text) and not _ASIDE.sub("", after_struck_words(text))


def may_change_meaning(heading: str) -> bool:
    """Return whether a heading may do more than name a subject. Of one that is not in English, we cannot tell."""
    is_english = all(char.isascii() for char in heading if char.isalpha())
    return not is_english or rules_out(heading) or bool(_LIMITS.search(heading))


def sentences(text: str) -> list[str]:
    return _SENTENCE_GAP.split(text)


def as_heading(text: str) -> str:
    """Return the words of a heading or label, without its number, its emphasis and its colon."""
    bare = _SECTION_NUMBER.sub("", text.replace("**", "").strip())
    if bare.startswith("__") and bare.rstrip(":").endswith("__") and " " in bare:
        bare = bare.replace("__", "")
    return bare.rstrip("".join((*_COLONS, ". ")))


def subject_of_title(title: str, project_names: Collection[str]) -> str:
    """Return what a file's title says beyond the sort of file and the project: "Rust" for "Rust Coding Rules".

    Only words that are known to say nothing are taken away, since a title may be "Don't", in any language.
    """
    known = {_letters(name) for name in project_names}
    parts = (_ONLY_THE_SORT.sub("", part.strip()) for part in _TITLE_PARTS.split(title))
    return ", ".join(part for part in parts if _letters(part) not in ("", *known) or rules_out(part))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
