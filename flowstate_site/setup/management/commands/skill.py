from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, private_files
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.lib.subcommands import Subcommands
from flowstate_site.setup import skill

DEFAULT_NAME = "flowstate-skill.zip"


class Command(base_command.Command):
    help = (
        "Pack or print the Agent Skill. It teaches an AI when to use FlowState, and `flowstate setup` installs it for "
        "most apps."
    )
    group = Group.START

    def add_arguments(self, parser: CommandParser) -> None:
        subcommands = Subcommands(parser)
        pack = subcommands.add("zip", self.pack, "Pack the skill for an app that takes an upload.")
        pack.add_argument("--out", default=DEFAULT_NAME, metavar="FILE", help=f"default: {DEFAULT_NAME}")
        subcommands.add("show", self.show, "Print the skill.")

    def show(self, **flags: Any) -> None:
        self.stdout.write(skill.SOURCE.read_text(encoding="utf-8"))

    def pack(self, *, out: str, **flags: Any) -> None:
        path = Path(out, DEFAULT_NAME) if Path(out).is_dir() else Path(out)
        content = skill.packed()
        try:
            if path.exists() and path.name != DEFAULT_NAME and path.read_bytes() != content:
                raise Refusal("bad_request", f"{path} is there already.", "Delete it, or name another file.")
            private_files.write(path.absolute(), content)
        except OSError as error:
            raise Refusal(
                "bad_request", f"Cannot write {path}: {error.strerror}.", "Give --out another place."
            ) from error
        self.say(f"Wrote {path.absolute()}. Upload it in your app's settings for skills.")
