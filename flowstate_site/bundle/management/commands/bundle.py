import hashlib
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.bundle import packing
from flowstate_site.lib import base_command, github, private_files
from flowstate_site.lib.control import SOURCE_ROOT
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.updates import installation


class Command(base_command.Command):
    help = "Build the extension for Claude Desktop. It packs this clone's last commit into one .mcpb file."
    group = Group.START
    notes = """
    The file is an [MCPB](https://github.com/modelcontextprotocol/mcpb) 0.4 bundle, whose locked packages the app
    installs with its own uv. The same commit and origin give the same bytes, so anyone can check a published file by
    building it again.

    If another app is already connected to a FlowState, the extension runs that one. If Claude Desktop itself is, the
    extension offers no tools. With the Microsoft Store's build of the app, the desktop shortcut may not work.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        about = "default: dist/flowstate-VERSION.mcpb in the clone"
        parser.add_argument("file", nargs="?", type=base_command.path, help=about)

    def handle(self, *args: Any, file: Path | None, **flags: Any) -> None:
        if not (SOURCE_ROOT / ".git").exists():
            raise Refusal("bad_request", "A bundle is built from a clone.", "Clone FlowState, and run it there.")
        if file and file.suffix != ".mcpb":
            raise Refusal("bad_request", "Claude Desktop knows a bundle by its ending.", "End the name with .mcpb.")
        # Only a name at GitHub is passed on. Any other address may be a private path, or hold a login.
        source = installation.origin()
        repository = github.repository_name(source.address) if source else ""
        bundle = packing.pack(repository)
        file = file or SOURCE_ROOT / "dist" / f"flowstate-{bundle.version}.mcpb"
        try:
            private_files.write(file, bundle.content)
            file.chmod(0o644)  # It is made to be handed out.
        except OSError as error:
            raise Refusal("bad_request", f"Cannot write {file}: {error.strerror}.", "Name another file.") from error
        if packing.has_uncommitted_changes():
            self.warn("what you have not committed is not in the bundle.")
        self.say(
            f"Wrote {file} ({len(bundle.content) / 1e6:.1f} MB).",
            f"SHA-256: {hashlib.sha256(bundle.content).hexdigest()}",
            f"It asks {repository} at GitHub for newer releases." if repository else "It looks for no newer release.",
        )
