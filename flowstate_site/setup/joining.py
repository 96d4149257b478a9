"""Having this computer's apps use a team's server."""

import getpass
import sys
from contextlib import suppress
from typing import NamedTuple

from flowstate_site.client.team.server import Server
from flowstate_site.lib import console, private_files
from flowstate_site.lib.refusal import Refusal


class Member(NamedTuple):
    server: Server
    name: str
    is_new: bool = False


def member_of(url: str) -> Member:
    """Asks for a key, unless the one that is kept still works. It saves nothing."""
    try:
        return _tried(Server.joined(url))
    except Refusal as refusal:
        if refusal.code not in ("unauthorized", "credential_unavailable"):
            raise
    if not (key := _ask_for_key(url)).isascii() or len(key.split()) != 1:
        message = f"{url} needs your key: one word, which `flowstate keys add --name NAME` prints there."
        raise Refusal("bad_request", message, "Type it when asked, or pipe it in. Nothing was changed.")
    return _tried(Server(url, key))._replace(is_new=True)


def _tried(server: Server) -> Member:
    return Member(server, str(server.ask("hello").get("name") or "the shared token"))


def _ask_for_key(url: str) -> str:
    """Never as an argument, which would stay in the shell's history."""
    with suppress(EOFError, UnicodeError):
        if console.is_real():
            return getpass.getpass(f"For {url}, your key: ").strip()
        if sys.stdin and not sys.stdin.isatty():
            return private_files.decode(sys.stdin.buffer.read(1_000)).strip()
    return ""
