from argparse import ArgumentTypeError
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import console, home, options, progress, terminal
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from identity import command_line
from memory.chats import consent, forgetting, passages, status
from memory.chats.following import FOLLOWER, ROUND_SECONDS
from memory.management import base
from memory.models import Folder
from memory.text.counts import number_of

MEGABYTE = 1_000_000


def passage_number(text: str) -> int:
    number = passages.number_in(text)
    if number is None:
        raise ArgumentTypeError(f"{terminal.escape(text)!r} is not an id such as chat:12")
    return number


class Command(base.Command):
    help = "Remember your chats in Claude Code, Codex, Gemini CLI and Cursor. Nothing is read until you switch this on."
    group = Group.MEMORY
    notes = """
    Transcripts are read from `~/.claude/projects`, `~/.codex/sessions` and `archived_sessions`, `~/.gemini/tmp` and
    `~/.cursor/projects`. If you move those with `CLAUDE_CONFIG_DIR`, `CODEX_HOME` or `GEMINI_CLI_HOME`, run `chats on`
    again. Switching on again also reads what was said while chats were off.

    The apps change these formats without notice. A line that is not understood is skipped and counted, and `doctor`
    reports it when an app's messages are no longer found. Cursor's reader follows public descriptions, and has not been
    tried with the app.

    A passage is a message, or about 1,000 characters of a long one. Passages are found by words, and not by meaning. A
    prompt brings one only if no record bears on it. A computer that has joined a team keeps no chats.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser, default="status")
        subcommands.add("status", self.status, "Show whether they are on, and how much is kept of each app.")
        on = subcommands.add("on", self.on, "Read past and new chats, in tied folders only. It asks first.")
        on.add_argument("--yes", "-y", action="store_true", help="do not ask: the user has agreed")
        subcommands.add("off", self.off, "Stop reading chats, and hide those that were read.")
        forget = subcommands.add("forget", self.forget, "Remove chats for good, and never read them again.")
        forget.add_argument("passage", nargs="?", type=passage_number, metavar="chat:ID", help="only the chat with it")
        forget.add_argument("--project", help="only that project's (default: all)")
        share = subcommands.add("share", self.share, "Let keys, remote apps and your phone see the chats too.")
        share.add_argument("setting", choices=["on", "off"])

    def status(self, **flags: Any) -> None:
        agreed = consent.current()
        FOLLOWER.catch_up(ROUND_SECONDS)
        if agreed.is_on:
            seen_by = "Keys and remote apps see them too." if agreed.is_shared else "They stay on this computer."
            self.say(f"Chats are on. {seen_by}")
        else:
            self.say(home.in_this_profile("Chats are off. `flowstate chats on` switches them on."))
        apps = status.of_apps()
        rows = [(app.title, app.chats, app.passages, app.last_active, app.unknown_lines) for app in apps]
        if rows:
            self.print_table(["App", "Chats", "Passages", "Newest", "Unknown lines"], rows)
        elif agreed.is_on and Folder.objects.exists():
            self.say("No chat has been found in a tied folder yet.")
        elif agreed.is_on:
            self.say(home.in_this_profile("No folder is tied yet. `flowstate projects create NAME FOLDER` ties one."))
        if FOLLOWER.bytes_behind:
            self.say("There is more to read, which the service does while an app is open.")
        for app in apps:
            if not app.is_understood:
                self.warn(f"The newest chat in {app.title} was not understood. `flowstate update` may mend that.")

    def on(self, *, yes: bool, **flags: Any) -> None:
        if options.SERVER.get():
            message = "Your apps use a team's memory, and chats are kept only beside a memory on this computer."
            raise Refusal("bad_request", message, "Nothing was changed.")
        if not (yes or consent.current().is_on):
            if not console.is_interactive():
                next_step = "Run it in a terminal. An AI asks the user, and adds --yes once they have agreed."
                raise Refusal("user_only", "Chats are read only once the user has agreed to it.", next_step)
            self.say(consent.WHAT_IT_DOES)
            console.confirm("Read your chats?")
        consent.switch_on()
        self.read_all()
        self.status()

    def off(self, **flags: Any) -> None:
        consent.switch_off()
        self.say("Chats are off.")
        if kept := forgetting.amount().chats:
            hidden = f"{number_of(kept, 'chat')} that had been read: hidden, and kept until `flowstate chats forget`."
            self.say(home.in_this_profile(hidden))

    def forget(self, *, passage: int | None, project: str | None, **flags: Any) -> None:
        if passage is not None and project is not None:
            raise Refusal("bad_request", "Name a chat, or give --project.", "One or the other.")
        chosen = self.find_optional_project(project, command_line.owner("chats"))
        uuid = chosen.uuid if chosen else None
        amount = forgetting.amount(uuid, with_passage=passage)
        if passage is not None and not amount.chats:
            raise Refusal("record_not_found", f"There is no chat #{passage}.", "`flowstate search` shows the ids.")
        self.say(f"That is {number_of(amount.chats, 'chat')}, with {number_of(amount.passages, 'passage')}.")
        self.say(forgetting.WHAT_STAYS)
        console.confirm("Forget for good?")
        forgetting.forget(uuid, with_passage=passage)
        forgetting.finish()
        self.say("Forgotten, and never read again.")

    def share(self, *, setting: str, **flags: Any) -> None:
        if setting == "on":
            command_line.owner("chats")
            self.say("Every key, token and remote app would see the chats of the projects that it may read.")
            console.confirm("Share them?")
        consent.share(setting == "on")
        self.say("Keys and remote apps see the chats." if setting == "on" else "Chats stay on this computer.")

    def read_all(self) -> None:
        FOLLOWER.catch_up(ROUND_SECONDS)
        total = FOLLOWER.bytes_behind // MEGABYTE
        with progress.bar("Reading", total, "MB") as bar:
            while FOLLOWER.bytes_behind:
                FOLLOWER.catch_up(ROUND_SECONDS)
                bar.update(total - FOLLOWER.bytes_behind // MEGABYTE - bar.n)
