from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib.help_groups import Group
from flowstate_site.management.counted import CountedCommand
from flowstate_site.mcp.wording import rows
from flowstate_site.mcp.wording.answers import Row
from memory.management import everyday
from memory.management.everyday import READ_ONLY_ACTOR
from memory.models import Kind, Reason
from memory.text.limits import one_line


class Command(CountedCommand):
    help = "List a project's open todos, most pressing first."
    group = Group.MEMORY
    notes = """
    An app on HTTP that vanishes keeps its claims until they run out. If it reconnects with the same name, sign-in and
    computer, it can take one back with `renew`.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        self.add_project_argument(parser)
        parser.add_argument("--all", dest="closed_too", action="store_true", help="done and cancelled ones too")
        parser.add_argument("--limit", type=everyday.row_limit, default=100, help="default: 100")

    def handle(self, *args: Any, closed_too: bool, limit: int, as_json: bool, **flags: Any) -> None:
        project = self.project_to_read(flags)
        todos = project.records.filter(kind=Kind.TODO)
        if not closed_too:
            todos = todos.open()
        shown = list(todos.for_display().in_work_order()[:limit])
        total = todos.count()
        standing = rows.claims_and_links(shown, READ_ONLY_ACTOR)
        listed = [rows.record_unshortened(todo) | standing[todo.pk] for todo in shown]
        self.count_as(Reason.READ, project, [todo.reference for todo in shown])
        if as_json:
            self.print_json({"project": project.name, "items": listed, "count": len(listed), "total": total})
        elif listed:
            headings = ["Id", "Priority", "Status", "Due", "Summary", "Note"]
            self.print_table(headings, [self.table_row(todo) for todo in listed])
            self.say_if_limited(len(listed), total)
        else:
            self.say(f"{project.name} has no {'' if closed_too else 'open '}todos.")

    def table_row(self, todo: Row) -> list[object]:
        blockers = todo.get("blocked_by")
        note = f"waits for {', '.join(blockers)}" if isinstance(blockers, list) else ""
        facts = [todo.get(name) for name in ("id", "priority", "status", "due_date")]
        return [*facts, one_line(str(todo["summary"]), everyday.SUMMARY_WIDTH), todo.get("claim", note)]
