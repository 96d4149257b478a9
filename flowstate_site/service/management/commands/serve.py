from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection

from flowstate_site.lib import base_command, config, control, home, listeners, options
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal
from flowstate_site.service import startup
from identity import passphrase, signin, tokens
from review.imports.flowstate2 import discovery

FROM_FLAGS: list[options.Option[Any]] = [
    options.PORT,
    options.HOST,
    options.TLS_CERT,
    options.TLS_KEY,
    options.PUBLIC_URL,
    options.PUBLIC_PORT,
    options.ALLOW_MASTER_TOKEN,
    options.PUBLIC_HOST,
    options.TEAM,
    options.TEAM_PAGES,
]
PLAIN_HTTP = (
    "  WARNING:        This is plain HTTP. Anyone on the network can read the keys and every record.\n"
    "                  Use it only on one that you trust, or add --tls-cert and --tls-key."
)


class Command(base_command.Command):
    help = (
        "Run the service in this terminal. It has the pages and MCP over HTTP, takes over from one that an app "
        "started, and stays until it is stopped."
    )
    group = Group.SERVICE
    is_first_in_group = True
    notes = """
        Only `serve` opens a port to the network or a tunnel. A service that an app has started never does, whatever the
        settings say. The network's port has no pages. The public port has only `/mcp`, `/health`, OAuth, pairing and
        the inbox, unless you pass `--team-pages`.

        A caller counts as being on this computer if it connects from loopback and sends no proxy header. If a proxy
        here adds none, switch `lan_proxy` on. Behind a proxy, the rate limits go by the last address in
        `X-Forwarded-For`.

        **Several servers.** A client that speaks an MCP version before 2026-07-28 keeps its session on one server,
        which is why the [nginx configuration](teams.md#the-proxy) sends each key to the same one. If that server goes,
        the client starts a new session on another. Scheduled jobs and backups run once, on whichever server comes
        first. For search by meaning, enable the same model on each. The rate limits are shared, but count in fixed
        minutes, so twice as many requests can pass across the turn of one.

        A computer that has joined a team gets no reminder of unlogged commits, and no check of records against its
        code. If it is switched off in mid-work, its claims last until they run out. An upload on the team's pages may
        have 2 MB.

        **PostgreSQL.** FlowState needs a UTF-8 database that its user owns, and no extension or superuser. It is tested
        with version 15. Each server keeps 13 to 17 connections, and a pooler has to run in session mode. Ids may have
        gaps there, and a phrase is not found past the 255th time that one of its words occurs in a record.
        A search of many projects estimates its `total` once that is over 100,000. FlowState sets `work_mem` to 32 MB,
        which the URL's `options` can override.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--port", help=f"the port for /mcp (default: {options.USUAL_PORT}, or any free one if that is taken)")
        add("--host", help="0.0.0.0, or one of this computer's addresses, opens /mcp to your network")
        add("--tls-cert", metavar="FILE", help="speak HTTPS on that port, with this PEM certificate")
        add("--tls-key", metavar="FILE", help="that certificate's key")
        add("--public-url", metavar="URL", help="the address of your tunnel or proxy. This opens the public port")
        add(
            "--public-port",
            metavar="PORT",
            help=f"the port to lead the tunnel to (default: {options.PUBLIC_PORT.default})",
        )
        add("--public-host", metavar="ADDRESS", help="where the public port listens (default: 127.0.0.1)")
        add("--team", action="store_const", const="on", help="take keys on the public port, so that teammates can join")
        add(
            "--team-pages",
            action="store_const",
            const="on",
            help="let the passphrase open all pages on the public port",
        )
        add(
            "--allow-master-token",
            action="store_const",
            const="on",
            help="take the shared token on the public port too",
        )
        add("--token-file", metavar="FILE", help="take the shared token from this file")
        add("--token-fallback-file", metavar="FILE", help="the same, but only if no token is stored yet")

    def handle(self, *args: Any, **flags: Any) -> None:
        for option in (options.TLS_CERT, options.TLS_KEY):
            if flags[option.key]:
                flags[option.key] = str(home.absolute(flags[option.key]))
        for option in FROM_FLAGS:
            option.set_from_flag(flags[option.key])
        if flags["token_file"]:
            settings.SHARED_TOKEN = self.read_token(flags["token_file"])
        elif flags["token_fallback_file"] and not tokens.exists():
            settings.SHARED_TOKEN = self.read_token(flags["token_fallback_file"])
        tokens.ensure()
        startup.run(automatic=False, on_ready=self.announce)
        self.stdout.write("Stopped.")

    def read_token(self, name: str) -> str:
        path = home.absolute(name)
        if not path.is_file():
            raise Refusal("bad_request", f"There is no file {path}.", "Check the flag that names it.")
        return options.TOKEN.read(config.read_text(path), f"The token in {path}")

    def announce(self, status: control.Message) -> None:
        pages = "switched off by FLOWSTATE_REVIEW_PORT"
        if status["pages"]:
            link = status["pages"] + signin.make_link(for_terminal=self.stdout.isatty())
            pages = f"{link}\n                  (works once; `flowstate review-page` makes another)"
        offer = discovery.offer()
        remote_access = self.describe_remote_access(status)
        connection.close()
        self.stdout.write(
            f"FlowState {settings.VERSION} is running. Ctrl+C stops it.\n\n"
            f"  Your pages:     {pages}\n"
            f"  MCP over HTTP:  {status['address']}/mcp\n"
            f"                  (`flowstate token show` prints its bearer token)\n"
            f"{remote_access}"
            f"  Database:       {options.database_name()}\n"
            f"  Data folder:    {settings.DATA_FOLDER}\n"
        )
        self.say(offer)

    def describe_remote_access(self, status: control.Message) -> str:
        text = ""
        if status["public"]:
            text += f"  Public:         {status['public_url']}/mcp\n"
            text += f"                  (point your tunnel at {status['public']})\n"
            if not passphrase.is_set():
                text += "                  (no app can sign in before `flowstate remote passphrase`)\n"
            if options.ALLOW_MASTER_TOKEN.get():
                text += "  WARNING:        The shared token works from the internet.\n"
        if not listeners.is_loopback(options.HOST.get()):
            text += (
                "  Your network:   Other computers can connect. Give each a key: `flowstate keys add --name NAME`.\n"
            )
            if status["address"].startswith("http:"):
                text += f"{PLAIN_HTTP}\n"
        return text
