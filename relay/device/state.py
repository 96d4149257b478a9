"""The folder that enrolment makes. Until it is there, nothing else in this package does anything."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from django.conf import settings
from filelock import FileLock, Timeout

from flowstate_site.lib import decoding, private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import location
from relay import protocol
from relay.addresses import HTTPS, Address

VERSION = 1
SETTINGS, TOKEN = "relay.json", "device-token"
TURN_SECONDS = 300


def not_enrolled() -> Refusal:
    return Refusal(
        "relay_not_enrolled",
        "This FlowState is not enrolled with a relay.",
        "With a code from the relay's operator, run `flowstate relay enroll --relay DOMAIN --code CODE`.",
    )


@dataclass(frozen=True, kw_only=True)
class Enrolment:
    version: int = VERSION
    handle: str = ""
    hostname: str = ""
    port: int = HTTPS
    api: str = ""
    tunnel_host: str = ""
    tunnel_port: int = HTTPS
    tunnel_sni: str = ""
    ca_file: str = ""
    staging: bool = False
    enabled: bool = False
    database: str = ""
    """The one that it opens to the outside. An older FlowState's enrolment names none, and so waits for `enable`."""
    known_spki: list[str] = field(default_factory=list)
    """The fingerprints of the keys that are, or have been, ours."""
    acme_directory: str = ""
    dns_wait: float = 10.0
    certspotter: str = ""
    crtsh: str = ""

    @property
    def url(self) -> str:
        return f"https://{Address(self.hostname, self.port).netloc}"

    @property
    def is_on(self) -> bool:
        return self.enabled and self.database == this_database()

    def overridden(self) -> "Enrolment":
        given = dict(settings.RELAY_OVERRIDES)
        if "tunnel" in given:
            try:
                given["tunnel_host"], given["tunnel_port"] = Address.read(given.pop("tunnel"), HTTPS)
            except ValueError as error:
                raise Refusal("bad_request", f"FLOWSTATE_RELAY_TUNNEL: {error}.", "Correct it.") from error
        return replace(self, **given)

    def save(self) -> None:
        private_files.write(file(SETTINGS), json.dumps(asdict(self), indent=2) + "\n")


def folder() -> Path:
    found: Path = settings.RELAY_FOLDER
    return found


def file(name: str) -> Path:
    return folder() / name


def this_database() -> str:
    """From the data folder where it can be, so that the two can be moved together."""
    path = Path(location.database_name())
    return path.relative_to(settings.DATA_FOLDER).as_posix() if path.is_relative_to(settings.DATA_FOLDER) else str(path)


def stamp() -> object:
    """Differs after each save. None if there is no enrolment."""
    with suppress(OSError):
        found = file(SETTINGS).stat()
        return found.st_ino, found.st_mtime_ns
    return None


def stored() -> Enrolment:
    if stamp() is None:
        raise not_enrolled()
    try:
        return _checked(json.loads(decoding.decode_unicode(private_files.patiently(file(SETTINGS).read_bytes))))
    except (OSError, ValueError, RecursionError) as error:
        message = f"Cannot use {file(SETTINGS)}: {getattr(error, 'strerror', error)}."
        raise Refusal(
            "relay_unavailable", message, "Mend it, or run `flowstate relay forget` and enrol anew."
        ) from error


def load() -> Enrolment:
    return stored().overridden()


def find() -> Enrolment | None:
    """For whoever only wants to know. `relay status` and `doctor` say why one cannot be read."""
    with suppress(Refusal):
        return load() if stamp() else None
    return None


def in_use() -> Enrolment | None:
    return found if (found := find()) and found.is_on else None


def token() -> str:
    if not protocol.TOKEN.fullmatch(found := private_files.read(file(TOKEN))):
        message = f"{file(TOKEN)} is missing or damaged."
        raise Refusal("relay_unavailable", message, "Put it back, or run `flowstate relay forget` and enrol anew.")
    return found


def read_notes(name: str) -> dict[str, Any]:
    """What can be found out again, so that a damaged file counts as none."""
    with suppress(OSError):
        return protocol.parse(private_files.read(file(name)).encode()) or {}
    return {}


def write_notes(name: str, notes: dict[str, Any]) -> None:
    private_files.write(file(name), json.dumps(notes, indent=2) + "\n")


@contextmanager
def turn(subject: str) -> Iterator[None]:
    """Among the service, a window that serves itself, and the owner's commands."""
    path = private_files.make_folder(settings.DATA_FOLDER / "run") / f"relay-{subject}.lock"
    try:
        with FileLock(path, timeout=TURN_SECONDS, mode=0o600):
            yield
    except Timeout as error:
        raise Refusal("relay_unavailable", "Another process is busy with the relay.", "Try again.") from error


def _checked(saved: object) -> Enrolment:
    if not isinstance(saved, dict):
        raise ValueError("it is not a JSON object")
    usual, values = Enrolment(), {}
    for name in (each.name for each in fields(Enrolment) if saved.get(each.name) is not None):
        kind = type(getattr(usual, name))
        if not isinstance(saved[name], (int, float) if kind is float else kind):
            raise ValueError(f'"{name}" is not of the type {kind.__name__}')
        values[name] = saved[name]
    found = Enrolment(**values)
    if found.version > VERSION:
        raise ValueError("a newer FlowState has written it")
    faults = {
        "handle": not protocol.HANDLE.fullmatch(found.handle),
        "hostname": not (protocol.DOMAIN.fullmatch(found.hostname) and found.hostname.startswith(f"{found.handle}.")),
        **{name: not getattr(found, name) for name in ("api", "tunnel_host")},
        **{name: not 0 < getattr(found, name) < 65_536 for name in ("port", "tunnel_port")},
    }
    if at_fault := next((name for name, is_wrong in faults.items() if is_wrong), None):
        raise ValueError(f'"{at_fault}" is missing or wrong')
    return found
