"""The few sentences of a decision record that say what was decided. A title such as "Help scripts" does not.

They are taken in order from the start of its decision. Picked from elsewhere, they could be about a rejected option.
Where the decision begins by going through the options, only the sentence that chooses is taken.
"""

import re
from collections.abc import Iterator
from itertools import islice

from memory.text import limits
from review.imports.adr.parts import Parts, without_label
from review.imports.markdown import Block, BlockType, pieces, wording

LONGEST = 400
ENOUGH = 100
"""A paragraph that is shorter than this is followed by the next."""
MOST_PARAGRAPHS = 8

_DECIDES = re.compile(
    r"\bchosen\b|\b(?:we|team)(?:.ve| have| has)? (?:will|decided?|chose|choose|agreed?|adopt|implement|use)\b"
    r"|^(?:use|adopt|keep|move|split|replace|remove|switch)\b|\bwe.ll\b|\bwas decided\b",
    re.I,
)
_SURVEYS = re.compile(
    r"\b(?:(?:we|were|have) (?:looked at|considered|evaluated|compared)|following (?:alternatives|candidates)"
    r"|(?:two|three|four|five|several|\d) (?:\w+ )?(?:options|alternatives|candidates|libraries|approaches))\b",
    re.I,
)
_CHOOSES = re.compile(rf"{_DECIDES.pattern}|\b(?:selected|picked|chose|opted for|settled on|went with)\b", re.I)
_SUMS_UP = re.compile(r"(?:in (?:all|conclusion|the end)|all in all|overall|given all|(?:by )?considering)\b", re.I)
_IMAGE = re.compile(r"!\[[^\[\]]*+\]\([^()]*+\)")
_LINK = re.compile(r"\[([^\[\]]*+)\]\([^()]*+\)")
_ABOUT_OTHER_THINGS = re.compile(r"\b(?:consequences|pros|cons|positive|negative)\b", re.I)


def of(parts: Parts) -> str:
    """Return the gist, or "" if the record does not show where it is."""
    section = parts.decision or parts.sections.get("proposal")
    if not (parts.sections or any(block.level for block in parts.body)):
        section = parts.body
    first_part = _first_part(section or [])
    paragraphs = list(islice(_paragraphs(first_part), MOST_PARAGRAPHS))
    # A decision that is divided under subheadings may begin each part with background.
    has_subheading = len(first_part) > 1 and first_part[0].level and first_part[1].type is BlockType.TEXT
    opening = wording.sentences(_plain(first_part[1]))[0] if has_subheading else ""
    if not wording.is_short(opening) and not _DECIDES.search(opening):
        return ""
    if len(paragraphs) > 1 and _SURVEYS.search(paragraphs[0]) and not _CHOOSES.search(paragraphs[0]):
        return _choice(list(_paragraphs(first_part)))
    text = ""
    while paragraphs and (len(text) < ENOUGH or wording.ends_with_colon(text)):
        gap = " " if wording.ends_sentence(text) or wording.ends_with_colon(text) else ". "
        text = f"{text}{gap}{paragraphs.pop(0)}" if text else paragraphs.pop(0)
    sentences = wording.sentences(text)
    kept = limits.take_within(sentences, LONGEST, len) or [limits.shorten(sentences[0], LONGEST)]
    rest = [*sentences[len(kept) :], *(sentence for text in paragraphs for sentence in wording.sentences(text))]
    # The section may begin with its reasons.
    deciding = "" if any(map(_DECIDES.search, kept)) else next(filter(_DECIDES.search, rest), "")
    if deciding:
        return f"{limits.shorten(kept[0], LONGEST // 2)} … {limits.shorten(deciding, LONGEST)}"
    # The next paragraph may take back a part of what was said.
    goes_on = len(kept) < len(sentences) or wording.ends_with_colon(text) or any(map(wording.refers_back, rest[:1]))
    return " ".join(kept) + (" …" if goes_on else "")


def _choice(paragraphs: list[str]) -> str:
    """Return the sentence that ends a survey with a choice, or "". Mere praise may be for a rejected option."""
    sentences = (sentence for text in paragraphs for sentence in wording.sentences(text))
    summing_up = paragraphs[-1] if _SUMS_UP.match(paragraphs[-1]) else ""
    return limits.shorten(next(filter(_DECIDES.search, sentences), summing_up), LONGEST)


def _first_part(section: list[Block]) -> list[Block]:
    """Return the first run of blocks that has words, with its subheading. What is ruled out is passed over."""
    run: list[Block] = []
    is_wanted = True
    for block in section[1:] if section and section[0].level else section:
        if not block.level:
            run += [block] if is_wanted else []
        elif any(not earlier.level and _plain(earlier) for earlier in run):
            break
        else:
            is_wanted = not (wording.rules_out(block.text) or _ABOUT_OTHER_THINGS.search(block.text))
            run = [block] if is_wanted else []
    return run


def _paragraphs(blocks: list[Block]) -> Iterator[str]:
    """Yield each paragraph together with the list, the table or the code that it leads into."""
    held = ""
    is_leading = False
    for block in blocks:
        text = _plain(block)
        if not text or text.startswith("[ ]") or wording.begins_struck_out(text):
            continue
        if is_leading and block.type in (BlockType.ITEM, BlockType.CODE, BlockType.TABLE):
            if len(held) <= LONGEST:
                held += f" {text.removesuffix('.')};"
        elif block.type not in (BlockType.CODE, BlockType.TABLE):
            if held:
                yield held.removesuffix(";")
            held, is_leading = text, block.type is not BlockType.ITEM and not wording.ends_sentence(text)
    if held:
        yield held.removesuffix(";")


def _plain(block: Block) -> str:
    if block.type is BlockType.CODE:
        return pieces.start_of_code(block)
    if block.type is BlockType.TABLE:
        return "; ".join(map(", ".join, block.rows[1:]))
    if block.type is BlockType.QUOTE:
        return " ".join(map(_plain, block.children))
    if block.type is BlockType.HEADING:
        return f"{wording.as_heading(block.text)}:"
    text = _LINK.sub(r"\1", _IMAGE.sub("", without_label(block.text))).replace("**", "").strip()
    if block.children and not wording.ends_sentence(text):
        return f"{text.removesuffix(':')}: {'; '.join(filter(None, map(_plain, block.children)))}"
    return text
