from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, console, terminal
from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity import command_line
from memory.backups import data_git
from memory.db import database
from memory.export import readable_copy
from memory.text import secrets

ACTIONS = ("status", "init", "history", "remote", "sync", "clone", "migrate")


class Command(base_command.Command):
    help = "Keep a git history of each project as Markdown, with its attached files. The database is never in it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", nargs="?", choices=ACTIONS, default="status")
        parser.add_argument("url", nargs="?", metavar="URL", help="for remote and clone")
        parser.add_argument("--unchecked", action="store_true", help="allow a remote that is not at GitHub")
        parser.add_argument("-m", "--message", default="Sync", metavar="TEXT", help="for sync")

    def handle(self, *args: Any, action: str, url: str | None, **flags: Any) -> None:
        if (action in ("remote", "clone")) != bool(url):
            raise Refusal("bad_request", "`remote` and `clone` take a URL, and no other does.", "Correct that.")
        database.prepare()
        if url and base_command.path(url).exists():
            url = str(base_command.path(url))  # Git would look for it from its own folder.
        try:
            with locks.local_turn("data-git"):
                getattr(self, action)(url=url, **flags)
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
            *(f"Last commit: {each.date} {each.message}" for each in data_git.history(1)),
        )

    def init(self, **flags: Any) -> None:
        data_git.init()
        self.say(f"The repository is {data_git.folder()}. `flowstate data-git sync` makes a commit.")

    def history(self, **flags: Any) -> None:
        rows = [(each.full_hash[:7], each.date, each.message) for each in data_git.history(20)]
        self.stdout.write(terminal.table(["Commit", "Date", "Message"], rows) if rows else "There is no commit yet.")

    def remote(self, *, url: str, unchecked: bool, **flags: Any) -> None:
        command_line.owner("data-git")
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
        actor, remote = command_line.owner("data-git"), data_git.remote()
        if not data_git.exists():
            raise Refusal("bad_request", "data-git is not set up.", "Run `flowstate data-git init`.")
        secrets.check("--message", message)
        console.confirm(terminal.escape(f"Commit your projects{f', and push them to {remote}' * bool(remote)}?"))
        self.say(
            "Committed." if readable_copy.commit(message.strip() or "Sync", actor) else "Nothing has changed here."
        )
        if remote:
            self.say(f"Brought in what was pushed from elsewhere, to {data_git.folder()}." * data_git.pull())
            data_git.push()
            self.say("Pushed.")

    def migrate(self, **flags: Any) -> None:
        self.say("There is nothing to migrate: this repository has never held a database.")
