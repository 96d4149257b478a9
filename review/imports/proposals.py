"""Importing from other tools: their records wait in the review queue."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import count, islice
from uuid import UUID, uuid4

from django.utils import timezone

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.db import bulk
from memory.models import Project
from memory.text import limits, names, secrets
from memory.work import projects, rules
from review import batches, intake, queue
from review.imports.found import PERSONAL, Found, Remark, UnreadableError
from review.imports.markdown_edits import Comparison
from review.imports.readers import edited_markdown, instructions
from review.imports.readers.edited_markdown import Marked
from review.imports.recognition import Contents
from review.imports.report import Report
from review.imports.sources import Document
from review.imports.staging import Options, Staging
from review.kinds.rules import MOST_FROM_ONE
from review.models import ImportEntry, Item, ItemKind
from review.queue import Queued

ENTRIES_AT_ONCE = 1_000
NO_RULE = "Some lines are too long, or too many, to be proposed as hard rules. They come in as learnings only."
TWICE = "Apps load these files by themselves, so in the brief they take room a second time."


class Proposals:
    def __init__(
        self, project: Project | None, *, is_named: bool = True, options: Options, report: Report, actor: Actor
    ) -> None:
        """Unless the project `is_named`, what a source keeps under the name of one of ours goes to that."""
        self.project, self.is_named, self.options, self.report, self.actor = project, is_named, options, report, actor
        self.group = f"import-{timezone.localtime():%Y-%m-%d-%H%M%S}-{uuid4().hex[:4]}"
        self._targets: dict[str, Project] = {}
        self._edits: list[Item] = []
        self._previewed_rules: Counter[int] = Counter()

    def bring(self, source_name: str, contents: Contents, *, dry_run: bool = False) -> None:
        with closing(Staging(self.options, self.report)) as staging:
            self._read(staging, contents)
            homes = {project.pk: project for project in self._targets.values()}
            staging.sort_out(list(homes.values()))
            for home, pile, kinds in staging.piles():
                self.report.new.update(kinds)
                for entry in islice(staging.entries(home, pile), 20):
                    if not entry.is_link:
                        self.report.sample(entry.data["kind"], entry.data["summary"])
                if not dry_run:
                    self._queue(staging, homes[home], pile, kinds, source_name)
            self.report.edits = len(self._edits)
            for edit in [] if dry_run else self._edits:
                edit.group = self.group
                self._note(queue.put(edit, actor=self.actor))
            for home, text in staging.possible_rules():
                self._propose_rule(homes[home], text, dry_run=dry_run)

    def _read(self, staging: Staging, contents: Contents) -> None:
        counted = self.report.on_progress("Reading", None)
        readings = [(document, reader.NAME, reader.read) for document, reader in contents.readable]
        for document, name, read in [
            *readings,
            *((each, edited_markdown.NAME, self._compared) for each in contents.copies),
        ]:
            self.report.formats += [name] * (name not in self.report.formats)
            try:
                for found in read(document):
                    counted()
                    if isinstance(found, Remark):
                        self.report.remark(document.path, found)
                    else:
                        staging.add(found, self._target(found.pile), str(document.path), name)
            except UnreadableError as error:
                self.report.remark(document.path, Remark(0, str(error)))
        self.report.notes += [TWICE] * (instructions.NAME in self.report.formats)

    def _compared(self, document: Document) -> Iterator[Found | Remark]:
        comparison = Comparison(document, self._target(""), self.report, self.actor)
        for each in edited_markdown.read(document):
            if not isinstance(each, Marked):
                yield each
            elif edit := comparison.edit_in(each):
                self._edits.append(edit)

    def _target(self, pile: str) -> Project:
        if pile not in self._targets:
            may_choose = not self.is_named and pile not in ("", PERSONAL)
            namesake = (
                Project.objects.visible_to(self.actor).filter(key=names.key(pile)).first() if may_choose else None
            )
            if not (project := namesake or self.project):
                raise projects.not_found("", actor=self.actor)
            self._targets[pile] = project
        return self._targets[pile]

    def _queue(self, staging: Staging, project: Project, pile: str, kinds: dict[str, int], source_name: str) -> None:
        """The entries first, in short transactions. Until the item is there they are nobody's, and show nowhere."""
        what = f"{self.options.origin or ', '.join(self.report.formats)} ({source_name})"
        what += " that may be personal" if pile == PERSONAL else f", under {pile}" * bool(pile)
        item = Item(project=project, kind=ItemKind.IMPORT, payload={"kinds": kinds})
        item.payload |= {"follows": sorted(earlier)} if (earlier := staging.follows[project.pk, pile]) else {}
        item.summary, item.fold = (
            limits.one_line(secrets.without(what.encode(errors="replace").decode().replace("\0", "")), 300),
            item.uuid.hex,
        )
        item.details = limits.shorten("\n".join(self.report.skipped()), limits.DETAILS)
        item.group = self.group * (pile != PERSONAL)
        staged, counted = staging.entries(project.pk, pile), self.report.on_progress("Queueing", sum(kinds.values()))
        pattern = ImportEntry(batch=item.uuid, project_id=project.pk)
        # Counted up from a random one, so that a chunk touches a few pages of each index on them, not one for each row.
        uuids = (UUID(int=number) for number in count(uuid4().int >> 32 << 32))
        try:
            while chunk := list(islice(staged, ENTRIES_AT_ONCE)):
                bulk.insert([bulk.like(pattern, record=next(uuids), **entry._asdict()) for entry in chunk])
                for _ in range(sum(not entry.is_link for entry in chunk)):
                    counted()
            self._note(queue.put(item, actor=self.actor))
        except (Refusal, KeyboardInterrupt):
            batches.entries(item).delete()
            raise

    def _propose_rule(self, project: Project, text: str, *, dry_run: bool) -> None:
        """Each is a question of its own. One that is too long, or too many, still comes in as a learning."""
        try:
            if dry_run:
                if not rules.existing(project, rules.clean(text)):
                    self._would_propose(project)
            elif isinstance(asked := intake.add_rule(project, text, actor=self.actor), Queued):
                self.report.rules += 1
                self._note(asked)
        except Refusal:
            self._note_no_rule()

    def _would_propose(self, project: Project) -> None:
        self._previewed_rules[project.pk] += 1
        if self._previewed_rules[project.pk] > MOST_FROM_ONE:
            self._note_no_rule()
        else:
            self.report.rules += 1

    def _note_no_rule(self) -> None:
        self.report.notes += [NO_RULE] * (NO_RULE not in self.report.notes)

    def _note(self, queued: Queued) -> None:
        self.report.items.append(queued.item)
        self.report.receipt = self.report.receipt or queued.receipt
