"""What can be set before the database opens. A flag beats the environment, then `.env`, then `config.json`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from flowstate_site.runtime import home
from identity.refusal import Refusal

T = TypeVar("T")


class Option(Generic[T]):
    def __init__(self, key: str, default: T, parse: Callable[[str], T], expects: str) -> None:
        self.key = key
        self.variable = f"FLOWSTATE_{key.upper()}"
        self.default = default
        self.parse = parse
        self.expects = expects

    def get(self) -> T:
        if text := os.environ.get(self.variable):
            return self._read(text, self.variable)
        dotenv, config = home.data_folder() / ".env", home.data_folder() / "config.json"
        if text := home.read_dotenv(dotenv).get(self.variable):
            return self._read(text, f"{self.variable} in {dotenv}")
        if text := home.read_config(config).get(self.key):
            return self._read(text, f'"{self.key}" in {config}')
        return self.default

    def set_from_flag(self, text: str | None) -> None:
        if text is not None:
            self._read(text, f"--{self.key}")
            os.environ[self.variable] = text

    def _read(self, text: str, where: str) -> T:
        try:
            return self.parse(text.strip())
        except (ValueError, KeyError) as error:
            # The value is left out of the message, because it may be the token.
            raise Refusal("bad_request", f"{where} must be {self.expects}.", "Correct it or remove it.") from error


def _port(text: str) -> int:
    if not 0 <= int(text) <= 65535:
        raise ValueError(text)
    return int(text)


def _duration(text: str) -> float:
    if not 0 < float(text) <= 86_400:
        raise ValueError(text)
    return float(text)


def _days(text: str) -> int:
    if not 1 <= int(text) <= 36_500:
        raise ValueError(text)
    return int(text)


def _switch(text: str) -> bool:
    return {"on": True, "1": True, "true": True, "off": False, "0": False, "false": False}[text.lower()]


def _profile(text: str) -> str:
    return {"core": "core", "default": "default", "full": "full", "all": "full"}[text.lower()]


def _token(text: str) -> str:
    if len(text) < 16 or not text.isascii():
        raise ValueError("too weak")
    return text


USUAL_PORT = 8765
_SECONDS = "a number of seconds, above 0 and at most 86400"
_DAYS = "a whole number of days, from 1 to 36500"

DB = Option("db", "", str, "a file")
SERVICE = Option("service", True, _switch, "on or off")

# Each window has its own.
TOOLS = Option("tools", "default", _profile, "core, default or full")
MODEL = Option("model", "", str, "a name")
WORKSPACE = Option("workspace", "", str, "a name")
CALL_TIMEOUT = Option("call_timeout", 15.0, _duration, _SECONDS)
IDLE_MINUTES = Option("idle_minutes", 120.0, _duration, "a number of minutes, above 0 and at most 86400")

# The service's. One that an app started reads them from the files alone.
PORT: Option[int | None] = Option("port", None, _port, "a port number from 0 to 65535")
TOKEN = Option("token", "", _token, "at least 16 ASCII characters")
SERVICE_IDLE_SECONDS = Option("service_idle_seconds", 180.0, _duration, _SECONDS)
REAP_SECONDS = Option("reap_seconds", 60.0, _duration, _SECONDS)
STALE_DAYS = Option("stale_days", 60, _days, _DAYS)
ACTIVITY_DAYS = Option("activity_days", 90, _days, _DAYS)


def database_file() -> Path:
    # A relative path starts from where it was written: the working folder, or the folder of the file that has it.
    base = None if os.environ.get(DB.variable) else home.data_folder()
    return home.absolute(DB.get() or "memory.sqlite3", base)
