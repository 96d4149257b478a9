import logging
import re
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.wording import answers, related_decisions, rows
from memory.management import everyday
from memory.management.base import number
from memory.management.everyday import READ_ONLY_ACTOR, SUMMARY_WIDTH
from memory.models import Category, Kind, Project, Record, Source
from memory.models.records import PRIORITIES, short_name
from memory.recall import related
from memory.text.limits import one_line
from memory.work import ties_elsewhere
from memory.work.records import Draft
from review import descriptions, intake
from review.queue import Queued

logger = logging.getLogger(__name__)

# Running the command again with --replaces would save the decision a second time.
HOW_TO_REPLACE = "They stay in force. If this overturns one, ask your AI to mark that, or next time add --replaces ID."


def decision_number(text: str) -> int:
    return number(re.sub(r"(?i)^(?:decision[ :]?|d)(?=#?\d)", "", text))


class Command(everyday.MemoryCommand):
    help = (
        "Save a decision, change, problem, learning or todo. Typed at a real terminal, it counts as your own words. "
        "Otherwise it is an app's."
    )
    group = Group.MEMORY

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("kind", choices=Kind.values)
        parser.add_argument("summary", nargs="+", help="a sentence that stands alone")
        parser.add_argument("--project", help="required: a write never guesses")
        parser.add_argument("--details", default="")
        parser.add_argument("--component", default="")
        about = "of a todo or problem. urgent is the same as high, and normal as medium"
        parser.add_argument("--priority", choices=list(PRIORITIES), default="normal", help=about)
        parser.add_argument("--category", choices=Category.values, default=Category.OTHER, help="of a learning")
        parser.add_argument("--file", dest="files", action="append", default=[], metavar="PATH", help="may be repeated")
        parser.add_argument(
            "--replaces", type=decision_number, metavar="ID", help="the decision that this one overturns"
        )

    def writes(self, flags: dict[str, Any]) -> bool:
        return True

    def handle(self, *args: Any, project: str | None, as_json: bool, **flags: Any) -> None:
        texts = {"summary": " ".join(flags["summary"]), "details": flags["details"], "component": flags["component"]}
        texts = {name: text.strip() for name, text in texts.items()}
        actor = self.checked_writer("log", files=" ".join(flags["files"]), **texts)
        if project is None:
            raise self.missing_project()
        draft = Draft(
            kind=Kind(flags["kind"]),
            priority=PRIORITIES[flags["priority"]],
            category=Category(flags["category"]),
            files=tuple(flags["files"]),
            replaces=flags["replaces"],
            source=Source.USER_STATED if actor.is_owner else None,
            **texts,
        )
        target = self.find_project(project, actor)
        result = intake.log(target, draft, actor=actor)
        body: answers.Row
        if isinstance(result, Queued):
            body = {"queued_for_review": result.item.pk}
            lines = [f"It waits for review as item #{result.item.pk}."]
        else:
            record = result.written.record
            flagged = result.aftermath.flagged
            body = {
                "logged": record.kind,
                "record": rows.record_unshortened(record),
                "flagged": [item.pk for item in flagged],
            }
            lines = [f"Saved {record.reference} in {record.project.name}."]
            lines += [f"Now waiting: #{item.pk}, {descriptions.title(item)}" for item in flagged]
        if draft.kind == Kind.DECISION and (near := _related(target, draft, result)):
            body["related"] = [related_decisions.row(one) for one in near]
            lines.append("Related decisions:")
            lines += [f"  {short_name(one.kind, one.number)}  {one_line(one.summary, SUMMARY_WIDTH)}" for one in near]
            lines.append(HOW_TO_REPLACE)
        if result.receipt:
            body["receipt"] = answers.receipt_row(result.receipt)
        if as_json:
            self.print_json(body)
        else:
            self.print_lines("\n".join(lines))

    def missing_project(self) -> Refusal:
        tie = ties_elsewhere.locate(self.working_folder(), actor=READ_ONLY_ACTOR)
        hint = f"This folder is {tie.project.name}'s." if tie else "`flowstate projects` lists them."
        return Refusal("project_required", "No project was named, so nothing was saved.", f"Add --project NAME. {hint}")


def _related(project: Project, draft: Draft, result: intake.Logged | Queued) -> list[Record]:
    """Return the decisions nearest to a new one. That is saved by now, so a fault here must not read as a failure."""
    known = [draft.replaces] if draft.replaces else []
    if isinstance(result, intake.Logged):
        known.append(result.written.record.number)
    try:
        return related.decisions(project, draft.summary, draft.details, leaving_out=known)
    except Exception:
        logger.exception("The decision was saved, but its related ones could not be found.")
        return []
