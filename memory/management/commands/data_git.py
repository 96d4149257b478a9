from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, console, terminal
from flowstate_site.lib.db import locks
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from identity import command_line
from memory.backups import data_git
from memory.export import readable_copy
from memory.management import base
from memory.text import secrets


class Command(base.Command):
    help = "Keep a git history of the projects as Markdown. Their attached files are in it, and the database never is."
    group = Group.SAFETY
    notes = """
        The repository is `backups/data-git/`, with each computer's projects under `export/COMPUTER/` and its attached
        files under `projects/COMPUTER/`. What it pushes is not encrypted. A remote at GitHub is checked to be private
        before each push. To be rid of the history, delete the folder and the remote.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser, default="status")
        subcommands.add("status", self.status, "Show the repository, its remote and what is not committed yet.")
        subcommands.add("init", self.init, "Make the repository.")
        subcommands.add("history", self.history, "List the latest commits.")
        sync = subcommands.add("sync", self.sync, "Commit the projects and, if there is a remote, pull and push.")
        sync.add_argument("-m", "--message", default="Sync", metavar="TEXT", help="the commit's message")
        remote = subcommands.add("remote", self.remote, "Set the remote that `sync` pushes to.")
        clone = subcommands.add("clone", self.clone, "Set the remote, and pull from it. The memory is not changed.")
        for subparser in (remote, clone):
            subparser.add_argument("url", metavar="URL")
            subparser.add_argument(
                "--unchecked",
                action="store_true",
                help="allow a remote outside GitHub, which cannot be checked to be private",
            )

    def handle(self, *args: Any, **flags: Any) -> None:
        try:
            with locks.process_lock("data-git"):
                super().handle(*args, **flags)
        except OSError as error:
            raise Refusal("backup_failed", f"data-git failed: {error}.", "Check the room on the disk.") from error

    def status(self, **flags: Any) -> None:
        if not data_git.exists():
            self.say("data-git is not set up. `flowstate data-git init` does that.")
            return
        status = readable_copy.status()
        self.say(
            f"Repository: {data_git.folder()}",
            f"Remote: {status['remote_url'] or 'none'}",
            f"Changes to the memory since the last commit: {status['pending_changes']:,}",
            *(f"Last commit: {commit.date} {commit.message}" for commit in data_git.history(1)),
        )

    def init(self, **flags: Any) -> None:
        data_git.init()
        self.say(f"The repository is {data_git.folder()}. `flowstate data-git sync` makes a commit.")

    def history(self, **flags: Any) -> None:
        rows = [(commit.full_hash[:7], commit.date, commit.message) for commit in data_git.history(20)]
        self.print_table(["Commit", "Date", "Message"], rows, if_empty="There is no commit yet.")

    def remote(self, *, url: str, unchecked: bool, **flags: Any) -> None:
        command_line.owner("data-git")
        if not url:
            raise Refusal("bad_request", "URL is empty.", "Name the remote.")
        if base_command.path(url).exists():
            url = str(base_command.path(url))  # Git would look for it from its own folder.
        data_git.check_remote(url, unchecked=unchecked)
        console.confirm(terminal.escape(f"Each sync will send your projects to {url}, unencrypted. Use it?"))
        data_git.set_remote(url)
        self.say("The remote is set.")

    def clone(self, **flags: Any) -> None:
        self.remote(**flags)
        self.say(
            f"It is in {data_git.folder()}." if data_git.pull() else "The remote has nothing new.",
            "Your memory is unchanged. To move a whole memory, use `flowstate offsite` or `flowstate export`.",
        )

    def sync(self, *, message: str, **flags: Any) -> None:
        actor = command_line.owner("data-git")
        remote = data_git.remote()
        if not data_git.exists():
            raise Refusal("bad_request", "data-git is not set up.", "Run `flowstate data-git init`.")
        secrets.check("--message", message)
        push = f", and push them to {remote}" if remote else ""
        console.confirm(terminal.escape(f"Commit your projects{push}?"))
        self.say(
            "Committed." if readable_copy.commit(message.strip() or "Sync", actor) else "Nothing has changed here."
        )
        if remote:
            if data_git.pull():
                self.say(f"Brought in what was pushed from elsewhere, to {data_git.folder()}.")
            data_git.push()
            self.say("Pushed.")
