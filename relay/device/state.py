"""The folder that enrolment makes. Until it is there, nothing else in this package does anything."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from django.conf import settings
from filelock import FileLock, Timeout

from flowstate_site.lib import decoding, private_files
from flowstate_site.lib.refusal import Refusal
from memory.db import location
from relay.transport import protocol
from relay.transport.addresses import HTTPS, Address

VERSION = 1
SETTINGS, TOKEN = "relay.json", "device-token"
LOCK_SECONDS = 300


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
    """The database that is opened to the outside. FlowState 2.4's enrolment names none, and waits for `enable`."""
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
        """Return a copy with the FLOWSTATE_RELAY_* options applied."""
        given = dict(settings.RELAY_OVERRIDES)
        if "tunnel" in given:
            try:
                given["tunnel_host"], given["tunnel_port"] = Address.parse(given.pop("tunnel"), HTTPS)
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
    """Return the database's path, relative to the data folder if it lies there, so that the two can move together."""
    path = Path(location.database_name())
    return path.relative_to(settings.DATA_FOLDER).as_posix() if path.is_relative_to(settings.DATA_FOLDER) else str(path)


def stamp() -> object:
    """Return a value that differs after each save, or None if there is no enrolment."""
    with suppress(OSError):
        found = file(SETTINGS).stat()
        return found.st_ino, found.st_mtime_ns
    return None


def stored() -> Enrolment:
    if stamp() is None:
        raise not_enrolled()
    try:
        return _parse_enrolment(
            json.loads(decoding.decode_unicode(private_files.with_retries(file(SETTINGS).read_bytes)))
        )
    except (OSError, ValueError, RecursionError) as error:
        message = f"Cannot use {file(SETTINGS)}: {getattr(error, 'strerror', error)}."
        raise Refusal(
            "relay_unavailable", message, "Mend it, or run `flowstate relay forget` and enrol anew."
        ) from error


def load() -> Enrolment:
    return stored().overridden()


def find() -> Enrolment | None:
    """Return the enrolment, or None if it is missing or unreadable. `relay status` and `doctor` say why."""
    with suppress(Refusal):
        return load() if stamp() else None
    return None


def in_use() -> Enrolment | None:
    enrolment = find()
    return enrolment if enrolment and enrolment.is_on else None


def token() -> str:
    found = private_files.read(file(TOKEN))
    if not protocol.TOKEN.fullmatch(found):
        message = f"{file(TOKEN)} is missing or damaged."
        raise Refusal("relay_unavailable", message, "Put it back, or run `flowstate relay forget` and enrol anew.")
    return found


def read_notes(name: str) -> dict[str, Any]:
    """Read a JSON file whose content can be found out again, so that a damaged one counts as empty."""
    with suppress(OSError):
        return protocol.parse(private_files.read(file(name)).encode()) or {}
    return {}


def write_notes(name: str, notes: dict[str, Any]) -> None:
    private_files.write(file(name), json.dumps(notes, indent=2) + "\n")


@contextmanager
def lock(subject: str) -> Iterator[None]:
    """Hold a lock that the service, a window that serves itself and the owner's commands all share."""
    path = private_files.make_folder(settings.DATA_FOLDER / "run") / f"relay-{subject}.lock"
    try:
        with FileLock(path, timeout=LOCK_SECONDS, mode=0o600):
            yield
    except Timeout as error:
        raise Refusal("relay_unavailable", "Another process is busy with the relay.", "Try again.") from error


def _parse_enrolment(saved: object) -> Enrolment:
    if not isinstance(saved, dict):
        raise ValueError("it is not a JSON object")
    values = {}
    for name, default in asdict(Enrolment()).items():
        if saved.get(name) is None:
            continue
        kind = type(default)
        if not isinstance(saved[name], (int, float) if kind is float else kind):
            raise ValueError(f'"{name}" is not of the type {kind.__name__}')
        values[name] = saved[name]
    found = Enrolment(**values)
    if found.version > VERSION:
        raise ValueError("a newer FlowState has written it")
    checks = {
        "handle": protocol.DEVICE_HANDLE.fullmatch(found.handle),
        "hostname": protocol.DOMAIN.fullmatch(found.hostname) and found.hostname.startswith(f"{found.handle}."),
        "api": found.api,
        "tunnel_host": found.tunnel_host,
        "port": 0 < found.port < 65_536,
        "tunnel_port": 0 < found.tunnel_port < 65_536,
    }
    for name, is_valid in checks.items():
        if not is_valid:
            raise ValueError(f'"{name}" is missing or wrong')
    return found
