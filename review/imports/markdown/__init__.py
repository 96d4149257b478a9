"""Reading Markdown and plain text, which every reader does through this package.

`blocks` parses a text, with the help of `typed` for what people type where CommonMark expects something else.
`outline` and `pieces` turn the blocks into statements, which can each be read alone.
"""

from review.imports.markdown.blocks import Block, BlockType, parse, source_of, without_comments
from review.imports.markdown.front_matter import Page, front_matter_of, read, read_text
from review.imports.markdown.outline import statements
from review.imports.markdown.statement import Statement

__all__ = [
    "Block",
    "BlockType",
    "Page",
    "Statement",
    "front_matter_of",
    "parse",
    "read",
    "read_text",
    "source_of",
    "statements",
    "without_comments",
]
