"""Findings and outcomes as lines for a terminal."""

from collections.abc import Iterator

from flowstate_site.lib.system.outcomes import aligned
from flowstate_site.setup.doctor import Finding, Level


def of_finding(finding: Finding, width: int = 7) -> Iterator[str]:
    level = finding.level.upper() if finding.level is Level.FAULT else finding.level
    return aligned(level, width, finding.subject, finding.text, finding.fix and f"Fix: {finding.fix}")
