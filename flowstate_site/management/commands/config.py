from typing import Any

from django.core.management.base import CommandParser

from flowstate_site.lib import base_command, control, home, options, terminal
from flowstate_site.lib.help_groups import Group
from flowstate_site.lib.refusal import Refusal

PATHS = (
    options.DB,
    options.BACKUP_DIR,
    options.RELAY_DIR,
    options.TLS_CERT,
    options.TLS_KEY,
    options.SERVER_CA_FILE,
    options.RELAY_CA_FILE,
)


class Command(base_command.Command):
    help = "Show or set options. The list says where each value comes from."
    group = Group.SERVICE
    notes = """
        `config.json` may have comments. If it cannot be parsed, FlowState moves it aside, uses the last good copy, and
        tells you. With no such copy it stops, since the defaults could mean another database. FlowState 2.4's
        `FLOWSTATE_CONFIG_DIR` and `FLOWSTATE_AUTH_DB` are ignored.
    """

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("key", nargs="?", help="as the list shows it")
        parser.add_argument("value", nargs="?", help="save this in config.json")
        parser.add_argument("--unset", action="store_true", help="go back to the default")

    def handle(self, *args: Any, key: str | None, value: str | None, unset: bool, **flags: Any) -> None:
        if key is None and not unset:
            rows = [(row["key"], row["value"], row["source"], row["about"]) for row in options.describe()]
            self.print_table(["Option", "Value", "From", "Meaning"], rows)
            return
        option = options.ALL.get((key or "").lower().removeprefix("flowstate_").replace("-", "_"))
        if option is None:
            raise Refusal("bad_request", f"There is no option {key or ''!r}.", "`flowstate config` lists them.")
        if value is not None or unset:
            self.save(option, None if unset else value)
        else:
            self.stdout.write(terminal.escape(self.describe(option)["value"]))

    def save(self, option: options.Option[Any], value: str | None) -> None:
        if value is not None:
            if option is options.TOKEN:
                next_step = "Use `flowstate token migrate --from FILE`."
                raise Refusal("bad_request", "A token on the command line stays in your shell's history.", next_step)
            option.read(value, option.key)
        is_running = bool(control.published())
        option.save(str(home.absolute(value)) if value and option in PATHS else value)
        now = self.describe(option)
        self.say(f"{option.key} is now {now['value']} (from: {now['source']}).")
        if option in (options.DB, options.DATABASE_URL, options.SERVER, options.HOOKS, options.REMIND):
            self.stdout.write("Run `flowstate setup` and restart your apps, so that they follow.")
        elif is_running and option not in (options.RECALL, options.RECALL_SECONDS):  # Each hook reads those anew.
            self.stdout.write("What is running keeps the old value: run `flowstate stop`, and restart your apps.")

    def describe(self, option: options.Option[Any]) -> dict[str, str]:
        return next(row for row in options.describe() if row["key"] == option.key)
