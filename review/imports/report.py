"""The report of an import, which the command, the page and the tool all show."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from posixpath import commonpath

from memory.journal import Receipt
from memory.text import secrets
from memory.text.limits import one_line
from review import wording
from review.imports.found import Remark
from review.models import Item

KEPT_REMARKS = 50
KEPT_SAMPLES = 20
NAMED_FILES = 6


def name_files(paths: list[str]) -> str:
    """Name a few files, or many by their folders: "README.md, docs/ (412 files) and 9 more"."""
    if len(paths) <= NAMED_FILES:
        return ", ".join(paths)
    by_folder: dict[str, list[str]] = {}
    for path in sorted(paths, key=lambda path: "/" in path):
        by_folder.setdefault(path.partition("/")[0], []).append(path)
    largest = sorted(by_folder.values(), key=len, reverse=True)[:NAMED_FILES]
    names = [group[0] if len(group) == 1 else f"{commonpath(group)}/ ({len(group):,} files)" for group in largest]
    more = len(paths) - sum(map(len, largest))
    return ", ".join(names) + (f" and {more:,} more" if more else "")


@dataclass
class Report:
    on_remark: Callable[[str], object] = lambda line: None
    """Called with every remark at once, since only the first few are kept."""
    on_progress: Callable[[str, int | None], Callable[[], object]] = lambda stage, total: lambda: None
    """Called when a stage begins. What it returns is called for each row."""

    formats: list[str] = field(default_factory=list)
    new: Counter[str] = field(default_factory=Counter)
    """Counts by type of what was queued or brought over, or in a dry run would be."""
    samples: list[tuple[str, str]] = field(default_factory=list)
    duplicates: int = 0
    changed: int = 0
    """How many of the duplicates now read otherwise at their source."""
    secrets: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    rules: int = 0
    edits: int = 0
    markers: Counter[str] = field(default_factory=Counter)
    """Counts of a Markdown export's lines: unchanged, read_only_lines and not_found."""
    items: list[Item] = field(default_factory=list)
    receipt: Receipt | None = None
    effects: list[str] = field(default_factory=list)
    """What a merge does to the rows that are here, and which rules and settings it brings. These quote stored text."""
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    remark_count: int = 0

    def remark(self, file: object, remark: Remark, limit: int = 120) -> None:
        place = one_line(secrets.without(str(file)), limit)
        if remark.line:
            place += f", line {remark.line}"
        line = f"{place}: {wording.plain(remark.text)}."
        if remark.is_secret:
            self.secrets += 1
        self.remark_count += 1
        if len(self.remarks) < KEPT_REMARKS:
            self.remarks.append(line)
        self.on_remark(line)

    def remark_on_files(self, files: list[str], what: str) -> None:
        """Say the same of some files or of hundreds, in one line."""
        self.remark(name_files(files), Remark(0, what), limit=400)

    def add_note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def add_sample(self, kind: str, text: str) -> None:
        if len(self.samples) < KEPT_SAMPLES:
            self.samples.append((kind, text))

    def skipped(self) -> list[str]:
        """Return a sentence for each reason why something does not come in."""
        changed = f" ({self.changed:,} in another version, which stays)" if self.changed else ""
        counts = {
            "Secrets left out": self.secrets,
            **{f"Left out as {reason}": count for reason, count in self.left_out.items()},
            "Unchanged lines": self.markers["unchanged"],
            "Lines of decisions and changes, which are read-only": self.markers["read_only_lines"],
            "Lines whose record is not in this project": self.markers["not_found"],
        }
        known = [f"Already here, or repeated: {self.duplicates:,}{changed}."] if self.duplicates else []
        return known + [f"{what}: {count:,}." for what, count in counts.items() if count]
