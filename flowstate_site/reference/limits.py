"""The reference page of the fixed limits, written from the constants that enforce them."""

from datetime import timedelta
from typing import Any

from django.conf import settings

from flowstate_site import asgi
from flowstate_site.lib import jsonrpc
from flowstate_site.mcp.actions import manage_memory
from flowstate_site.service import web_servers
from identity import keys, passphrase, phones
from memory.backups import retention
from memory.db import seat
from memory.journal import repeats
from memory.models import Record, Rule
from memory.recall.brief.sizes import SIZES, Room
from memory.text import evidence, limits
from memory.text.counts import number_of
from memory.work import attachments
from relay.oauth import clients, families
from relay.phone import public_inbox
from relay.server import api, peers, registry, switchboard
from relay.sync import pace
from relay.transport import protocol
from review.imports import found, sources

INTRODUCTION = """\
# Limits

Written by `python3 manage.py reference limits > docs/limits.md`.

These limits are fixed. [Tools](tools.md) has the length of each argument, and [Settings](settings.md) the limits that
you can change."""

BRIEF = """\
## The brief

Each section of a [brief](calls.md#the-brief) has so many characters to itself, and may use what the others leave over.
The number in brackets is the most records that it shows. For failed attempts, that is the most under each problem."""

Table = dict[str, str]


def page() -> str:
    parts = [INTRODUCTION]
    sections = {
        "Calls and records": _calls(),
        "Imports, backups and sync": _data(),
        "Signing in from elsewhere": _signing_in(),
        "A relay server": _relay_server(),
    }
    for heading, table in sections.items():
        rows = [f"| {what} | {limit} |" for what, limit in table.items()]
        parts += [f"## {heading}", "\n".join(["| What | Limit |", "|---|---|", *rows])]
    return "\n\n".join([*parts, BRIEF, _brief()])


def _calls() -> Table:
    return {
        "A request": _megabytes(jsonrpc.REQUEST_BYTES),
        "An answer": f"{limits.ANSWER_BYTES:,} bytes",
        "The time in which a repeated write is saved only once": _span(repeats.PERIOD),
        "One hard rule": f"{limits.RULE} characters",
        "A project's hard rules": f"{Rule.MOST}, with {Rule.CHARACTERS:,} characters in all",
        "A project's pins": f"{Record.MOST_PINS}",
        "A record's pieces of evidence": f"{evidence.MOST}",
        "An attached file": _megabytes(attachments.MOST_BYTES),
    }


def _data() -> Table:
    return {
        "An import, unless it is a FlowState database or export that is named as a plain file": (
            f"{_megabytes(sources.MOST_BYTES)} of text, nested {found.MOST_LEVELS} deep"
        ),
        "An import that an app hands in": f"{manage_memory.IMPORT_TEXT:,} characters",
        "An upload on the Import page": _megabytes(asgi.UPLOAD_BYTES),
        "An upload on the Backups page": _megabytes(asgi.BACKUP_BYTES),
        "Backups that are kept": f"The newest of each of {retention.DAYS} days and {retention.WEEKS} weeks",
        "How long a safety copy, or a backup made by hand, is sure to stay": _span(retention.SAFE_FOR),
        "Computers that sync": f"{len(seat.SEATS)}",
        "The time between two idle syncs": f"{_span(pace.FOLDER.idle)} with a folder, {_span(pace.GIT.idle)} with git",
    }


def _signing_in() -> Table:
    oauth: dict[str, Any] = settings.OAUTH2_PROVIDER
    return {
        "The passphrase": f"At least {passphrase.SHORTEST} characters",
        f"Wrong passphrases in {_span(passphrase.PERIOD)}": (
            f"{passphrase.MOST_MISSES} from one address, and {passphrase.MOST_MISSES_OF_STRANGERS} from all together. "
            f"A paired phone, or a browser that has signed in before, has {passphrase.MOST_MISSES} of its own"
        ),
        "A sign-in to the inbox through a tunnel": _span(public_inbox.SIGNED_IN_FOR),
        "A phone's pairing code": f"{_span(phones.CODE_LASTS)}, and one use",
        "A phone's pairing": _span(phones.PAIRING_LASTS),
        "An OAuth code": f"{_span(oauth['AUTHORIZATION_CODE_EXPIRE_SECONDS'])}, and one use",
        "An access token": _span(oauth["ACCESS_TOKEN_EXPIRE_SECONDS"]),
        "A refresh token": (
            f"{_span(oauth['REFRESH_TOKEN_EXPIRE_SECONDS'])}, or {_span(families.GRACE)} from its first use"
        ),
        "Apps that are signed in by OAuth": f"{keys.MOST_OAUTH_APPS}",
        "Apps that have registered, but were not let in": f"{clients.MOST_WAITING:,}, for {_span(clients.WAITS_FOR)}",
        "Connections from one other computer": f"{web_servers.MOST_CONNECTIONS_FROM_ONE}",
    }


def _relay_server() -> Table:
    return {
        "The time for a client to say which device it wants": _span(peers.HANDSHAKE_SECONDS),
        "Connections that have not said so yet": (
            f"{peers.MOST_HANDSHAKES:,}, and {peers.HANDSHAKES_FROM_ONE} from one address"
        ),
        "Clients of one device": f"{protocol.MOST_STREAMS}, and {switchboard.STREAMS_FROM_ONE} from one address",
        "The time for a device to take a client": _span(switchboard.ATTACH_SECONDS),
        "Failed enrolments from one address": f"{api.ENROLMENTS_A_MINUTE} a minute",
        "DNS values that one device sets": f"{api.VALUES_AN_HOUR} an hour",
        "How long a free place is held for the first in line": _span(registry.HOLD),
    }


def _brief() -> str:
    def cell(room: Room) -> str:
        return f"{room.characters:,} ({room.items})"

    sizes = SIZES.values()
    rows = {"Section": [f"`{name}`" for name in SIZES], "---": ["---" for _ in sizes]}
    rows["The whole brief"] = [f"{size.characters:,}" for size in sizes]
    for kind in SIZES["standard"].records:
        rows[f"{kind.capitalize()}s"] = [cell(size.records[kind]) for size in sizes]
    rows["Failed attempts"] = [cell(size.attempts) for size in sizes]
    rows["Handoffs"] = [cell(size.handoffs) for size in sizes]
    rows["The focus"] = [cell(size.focus) for size in sizes]
    return "\n".join(f"| {' | '.join([name, *cells])} |" for name, cells in rows.items())


def _megabytes(size: int) -> str:
    return f"{size / 2**20:,g} MB"


def _span(length: timedelta | float) -> str:
    """Word it in the largest unit that divides it."""
    seconds = int(length.total_seconds() if isinstance(length, timedelta) else length)
    units = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
    return next(number_of(seconds // size, unit) for unit, size in units.items() if seconds % size == 0)
