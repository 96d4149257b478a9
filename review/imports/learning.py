"""Learning what a project's repositories already know: their decision records, instruction files and commits."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path, PurePosixPath

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.git import messages
from memory.git.repository import Commit, GitError, Repository
from memory.models import Kind, Project, Record, Source
from memory.recall.instructions.apps import is_instruction_file
from memory.text import secrets, times
from memory.text.counts import describe_counts, number_of
from memory.text.limits import one_line
from memory.work import commits
from memory.work.commits import Kept
from memory.work.ties import Tie, subfolders_in
from review.imports import gone_lines, proposals, recognition, sources
from review.imports.found import PERSONAL, Remark, UnreadableError
from review.imports.known_commits import KnownCommits
from review.imports.readers import Reader, decision_records, instructions
from review.imports.report import Report, name_files
from review.imports.sources import Document
from review.imports.staging import Options, Staging
from review.models import Item

READERS = (decision_records.READER, instructions.READER)
COMMIT, UPDATED = "commit", "updated commit"
SHALLOW = (
    "{} is a shallow clone, which lacks the earlier commits and the dates of older files. "
    "To learn those too, run `git fetch --unshallow` there first."
)
SAMPLES = 5
"""This many are shown of each kind."""


class Findings:
    """What is new in a project's repositories. Nothing of it is in the memory until it is queued."""

    def __init__(self, project: Project, staging: Staging) -> None:
        self.project, self.staging, self.report = project, staging, staging.report
        self.folders: list[Path] = []
        self.kinds: dict[str, int] = {}
        self.gone: list[Record] = []
        """These records are lines that have left their instruction files."""
        self.noise_samples: dict[str, str] = {}
        """The subject of the newest commit that was left out for each reason."""
        self._newest = {sort: deque[str](maxlen=SAMPLES) for sort in (COMMIT, UPDATED)}
        self._commit_counts: Counter[str] = Counter()
        self._files_read: set[str] = set()
        self._waiting: Counter[str] = Counter()

    @property
    def counts(self) -> str:
        """Say how much there is, as in "12 decisions, 1,199 commits". It is empty if nothing is new."""
        counts = Counter(self.kinds) - Counter({Kind.CHANGE.value: self._commit_counts.total()})
        return describe_counts(counts + self._commit_counts)

    def waiting(self) -> list[tuple[Item, str]]:
        """Return each undecided import that has some of what was found, and how much, as in "3 records"."""
        items = Item.objects.filter(uuid__in=list(self._waiting)).order_by("pk")
        return [(item, number_of(self._waiting[str(item.uuid)], "record")) for item in items]

    def samples(self) -> list[tuple[str, str]]:
        """Return the kind and summary of a few records from the files, and of the newest commits."""
        by_kind: dict[str, list[str]] = {}
        from_files = sum(self.kinds.values()) - self._commit_counts.total()
        for entry in islice(self.staging.entries(self.project.pk, ""), from_files):
            by_kind.setdefault(entry.data["kind"], []).append(entry.data["summary"])
        by_kind |= {sort: list(reversed(texts)) for sort, texts in self._newest.items()}
        return [(kind, text) for kind, texts in by_kind.items() for text in texts[:SAMPLES]]

    def queue(self, actor: Actor) -> Item:
        """Queue all of it as one import."""
        what = f"the repository ({', '.join(folder.name for folder in self.folders)})"
        payload: dict[str, object] = {"learned": dict(self._commit_counts)}
        return proposals.queue_staged(
            self.staging, self.project, "", self.kinds, what, payload=payload, actor=actor
        ).item

    def read(self, ties: list[Tie], since: datetime | None) -> None:
        self.folders = [tie.place.path for tie in ties]
        for folder in self.folders:
            with _naming_the_folder(folder):
                self._read_files(folder)
        checkouts = {tie.checkout.root: tie.checkout for tie in ties if tie.checkout}
        self.gone = gone_lines.find(self.project, self.staging.texts(), self._files_read, list(checkouts))
        # Only the files' records have links and repeats to sort out. Commits are checked as they come.
        self.staging.finish([self.project])
        self._waiting.update(self.staging.count_waiting())
        self.report.duplicates -= self._waiting.total()
        known = KnownCommits(self.project)
        for root, checkout in checkouts.items():
            with _naming_the_folder(root):
                self._read_commits(Repository(root), subfolders_in(checkout, self.project), since, known)
        self._add_updates(known)
        self.kinds = next((kinds for _, _, kinds in self.staging.collections()), {})

    def _read_files(self, folder: Path) -> None:
        repository = Repository(folder)
        with sources.from_repository(folder, filter(_may_be_read, repository.not_ignored())) as source:
            source.project_names.append(self.project.name)
            contents = recognition.sort_out(source)
            for reader in READERS:
                documents = [document for document, its_reader in contents.readable if its_reader is reader]
                sources.check_size(source, documents)
                # A decision that gives no date must not pass for today's. An instruction holds today, whatever its age.
                folders = {str(document.path.parent) for document in documents if reader is decision_records.READER}
                added = repository.when_added(sorted(folders)) if folders else {}
                advance = self.report.on_progress(f"Reading {reader.name}", len(documents))
                for document in documents:
                    self._read_file(document, reader, added.get(str(document.place)))
                    advance()
                if documents:
                    paths = name_files([str(document.place) for document in documents])
                    self.report.add_note(one_line(secrets.without(f"Read as {reader.name}: {paths}."), 500))

    def _read_file(self, document: Document, reader: Reader, added_at: int | None) -> None:
        try:
            for found in reader.read(document):
                if isinstance(found, Remark):
                    self.report.remark(document.place, found)
                elif found.collection == PERSONAL:
                    self.report.left_out["personal"] += 1
                else:
                    found.added_at = commits.moment(added_at) if added_at else None
                    self.staging.add(found, self.project, str(document.place), reader.name)
            self._files_read.add(str(document.place))
        except UnreadableError as error:
            self.report.remark(document.place, Remark(0, str(error)))

    def _read_commits(
        self, repository: Repository, folders: list[str], since: datetime | None, known: KnownCommits
    ) -> None:
        if repository.boundaries():
            self.report.add_note(SHALLOW.format(repository.root))
        advance = self.report.on_progress("Reading commits", repository.count_history(folders))
        last_noise: dict[str, Commit] = {}
        for commit in repository.history(folders):
            advance()
            # Git's own --since goes by the committer's date, and stops at the first commit that is older.
            if since and commit.time < since.timestamp():
                continue
            fingerprint = commits.fingerprint(commit)
            if known.recognises(commit):
                self._count_known(fingerprint, known)
            elif reason := messages.noise(commit):
                self.report.left_out[reason] += 1
                last_noise[reason] = commit
            else:
                self._add_commit(COMMIT, fingerprint, commits.keep(commit))
        self.noise_samples |= {reason: commits.keep(commit).summary for reason, commit in last_noise.items()}

    def _count_known(self, key: str, known: KnownCommits) -> None:
        if key in known.waits_in:
            self._waiting[known.waits_in[key]] += 1
        else:
            self.report.duplicates += 1

    def _add_updates(self, known: KnownCommits) -> None:
        for key, commit, record, values in known.updates():
            self.report.duplicates -= 1
            if key in known.waits_in:
                self._count_known(key, known)
            else:
                self._add_commit(UPDATED, key, commits.keep(commit), **values, updates=str(record.uuid))

    def _add_commit(self, sort: str, key: str, kept: Kept, **other_fields: object) -> None:
        fields = {
            "kind": Kind.CHANGE,
            "summary": kept.summary,
            "details": kept.details,
            "files": kept.files,
            "source": Source.FROM_CODE,
            "origin": kept.origin,
            "at": kept.made_at.isoformat(),
            **other_fields,
        }
        if not self.staging.add_ready(key, fields, self.project):
            return
        self._commit_counts[sort] += 1
        self._newest[sort].append(f"{times.day(kept.made_at)} {kept.summary}")
        if kept.had_secret:
            self.report.remark(kept.origin, Remark(0, "what seems to be a secret is cut out", is_secret=True))


def repositories(project: Project) -> list[Tie]:
    """Return the project's ties to repositories, or to parts of them, that are on this computer."""
    return [tie for tie in map(Tie, project.folders.order_by("pk")) if tie.checkout and tie.place.path.is_dir()]


@contextmanager
def read(project: Project, report: Report, *, since: datetime | None = None) -> Iterator[Findings]:
    """Read the project's repositories. `since` leaves out the commits before it."""
    ties = repositories(project)
    if not ties:
        raise Refusal(
            "bad_request",
            f"{project.name} is tied to no git repository on this computer.",
            f'In its repository, run `flowstate projects bind "#{project.pk}"`.',
        )
    with closing(Staging(Options(), report)) as staging:
        findings = Findings(project, staging)
        findings.read(ties, since)
        yield findings


def _may_be_read(name: str) -> bool:
    path = PurePosixPath(name)
    if sources.SKIPPED_FOLDERS.intersection(path.parts):
        return False
    return path.suffix.lower() in recognition.NOTES or is_instruction_file(path)


@contextmanager
def _naming_the_folder(folder: Path) -> Iterator[None]:
    try:
        yield
    except GitError as error:
        message = f"Cannot read the repository {folder} ({error}). Nothing was saved."
        raise Refusal("bad_request", message, "Check that `git log` works there.") from error
