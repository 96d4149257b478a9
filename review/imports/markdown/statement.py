"""A piece of a text that can be a record, with all that it has to be read under.

"Use moment.js" is advice, and under "Don't" it is the opposite. No list of words tells for sure which headings matter
in that way, so a summary keeps them all.
"""

from dataclasses import dataclass

from memory.text import limits
from review.imports.markdown import wording

LONGEST_HEADING = 160
"""A heading or a lead-in is repeated in each record under it, so a longer one is a record of its own."""
LONGEST_FRONT = 60


@dataclass(frozen=True)
class Statement:
    path: tuple[str, ...]
    """The headings and lead-ins above it, outermost first."""
    text: str
    line: int
    details: str = ""
    is_item: bool = False
    number: str = ""
    """Its place in a numbered list, which may be an order of steps or of rank."""
    left_out_as: str = ""

    @property
    def summary(self) -> str:
        """The text after its path. A brief shows only how a summary begins, so mere topics of a long path go last."""
        topics = [heading for heading in self.path if not wording.may_change_meaning(heading)]
        last = [heading for heading in topics if len(heading) > LONGEST_FRONT]
        for heading in [heading for heading in topics if heading not in last][:-1]:
            if sum(len(other) for other in self.path if other not in last) > LONGEST_FRONT:
                last.append(heading)
        front = " > ".join(heading for heading in self.path if heading not in last)
        text = f"({self.number}) {self.text}" if self.number and self.path else self.text
        summary = f"{front}: {text}" if front else text
        return f"{summary} (under {' > '.join(sorted(last, key=self.path.index))})" if last else summary


def in_path(heading: str) -> str:
    """Return a heading as a path has it. A long one is shortened in the middle, since "never" may be at either end."""
    return limits.both_ends(wording.as_heading(heading), LONGEST_HEADING).replace("\n", "…")


def as_path(headings: list[str]) -> tuple[str, ...]:
    """Return the headings without repeats. Of a "Don't" and a "Do" within it, only the inner one holds."""
    path = list(dict.fromkeys(filter(None, headings)))
    verdicts = [(heading, verdict) for heading in path if (verdict := wording.verdict_of(heading)) is not None]
    overruled = {heading for heading, verdict in verdicts if verdict != verdicts[-1][1]}
    return tuple(heading for heading in path if heading not in overruled)
