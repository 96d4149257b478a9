"""Importing a source, whatever it turns out to hold. Every door calls this."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.models import Project
from memory.text.counts import counted
from review.imports import whole_memory
from review.imports.found import Remark
from review.imports.proposals import Proposals
from review.imports.recognition import Contents
from review.imports.report import Report
from review.imports.sources import Source
from review.imports.staging import Options


class Target(NamedTuple):
    project: Project | None
    is_named: bool = True
    """False if it is only the folder's."""


def bring(
    source: Source,
    contents: Contents,
    target: Target,
    options: Options,
    report: Report,
    *,
    actor: Actor,
    dry_run: bool = False,
    confirm: Callable[[], object] = tuple,
) -> None:
    actor.check_may_write()
    if contents.whole:
        # Beside an older database lie its backups, its exports and its attachments.
        first, *others = sorted(
            contents.whole, key=lambda each: (len(each.path.parts), each.path.name != "flowstate.db")
        )
        whole_memory.bring(first, report, actor=actor, dry_run=dry_run, confirm=confirm)
        passed_over = len(others) + len(contents.readable) + len(contents.copies)
        report.notes += [f"Only {first.path} was read. To import another file there, name it."] * bool(passed_over)
        report.notes += ["It brings its own projects, so the one that you named was not used."] * bool(
            target.project and target.is_named
        )
        return
    for name, reason in contents.unread:
        report.remark(name, Remark(0, f"not read, since {reason}"))
    report.notes += [f"Other files, which cannot hold memories: {contents.others:,}."] * bool(contents.others)
    Proposals(target.project, is_named=target.is_named, options=options, report=report, actor=actor).bring(
        source.name, contents, dry_run=dry_run
    )


def headline(report: Report, *, is_direct: bool, dry_run: bool) -> str:
    what = counted(report.new + Counter({"edit": report.edits, "proposed hard rule": report.rules}))
    verb = ("Would bring over" if dry_run else "Brought over") if is_direct else "Would queue" if dry_run else "Queued"
    return f"Read as {', '.join(report.formats)}. {f'{verb} {what}' if what else 'Nothing in it is new'}."


def as_markdown_copies(contents: Contents) -> None:
    """For a caller who says that they are exports, which a file that has lost its markers does not show."""
    contents.copies += [document for document, _ in contents.readable if document.is_alone]
    contents.readable = []
    if contents.whole or not contents.copies:
        raise Refusal("unknown_format", "That is no Markdown export.", "`flowstate import` takes the other formats.")
