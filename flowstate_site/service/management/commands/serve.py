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

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--port", help=f"default: {options.USUAL_PORT}, or any free one if that is taken")
        add("--host", help="0.0.0.0, or one of this computer's addresses, opens /mcp to your network")
        add("--tls-cert", metavar="FILE", help="with --tls-key, speak HTTPS there")
        add("--tls-key", metavar="FILE")
        add("--public-url", metavar="URL", help="your tunnel's address. It gets a port of its own, on loopback")
        add("--public-port", metavar="PORT", help=f"that port (default: {options.PUBLIC_PORT.default})")
        add("--public-host", metavar="ADDRESS", help="another address for it, which only your load balancer reaches")
        add("--team", action="store_const", const="on", help="take keys there, so that teammates can join")
        add("--team-pages", action="store_const", const="on", help="let the passphrase open all pages there")
        add("--allow-master-token", action="store_const", const="on", help="take the shared token there too")
        add("--token-file", metavar="FILE", help="take the shared token from this file")
        add("--token-fallback-file", metavar="FILE", help="take it from this file, but only if none is stored")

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
