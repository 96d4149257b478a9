"""What this computer knows of its off-site copy. Opening an empty database asks it whether work has been lost."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from django.conf import settings

from flowstate_site.lib import github, private_files
from flowstate_site.lib.refusal import Refusal


@dataclass
class State:
    address: str = ""
    profile: str = ""
    is_on: bool = False
    fingerprint: str = ""
    """The fingerprint of the encryption key."""
    ours: dict[str, str] = field(default_factory=dict)
    """The last commits that this computer has pushed or restored, each with the time of its backup."""
    code_shown: bool = False
    """Whether the owner has seen the recovery code, or has given it."""

    @property
    def name(self) -> str:
        return github.repository_name(self.address)

    def save(self) -> None:
        private_files.write(file(), json.dumps(asdict(self), indent=1))


def load() -> State:
    try:
        return State(**json.loads(private_files.read(file()) or "{}"))
    except (OSError, ValueError, TypeError) as error:
        raise Refusal(
            "bad_request", f"{file()} cannot be read.", "Delete it, and run `flowstate offsite setup`."
        ) from error


def is_on() -> bool:
    """Return whether the off-site copy is on. An unreadable file counts as on, so that the next use says why."""
    try:
        return load().is_on
    except Refusal:
        return True


def file() -> Path:
    folder: Path = settings.DATA_FOLDER
    return folder / "offsite.json"
