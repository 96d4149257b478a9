from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.db import connection

from flowstate_site.install import older
from flowstate_site.runtime import control, options, startup
from identity import signin, terminal, tokens


class Command(BaseCommand):
    help = "Run the service in this terminal until it is stopped. It takes over from one that an app started."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", help=f"default: {options.USUAL_PORT}, or any free one if that is taken")

    def handle(self, *args: Any, port: str | None, **kwargs: Any) -> None:
        options.PORT.set_from_flag(port)
        tokens.ensure()
        startup.run(automatic=False, on_ready=self.announce)
        self.stdout.write("Stopped.")

    def announce(self, status: control.Message) -> None:
        pages = "switched off by FLOWSTATE_REVIEW_PORT"
        if status["pages"]:
            link = status["pages"] + signin.make_link(for_terminal=self.stdout.isatty())
            pages = f"{link}\n                  (works once; `flowstate review-page` makes another)"
        offer = older.offer()
        connection.close()
        self.stdout.write(
            f"FlowState {settings.VERSION} is running. Ctrl+C stops it.\n\n"
            f"  Your pages:     {pages}\n"
            f"  MCP over HTTP:  {status['address']}/mcp\n"
            f"                  (`flowstate token show` prints its bearer token)\n"
            f"  Data folder:    {settings.DATA_FOLDER}\n"
        )
        self.stdout.write(terminal.escape(offer), ending="\n" * bool(offer))
        self.stdout.flush()
