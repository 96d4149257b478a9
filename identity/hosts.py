"""Whether a window's process is still there, where that may be on another machine that uses the same database."""

from django.conf import settings
from django.db import connection
from django.db.models import Q

from flowstate_site.lib import presence
from flowstate_site.lib.db.engine import is_postgres

# After a restart of PostgreSQL, the others get a moment to come back.
_IS_CONNECTED = """SELECT now() - pg_postmaster_start_time() < interval '1 minute'
    OR EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = %s)"""


def stored_name(name: str) -> str:
    """Return the name under which a presence on this machine is stored."""
    return f"{settings.HOST_TAG}/{name}" if name and is_postgres() else name


def is_alive(stored: str) -> bool:
    """Return whether the process lives. One on another machine counts as alive while that machine is connected."""
    host, _, name = stored.rpartition("/")
    if host in ("", settings.HOST_TAG) or not is_postgres():
        return presence.is_held(settings.PRESENCE_FOLDER / name)
    with connection.cursor() as cursor:
        cursor.execute(_IS_CONNECTED, [f"flowstate {host}"])
        return bool(cursor.fetchone()[0])


def may_be_alive(field: str) -> Q:
    """Return a filter for rows whose process may live. It takes every other machine for connected."""
    here = Q((f"{field}__in", ["", *map(stored_name, presence.holders(settings.PRESENCE_FOLDER))]))
    elsewhere = Q((f"{field}__contains", "/")) & ~Q((f"{field}__startswith", f"{settings.HOST_TAG}/"))
    return here | elsewhere if is_postgres() else here
