from argparse import BooleanOptionalAction
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, console, folder_care, github, home
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.options import BACKUP_TIME, HOOKS, RECALL, REMIND, SERVER, SERVER_CA_FILE
from flowstate_site.lib.private_files import expand_user
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.system import launching
from flowstate_site.lib.system.outcomes import Outcome, Verb, describe
from flowstate_site.setup import (
    chats_offer,
    clients,
    doctor,
    entries,
    joining,
    meaning_offer,
    next_steps,
    older_databases,
    on_path,
    plan,
    plugin,
    protected_folders,
    skill,
    trial_start,
)
from flowstate_site.setup.clients import Client
from flowstate_site.setup.findings import Finding, Level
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
    group = Group.START
    is_first_in_group = True
    notes = """
    Away from a terminal it goes ahead without asking. Run it again after you move FlowState or its data. Your choices
    about hooks are kept. `--no-hooks` also switches the guards off.

    The copy of a changed file is `FILE.flowstate-backup-TIME`. A file that cannot be parsed or written, or in which
    another program's server is named `flowstate`, is left alone and reported as `FAILED`. An entry that connects over
    HTTP is never changed. Variables that move an app's folder, such as `CLAUDE_CONFIG_DIR` and `CODEX_HOME`, are
    followed.

    Uninstalling Claude Code's plugin leaves its copy of FlowState in `~/.local/share/flowstate/plugin`, so that your
    other apps go on working. `--install-skill` then gives Claude Code the skill again.
    """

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
        add(
            "--recall",
            action=BooleanOptionalAction,
            help="those for prompts, files, failed commands and subagents (default: yes, or as before)",
        )
        add("--remind", action=BooleanOptionalAction, help="have the hook mention work that nobody logged")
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
        add(
            "--meaning",
            action=BooleanOptionalAction,
            help="download a model of 23 MB and search by meaning too, or stop offering that (default: ask)",
        )
        add(
            "--chats",
            action=BooleanOptionalAction,
            help="read your chats in tied folders, and keep them on this computer (default: ask, or as before)",
        )
        add(
            "--path",
            action=BooleanOptionalAction,
            help="put the `flowstate` command on your PATH, or take it off (default: ask, or as before)",
        )
        add("--verify", action="store_true", help="then start the server as each app will")
        add("--dry-run", action="store_true", help="only show what would change")
        add(
            "--yes",
            "-y",
            action="store_true",
            help="ask nothing, and agree to everything except nightly backups, downloads, reading chats and the PATH",
        )
        add("--remove", action="store_true", help="take out what set-up added. Your memory stays")

    def handle(self, *args: Any, dry_run: bool, remove: bool, **flags: Any) -> None:
        _check_is_not_the_demo()
        may_ask = console.is_interactive() and not flags["yes"] and not dry_run
        former_server = SERVER.as_set().text
        steps = self.plan_removal(flags) if remove else self.plan_connection(flags, may_ask=may_ask)
        older = self.find_older_memory(steps)
        imports_older = older is not None and (
            flags["yes"] or (may_ask and console.ask_yes_no("Bring it over, whole?"))
        )
        if may_ask and any(outcome.verb.changes for outcome in steps.carry_out(dry_run=True)):
            self.carry_out_and_print(steps, dry_run=True)
            console.confirm("Go ahead?")

        is_ok = True
        # Import before connecting, or an app could take the older records' numbers.
        if older and imports_older and not dry_run:
            is_ok = self.import_older_memory(older)
        outcomes = self.carry_out_and_print(steps, dry_run=dry_run)
        if dry_run:
            self.stdout.write("\nThis was a dry run: nothing was changed.")
        elif isinstance(steps, plan.Remove):
            self.say_what_stays()
        else:
            for warning in folder_care.repair():
                self.warn(warning)
            if flags["verify"] and not self.verify(steps):
                is_ok = False
            self.say_what_is_next(steps, outcomes, server_changed=SERVER.get_anew() != former_server)
        if older and not imports_older:
            self.say(f"To bring the older memory over: {discovery.import_command(older)}")
        if not is_ok or any(outcome.verb is Verb.FAILED for outcome in outcomes):
            raise Refusal("bad_request", "Not everything could be done.", "Mend what is named above, and run it again.")

    def plan_connection(self, flags: dict[str, Any], *, may_ask: bool) -> plan.Connect:
        hooks = HOOKS.get() if flags["hooks"] is None else flags["hooks"]
        remind = REMIND.get() if flags["remind"] is None else flags["remind"]
        recall = RECALL.get() if flags["recall"] is None else flags["recall"]
        for flag in ("recall", "remind"):
            if flags[flag] and not hooks:
                raise Refusal("bad_request", f"--{flag} needs the hooks.", "Add --hooks.")
        apps = self.choose_apps(flags)
        files = self.choose_files(flags)
        launcher = launching.find(flags["python"])
        for finding in protected_folders.findings(launcher.python):
            self.warn(f"{finding.text} {finding.fix}")
        if not (flags["clients"] or files):
            files = [path for path in clients.extra_config_files() if path.is_file()]
        member = self.choose_team(flags)
        with_skill = self.choose_skill(flags, may_ask=may_ask)
        with_path = self.choose_path(flags["path"], may_ask=may_ask)
        if member and flags["meaning"]:
            raise Refusal("bad_request", "A team's memory is searched on its server.", "Leave --meaning out.")
        if member and flags["chats"]:
            raise Refusal("bad_request", "Chats are kept only beside a memory on this computer.", "Leave --chats out.")
        common = plan.Connect(
            launcher, apps, files, hooks=hooks, recall=recall, remind=False, with_skill=with_skill, with_path=with_path
        )
        if member:
            return replace(common, member=member)
        backup_time, repository = self.choose_backups(flags, may_ask=may_ask)
        with_meaning = flags["meaning"]
        if with_meaning is None and may_ask and meaning_offer.is_open() and meaning_offer.can_switch_on():
            with_meaning = console.ask_yes_no(meaning_offer.question())
        return replace(
            common,
            remind=remind,
            backup_time=backup_time,
            offsite_repository=repository,
            with_meaning=with_meaning,
            with_chats=chats_offer.ask(apps) if flags["chats"] is None and may_ask else flags["chats"],
        )

    def choose_skill(self, flags: dict[str, Any], *, may_ask: bool) -> bool:
        if flags["skill"] is not None:
            return bool(flags["skill"])
        if flags["yes"] or all(map(skill.is_current, skill.wanted_folders())):
            return True
        return may_ask and console.ask_yes_no("Install the skill that teaches your AI when to use FlowState?")

    def choose_path(self, flag: bool | None, *, may_ask: bool) -> bool | None:
        if flag is not None:
            return flag
        return (may_ask and on_path.is_worth_offering() and console.ask_yes_no(on_path.QUESTION)) or None

    def choose_team(self, flags: dict[str, Any]) -> joining.Member | None:
        """Return the team membership that the apps are to use, or None for the memory on this computer."""
        if flags["server"] is None:
            url = SERVER.get()
        elif flags["server"].lower() == "none":
            return None
        else:
            url = SERVER.read(flags["server"], "--server")
        if not url:
            return None
        if any(flags[name] for name in ("remind", "schedule_backups", "backup_time", "offsite_github")):
            message = "Backups and the reminder need the memory on this computer, and a team's is on its server."
            raise Refusal("bad_request", message, "Leave those flags out.")
        ca_file = flags["server_ca_file"]
        if ca_file:
            ca_file = str(home.absolute(ca_file))
        SERVER_CA_FILE.set_from_flag(ca_file)
        return joining.member_of(url)

    def choose_backups(self, flags: dict[str, Any], *, may_ask: bool) -> tuple[tuple[int, int] | None, str]:
        """Return the time of the nightly backup if it is to be scheduled, and the repository for the off-site copy."""
        time = nightly.parse_time(flags["backup_time"], "--backup-time")
        repository = flags["offsite_github"]
        schedule = flags["schedule_backups"]  # It is None as long as the user has said neither yes nor no.
        if schedule is None and (repository or flags["backup_time"]):
            schedule = True
        elif schedule is None and may_ask and not BACKUP_TIME.get():
            schedule = console.ask_yes_no("It backs up daily while an app is open. Back up every night as well?")
        if schedule and may_ask and not (repository or flags["no_offsite"] or offsite_state.is_on()):
            repository = console.ask("For an encrypted copy at GitHub, a private repository's OWNER/NAME (or Enter):")
        if schedule is None and BACKUP_TIME.get() and nightly.REGISTRATION.present():
            # Register an existing job again: its command line holds the database and the Python, which may change.
            schedule = True
        address = github.address_of(repository) if repository else ""
        return (time if schedule else None), address

    def find_older_memory(self, steps: plan.Connect | plan.Remove) -> Path | None:
        if isinstance(steps, plan.Remove) or steps.member:
            return None
        apps = [*clients.KNOWN, *map(clients.of_file, steps.extra_config_files)]
        if path := discovery.find_unimported(older_databases.named_by(apps)):
            self.say(f"An older FlowState's memory is in {path}. It is only ever read.")
        return path

    def import_older_memory(self, path: Path) -> bool:
        """Import an older FlowState's database, and return whether that worked."""
        database.prepare()
        try:
            importing.Command().import_path(path, None, Options(), dry_run=False, is_confirmed=True)
        except Refusal as refusal:
            self.warn(f"{refusal} The command is {discovery.import_command(path)}.")
            return False
        return True

    def plan_removal(self, flags: dict[str, Any]) -> plan.Remove:
        if flags["clients"] in (None, ["auto"], ["all"]) and not flags["config"]:
            return plan.Remove(list(clients.KNOWN), clients.extra_config_files(), is_complete=True)
        return plan.Remove(self.choose_apps(flags), self.choose_files(flags), is_complete=False)

    def choose_apps(self, flags: dict[str, Any]) -> list[Client]:
        default = "none" if flags["config"] else "auto"
        names = " ".join(flags["clients"] or [default]).lower().replace(",", " ").split()
        groups = {"auto": [*filter(Client.is_installed, clients.KNOWN)], "all": list(clients.KNOWN), "none": []}
        groups |= {name: [client] for name, client in BY_NAME.items()}
        for name in names or [""]:  # An empty --clients is refused like an unknown name.
            if name not in groups:
                raise Refusal("bad_request", f"There is no client {name!r}.", f"Choose from {', '.join(groups)}.")
        return [client for client in clients.KNOWN if any(client in groups[name] for name in names)]

    def choose_files(self, flags: dict[str, Any]) -> list[Path]:
        files = [expand_user(name).absolute() for name in flags["config"]]
        for path in files:
            if path.is_dir() or not path.parent.is_dir():
                raise Refusal("bad_request", f"{path} is not a file in a folder that exists.", "Check --config.")
        return files

    def carry_out_and_print(self, steps: plan.Connect | plan.Remove, *, dry_run: bool) -> list[Outcome]:
        outcomes = []
        for outcome in steps.carry_out(dry_run=dry_run):
            outcomes.append(outcome)
            self.stdout.write("\n".join(describe(outcome, as_plan=dry_run)))
        return outcomes

    def verify(self, steps: plan.Connect) -> bool:
        """Start the server as each app will, and return whether all is well."""
        apps = [*steps.apps, *map(clients.of_file, steps.extra_config_files)]
        findings = [finding for app in apps for finding in doctor.connection(app)]
        if not findings:
            trial_start.start_server(entries.new_server(steps.launcher))
            findings = [Finding(Level.OK, "Server", "It answers.")]
        self.stdout.write(
            "\n".join(["", *(line for finding in findings for line in doctor.describe(finding, width=14))])
        )
        return all(finding.level is not Level.FAULT for finding in findings)

    def say_what_stays(self) -> None:
        self.say(f"Your memory is still in {home.data_folder()}.")
        if plugin.is_enabled():
            self.say("Claude Code's plugin goes on using it, until you uninstall that with /plugin.")
        for folder in sorted(home.data_folder().glob(f"{home.PROFILES}/*")):
            self.say(f"A profile has its own: `flowstate -p {folder.name} setup --remove`.")

    def say_what_is_next(self, steps: plan.Connect, outcomes: list[Outcome], *, server_changed: bool) -> None:
        if lines := next_steps.after(steps, outcomes, server_changed=server_changed):
            self.stdout.write("\n".join(["", *lines]))


def _check_is_not_the_demo() -> None:
    if (home.data_folder() / home.DEMO_MARK).exists():
        message = "That is the demo's data folder, which is deleted when the demo ends. No app was connected to it."
        raise Refusal("bad_request", message, "Run set-up without --home.")
