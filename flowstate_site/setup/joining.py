"""Having this computer's apps use a team's server."""

import getpass
import sys
from contextlib import suppress
from typing import NamedTuple

from flowstate_site.client.team.server import Server
from flowstate_site.lib import console, decoding
from flowstate_site.lib.refusal import Refusal


class Member(NamedTuple):
    server: Server
    name: str
    is_new: bool = False


def member_of(url: str) -> Member:
    """Sign in to the team, asking for a key unless the stored one still works. Nothing is saved."""
    try:
        return _sign_in(Server.joined(url))
    except Refusal as refusal:
        if refusal.code not in ("unauthorized", "credential_unavailable"):
            raise
    key = _ask_for_key(url)
    if not key.isascii() or len(key.split()) != 1:
        message = f"{url} needs your key: one word, which `flowstate keys add --name NAME` prints there."
        raise Refusal("bad_request", message, "Type it when asked, or pipe it in. Nothing was changed.")
    return _sign_in(Server(url, key))._replace(is_new=True)


def _sign_in(server: Server) -> Member:
    return Member(server, str(server.ask("hello").get("name") or "the shared token"))


def _ask_for_key(url: str) -> str:
    """Read the key from the terminal or a pipe. As an argument, it would stay in the shell's history."""
    with suppress(EOFError, UnicodeError):
        if console.is_interactive():
            return getpass.getpass(f"For {url}, your key: ").strip()
        if sys.stdin and not sys.stdin.isatty():
            return decoding.decode_unicode(sys.stdin.buffer.read(1_000)).strip()
    return ""
