"""A file that holds several decision records, each under a heading."""

import re
from itertools import pairwise
from typing import NamedTuple

from review.imports import dates
from review.imports.adr import fields as record_fields
from review.imports.adr import parts as record_parts
from review.imports.adr import standing
from review.imports.adr.fields import STATUS
from review.imports.adr.parts import Parts
from review.imports.markdown import Block, BlockType

# "ADR-3: Use Kafka", "D3 - Use Kafka" or "2026-01-05: Use Kafka"
_ENTRY_TITLE = re.compile(rf"\W*+(?:(?:adr|dec(?:ision)?|d)[-_ ]?\d|{dates.SPELLING})", re.I)
_LOG_TITLE = re.compile(r"\b(?:decisions?|adrs?)\b", re.I)


class Log(NamedTuple):
    records: list[Parts]
    others: list[Block]
    """What the file has besides its records."""


def split(blocks: list[Block]) -> Log | None:
    """Split the file at the level of headings that gives most records. Return None if it is no such file."""
    is_called_a_log = any(block.level == 1 and _LOG_TITLE.search(block.text) for block in blocks[:3])
    logs = [_split_at(level, blocks, is_called_a_log=is_called_a_log) for level in (3, 2, 1)]
    best = max(logs, key=lambda log: len(log.records))
    return best if len(best.records) > 1 and 2 * len(best.others) <= len(blocks) else None


def _split_at(level: int, blocks: list[Block], *, is_called_a_log: bool) -> Log:
    log = Log([], [])
    group = ""
    starts = [at for at, block in enumerate(blocks) if block.type is BlockType.HEADING and block.level <= level]
    for start, end in pairwise([0, *starts, len(blocks)]):
        run = blocks[start:end]
        parts = record_parts.read({}, run) if run and run[0].level == level else None
        if parts and parts.title and _is_a_record(parts, is_called_a_log=is_called_a_log):
            if standing.read(group).label:  # The records may be sorted under headings such as "Rejected".
                record_fields.add(parts.fields, STATUS, group)
            log.records.append(parts)
        else:
            log.others.extend(run)
            group = run[0].text if run and 0 < run[0].level < level else group
    return log


def _is_a_record(parts: Parts, *, is_called_a_log: bool) -> bool:
    return parts.has_the_form or (is_called_a_log and bool(_ENTRY_TITLE.match(parts.title) or STATUS in parts.fields))
