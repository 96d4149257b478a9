"""What can be set before the database opens. A flag beats the environment, then `.env`, then `config.json`."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from flowstate_site.lib import config, database_url, home
from flowstate_site.lib.refusal import Refusal

T = TypeVar("T")
Variables = Mapping[str, str]
"""An environment. The service passes a hook's, to learn what an option is for that process."""


class Setting(NamedTuple):
    text: str
    where: str


class Option(Generic[T]):
    def __init__(
        self, key: str, default: T, parse: Callable[[str], T], expects: str, about: str, *, shared: bool = False
    ) -> None:
        """Declare an option. A `shared` one is about the program, so all profiles take it from the main folder."""
        self.key = key
        self.variable = f"FLOWSTATE_{key.upper()}"
        self.default = default
        self.parse = parse
        self.expects = expects
        self.about = about
        self.shared = shared

    def get(self, variables: Variables = os.environ) -> T:
        text, where = self.as_set(variables)
        return self.read(text, where) if text else self.default

    def get_anew(self) -> T:
        """Read the files again, for an option that a long-running process has to follow."""
        config.forget()
        return self.get()

    def folder(self) -> Path:
        return home.main_folder() if self.shared else home.data_folder()

    def save(self, value: object) -> None:
        config.save(self.key, value, self.folder())

    def outlast_environment(self) -> None:
        """Save the value that the environment gives, since a job of the system's scheduler will not have that."""
        if text := os.environ.get(self.variable):
            self.save(text.strip())

    def is_set(self) -> bool:
        return bool(self.as_set().text)

    def as_set(self, variables: Variables = os.environ) -> Setting:
        """Return the text that the option is set to, and where it is set. Both are empty if it has its default."""
        if text := variables.get(self.variable):
            return Setting(text, self.variable)
        folder = self.folder()
        dotenv, saved = folder / ".env", folder / "config.json"
        if text := config.read_dotenv(dotenv).get(self.variable):
            return Setting(text, f"{self.variable} in {dotenv}")
        if (value := config.read(saved).get(self.key)) not in (None, ""):
            return Setting(str(value), f'"{self.key}" in {saved}')
        return Setting("", "")

    def overridden_by(self) -> str:
        """Name what sets the option ahead of `config.json`, so that saving it would have no effect. Else return ""."""
        where = self.as_set().where
        if where == self.variable:
            return f"{where} in the environment that FlowState was started with"
        return where if where.startswith(self.variable) else ""

    def set_from_flag(self, text: str | None) -> None:
        if text is not None:
            self.read(text, f"--{self.key.replace('_', '-')}")
            os.environ[self.variable] = text

    def read(self, text: str, where: str) -> T:
        try:
            return self.parse(text.strip())
        except (ValueError, KeyError) as error:
            # The value is left out of the message, because it may be the token.
            raise Refusal("bad_request", f"{where} must be {self.expects}.", "Correct it or remove it.") from error


def _port(text: str) -> int:
    if not 0 <= int(text) <= 65535:
        raise ValueError(text)
    return int(text)


def _port_or_off(text: str) -> int | None:
    return None if text.lower() in ("off", "false") else _port(text)


def _duration(text: str) -> float:
    if not 0 < float(text) <= 86_400:
        raise ValueError(text)
    return float(text)


def _wait(text: str) -> float:
    if not 0 <= float(text) <= 600:
        raise ValueError(text)
    return float(text)


def _days(text: str) -> int:
    if not 1 <= int(text) <= 36_500:
        raise ValueError(text)
    return int(text)


def _switch(text: str) -> bool:
    return {"on": True, "1": True, "true": True, "off": False, "0": False, "false": False}[text.lower()]


def _time_of_day(text: str) -> tuple[int, int]:
    hour, minute = map(int, text.replace(".", ":").split(":"))
    if not (0 <= hour < 24 and 0 <= minute < 60):
        raise ValueError(text)
    return hour, minute


def _address(text: str) -> str:
    if not text.startswith(("https://", "http://127.0.0.1:")):
        raise ValueError(text)
    return text.rstrip("/")


def _public_url(text: str) -> str:
    found = re.fullmatch(r"(https://[a-z0-9.-]+(?::\d{1,5})?)(?:/(?:mcp/?)?)?", text.lower())
    if not found:
        raise ValueError(text)
    return found[1].removesuffix(":443")


def _server(text: str) -> str:
    here = re.fullmatch(r"(http://127\.0\.0\.1:\d{1,5})(?:/(?:mcp/?)?)?", text)
    return here[1] if here else _public_url(text)


def _hosts(text: str) -> list[str]:
    hosts = text.lower().replace(",", " ").split()
    if not all(re.fullmatch(r"[a-z0-9][a-z0-9.-]*", host) for host in hosts):
        raise ValueError(text)
    return hosts


def _tools(text: str) -> list[str]:
    names = text.replace(",", " ").split()
    if not all(re.fullmatch(r"[A-Za-z]+", name) for name in names):
        raise ValueError(text)
    return [] if text.lower() == "none" else names


def _rate(text: str) -> int:
    if not 1 <= int(text) <= 1_000_000:
        raise ValueError(text)
    return int(text)


def _transport(text: str) -> str:
    return {"stdio": "stdio", "http": "http", "streamable-http": "http"}[text.lower()]


def _profile(text: str) -> str:
    return {"core": "core", "default": "default", "full": "full", "all": "full"}[text.lower()]


def _token(text: str) -> str:
    if len(text) < 16 or not text.isascii():
        raise ValueError("too weak")
    return text


USUAL_PORT, USUAL_REVIEW_PORT = 8765, 8770
USUAL_DATABASE = "memory.sqlite3"
_SECONDS = "a number of seconds, above 0 and at most 86400"
_MINUTES = "a number of minutes, above 0 and at most 86400"
_DAYS = "a whole number of days, from 1 to 36500"
_PORT = "a port number from 0 to 65535"

DB = Option("db", "", str, "a file", "The database file")
DATABASE_URL = Option(
    "database_url",
    "",
    database_url.checked_url,
    database_url.EXPECTS,
    "A PostgreSQL database to use instead of the file",
)
SERVER = Option("server", "", _server, "an https address without a path", "The team's server that the apps here use")
SERVER_CA_FILE = Option("server_ca_file", "", str, "a file", "Certificate authorities to trust for the team's server")
SERVICE = Option("service", True, _switch, "on or off", "Whether app windows share one service")
HOOKS = Option("hooks", True, _switch, "on or off", "Whether set-up installs the hooks")
RECALL = Option(
    "recall", True, _switch, "on or off", "Whether the hooks speak for prompts, files, failed commands and subagents"
)
RECALL_SECONDS = Option(
    "recall_seconds", 1.0, _duration, _SECONDS, "Seconds that a hook may look for records before it gives up"
)
REMIND = Option("remind", False, _switch, "on or off", "Whether the hook mentions unlogged work when a turn ends")
OFFER_MEANING = Option("offer_meaning", True, _switch, "on or off", "Whether set-up offers search by meaning")
MEANING_MODEL = Option("meaning_model", "", str, "a name or a folder", "The model that `meaning enable` takes")

BACKUPS = Option("backups", True, _switch, "on or off", "Whether a memory that has changed is backed up once a day")
BACKUP_DIR = Option("backup_dir", "", str, "a folder", "Where backups go, instead of the data folder")
BACKUP_TIME: Option[tuple[int, int] | None] = Option(
    "backup_time", None, _time_of_day, "a time of day such as 02:30", "When a backup is made each night, changed or not"
)
UPDATE_CHECK = Option(
    "update_check", True, _switch, "on or off", "Whether to ask once a day for a newer release", shared=True
)
SELF_UPDATE = Option(
    "self_update", True, _switch, "on or off", "Whether the update command may update this copy", shared=True
)
GITHUB_API = Option("github_api", "https://api.github.com", _address, "an https address", "Where GitHub's API is")

CLAUDE_BIN = Option("claude_bin", "", str, "a program", "The `claude` program that a kick-off runs")
CLAUDE_TIMEOUT = Option("claude_timeout", 300.0, _duration, _SECONDS, "Seconds that a kick-off waits for each answer")
CLAUDE_TOOLS: Option[list[str]] = Option(
    "claude_tools",
    ["Read", "Glob", "Grep", "WebSearch"],
    _tools,
    "tool names parted by commas, or none",
    "The tools that `claude` may use in a kick-off",
)

# Each window has its own values of these.
TOOLS = Option("tools", "default", _profile, "core, default or full", "Which tools apps are shown")
MODEL = Option("model", "", str, "a name", "The model to record for an app that names none")
WORKSPACE = Option("workspace", "", str, "a name", "The computer's name in the history")
CALL_TIMEOUT = Option("call_timeout", 15.0, _duration, _SECONDS, "Seconds that a tool call may take")
IDLE_MINUTES = Option("idle_minutes", 120.0, _duration, _MINUTES, "Minutes without a call after which a session ends")

# A service that an app started reads these from the files alone.
PORT: Option[int | None] = Option("port", None, _port, _PORT, "The port for MCP over HTTP")
REVIEW_PORT: Option[int | None] = Option(
    "review_port", USUAL_REVIEW_PORT, _port_or_off, f"{_PORT}, or off", "The port of the pages"
)
TOKEN = Option("token", "", _token, "at least 16 ASCII characters", "The token for MCP over HTTP")
SERVICE_IDLE_SECONDS = Option(
    "service_idle_seconds", 180.0, _duration, _SECONDS, "Seconds that an unused service stays up"
)
REAP_SECONDS = Option("reap_seconds", 60.0, _duration, _SECONDS, "Seconds between looks at scheduled jobs")
JOBS = Option("jobs", True, _switch, "on or off", "Whether the service runs the scheduled jobs, rather than `qcluster`")
STALE_DAYS = Option("stale_days", 60, _days, _DAYS, "Days until an unchecked fact counts as stale")
ACTIVITY_DAYS = Option("activity_days", 90, _days, _DAYS, "Days that the activity log is kept")
_RATE = "a whole number from 1 to 1000000"
RATE_LIMIT = Option("rate_limit", 300, _rate, _RATE, "Requests a minute for each key or token")
RATE_LIMIT_ANON = Option("rate_limit_anon", 60, _rate, _RATE, "Requests a minute for an address that has no token")
LAN_PROXY = Option(
    "lan_proxy",
    False,
    _switch,
    "on or off",
    "Whether to treat every HTTP caller as another computer, as behind a proxy",
)

# The options below are only for `flowstate serve`.
TRANSPORT = Option(
    "transport", "stdio", _transport, "stdio or http", "What `flowstate` speaks when an app starts it with no command"
)
HOST = Option("host", "127.0.0.1", lambda text: text.strip("[]"), "an address", "The address that `serve` listens on")
TLS_CERT = Option("tls_cert", "", str, "a file", "The certificate with which `serve` speaks HTTPS")
TLS_KEY = Option("tls_key", "", str, "a file", "The key of the HTTPS certificate")
PUBLIC_URL = Option(
    "public_url", "", _public_url, "an https address without a path", "The address of your tunnel or proxy"
)
PUBLIC_PORT = Option("public_port", 8766, _port, _PORT, "The public port, to which the tunnel leads")
PUBLIC_HOST = Option(
    "public_host",
    "127.0.0.1",
    lambda text: text.strip("[]"),
    "an address",
    "The address that the public port listens on",
)
TEAM = Option("team", False, _switch, "on or off", "Whether keys work on the public port, so that teammates can join")
TEAM_PAGES = Option(
    "team_pages", False, _switch, "on or off", "Whether the passphrase opens all pages on the public port"
)
ALLOW_MASTER_TOKEN = Option(
    "allow_master_token", False, _switch, "on or off", "Whether the shared token works on the public port"
)
_HOSTS = "host names, parted by commas"
REDIRECT_HOSTS: Option[list[str]] = Option(
    "redirect_hosts", [], _hosts, _HOSTS, "More hosts to which an OAuth sign-in may be sent"
)
METADATA_HOSTS: Option[list[str]] = Option(
    "metadata_hosts", [], _hosts, _HOSTS, "More hosts from which an app's OAuth metadata may be fetched"
)

# The options below are for a trial, or a relay that is laid out otherwise. Enrolling saves their values.
RELAY_DIR = Option("relay_dir", "", str, "a folder", "Where the relay's keys are kept, instead of the data folder")
RELAY_DOMAIN = Option("relay_domain", "", str, "a domain", "The relay to enrol with")
_HTTPS = "an https address, or http on 127.0.0.1"
RELAY_API = Option("relay_api", "", _address, _HTTPS, "Where the relay's API is")
RELAY_TUNNEL = Option("relay_tunnel", "", str, "HOST:PORT", "Where the relay takes its devices' connections")
RELAY_TUNNEL_SNI = Option("relay_tunnel_sni", "", str, "a host name", "The name on the tunnel's certificate")
RELAY_CA_FILE = Option("relay_ca_file", "", str, "a file", "Certificate authorities to trust for the relay")
RELAY_ACME_DIRECTORY = Option("relay_acme_directory", "", _address, _HTTPS, "Where certificates come from")
RELAY_DNS_WAIT: Option[float | None] = Option(
    "relay_dns_wait", None, _wait, "a number of seconds, from 0 to 600", "Seconds to wait for a DNS value to spread"
)
RELAY_CERTSPOTTER = Option("relay_certspotter", "", _address, _HTTPS, "Where Cert Spotter's API is")
RELAY_CRTSH = Option("relay_crtsh", "", _address, _HTTPS, "Where crt.sh is")

ALL: dict[str, Option[Any]] = {value.key: value for value in list(globals().values()) if isinstance(value, Option)}


_DEFAULTS_IN_WORDS: dict[Option[Any], str] = {
    DB: USUAL_DATABASE,
    MEANING_MODEL: "all-MiniLM-L6-v2",
    BACKUP_DIR: "backups/",
    BACKUP_TIME: "never",
    CLAUDE_BIN: "looked for",
    CLAUDE_TOOLS: ",".join(CLAUDE_TOOLS.default),
    WORKSPACE: "the host name",
    PORT: str(USUAL_PORT),
    TOKEN: "made for you",
    RELAY_DIR: "relay/",
    RELAY_API: "api. of the domain",
    RELAY_TUNNEL: "tunnel. of the domain",
    RELAY_TUNNEL_SNI: "tunnel. of the domain",
    RELAY_ACME_DIRECTORY: "Let's Encrypt",
    RELAY_DNS_WAIT: "10",
    RELAY_CERTSPOTTER: "its public address",
    RELAY_CRTSH: "its public address",
}


def default_in_words(option: Option[Any]) -> str:
    if isinstance(option.default, bool):
        return "on" if option.default else "off"
    return _DEFAULTS_IN_WORDS.get(option) or str(option.default or "none").removesuffix(".0")


def describe() -> list[dict[str, str]]:
    """Return every option as this process has it, for the owner to read. The token's value is left out."""
    described = []
    for option in ALL.values():
        text, where = option.as_set()
        default = str(database_file()) if option is DB else default_in_words(option)
        value = "set, and not shown" if text and option is TOKEN else text or default
        if text and option is DATABASE_URL:
            value = database_url.name_of(option.get())
        source = "the environment" if where == option.variable else Path(where).name or "default"
        names = {"key": option.key, "variable": option.variable, "about": option.about}
        described.append({**names, "value": value, "source": source})
    return described


def relay_overrides() -> dict[str, Any]:
    """Return the relay's options that are set, by the names of an enrolment's fields."""
    overridable = (
        RELAY_API,
        RELAY_TUNNEL,
        RELAY_TUNNEL_SNI,
        RELAY_ACME_DIRECTORY,
        RELAY_DNS_WAIT,
        RELAY_CERTSPOTTER,
        RELAY_CRTSH,
    )
    given: dict[str, Any] = {
        option.key.removeprefix("relay_"): option.get() for option in overridable if option.is_set()
    }
    if RELAY_CA_FILE.get():
        given["ca_file"] = str(_path_in(RELAY_CA_FILE))
    return given


def database(variables: Variables = os.environ) -> Path | str:
    """Return SQLite's file or PostgreSQL's URL. A file that the environment names beats a URL in the data folder."""
    is_overruled = variables.get(DB.variable) and not variables.get(DATABASE_URL.variable)
    if is_overruled:
        return database_file(variables)
    return DATABASE_URL.get(variables) or database_file(variables)


def database_name(variables: Variables = os.environ) -> str:
    return database_url.name_of(database(variables))


def database_variable() -> dict[str, str]:
    """Return the variable that makes another process use this database."""
    return {(DB if isinstance(database(), Path) else DATABASE_URL).variable: str(database())}


def may_have_a_database() -> bool:
    """Return False only if the file is known to be missing. A server is not asked."""
    place = database()
    return isinstance(place, str) or place.exists()


def has_had_a_database() -> bool:
    """Look for a former database's traces: the note of `memory.db.last_seen`, or FlowState 3.0.0's lock file."""
    folder = home.data_folder()
    if DB.get() and database_file() != folder / USUAL_DATABASE:
        return any(folder.glob("last-seen@*.json"))
    if notes := [path.name for path in folder.glob("last-seen*.json")]:
        return "last-seen.json" in notes
    return (folder / "run" / "migrate.lock").exists()


def database_file(variables: Variables = os.environ) -> Path:
    return _path_in(DB, USUAL_DATABASE, variables)


def server_ca_file() -> Path | None:
    return _path_in(SERVER_CA_FILE) if SERVER_CA_FILE.get() else None


def relay_folder() -> Path:
    return _path_in(RELAY_DIR, "relay")


def _path_in(option: Option[str], usual: str = "", variables: Variables = os.environ) -> Path:
    # A relative path starts from where it was written: the working folder, or the folder of the file that has it.
    return home.absolute(option.get(variables) or usual, None if variables.get(option.variable) else home.data_folder())
