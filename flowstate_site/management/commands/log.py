import re
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.wording import answers, rows
from memory.management import everyday
from memory.management.base import number
from memory.management.everyday import READ_ONLY_ACTOR
from memory.models import Category, Kind, Source
from memory.models.records import PRIORITIES
from memory.work import ties
from memory.work.records import Draft
from review import descriptions, intake
from review.queue import Queued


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
        result = intake.log(self.find_project(project, actor), draft, actor=actor)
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
        if result.receipt:
            body["receipt"] = answers.receipt_row(result.receipt)
        if as_json:
            self.print_json(body)
        else:
            self.print_lines("\n".join(lines))

    def missing_project(self) -> Refusal:
        tie = ties.locate(self.working_folder(), actor=READ_ONLY_ACTOR)
        hint = f"This folder is {tie.project.name}'s." if tie else "`flowstate projects` lists them."
        return Refusal("project_required", "No project was named, so nothing was saved.", f"Add --project NAME. {hint}")
