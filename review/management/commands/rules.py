from datetime import datetime
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from flowstate_site.lib import console, home
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from identity import command_line
from memory.db import guard_file, seat
from memory.guards import published
from memory.guards.guard import NO_GUARD, Guard
from memory.management import base
from memory.models import Project, Rule
from memory.recall import lookup
from memory.work import guard_gaps, guard_trials, rules
from review import cleanup


class Command(base.Command):
    help = "List, add or remove hard rules, and the guards that enforce them. A change needs your y in a real terminal."
    group = Group.REVIEW
    notes = """
    A rule can block 20 commands and paths. A guard has no exceptions, so you cannot block a command and allow one form
    of it. It does not see into scripts, aliases or `ssh`.

    | `--block-command` | Also stops | Lets through |
    |---|---|---|
    | `git push --force` | `git -C web push -f` | `--force-with-lease`, `--dry-run` |
    | `git push --force*` | `git push --force-with-lease` | |
    | `pnpm dev` | `pnpm run dev` | `pnpm build --mode dev` |
    | `python` | `python3`, `.venv/bin/python` | `uv run python` |
    | `git stash` | `git stash pop` | `git stash list` |
    | `psql "*DROP TABLE*"` | `psql -c "DROP TABLE users"` | SQL in lower case, or in a file |

    | `--block-path` | Stops changes to |
    |---|---|
    | `migrations/000*` | Such files in any folder |
    | `./Makefile` | That file at the top of the repository |
    | `vendor` | Each file or folder of that name, and all in it |
    | `docs/**/*.pdf` | Such files at any depth. `*` and `?` stay within one name |
    | `~/.ssh` | That full path |

    Removing a folder with a guarded file in it is stopped too. Files in folders that tools fill, such as `node_modules`
    or `.git`, count only if the guard names that folder.

    If the hook cannot read the guards, it lets the call through, and `doctor` and the next brief say so. On a team,
    guards are set on the server, and the last ones that were fetched hold while it is away.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", help="its name or id. Everywhere's rules hold in every project")
        subcommands = Subcommands(parser, default="list")
        subcommands.add("list", self.list_rules, "List the rules in force.")
        add = subcommands.add("add", self.add, "Add a rule to a project.")
        add.add_argument("text", metavar="TEXT")
        remove = subcommands.add("remove", self.remove, "Remove a rule.")
        confirm = subcommands.add("confirm", self.confirm, "Make yours a rule that an app added in an older FlowState.")
        guard = subcommands.add("guard", self.guard, "Have a rule block more commands or paths.")
        unguard = subcommands.add("unguard", self.unguard, "Take these commands and paths off a rule, or else all.")
        lift = subcommands.add("lift", self.lift, "Let through for an hour what a rule blocks.")
        lift.add_argument("--end", action="store_true", help="block it again now")
        trial = subcommands.add("try", self.try_out, "Say whether a guard would stop a command here. Nothing is run.")
        trial.add_argument("line", nargs="?", default="", metavar="COMMAND", help="the whole line, in quotes")
        trial.add_argument("--path", default="", metavar="FILE", help="try an edit of this file")
        for subparser in (remove, confirm, guard, unguard, lift):
            subparser.add_argument("rule_id", type=base.number, metavar="ID")
        for subparser in (add, guard, unguard):
            repeated: dict[str, Any] = {"action": "append", "default": []}
            about = 'such as "git push --force". It may be repeated'
            subparser.add_argument("--block-command", metavar="COMMAND", help=about, **repeated)
            about = 'such as "migrations/000*". It may be repeated'
            subparser.add_argument("--block-path", metavar="PATH", help=about, **repeated)

    def handle(self, *args: Any, project: str | None, **flags: Any) -> None:
        super().handle(*args, project=self.find_optional_project(project, command_line.actor("rules")), **flags)

    def list_rules(self, *, project: Project | None, **flags: Any) -> None:
        found = project.rules.in_force() if project else Rule.objects.in_force()
        rows = []
        for rule in found.select_related("project").order_by("project", "pk"):
            set_by = "you" if rule.confirmed_by_id else "an app, unconfirmed"
            rows.append((f"R{rule.pk}", rule.project.name, set_by, rule.text))
            below = [f"blocks the command: {command}" for command in rule.guard.commands]
            below += [f"blocks changes to: {path}" for path in rule.guard.paths]
            if rule.lifted_until and rule.is_lifted:
                below.append(f"lifted until {_clock(rule.lifted_until)}")
            rows += [(" ", " ", " ", f"  {line}") for line in below]
        self.print_table(["Id", "Project", "Set by", "Rule"], rows, if_empty="No hard rules.")

    def add(self, *, project: Project | None, text: str, **flags: Any) -> None:
        owner = command_line.owner("rules.add")
        if project is None:
            raise Refusal("project_required", "No project was named.", "Add --project NAME, or --project Everywhere.")
        text, guard = rules.clean(text), _guard_in(flags)
        if existing := rules.existing(project, text):
            self.say(f"{project.name} has that rule: R{existing.pk}.")
            if guard:
                self.guard(project=project, rule_id=existing.pk, **flags)
            return
        rules.check_room(project, text)
        self.say(f"New hard rule for {project.name}: {text}")
        self.say_each("Stops", guard)
        console.confirm("Add it?")
        self.say(f"R{rules.add(project, text, guard, actor=owner).row.pk} is in force.")
        if guard:
            self.check_is_enforced(project)

    def guard(self, *, project: Project | None, rule_id: int, **flags: Any) -> None:
        owner = command_line.owner("rules.guard")
        rule, given = lookup.one(Rule, project, rule_id, owner), _guard_in(flags)
        if not given:
            raise Refusal("bad_request", "Nothing to block was named.", "Add --block-command or --block-path.")
        if rule.removed_at:
            raise Refusal("bad_request", f"R{rule.pk} is removed.", "Add it anew with `flowstate rules add`.")
        if not (new := given.minus(rule.guard)):
            self.say(f"R{rule.pk} blocks that already.")
            self.check_is_enforced(rule.project)
            return
        rules.clean_guard(rule.guard.plus(new))
        self.ask_about(rule, "Add this guard?", "Stops", new)
        rules.add(rule.project, rule.text, new, actor=owner)
        self.say(f"R{rule.pk} blocks that now.")
        self.check_is_enforced(rule.project)

    def unguard(self, *, project: Project | None, rule_id: int, **flags: Any) -> None:
        owner = command_line.owner("rules.unguard")
        rule = lookup.one(Rule, project, rule_id, owner)
        rules.check_is_guarded(rule)
        going = _guard_in(flags) or rule.guard
        if going.minus(rule.guard):
            raise Refusal("bad_request", f"R{rule.pk} does not block that.", "`flowstate rules` lists the guards.")
        self.ask_about(rule, "Take that off? The rule stays.", "No longer stops", going)
        rules.unguard(rule, going, actor=owner)
        _check_is_loosened()
        self.say(f"R{rule.pk} no longer blocks that.")

    def lift(self, *, project: Project | None, rule_id: int, end: bool, **flags: Any) -> None:
        owner = command_line.owner("rules.lift")
        rule = lookup.one(Rule, project, rule_id, owner)
        rules.check_is_guarded(rule)
        if end:
            rules.end_lift(rule, actor=owner)
            _check_is_published()
            self.say(f"The guard of R{rule.pk} holds.")
            return
        where = "" if seat.current() is None else ", on all your computers"
        self.ask_about(rule, f"Lift its guard for an hour{where}?", "Lets through", rule.guard)
        until = rules.lift_guard(rule, actor=owner).row.lifted_until
        assert until
        _check_is_loosened()
        self.say(f"The guard of R{rule.pk} is lifted until {_clock(until)}.")

    def try_out(self, *, project: Project | None, line: str, path: str, **flags: Any) -> None:
        if not (line or path):
            raise Refusal("bad_request", "Nothing to try was named.", "Give a command in quotes, or --path FILE.")
        if project:
            found = guard_trials.in_project(line, path, project, actor=command_line.actor("rules.try"))
        else:
            found = guard_trials.in_folder(line, path, home.working_folder())
        for match in found:
            self.say(f"{match.outcome} R{match.rule.number}: {match.rule.text}", f"  It blocks {match.forbidden}.")
        if found:
            self.say(*(guard_gaps.of(project) if project else guard_gaps.of_this_computer()))
        else:
            self.say(f"No guard would stop that in {project.name if project else 'this folder'}.")

    def remove(self, *, project: Project | None, rule_id: int, **flags: Any) -> None:
        owner = command_line.owner("rules.remove")
        rule = lookup.one(Rule, project, rule_id, owner)
        if rule.removed_at:
            _check_is_loosened()
            self.say(f"R{rule.pk} is already removed.")
            return
        self.ask_about(rule, "Remove it?", "No longer stops", rule.guard)
        rules.remove(rule, actor=owner)
        cleanup.withdraw_moot()
        _check_is_loosened()
        self.say(f"R{rule.pk} is removed.")

    def confirm(self, *, project: Project | None, rule_id: int, **flags: Any) -> None:
        owner = command_line.owner("rules.confirm")
        rule = lookup.one(Rule, project, rule_id, owner)
        if rule.removed_at or rule.confirmed_by_id:
            self.say(f"R{rule.pk} is already {'removed' if rule.removed_at else 'yours'}.")
            return
        self.ask_about(rule, "Make it your own?")
        rules.confirm(rule, actor=owner)
        self.say(f"R{rule.pk} is yours.")

    def ask_about(self, rule: Rule, question: str, verb: str = "", guard: Guard = NO_GUARD) -> None:
        self.say(f"R{rule.pk} of {rule.project.name}: {rule.text}")
        self.say_each(verb, guard)
        console.confirm(question)

    def say_each(self, verb: str, guard: Guard) -> None:
        for words in guard.in_words():
            self.say(f"{verb} {words}.")

    def check_is_enforced(self, project: Project) -> None:
        _check_is_published()
        self.say(*guard_gaps.of(project))


def _check_is_published(otherwise: str = "The guard is saved, but stops nothing yet") -> None:
    """The hook goes by the file, so a change that is only in the database has no effect."""
    if not guard_file.refresh():
        message = f"{otherwise}: {published.folder()} cannot be written."
        raise Refusal("flowstate_unavailable", message, "Mend that, and run `flowstate doctor`.")


def _check_is_loosened() -> None:
    _check_is_published("That is saved, but the calls may still be stopped")


def _guard_in(flags: dict[str, Any]) -> Guard:
    return rules.clean_guard(Guard(tuple(flags["block_command"]), tuple(flags["block_path"])))


def _clock(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%H:%M}"
