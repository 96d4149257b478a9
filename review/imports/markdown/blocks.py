"""A text as a stream of blocks, which markdown-it-py finds."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from itertools import groupby, islice

from markdown_it.common.html_blocks import block_names
from markdown_it.rules_block.table import escapedSplit
from markdown_it.tree import SyntaxTreeNode

from memory.text import secrets
from review.imports.found import MOST_LEVELS, too_deep
from review.imports.markdown import typed, wording

LINES_AT_ONCE = 5_000
"""A long file is parsed in parts, so that it takes no more memory than a short one."""
LOOK_AHEAD = 500
"""A block that starts in a part's last lines is left to the next part, which may have the end of its comment."""
CODE_INDENT = 4
HTML_TAGS = {*block_names, "a", "br", "img", "picture"}

_PARSER = typed.parser()
_HTML = re.compile(r"</?\w[^<>]*+>")
_FAR_BULLET = re.compile(r" {4,}+(?:[-*+]|\d{1,6}[.)]) ")
# The first alternative passes over code, in which a comment is only shown.
_COMMENT = re.compile(r"(`[^`\n]{0,500}+`)| ?<!--(?:(?!<!--|-->).)*+-->", re.S)


class BlockType(Enum):
    HEADING = auto()
    ITEM = auto()
    TEXT = auto()
    CODE = auto()
    TABLE = auto()
    QUOTE = auto()
    COMMENT = auto()
    RULE = auto()
    OPENING_TAG = auto()
    CLOSING_TAG = auto()


@dataclass
class Block:
    type: BlockType
    line: int
    source: list[str]
    """All of its lines as they are written."""
    lines: list[str] = field(default_factory=list)
    """Its own lines, without the marks of a heading, an item or a fence."""
    indent: int = 0
    level: int = 0
    """A heading's level."""
    name: str = ""
    """An item's number, a tag's name, or the language of code."""
    children: list["Block"] = field(default_factory=list)
    """What an item has below its first paragraph, or what a quote holds."""
    rows: list[list[str]] = field(default_factory=list)
    """A table's cells, with its header first."""

    @property
    def text(self) -> str:
        return wording.joined(without_comments("\n".join(self.lines)).split("\n"))

    @property
    def end(self) -> int:
        """The number of the line that follows the block."""
        return self.line + len(self.source)


def parse(lines: Iterable[str], file_name: str, first_line: int = 1, *, keeps_secrets: bool = False) -> Iterator[Block]:
    """Yield the blocks at the top level. A list is given as its items.

    Secrets are cut out first. Once a table or some code has been taken apart, they might no longer be known for such.
    """
    remaining = (line.rstrip() for line in lines)
    part: list[str] = []
    while True:
        # Where one block fills a whole part, the part doubles until the block ends.
        wanted = max(LINES_AT_ONCE, len(part))
        more = list(islice(remaining, wanted))
        part += more
        blocks = _Part(part if keeps_secrets else _without_secrets(part), first_line, file_name).blocks()
        if len(more) < wanted:
            yield from blocks
            return
        safe = [block for block in blocks if block.line < first_line + len(part) - LOOK_AHEAD]
        # The last block may not have ended yet. A list is kept in one piece too, unless it fills the part.
        starts = [at for at, block in enumerate(safe) if at and block.type is not BlockType.ITEM]
        cut = starts[-1] if starts else len(safe) - 1
        if cut > 0:
            yield from safe[:cut]
            part, first_line = part[safe[cut].line - first_line :], safe[cut].line


def source_of(blocks: Iterable[Block]) -> str:
    """Return the blocks as they are written, without comments."""
    lines: list[str] = []
    end = None
    for block in blocks:
        if block.type is not BlockType.COMMENT:
            if end not in (None, block.line):
                lines.append("")
            text = "\n".join(block.source)
            lines.append(text if block.type is BlockType.CODE else without_comments(text))
            end = block.end
    return textwrap.dedent("\n".join(lines)).strip("\n")


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda match: match[1] or "", text) if "<!--" in text else text


def _without_secrets(lines: list[str]) -> list[str]:
    """Cut the secrets out. One of several lines leaves empty lines behind, so that the others keep their numbers."""
    text = "\n".join(lines)
    kept, start = [], 0
    for secret in secrets.findings(text):
        kept += [text[start : secret.start], secrets.LEFT_OUT, "\n" * text.count("\n", secret.start, secret.end)]
        start = secret.end
    return "".join([*kept, text[start:]]).split("\n") if kept else lines


class _Part:
    """Some lines of a file, of which the first has the number `first_line`."""

    def __init__(self, lines: list[str], first_line: int, file_name: str, depth: int = 0) -> None:
        self.lines, self.first_line, self.file_name, self.depth = lines, first_line, file_name, depth
        self.commonmark = typed.as_commonmark(lines)

    def blocks(self) -> list[Block]:
        tokens = _PARSER.parse("\n".join(self.commonmark) + "\n")
        if self.depth > MOST_LEVELS or any(token.level > typed.MOST_NESTING + 1 for token in tokens):
            raise too_deep(self.file_name)
        return _with_indented_code(self._children(SyntaxTreeNode(tokens)))

    def _children(self, parent: SyntaxTreeNode) -> list[Block]:
        blocks: list[Block] = []
        for node in parent.children:
            for block in self._convert(node):
                if blocks and _belongs_under(blocks[-1], block):
                    _put_under(blocks[-1], block)
                else:
                    blocks.append(block)
        _keep_signs(blocks)
        return blocks

    def _convert(self, node: SyntaxTreeNode) -> Iterator[Block]:
        if node.type in ("bullet_list", "ordered_list"):
            yield from map(self._item, node.children)
        elif node.type == "paragraph":
            yield from self._paragraph(node)
        elif node.type == "heading":
            yield self._heading(node)
        elif node.type == "fence":
            code = self._block(BlockType.CODE, node, node.content)
            code.name = node.info.strip()
            yield code
        elif node.type == "table":
            yield self._table(node)
        elif node.type == "blockquote":
            quote = self._block(BlockType.QUOTE, node)
            quote.children = self._children(node)
            yield quote
        elif node.type == "comment":
            inside, _, after = node.content.removeprefix("<!--").partition("-->")
            yield self._block(BlockType.COMMENT, node, inside)
            if without_comments(after).strip():
                yield self._block(BlockType.TEXT, node, after)
        elif node.type == "tag":
            yield from self._tag(node)
        else:
            yield self._block(BlockType.RULE, node)

    def _block(self, block_type: BlockType, node: SyntaxTreeNode, content: str = "") -> Block:
        assert node.map
        start, end = node.map
        source = self.lines[start:end]
        while len(source) > 1 and not source[-1]:
            source.pop()
        first = self.commonmark[start]
        lines = content.rstrip("\n").split("\n") if content else []
        return Block(block_type, self.first_line + start, source, lines, indent=len(first) - len(first.lstrip()))

    def _paragraph(self, node: SyntaxTreeNode) -> Iterator[Block]:
        """Yield a paragraph, and apart from it a list right below that is indented too far for CommonMark."""
        paragraph = self._block(BlockType.TEXT, node, node.children[0].content)
        starts = (at for at, line in enumerate(paragraph.lines) if at and _FAR_BULLET.match(line))
        at = next(starts, len(paragraph.lines))
        yield replace(paragraph, source=paragraph.source[:at], lines=paragraph.lines[:at])
        if at < len(paragraph.lines):
            yield from _Part(paragraph.lines[at:], paragraph.line + at, self.file_name, self.depth + 1).blocks()

    def _heading(self, node: SyntaxTreeNode) -> Block:
        heading = self._block(BlockType.HEADING, node, node.children[0].content)
        heading.level = int(node.tag[1])
        # People put "---" right below a paragraph to end it, and not to underline it.
        if node.markup == "-" and (len(heading.lines) > 1 or not wording.could_be_heading(heading.text)):
            heading.type = BlockType.TEXT
        return heading

    def _table(self, node: SyntaxTreeNode) -> Block:
        table = self._block(BlockType.TABLE, node)
        for row in (row for section in node.children for row in section.children):
            assert row.map
            cells = [cell.children[0].content for cell in row.children]
            # markdown-it-py drops the cells that the header has no column for, as after a pipe in code.
            written = escapedSplit(self.commonmark[row.map[0]].strip(" >").removeprefix("|").removesuffix("|"))
            if len(written) > len(cells):
                cells[-1] = "|".join(written[len(cells) - 1 :]).strip()
            table.rows.append(cells)
        return table

    def _item(self, node: SyntaxTreeNode) -> Block:
        item = self._block(BlockType.ITEM, node)
        item.name, item.children = node.info, self._children(node)
        if item.children and item.children[0].type in (BlockType.TEXT, BlockType.HEADING):
            first = item.children.pop(0)
            is_hashed = first.type is BlockType.HEADING and len(first.source) == 1
            item.lines = [f"{'#' * first.level} {first.text}"] if is_hashed else first.lines
        return item

    def _tag(self, node: SyntaxTreeNode) -> Iterator[Block]:
        """Yield a tag that sets off a section, with the section's title as its text. HTML's layout is passed over."""
        match = typed.TAG.fullmatch(node.content)
        assert match
        name = match["name"] or "details"
        values = re.findall(r"""([\w-]+)=(["'])(.*?)\2""", match["attributes"] or "")
        if name.lower() in ("del", "strike"):  # A lone <s> may as well be a language model's token.
            words = [wording.STRUCK_OUT]
        elif name.lower() in HTML_TAGS:
            words = [value for key, _, value in values if key == "title"]
        else:
            words = [name.replace("_", " "), *(value for _, _, value in values)]
        if match["level"]:
            tag = self._block(BlockType.HEADING, node, _HTML.sub("", match["title"]))
            tag.level = int(match["level"])
        elif match["closes"]:
            tag = self._block(BlockType.CLOSING_TAG, node)
        elif match["summary"]:
            tag = self._block(BlockType.OPENING_TAG, node, _HTML.sub("", match["summary"]))
        elif words:
            is_empty = node.content.endswith("/>")
            tag = self._block(BlockType.TEXT if is_empty else BlockType.OPENING_TAG, node, " ".join(words))
        else:
            return
        tag.name = name
        yield tag


def _belongs_under(above: Block, block: Block) -> bool:
    """Return whether an item is meant as part of the one above, though it is indented less than CommonMark asks."""
    if above.type is not BlockType.ITEM or block.type is not BlockType.ITEM:
        return False
    follows_a_number = bool(above.name) and not block.name and block.line == above.end and block.indent >= above.indent
    return follows_a_number or block.indent >= above.indent + 2


def _keep_signs(blocks: list[Block]) -> None:
    """Keep the bullets of a list that has both "+" and "-", since they then mean for and against."""
    for is_item, run in groupby(blocks, lambda block: block.type is BlockType.ITEM):
        items = [(item, item.source[0].lstrip()[:1]) for item in run if is_item and item.lines and item.text[:1] != "["]
        if {sign for _, sign in items} == {"+", "-"}:
            for item, sign in items:
                item.lines[0] = f"({sign}) {item.lines[0]}"


def _put_under(parent: Block, block: Block) -> None:
    _extend(parent, block)
    parent.children.append(block)


def _extend(block: Block, following: Block) -> None:
    block.source += [""] * (following.line - block.end) + following.source


def _with_indented_code(blocks: list[Block]) -> list[Block]:
    """Make code of what is indented further than the text above it, unless it begins as a list."""
    result: list[Block] = []
    margin = None
    code = None
    for block in blocks:
        is_indented = margin is not None and block.indent >= margin + CODE_INDENT
        if is_indented and code:
            _extend(code, block)
            code.lines += block.source
        elif is_indented and block.type in (BlockType.TEXT, BlockType.HEADING):
            code = Block(BlockType.CODE, block.line, block.source, [*block.source], block.indent)
            result.append(code)
        else:
            code = None
            margin = block.indent if block.type is BlockType.TEXT else None
            result.append(block)
    return result
