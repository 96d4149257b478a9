from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, private_files
from flowstate_site.lib.refusal import Refusal
from flowstate_site.setup import skill

USUAL_NAME = "flowstate-skill.zip"


class Command(base_command.Command):
    help = "The Agent Skill, which teaches an AI when to use FlowState. `flowstate setup` installs it for most apps."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "action", choices=["zip", "show"], help="zip: pack it for an app that takes an upload. show: print it."
        )
        parser.add_argument("--out", default=USUAL_NAME, metavar="FILE", help=f"default: {USUAL_NAME}")

    def handle(self, *args: Any, action: str, out: str, **options: Any) -> None:
        if action == "show":
            self.stdout.write(skill.SOURCE.read_text(encoding="utf-8"))
            return
        path, content = Path(out, USUAL_NAME) if Path(out).is_dir() else Path(out), skill.packed()
        try:
            if path.exists() and path.name != USUAL_NAME and path.read_bytes() != content:
                raise Refusal("bad_request", f"{path} is there already.", "Delete it, or name another file.")
            private_files.write(path.absolute(), content)
        except OSError as error:
            raise Refusal(
                "bad_request", f"Cannot write {path}: {error.strerror}.", "Give --out another place."
            ) from error
        self.say(f"Wrote {path.absolute()}. Upload it in your app's settings for skills.")
