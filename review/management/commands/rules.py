from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from identity import command_line
from memory.management import base
from memory.models import Project, Rule
from memory.recall import lookup
from memory.work import rules
from review import cleanup


class Command(base.Command):
    help = "List, add or remove hard rules. A change needs your y in a real terminal."
    group = Group.REVIEW

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--project", help="its name or id. Everywhere's rules hold in every project")
        subcommands = Subcommands(parser, default="list")
        subcommands.add("list", self.list_rules, "List the rules in force.")
        subcommands.add("add", self.add, "Add a rule to a project.").add_argument("text", metavar="TEXT")
        remove = subcommands.add("remove", self.remove, "Remove a rule.")
        confirm = subcommands.add("confirm", self.confirm, "Make yours a rule that an app added in an older FlowState.")
        for subparser in (remove, confirm):
            subparser.add_argument("rule_id", type=base.number, metavar="ID")

    def handle(self, *args: Any, project: str | None, **flags: Any) -> None:
        super().handle(*args, project=self.find_optional_project(project, command_line.actor("rules")), **flags)

    def list_rules(self, *, project: Project | None, **flags: Any) -> None:
        found = project.rules.in_force() if project else Rule.objects.in_force()
        rows = [
            (f"R{rule.pk}", rule.project.name, "you" if rule.confirmed_by_id else "an app, unconfirmed", rule.text)
            for rule in found.select_related("project").order_by("project", "pk")
        ]
        self.print_table(["Id", "Project", "Set by", "Rule"], rows, if_empty="No hard rules.")

    def add(self, *, project: Project | None, text: str, **flags: Any) -> None:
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

    def remove(self, *, project: Project | None, rule_id: int, **flags: Any) -> None:
        owner = command_line.owner("rules.remove")
        rule = lookup.one(Rule, project, rule_id, owner)
        if rule.removed_at:
            self.say(f"R{rule.pk} is already removed.")
            return
        self.ask_about(rule, "Remove it?")
        rules.remove(rule, actor=owner)
        cleanup.withdraw_moot()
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

    def ask_about(self, rule: Rule, question: str) -> None:
        self.say(f"R{rule.pk} of {rule.project.name}: {rule.text}")
        console.confirm(question)
