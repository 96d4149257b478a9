from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console, terminal
from flowstate_site.lib.refusal import Refusal
from identity import command_line
from memory.models import Project, Rule
from memory.recall import lookup
from memory.work import rules
from review import cleanup
from review.management import base


class Command(base.Command):
    help = "List, add or remove hard rules. A change needs your y in a real terminal."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["list", "add", "remove", "confirm"], nargs="?", default="list")
        parser.add_argument("subject", nargs="?", default="", metavar="TEXT|ID", help="add: the rule. Otherwise its id")
        parser.add_argument("--project", help="its name or id. Everywhere's rules hold in every project")

    def handle(self, *args: Any, action: str, subject: str, project: str | None, **options: Any) -> None:
        chosen = self.project(project, command_line.actor("rules"))
        if action == "list":
            self.list_rules(chosen)
        elif action == "add":
            self.add(chosen, subject)
        else:
            self.change(chosen, base.id_of(subject, "the rule"), action)

    def list_rules(self, project: Project | None) -> None:
        found = project.rules.in_force() if project else Rule.objects.in_force()
        rows = [
            (f"R{rule.pk}", rule.project.name, "you" if rule.confirmed_by_id else "an app, unconfirmed", rule.text)
            for rule in found.select_related("project").order_by("project", "pk")
        ]
        self.stdout.write(terminal.table(["Id", "Project", "Set by", "Rule"], rows) if rows else "No hard rules.")

    def add(self, project: Project | None, text: str) -> None:
        owner = command_line.owner("rules.add")
        if project is None:
            raise Refusal("project_required", "No project was named.", "Add --project NAME, or --project Everywhere.")
        text = rules.clean(text)
        if existing := rules.existing(project, text):
            self.say(f"{project.name} has that rule: R{existing.pk}.")
            return
        rules.check_room(project, text)
        self.say(f"New hard rule for {project.name}: {text}")
        console.confirm("Add it?")
        self.say(f"R{rules.add(project, text, actor=owner).row.pk} is in force.")

    def change(self, project: Project | None, rule_id: int, action: str) -> None:
        owner = command_line.owner(f"rules.{action}")
        rule = lookup.one(Rule, project, rule_id, owner)
        if rule.removed_at or (action == "confirm" and rule.confirmed_by_id):
            self.say(f"R{rule.pk} is already {'removed' if rule.removed_at else 'yours'}.")
            return
        self.say(f"R{rule.pk} of {rule.project.name}: {rule.text}")
        if action == "remove":
            console.confirm("Remove it?")
            rules.remove(rule, actor=owner)
            cleanup.withdraw_moot()
        else:
            console.confirm("Make it your own?")
            rules.confirm(rule, actor=owner)
        self.say(f"R{rule.pk} is {'removed' if action == 'remove' else 'yours'}.")
