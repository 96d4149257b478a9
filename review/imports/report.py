"""What an import has to say for itself, the same on every door."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from memory.journal import Receipt
from memory.text.limits import one_line
from review.imports.found import Remark
from review.models import Item

KEPT_REMARKS = 50
KEPT_SAMPLES = 20


@dataclass
class Report:
    on_remark: Callable[[str], object] = str
    """Told of each at once, since only the first are kept."""
    on_progress: Callable[[str, int | None], Callable[[], object]] = lambda stage, total: tuple
    """Told when a stage begins. What it returns is called for each row."""

    formats: list[str] = field(default_factory=list)
    new: Counter[str] = field(default_factory=Counter)
    """By type: what was queued or brought over, or in a dry run would be."""
    samples: list[tuple[str, str]] = field(default_factory=list)
    duplicates: int = 0
    changed: int = 0
    """Of the duplicates, those that now read otherwise at their source."""
    secrets: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    rules: int = 0
    edits: int = 0
    markers: Counter[str] = field(default_factory=Counter)
    """For a Markdown export's lines: unchanged, read_only_lines and not_found."""
    items: list[Item] = field(default_factory=list)
    receipt: Receipt | None = None
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    remark_count: int = 0

    def remark(self, file: object, remark: Remark) -> None:
        line = f"{one_line(str(file), 120)}{f', line {remark.line}' * bool(remark.line)}: {remark.text}."
        self.secrets += remark.is_secret
        self.remark_count += 1
        self.remarks += [line] * (len(self.remarks) < KEPT_REMARKS)
        self.on_remark(line)

    def sample(self, kind: str, text: str) -> None:
        self.samples += [(kind, text)] * (len(self.samples) < KEPT_SAMPLES)

    def skipped(self) -> list[str]:
        """A sentence for each reason why something does not come in."""
        changed = f" ({self.changed:,} in another version, which stays)" * bool(self.changed)
        counts = {
            "Left out for holding a secret": self.secrets,
            **{f"Left out as {reason}": count for reason, count in self.left_out.items()},
            "Unchanged lines": self.markers["unchanged"],
            "Lines of decisions and changes, which are read-only": self.markers["read_only_lines"],
            "Lines whose record is not in this project": self.markers["not_found"],
        }
        known = [f"Already here, or repeated: {self.duplicates:,}{changed}."] * bool(self.duplicates)
        return known + [f"{what}: {count:,}." for what, count in counts.items() if count]
