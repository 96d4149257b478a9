"""The statements in one block: an item with what is under it, a table, or code."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

from memory.text import limits
from review.imports.markdown import wording
from review.imports.markdown.blocks import Block, BlockType, source_of
from review.imports.markdown.statement import LONGEST_HEADING, Statement, as_path, in_path

LONGEST_JOINED = 300
"""An item's short sub-items are joined into its own line, up to this many characters."""
CODE_SHOWN = 120

END = Block(BlockType.HEADING, 0, [], level=1)
"""This stands for what follows the last block."""

# An item that is a record whatever it stands under: "[ ] Order crates" or "[decision] Use SQLite".
_MARKED = re.compile(r"\[[^\]]{0,40}\] |[☐☑☒□⬜]")
_LINK_TARGET = re.compile(r"\[[^\]]{1,200}\]: \S")
_CONTENTS_LINE = re.compile(r"[^\w\[]*+[\d.]*+ ?\[[^\]]{1,200}\]\(#[^)]*+\)")


def with_following(blocks: Iterable[Block], comments: list[Block]) -> Iterator[tuple[Block, Block]]:
    """Yield each block with the next. Quotes are opened, code is put under its text, and comments are set aside."""
    return pairwise(chain(_with_code_attached(_content(blocks, comments)), [END]))


def statements_in(block: Block, following: Block, path: tuple[str, ...]) -> Iterator[Statement]:
    if block.type is BlockType.ITEM:
        # A lone "1." is only a bullet.
        is_counted = block.name != "1" or following.name == "2"
        yield from _item(block, path, block.name if is_counted else "")
    elif block.type is BlockType.CODE:
        yield Statement(path, start_of_code(block), block.line, source_of([block]))
    elif block.type is BlockType.TABLE:
        yield from _rows(block, path)
    elif block.text:
        yield _with_children(block, path)


def start_of_code(code: Block) -> str:
    """Return the first lines, whole and in order, so that a comment such as "# Wrong" stays with what it is about."""
    lines = [" ".join(line.split()) for line in code.lines if any(map(str.isalnum, line))]
    if not lines:
        return ""
    shown = limits.take_within(lines, CODE_SHOWN, len) or [limits.shorten(lines[0], LONGEST_JOINED)]
    return " ".join(f"`{line}`" for line in shown) + (" …" if len(shown) < len(lines) else "")


def _item(item: Block, path: tuple[str, ...], number: str) -> Iterator[Statement]:
    """Yield an item with what is under it as one statement, unless it only heads the others."""
    text = item.text
    own = Statement(path, text, item.line, is_item=True, number=number)
    mark = _MARKED.match(text)
    is_heading = not mark and (wording.could_be_heading(text) or wording.ends_with_colon(text))
    sub_items = [child for child in item.children if child.type is BlockType.ITEM]
    has_records = any(_MARKED.match(child.text) for child in sub_items)
    if _CONTENTS_LINE.fullmatch(text):
        yield replace(own, left_out_as="lines of a table of contents")
    elif is_heading and text and not has_records and (joined := _joined(item)):
        yield replace(own, text=joined)
    elif has_records or not text or (is_heading and sub_items and len(text) <= wording.LONGEST_LABEL):
        if not is_heading or len(text) > LONGEST_HEADING:
            yield own
        heading = in_path(text[mark.end() :] if mark else text)
        inner = as_path([*path, f"({number}) {heading}" if number and heading and path else heading])
        for child, following in with_following(item.children, []):
            for statement in statements_in(child, following, inner):
                # Under a todo, a bullet without a box is a remark on it.
                yield replace(statement, is_item=False) if mark and not _MARKED.match(statement.text) else statement
    else:
        yield replace(_with_children(item, path), is_item=True, number=number)


def _joined(item: Block) -> str:
    """Return "Chains: Zora; Base" for a short item over a few short ones, or else ""."""
    if not item.children or any(child.type is not BlockType.ITEM or child.children for child in item.children):
        return ""
    parts = [f"({child.name}) {child.text}" if child.name else child.text for child in item.children]
    joined = f"{wording.as_heading(item.text)}: {'; '.join(part.removesuffix('.') for part in parts)}"
    return joined if len(joined) <= LONGEST_JOINED else ""


def _with_children(block: Block, path: tuple[str, ...]) -> Statement:
    text = block.text
    first = block.children[0] if block.children else None
    if first and (wording.ends_with_colon(text) or wording.is_label(text) or " " not in text):
        # By itself, "Run this:" would tell nothing.
        if first.type is BlockType.CODE:
            text = f"{text} {start_of_code(first)}"
        elif first.type in (BlockType.TEXT, BlockType.QUOTE):
            text = f"{text} {limits.shorten((first.children or [first])[0].text, LONGEST_JOINED)}"
    return Statement(path, text, block.line, source_of(block.children))


def _rows(table: Block, path: tuple[str, ...]) -> Iterator[Statement]:
    header, *rows = table.rows
    names = [in_path(name) if rows else "" for name in header]
    group = ""
    for line, (first, *others) in enumerate(rows or [header], table.line + 2):
        group = first or group  # An empty first cell stands for the one above it.
        cells = (
            f"{name}: {cell}" if name else cell for name, cell in zip(names, [group, *others], strict=False) if cell
        )
        yield Statement(path, "; ".join(cells), line)


def _content(blocks: Iterable[Block], comments: list[Block]) -> Iterator[Block]:
    """Yield the blocks, with a quote as what it holds. Comments are set aside, so that they part nothing."""
    above = END
    for block in blocks:
        if block.type is BlockType.COMMENT:
            comments.append(block)
            continue
        if block.type is not BlockType.QUOTE or _is_a_quoted_example(block, above):
            yield block
        else:
            yield from _content(block.children, comments)
        above = block


def _is_a_quoted_example(quote: Block, above: Block) -> bool:
    """Return whether a quote is all that a label such as "Bad:" is about."""
    is_a_paragraph = [child.type for child in quote.children] == [BlockType.TEXT]
    return is_a_paragraph and above.type is BlockType.TEXT and wording.verdict_of(above.text) is not None


def _with_code_attached(blocks: Iterable[Block]) -> Iterator[Block]:
    """Put code, and the addresses of links, under the text that they belong to."""
    held = None
    for block in blocks:
        if held and _is_attached(block, held):
            held.children.append(block)
        else:
            if held:
                yield held
            held = replace(block, children=[*block.children])
    if held:
        yield held


def _is_attached(block: Block, above: Block) -> bool:
    if above.type not in (BlockType.TEXT, BlockType.ITEM):
        return False
    if block.type is BlockType.CODE:
        return above.type is BlockType.TEXT or wording.ends_with_colon(above.text) or block.indent > above.indent
    return block.type is BlockType.QUOTE or (block.type is BlockType.TEXT and bool(_LINK_TARGET.match(block.text)))
