"""Importing a source, whatever it turns out to hold. The command, the page and the tool all call this."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.models import Project
from memory.text import secrets
from memory.text.counts import describe_counts
from memory.text.limits import one_line
from review.imports import whole_memory, whole_project
from review.imports.flowstate2 import discovery
from review.imports.proposals import Proposals
from review.imports.recognition import Contents
from review.imports.report import Report, name_files
from review.imports.sources import Source
from review.imports.staging import Options


class Target(NamedTuple):
    project: Project | None
    is_named: bool = True
    """False if the user named no project, and this is the one that the folder is tied to."""


def import_source(
    source: Source,
    contents: Contents,
    target: Target,
    options: Options,
    report: Report,
    *,
    actor: Actor,
    dry_run: bool = False,
    confirm: Callable[[], object] | None = None,
) -> None:
    actor.check_may_write()
    if contents.whole_memories:
        # Take the topmost, and prefer flowstate.db: backups and exports may lie beside and below it.
        document = min(
            contents.whole_memories, key=lambda file: (len(file.path.parts), file.path.name != discovery.FILE)
        )
        whole_memory.import_memory(document, report, actor=actor, dry_run=dry_run, confirm=confirm)
        if len(contents.whole_memories) > 1 or contents.readable or contents.markdown_exports:
            report.add_note(f"Only {document.path} was read. To import another file there, name it.")
        if target.project and target.is_named:
            report.add_note("It brings its own projects, so the one that you named was not used.")
        return
    _describe_files(contents, report)
    if not target.is_named and names_its_project(contents):
        project = whole_project.find_project(contents.markdown_exports[0], target.project, actor=actor, dry_run=dry_run)
        if project and project != target.project:
            report.add_note(f"It goes to the project that it names, {project.name}.")
        target = target._replace(project=project)
    if target.project:
        source.project_names.append(target.project.name)
    proposals = Proposals(target.project, is_named=target.is_named, options=options, report=report, actor=actor)
    proposals.propose(source.name, contents, dry_run=dry_run)


def names_its_project(contents: Contents) -> bool:
    exports = contents.markdown_exports
    return len(exports) == 1 and not contents.readable and whole_project.origin_of(exports[0]) is not None


def _describe_files(contents: Contents, report: Report) -> None:
    """Say which of a folder's files are read, and which are not. A repository may have thousands."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in contents.unread:
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        report.remark_on_files(
            names, f"not read, since {'it' if len(names) == 1 else 'each'}{reason.removeprefix('it')}"
        )
    by_format: dict[str, list[str]] = {}
    for document, reader in contents.readable:
        if not document.is_alone:
            by_format.setdefault(reader.name, []).append(str(document.path))
    for name, paths in by_format.items():
        report.add_note(one_line(secrets.without(f"Read as {name}: {name_files(paths)}."), 500))
    if contents.others:
        report.add_note(f"Other files, which cannot hold memories: {contents.others:,}.")


def headline(report: Report, *, is_direct: bool, dry_run: bool) -> str:
    what = describe_counts(report.new + Counter({"edit": report.edits, "proposed hard rule": report.rules}))
    if not what:
        outcome = "Nothing in it is new"
    elif is_direct:
        outcome = f"Would bring over {what}" if dry_run else f"Brought over {what}"
    else:
        outcome = f"Would queue {what}" if dry_run else f"Queued {what}"
    return f"Read as {', '.join(report.formats)}. {outcome}."


def treat_as_markdown_export(contents: Contents) -> None:
    """Treat the text as a Markdown export, even if it has lost the markers that would show it."""
    contents.markdown_exports += [document for document, _ in contents.readable if document.is_alone]
    contents.readable = []
    if contents.whole_memories or not contents.markdown_exports:
        raise Refusal("unknown_format", "That is no Markdown export.", "`flowstate import` takes the other formats.")
