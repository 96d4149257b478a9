"""The few sentences of a decision record that say what was decided. A title such as "Help scripts" does not."""

import re
from collections.abc import Iterator

from memory.text import limits
from review.imports.adr.parts import Parts, without_label
from review.imports.markdown import Block, BlockType, wording
from review.imports.markdown.statements import start_of_code

LONGEST = 300
ENOUGH = 100
"""A paragraph that is shorter than this is followed by the next."""
FIRST_PARAGRAPHS = 4

_SAYS_WHAT = re.compile(
    r"\bchosen\b|\bwe(?:.ve| have)? (?:will|decided?(?! against)|chose|choose|agreed?|adopt)\b"
    r"|\bwe.ll\b|\bwas decided\b",
    re.I,
)
_IMAGE = re.compile(r"!\[[^\[\]]*+\]\([^()]*+\)")
_LINK = re.compile(r"\[([^\[\]]*+)\]\([^()]*+\)")
_NOT_THE_DECISION = re.compile(r"\b(?:options?|consequences|pros|cons|positive|negative)\b", re.I)


def of(parts: Parts) -> str:
    """Return the gist, or "" if the record does not show where it is."""
    section = parts.sections.get("decision") or parts.sections.get("proposal")
    runs = list(_runs(section or parts.body))
    places = [run[at:] for run in runs for at in range(len(run))]
    deciding = (place for place in (places[:FIRST_PARAGRAPHS] if section else places) if _SAYS_WHAT.search(place[0]))
    # Outside a section for it, the first paragraph is the decision only if the record has no context either.
    paragraphs = next(deciding, places[0] if places and (section or not parts.sections) else [])
    text = ""
    for paragraph in paragraphs:
        if len(text) >= ENOUGH and not wording.ends_with_colon(text):
            break
        text = (
            f"{text} {paragraph}"
            if not text or wording.ends_sentence(text) or wording.ends_with_colon(text)
            else f"{text}. {paragraph}"
        )
    sentences = wording.sentences(text.strip())
    whole = limits.take_within(sentences, LONGEST, len)
    while len(whole) > 1 and wording.ends_with_colon(whole[-1]):
        whole.pop()
    return " ".join(whole) or limits.shorten(sentences[0], LONGEST)


def _runs(blocks: list[Block]) -> Iterator[list[str]]:
    """Yield the paragraphs under each heading, except those about an option or about what follows from the decision."""
    run: list[Block] = []
    is_wanted = True
    for at, block in enumerate(blocks):
        if block.type is BlockType.HEADING and at:
            yield list(_paragraphs(run))
            is_about_others = wording.rules_out(block.text) or _NOT_THE_DECISION.search(block.text)
            run, is_wanted = [], not is_about_others or bool(_SAYS_WHAT.search(block.text))
        elif is_wanted:
            run.append(block)
    yield list(_paragraphs(run))


def _paragraphs(blocks: list[Block]) -> Iterator[str]:
    """Yield each paragraph together with the list or the code that it leads into."""
    held = ""
    is_leading = False
    for block in blocks:
        text = _plain(block)
        if not text:
            continue
        if is_leading and block.type in (BlockType.ITEM, BlockType.CODE, BlockType.TABLE):
            if len(held) <= LONGEST:
                held += f" {text.removesuffix('.')};"
        elif block.type not in (BlockType.CODE, BlockType.TABLE):
            if held:
                yield held.removesuffix(";")
            held, is_leading = text, block.type is BlockType.TEXT and not wording.ends_sentence(text)
    if held:
        yield held.removesuffix(";")


def _plain(block: Block) -> str:
    if block.type is BlockType.CODE:
        return start_of_code(block)
    if block.type is BlockType.TABLE:
        return "; ".join(map(", ".join, block.rows[1:]))
    if block.type is BlockType.QUOTE:
        return " ".join(map(_plain, block.children))
    if block.type not in (BlockType.TEXT, BlockType.ITEM):
        return ""
    text = _LINK.sub(r"\1", _IMAGE.sub("", without_label(block.text))).replace("**", "").strip()
    if block.children and wording.ends_with_colon(text):
        return f"{text} {'; '.join(filter(None, map(_plain, block.children)))}"
    return text
