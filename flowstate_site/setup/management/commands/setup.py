import shutil
import sysconfig
from argparse import SUPPRESS, BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, console, folder_care, github, home, terminal
from flowstate_site.lib.options import BACKUP_TIME, HOOKS, REMIND, SERVER, SERVER_CA_FILE, UPDATE_CHECK
from flowstate_site.lib.private_files import expanded
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system import launching
from flowstate_site.lib.system.outcomes import Outcome, Verb, describe
from flowstate_site.setup import clients, doctor, entries, joining, older_databases, plan, skill, trial_start
from flowstate_site.setup.clients import Client
from flowstate_site.setup.doctor import Finding, Level
from memory.backups import nightly
from memory.db import database, offsite_state
from review.imports.flowstate2 import discovery
from review.imports.staging import Options
from review.management import importing

BY_NAME = {client.name: client for client in clients.KNOWN}


class Command(base_command.Command):
    help = (
        "Connect your AI apps. Each file is copied before it is changed, and a second run changes nothing. "
        "At a terminal it shows its plan and asks first. --db FILE makes that the database from now on."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add(
            "--clients",
            nargs="+",
            metavar="LIST",
            help=f"auto (the default: those that are installed), all, none, or some of {', '.join(BY_NAME)}",
        )
        add("--config", action="append", default=[], metavar="FILE", help="any other app's file with mcpServers")
        add("--server", metavar="URL", help="have the apps use a team's server. It asks for your key. `none` leaves it")
        add("--server-ca-file", metavar="FILE", help="if that server's certificate is from your own authority")
        add("--python", metavar="PATH", help="the Python that apps start FlowState with (default: this one)")
        add(
            "--hooks",
            action=BooleanOptionalAction,
            help="the hooks that deliver the brief (default: yes, or as before)",
        )
        add("--remind", action=BooleanOptionalAction, help="have the hook mention commits that nobody logged")
        either = parser.add_mutually_exclusive_group()
        either.add_argument(
            "--install-skill", dest="skill", action="store_true", default=None, help="install the Agent Skill"
        )
        either.add_argument(
            "--no-skill", dest="skill", action="store_false", default=None, help="do not, and do not ask"
        )
        add(
            "--schedule-backups", action=BooleanOptionalAction, help="back up at night too (default: ask, or as before)"
        )
        add("--backup-time", metavar="HH:MM", help="when (default: 02:30)")
        either = parser.add_mutually_exclusive_group()
        either.add_argument("--offsite-github", default="", metavar="OWNER/NAME", help="push each, encrypted, there")
        either.add_argument("--no-offsite", action="store_true", help="do not ask about that")
        add("--verify", action="store_true", help="then start the server as each app will")
        add("--dry-run", action="store_true", help="only show what would change")
        add("--yes", "-y", action="store_true", help="ask nothing, and take all but the schedule as agreed")
        add("--remove", action="store_true", help="take out what set-up added. Your memory stays")
        add("--skip-install", action="store_true", help=SUPPRESS)  # For scripts from FlowState 2.4.

    def handle(self, *args: Any, dry_run: bool, remove: bool, **flags: Any) -> None:
        may_ask = console.is_real() and not flags["yes"] and not dry_run
        earlier = SERVER.as_set()[0]
        todo = self.removal(flags) if remove else self.connection(flags, may_ask=may_ask)
        former = None if isinstance(todo, plan.Remove) or todo.member else self.older_memory(todo)
        brings = bool(former) and (flags["yes"] or (may_ask and console.agrees("Bring it over, whole?")))
        if may_ask and any(outcome.verb.changes for outcome in todo.carry_out(dry_run=True)):
            self.show(todo, dry_run=True)
            console.confirm("Go ahead?")
        failures = int(not self.bring_over(former)) if former and brings and not dry_run else 0
        outcomes = self.show(todo, dry_run=dry_run)
        failures += sum(outcome.verb is Verb.FAILED for outcome in outcomes)
        if dry_run:
            self.stdout.write("\nThis was a dry run: nothing was changed.")
        elif isinstance(todo, plan.Remove):
            self.say(f"Your memory is still in {home.data_folder()}.")
            for folder in sorted(home.data_folder().glob(f"{home.PROFILES}/*")):
                self.say(f"A profile has its own: `flowstate -p {folder.name} setup --remove`.")
        else:
            for warning in folder_care.repair():
                self.stderr.write(terminal.escape(f"flowstate: {warning}"))
            failures += self.verify(todo) if flags["verify"] else 0
            self.say_what_is_next(todo, outcomes, has_moved=SERVER.get_anew() != earlier)
        if former and not brings:
            self.say(f"To bring the older memory over: {discovery.command(former)}")
        if failures:
            raise Refusal("bad_request", "Not everything could be done.", "Mend what is named above, and run it again.")

    def connection(self, flags: dict[str, Any], *, may_ask: bool) -> plan.Connect:
        hooks, remind = (each.get() if flags[each.key] is None else flags[each.key] for each in (HOOKS, REMIND))
        if flags["remind"] and not hooks:
            raise Refusal("bad_request", "--remind needs the hooks.", "Add --hooks.")
        apps, files, launcher = self.apps(flags), self.files(flags), launching.find(flags["python"])
        if not (flags["clients"] or files):
            files = [path for path in clients.own_configs() if path.is_file()]
        member, with_skill = self.member(flags), flags["skill"]
        if with_skill is None:
            with_skill = flags["yes"] or all(map(skill.is_current, skill.folders()))
            if may_ask and not with_skill:
                with_skill = console.agrees("Install the skill that teaches your AI when to use FlowState?")
        if member:
            return plan.Connect(launcher, apps, files, hooks, False, with_skill, member=member)
        return plan.Connect(launcher, apps, files, hooks, remind, with_skill, *self.backups(flags, may_ask=may_ask))

    def member(self, flags: dict[str, Any]) -> joining.Member | None:
        given, trusted = flags["server"], flags["server_ca_file"]
        if not (url := SERVER.get() if given is None else given.lower() != "none" and SERVER.read(given, "--server")):
            return None
        if any(flags[name] for name in ("remind", "schedule_backups", "backup_time", "offsite_github")):
            message = "Backups and the reminder need the memory on this computer, and a team's is on its server."
            raise Refusal("bad_request", message, "Leave those flags out.")
        SERVER_CA_FILE.set_from_flag(trusted and str(home.absolute(trusted)))
        return joining.member_of(url)

    def backups(self, flags: dict[str, Any], *, may_ask: bool) -> tuple[tuple[int, int] | None, str]:
        """Their time if they are to be scheduled, and the repository for the off-site copy."""
        at, repository = nightly.time_from(flags["backup_time"], "--backup-time"), flags["offsite_github"]
        is_wanted = flags["schedule_backups"]
        if is_wanted is None and (repository or flags["backup_time"]):
            is_wanted = True
        elif is_wanted is None and may_ask and not BACKUP_TIME.get():
            is_wanted = console.agrees("It backs up daily while an app is open. Back up every night as well?")
        if is_wanted and may_ask and not (repository or flags["no_offsite"] or offsite_state.is_on()):
            repository = console.ask("For an encrypted copy at GitHub, a private repository's OWNER/NAME (or Enter):")
        if is_wanted is None and BACKUP_TIME.get() and nightly.REGISTRATION.present():
            is_wanted = True  # The job names the database and the Python, and this run may change either.
        return at if is_wanted else None, repository and github.address_of(repository)

    def older_memory(self, todo: plan.Connect) -> Path | None:
        apps = [*clients.KNOWN, *map(clients.of_file, todo.own_configs)]
        if path := discovery.not_brought_over(older_databases.named_by(apps)):
            self.say(f"An older FlowState's memory is in {path}. It is only ever read.")
        return path

    def bring_over(self, path: Path) -> bool:
        """Before any app is connected, which could take the older records' numbers."""
        database.prepare()
        try:
            importing.Command().bring(path, None, Options(), dry_run=False, is_confirmed=True)
        except Refusal as refusal:
            self.stderr.write(terminal.escape(f"flowstate: {refusal} The command is {discovery.command(path)}."))
            return False
        return True

    def removal(self, flags: dict[str, Any]) -> plan.Remove:
        if flags["clients"] in (None, ["auto"], ["all"]) and not flags["config"]:
            return plan.Remove(list(clients.KNOWN), clients.own_configs(), is_complete=True)
        return plan.Remove(self.apps(flags), self.files(flags), is_complete=False)

    def apps(self, flags: dict[str, Any]) -> list[Client]:
        names = " ".join(flags["clients"] or ["none" if flags["config"] else "auto"]).lower().replace(",", " ").split()
        groups = {"auto": [*filter(Client.is_installed, clients.KNOWN)], "all": list(clients.KNOWN), "none": []}
        groups |= {name: [client] for name, client in BY_NAME.items()}
        if unknown := [name for name in names or [""] if name not in groups]:
            raise Refusal("bad_request", f"There is no client {unknown[0]!r}.", f"Choose from {', '.join(groups)}.")
        return [client for client in clients.KNOWN if any(client in groups[name] for name in names)]

    def files(self, flags: dict[str, Any]) -> list[Path]:
        files = [expanded(name).absolute() for name in flags["config"]]
        for path in files:
            if path.is_dir() or not path.parent.is_dir():
                raise Refusal("bad_request", f"{path} is not a file in a folder that exists.", "Check --config.")
        return files

    def show(self, todo: plan.Connect | plan.Remove, *, dry_run: bool) -> list[Outcome]:
        outcomes = []
        for outcome in todo.carry_out(dry_run=dry_run):
            outcomes.append(outcome)
            self.stdout.write("\n".join(describe(outcome, as_plan=dry_run)))
        return outcomes

    def verify(self, todo: plan.Connect) -> int:
        """Returns the number of faults."""
        apps = [*todo.apps, *map(clients.of_file, todo.own_configs)]
        findings = [finding for app in apps for finding in doctor.connection(app)]
        if not findings:
            trial_start.start_server(entries.new_server(todo.launcher))
            findings = [Finding(Level.OK, "Server", "It answers.")]
        self.stdout.write("\n".join(["", *(line for finding in findings for line in doctor.describe(finding, 14))]))
        return sum(finding.level is Level.FAULT for finding in findings)

    def say_what_is_next(self, todo: plan.Connect, outcomes: list[Outcome], *, has_moved: bool) -> None:
        changed = {outcome.path for outcome in outcomes if outcome.verb.changes}
        apps = [app for app in todo.apps if has_moved or changed & {*app.config_files(), app.hooks_file()}]
        lines = [f"Quit and reopen {', '.join(app.title for app in apps)}."] * bool(apps)
        lines += ["Until it is reopened, an app goes on using the former memory."] * has_moved
        lines += [app.hooks.afterwards for app in apps if todo.hooks and app.hooks and app.hooks_file() in changed]
        if apps and todo.hooks and todo.member:
            lines.append("The brief arrives in each repository that is tied to a project there, or is named like one.")
        elif apps and todo.hooks:
            lines.append(
                home.in_this_profile("In each repository, `flowstate projects create NAME .` makes its brief arrive.")
            )
        if not todo.apps and not todo.own_configs:
            lines.append("No app was connected. Name one with --clients, or its file with --config.")
        if Verb.CREATED in (outcome.verb for outcome in outcomes) and UPDATE_CHECK.get():
            lines.append("FlowState looks for a newer release once a day. `flowstate update check off` stops that.")
        if any("`flowstate " in line for line in lines) and not shutil.which("flowstate"):
            lines.append(f"`flowstate` is not on your PATH. It is in {sysconfig.get_path('scripts')}.")
        if lines:
            self.stdout.write("\n".join(["", *filter(None, lines)]))
