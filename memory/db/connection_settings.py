"""Django's settings for a database of either engine."""

from pathlib import Path
from typing import Any

from flowstate_site.lib.database_url import EXPECTS, name_of
from flowstate_site.lib.refusal import Refusal

PATIENCE_SECONDS = 15
"""How long a write waits for a lock."""
DURABLE = "PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; PRAGMA checkpoint_fullfsync=ON"
"""These pragmas make a receipt mean that the write is on disk. Only macOS needs the last two."""
_POSTGRES_DEFAULTS = {
    "connect_timeout": "5",
    # A server that has vanished is noticed within half a minute, and not after the system's two hours.
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}


def for_django(location: Path | str, host_tag: str = "") -> dict[str, Any]:
    """Return an entry of DATABASES. A path names SQLite's file, and a text is PostgreSQL's URL."""
    if isinstance(location, str):
        return _postgres(location, host_tag)
    return {
        "ENGINE": "memory.db.backend",
        "NAME": location,
        "OPTIONS": {
            # A transaction takes the write lock at its start, so what it has checked stays true until it commits.
            "transaction_mode": "IMMEDIATE",
            "timeout": PATIENCE_SECONDS,
            # The usual 128 are too few for a brief and a write, whose statements would then be compiled each time.
            "cached_statements": 512,
            # WAL is switched on once, by memory.db.sqlite.
            "init_command": DURABLE,
        },
    }


def _postgres(url: str, host_tag: str) -> dict[str, Any]:
    try:
        from psycopg import Error, conninfo
    except ImportError as error:
        next_step = "Install the `postgres` extra: `pip install '.[postgres]'` in FlowState's folder, with its Python."
        if error.name != "psycopg":  # It is there, but without the wheel that brings libpq, as on Windows for ARM.
            next_step = "Install PostgreSQL's client library, libpq, and put its folder on the PATH."
        raise Refusal(
            "flowstate_unavailable", "PostgreSQL needs psycopg, which could not be loaded.", next_step
        ) from error
    try:
        parameters = _POSTGRES_DEFAULTS | {name: str(value) for name, value in conninfo.conninfo_to_dict(url).items()}
    except (Error, ValueError):  # The error's text may quote the password.
        message = f"The URL of {name_of(url)} has a parameter that libpq does not know, or a stray %."
        raise Refusal("bad_request", message, f"Write it as {EXPECTS}.") from None
    if "sslpassword" in parameters:  # pg_dump could only be given it where `ps` shows it.
        raise Refusal("bad_request", "The URL has an sslpassword.", "Put that in a service file, and name `service`.")
    # JIT would spend longer compiling a search than running it. The keepalives free the locks of a machine that has
    # vanished.
    server_options = (
        f"-c lock_timeout={PATIENCE_SECONDS}s -c jit=off -c synchronous_commit=on -c tcp_keepalives_idle=10"
    )
    server_options += " -c tcp_keepalives_interval=5 -c tcp_keepalives_count=3"
    # The usual 4 MB cannot list the matches of a common word among a million records, and whole pages are then read.
    server_options += " -c work_mem=32MB"
    parameters |= {
        "options": f"{server_options} {parameters.get('options', '')}",
        "application_name": f"flowstate {host_tag}",
    }
    login = {key.upper(): parameters.pop(key, "") for key in ("user", "password", "host", "port")}
    return {
        "ENGINE": "django.db.backends.postgresql",
        "NAME": parameters.pop("dbname"),
        **login,
        "SHOWN": name_of(url),
        "OPTIONS": parameters | {"prepare_threshold": 5},  # `lib.db.prepared` needs this to keep its plans.
    }
