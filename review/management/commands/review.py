from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console, terminal
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from identity import command_line
from memory.journal.removals import Removal
from memory.models import Kind, Project
from memory.text import times
from memory.text.limits import one_line
from memory.work import sessions
from review import cleanup, descriptions, intake, queue, safeguards, summaries
from review.descriptions import Description
from review.management import base
from review.models import Item, Mode, Route
from review.models.items import ItemQuerySet
from review.policy import Decider

LISTED = 100
LINE = 80


class Command(base.Command):
    help = "See what waits for you, and set the review mode. It also decides the records of a session, one by one."
    group = Group.REVIEW
    is_first_in_group = True
    notes = """
    Where new records wait, so do new words for an old one. A status, priority, claim, link, attempt or solution is
    saved at once in every mode. If an app asks to hold less than a mode that you chose, that request waits for you.

    An item is decided once. If what it asks about has changed since, approving does nothing and names the difference.
    Keeping a summary or approving an import does not make its records your own words, and neither does an answer that
    an app passed on.

    **Who may decide.** Each kind of item can be approved or rejected by these routes, in every review mode:

    | Kind | `chat` | `popup` | `card` | `link` | `page` | `terminal` | `tunnel` | `phone` |
    |---|---|---|---|---|---|---|---|---|
    | `decision`, `change`, `problem`, `learning`, `todo` | yes | yes | yes | yes | yes | yes | yes | yes |
    | `edit`, `handoff` | yes | yes | yes | yes | yes | yes | yes | yes |
    | `import`, `cleanup`, `conflict`, `disagreement`, `merge` | yes | yes | yes | yes | yes | yes | yes | yes |
    | `session_summary` | yes | no | yes | yes | yes | yes | yes | yes |
    | One record of a summary | no | no | yes | no | yes | yes | yes | yes |
    | `replacement`, `outdated` | no | yes | yes | no | yes | yes | yes | yes |
    | `reopen_conflict` | no | no | yes | no | yes | yes | yes | yes |
    | `delete`, `setting` | no | yes | no | no | yes | yes | yes | yes |
    | `source`, `rule`, `card_offer` | no | no | no | no | yes | yes | yes | yes |

    `chat` is an app that passes your answer on, and `popup` the app's own dialog. `link` is the inbox by the link in
    a brief, and `page` by your own. `tunnel` is the inbox at your public address. Neither `chat` nor `link` decides
    anything that would change or set aside your own words.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", help="its name or id, for the list and the mode")
        subcommands = Subcommands(parser, default="show")
        show = subcommands.add("show", self.show, "List what waits, or show one item whole.")
        show.add_argument("item_id", nargs="?", type=base.number, metavar="ID")
        sums = subcommands.add("summaries", self.list_summaries, "List the session summaries that can still be kept.")
        for subparser in (show, sums):
            subparser.add_argument("--after", type=base.number, default=0, metavar="ID", help="list on from this item")
        records = subcommands.add("records", self.list_records, "List the records of a session's summary.")
        record = subcommands.add("record", self.decide_record, "Decide one record of a session's summary.")
        for subparser in (records, record):
            subparser.add_argument("item_id", type=base.number, metavar="ID", help="the summary's id")
        record.add_argument("name", metavar="TYPE:ID", help="as `review records` shows it")
        record.add_argument("decision", choices=[verb.value for verb in summaries.Verb])
        mode = subcommands.add("mode", self.mode, "Show or set the review mode.")
        mode.add_argument("mode", nargs="?", choices=Mode.values)
        mode.add_argument("--kinds", nargs="+", choices=Kind.values, default=[], help="for the mode `types`")
        mode.add_argument("--clear", action="store_true", help="drop the project's own mode")

    def handle(self, *args: Any, **flags: Any) -> None:
        self.reader = command_line.actor("review")
        super().handle(*args, **flags)

    def show(self, *, item_id: int | None, project: str | None, after: int, **flags: Any) -> None:
        if item_id is None:
            self.list_waiting(project, after)
            return
        item = queue.find(item_id, actor=self.reader)
        self.stdout.write(Description.for_item(item, self.reader).as_text())
        if why := descriptions.why_outdated(item, self.reader):
            self.say(f"Out of date: {why}")

    def list_waiting(self, project_name: str | None, after: int) -> None:
        _catch_up()
        project = self.find_optional_project(project_name, self.reader)
        waiting = Item.objects.waiting_for(self.reader, project)
        if items := _page(waiting, after):
            self.list_items(items[:LISTED])
            next_steps = "flowstate review ID, flowstate approve ID or flowstate reject ID"
            self.say(f"{waiting.count()} waiting. Next: {next_steps}")
            self.say_how_to_go_on("review", waiting, items, project)
        else:
            self.say("Nothing more waits for you." if after else "Nothing waits for you.")
        if folds := summaries.folds(self.reader, project):
            rows = [(one_line(fold.newest.project.name, 24), fold.size, one_line(fold.line, LINE)) for fold in folds]
            self.stdout.write("\n")
            self.print_table(["Project", "Sessions", "The latest"], rows)
            self.say("Their summaries need no answer. To read them: flowstate review summaries")

    def list_summaries(self, *, project: str | None, after: int, **flags: Any) -> None:
        _catch_up()
        scope = self.find_optional_project(project, self.reader)
        pending = Item.objects.summaries_for(self.reader, scope)
        items = _page(pending, after)
        rows = [
            (item.pk, one_line(item.project.name, 24), times.day(item.created_at), one_line(line, LINE))
            for item, line in descriptions.with_headlines(items[:LISTED])
        ]
        self.print_table(["Id", "Project", "Day", "What"], rows, if_empty="There are no session summaries.")
        if items:
            self.say("Each lapses after two weeks, and its records stay. To keep one: flowstate approve ID")
            self.say_how_to_go_on("review summaries", pending, items, scope)

    def say_how_to_go_on(self, command: str, whole: ItemQuerySet, page: list[Item], project: Project | None) -> None:
        scope = f" --project {project.pk}" if project else ""
        if len(page) > LISTED:
            self.say(f"More: flowstate {command} --after {page[LISTED - 1].pk}{scope}")
        for group, count in whole.groups().items():
            self.say(f"{count} together: flowstate approve --group {group}{scope}")

    def list_records(self, *, item_id: int, **flags: Any) -> None:
        item = queue.find(item_id, actor=self.reader)
        summaries.check_is_summary(item)
        rows = []
        for record in summaries.records(item, self.reader):
            verbs = ", ".join(record.verbs) if item.is_pending else ""
            title = one_line(record.row.title, 100) if record.row else ""
            rows.append((record.name, record.state, verbs, title))
        self.print_table(["Record", "State", "You can", "What"], rows, if_empty="It saved no records.")

    def decide_record(self, *, item_id: int, name: str, decision: str, **flags: Any) -> None:
        item = queue.find(item_id, actor=self.reader)
        verb = summaries.Verb(decision)
        owner = command_line.owner("review.record")
        listed = summaries.find(queue.find_pending(item.pk, actor=owner), summaries.clean_name(name), verb, owner)
        if listed.row:
            self.say(f"{listed.row.reference}: {listed.row.title}")
        if listed.row and verb == summaries.Verb.REMOVE and (others := Removal.for_row(listed.row).rows[1:]):
            self.say(f"With it would go: {one_line(', '.join(row.reference for row in others), 300)}")
        console.confirm(f"{verb.capitalize()} {listed.name}?")
        summaries.decide_record(item, listed.name, verb, Decider(owner, Route.TERMINAL))
        self.say(f"Done. Summary #{item.pk} can still be kept or turned down.")

    def mode(self, *, mode: str | None, kinds: list[str], clear: bool, **flags: Any) -> None:
        project = self.find_optional_project(flags["project"], self.reader)
        where = project.name if project else "all projects"
        if kinds and not mode:
            raise Refusal("bad_request", "--kinds goes with a mode.", "Write `flowstate review mode types --kinds …`.")
        if mode or clear:
            new = safeguards.parse_level(Mode(mode) if mode else None, [Kind(kind) for kind in kinds], clear=clear)
            owner = command_line.owner("review.mode")
            console.confirm(terminal.escape(f"Set the review mode of {where} to {str(new) or 'none of its own'}?"))
            intake.set_mode(project, new, actor=owner)
        now = safeguards.in_force(project)
        source = safeguards.describe_source(now.source, project)
        self.say(f"Review mode of {where}: {now.level}{source}. So {Mode(now.level.mode).label}.")


def _catch_up() -> None:
    """Do the jobs that the service does, since none may be running."""
    sessions.sweep()
    summaries.queue_due()
    summaries.lapse_old()
    cleanup.withdraw_moot()


def _page(items: ItemQuerySet, after: int) -> list[Item]:
    """Return one more than is listed, which shows that there is a next page."""
    return list(items.filter(pk__gt=after).for_display().order_by("pk")[: LISTED + 1])
