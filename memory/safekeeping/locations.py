"""Where a database is, and Django's settings for it. Standard library only, because the options use it."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote

from identity.refusal import Refusal

EXPECTS = "postgres://USER:PASSWORD@HOST:PORT/NAME, with any of @ : / ? # % in the password percent-encoded"
PATIENCE_SECONDS = 15
"""How long a write waits for a lock."""
DURABLE = "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA checkpoint_fullfsync=ON"
"""What makes a receipt mean "on disk". Only macOS needs the last two, and other systems ignore them."""

# Strict, since libpq would take the rest of a password with an @ or a / in it for the host, and quote that.
_HOST = r"(?:\[[0-9A-Fa-f:.]+\]|[\w.%-]*)(?::[0-9]{1,5})?"
_URL = rf"postgres(?:ql)?://(?:[^/@?#\s]*@)?({_HOST}(?:,{_HOST})*)/([^/@?#\s]+)(?:\?([^@#\s]*))?"
_USUAL = {
    "connect_timeout": "5",
    # A server that has vanished is noticed within half a minute, and not after the system's two hours.
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}


def checked_url(text: str) -> str:
    if not re.fullmatch(_URL, text):
        raise ValueError("no URL of PostgreSQL")
    return text


def name_of(location: Path | str) -> str:
    """To show, and to tell databases apart by. Never with a password."""
    if isinstance(location, Path):
        return str(location)
    found = re.fullmatch(_URL, location)
    assert found
    host = found[1] or parse_qs(found[3] or "").get("host", [""])[0]
    return f"postgres://{unquote(host)}/{unquote(found[2])}"


def for_django(location: Path | str, host_tag: str = "") -> dict[str, Any]:
    """A path is SQLite's file, and a text PostgreSQL's URL."""
    if isinstance(location, str):
        return _postgres(location, host_tag)
    return {
        "ENGINE": "memory.safekeeping.backend",
        "NAME": location,
        "OPTIONS": {
            # A transaction takes the write lock at its start, so what it has checked stays true until it commits.
            "transaction_mode": "IMMEDIATE",
            "timeout": PATIENCE_SECONDS,
            # WAL is switched on once, by memory.safekeeping.sqlite.
            "init_command": DURABLE,
        },
    }


def _postgres(url: str, host_tag: str) -> dict[str, Any]:
    try:
        from psycopg import Error, conninfo
    except ImportError as error:
        next_step = "Install the `postgres` extra: `pip install '.[postgres]'` in FlowState's folder, with its Python."
        raise Refusal(
            "flowstate_unavailable", "PostgreSQL needs psycopg, which is not installed.", next_step
        ) from error
    try:
        given = _USUAL | {name: str(value) for name, value in conninfo.conninfo_to_dict(url).items()}
    except (Error, ValueError):  # Its words may quote the password.
        message = f"The URL of {name_of(url)} has a parameter that libpq does not know, or a stray %."
        raise Refusal("bad_request", message, f"Write it as {EXPECTS}.") from None
    if "sslpassword" in given:  # pg_dump could only be given it where `ps` shows it.
        raise Refusal("bad_request", "The URL has an sslpassword.", "Put that in a service file, and name `service`.")
    # JIT would spend longer compiling a search than running it. The keepalives free the locks of a machine that has
    # vanished.
    ours = f"-c lock_timeout={PATIENCE_SECONDS}s -c jit=off -c synchronous_commit=on -c tcp_keepalives_idle=10"
    ours += " -c tcp_keepalives_interval=5 -c tcp_keepalives_count=3"
    given |= {"options": f"{ours} {given.get('options', '')}", "application_name": f"flowstate {host_tag}"}
    own = {key.upper(): given.pop(key, "") for key in ("user", "password", "host", "port")}
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": given.pop("dbname"),
        **own,
        "SHOWN": name_of(url),
        "OPTIONS": given | {"prepare_threshold": 5},  # It lets `identity.prepared` keep its plans.
    }
