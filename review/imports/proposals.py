"""Importing from other tools: their records wait in the review queue."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import count, islice
from uuid import UUID, uuid4

from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.db import bulk
from memory.models import Project
from memory.text import limits, names, secrets
from memory.work import projects, rules
from review import intake, queue
from review.imports import batches, edited_markdown, recognition, whole_project
from review.imports.edited_markdown import MarkedLine
from review.imports.found import PERSONAL, Found, Remark, UnreadableError
from review.imports.markdown_edits import Comparison
from review.imports.recognition import Contents
from review.imports.report import KEPT_SAMPLES, Report
from review.imports.sources import Document
from review.imports.staging import Options, StagedEntry, Staging
from review.kinds.rules import MOST_FROM_ONE
from review.models import ImportEntry, Item, ItemKind
from review.queue import Queued

ENTRIES_AT_ONCE = 1_000
GUESSED_ENCODING = (
    "Text that is not Unicode was read as {}, which is a guess. If its letters look wrong, save the file as UTF-8."
)
FROM_ELSEWHERE = "It was exported from another project or memory, so its lines come in as new records."
NO_RULE = "Some lines are too long, or too many, to be proposed as hard rules. They come in as learnings only."


class Proposals:
    def __init__(
        self, project: Project | None, *, is_named: bool, options: Options, report: Report, actor: Actor
    ) -> None:
        """Unless the project `is_named`, a collection that has the name of one of our projects goes to that one."""
        self.project, self.is_named, self.options, self.report, self.actor = project, is_named, options, report, actor
        self.group = f"import-{timezone.localtime():%Y-%m-%d-%H%M%S}-{uuid4().hex[:4]}"
        self._targets: dict[str, Project] = {}
        self._edits: list[Item] = []
        self._previewed_rules: Counter[int] = Counter()

    def propose(self, source_name: str, contents: Contents, *, dry_run: bool = False) -> None:
        with closing(Staging(self.options, self.report)) as staging:
            self._read(staging, contents)
            targets = {project.pk: project for project in self._targets.values()}
            staging.finish(list(targets.values()))
            for project_id, collection, kinds in staging.collections():
                self.report.new.update(kinds)
                for entry in islice(staging.entries(project_id, collection), KEPT_SAMPLES):
                    if not entry.is_link:
                        self.report.add_sample(entry.data["kind"], entry.data["summary"])
                if not dry_run:
                    self._queue(staging, targets[project_id], collection, kinds, source_name)
            self.report.edits = len(self._edits)
            if not dry_run:
                for edit in self._edits:
                    edit.group = self.group
                    self._add_item(queue.put(edit, actor=self.actor))
            for project_id, text in staging.possible_rules():
                self._propose_rule(targets[project_id], text, dry_run=dry_run)

    def _read(self, staging: Staging, contents: Contents) -> None:
        advance = self.report.on_progress("Reading", None)
        readings = [(document, reader.name, reader.read) for document, reader in contents.readable]
        readings += [(document, edited_markdown.NAME, self._read_edits) for document in contents.markdown_exports]
        has_records = False
        for document, name, read in readings:
            if name not in self.report.formats:
                self.report.formats.append(name)
            try:
                for found in read(document):
                    advance()
                    if isinstance(found, Remark):
                        self.report.remark(document.path, found)
                    else:
                        has_records = True
                        staging.add(found, self._target(found.collection), str(document.path), name)
            except UnreadableError as error:
                self.report.remark(document.path, Remark(0, str(error)))
            if not document.encoding.startswith("utf"):
                self.report.add_note(GUESSED_ENCODING.format(document.encoding))
        if not (has_records or contents.markdown_exports):
            reasons = " ".join(self.report.remarks[:5]) or "It holds no records."
            raise Refusal("unknown_format", f"Nothing to import. {reasons}", recognition.FORMATS_ARE_LISTED)

    def _read_edits(self, document: Document) -> Iterator[Found | Remark]:
        project = self._target("")
        if whole_project.is_from_elsewhere(document, project):
            self.report.add_note(FROM_ELSEWHERE)
            yield from whole_project.read(document)
            return
        comparison = Comparison(document, project, self.report, self.actor)
        for line in edited_markdown.read(document):
            if not isinstance(line, MarkedLine):
                yield line
            elif edit := comparison.find_edit(line):
                self._edits.append(edit)

    def _target(self, collection: str) -> Project:
        if collection not in self._targets:
            project = self.project
            if not self.is_named and collection not in ("", PERSONAL):
                project = Project.objects.visible_to(self.actor).filter(key=names.key(collection)).first() or project
            if not project:
                raise projects.not_found("", actor=self.actor)
            self._targets[collection] = project
        return self._targets[collection]

    def _queue(
        self, staging: Staging, project: Project, collection: str, kinds: dict[str, int], source_name: str
    ) -> None:
        what = f"{self.options.origin or ', '.join(self.report.formats)} ({source_name})"
        if collection == PERSONAL:
            what += " that may be personal"
        elif collection:
            what += f", under {collection}"
        group = "" if collection == PERSONAL else self.group
        self._add_item(queue_staged(staging, project, collection, kinds, what, group=group, actor=self.actor))

    def _propose_rule(self, project: Project, text: str, *, dry_run: bool) -> None:
        """Queue the rule as an item of its own. If it is too long, or one too many, it comes in only as a learning."""
        try:
            if dry_run:
                if not rules.existing(project, rules.clean(text)):
                    self._would_propose(project)
            elif isinstance(asked := intake.add_rule(project, text, actor=self.actor), Queued):
                self.report.rules += 1
                self._add_item(asked)
        except Refusal:
            self.report.add_note(NO_RULE)

    def _would_propose(self, project: Project) -> None:
        self._previewed_rules[project.pk] += 1
        if self._previewed_rules[project.pk] > MOST_FROM_ONE:
            self.report.add_note(NO_RULE)
        else:
            self.report.rules += 1

    def _add_item(self, queued: Queued) -> None:
        self.report.items.append(queued.item)
        self.report.receipt = self.report.receipt or queued.receipt


def queue_staged(
    staging: Staging,
    project: Project,
    collection: str,
    kinds: dict[str, int],
    what: str,
    *,
    group: str = "",
    payload: dict[str, object] | None = None,
    actor: Actor,
) -> Queued:
    """Save a collection's entries in short transactions, then their item. Until that is there, they show nowhere."""
    item = Item(project=project, kind=ItemKind.IMPORT, payload={"kinds": kinds, **(payload or {})})
    if earlier := staging.links.follows[project.pk, collection]:
        item.payload["follows"] = sorted(earlier)
    item.summary = limits.one_line(secrets.without(what.encode(errors="replace").decode().replace("\0", "")), 300)
    item.details = limits.shorten("\n".join(staging.report.skipped()), limits.DETAILS)
    item.fold = item.uuid.hex
    item.group = group
    staged = staging.entries(project.pk, collection)
    advance = staging.report.on_progress("Queueing", sum(kinds.values()))
    new_entry = partial(ImportEntry, batch=item.uuid, project_id=project.pk)
    # Consecutive UUIDs from a random start make a chunk touch a few pages of each index, not one for each row.
    uuids = (UUID(int=number) for number in count(uuid4().int >> 32 << 32))

    def uuid_for(entry: StagedEntry) -> UUID:
        # An entry that updates a record goes by that record's UUID, so that erasing the record blanks it too.
        return UUID(entry.data["updates"]) if "updates" in entry.data else next(uuids)

    try:
        while chunk := list(islice(staged, ENTRIES_AT_ONCE)):
            bulk.insert([new_entry(record=uuid_for(entry), **entry._asdict()) for entry in chunk])
            for _ in range(sum(not entry.is_link for entry in chunk)):
                advance()
        return queue.put(item, actor=actor)
    except (Refusal, KeyboardInterrupt):
        batches.entries(item).delete()
        raise
