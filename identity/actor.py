"""Who is acting. Every door makes an Actor, and every read and write takes one."""

import socket
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.db import models

from flowstate_site.lib import options
from flowstate_site.lib.refusal import Refusal

LABEL_LIMIT = 120


class IdentifiedBy(models.TextChoices):
    APP_KEY = "app_key", "per-app key"
    OAUTH_CLIENT = "oauth_client", "OAuth app"
    REMOTE_TOKEN = "remote_token", "remote token"
    SHARED_TOKEN = "shared_token", "shared token"
    SELF_REPORTED = "self_reported", "self-reported"
    OWNER = "owner", "the owner"
    FLOWSTATE = "flowstate", "FlowState itself"


class Checkout(NamedTuple):
    remote: str
    subfolder: str
    name: str


@dataclass(frozen=True, kw_only=True)
class Actor:
    app: str
    """The name the app gives itself."""
    identified_by: IdentifiedBy
    sign_in: str = ""
    """The name of the app's credential: the one part that an app cannot choose."""
    model: str = ""
    """The model as the app reports it. It is never guessed."""
    machine: str = ""
    window: str = ""
    """One chat or editor window. It stays the same when the window reconnects."""
    presence: str = ""
    """Names the process whose end is the end of that window, if there is one. See `flowstate_site.lib.presence`."""
    folder: str = ""
    """The app's working folder, as far as that is known."""
    checkout: Checkout | None = None
    """The repository that an app on another computer asks about, as the app describes it."""
    idle_minutes: float = 120
    """How long the actor's sessions outlast their last call."""
    session: int | None = None
    """The actor's session in the project that it is writing to."""
    tool: str = ""
    """The tool, page or command in use."""
    batch: UUID | None = None
    """What the changes share that the actor makes in one go, such as by one click. They can be undone together."""
    read_only: bool = False
    projects: frozenset[UUID] | None = None
    """The only projects that the actor may see, or None for all of them."""
    on_this_computer: bool = False
    """This field and `through_relay` come from the connection, never from what the app says."""
    through_relay: bool = False
    is_visitor: bool = False
    """Whether the actor is on the pages by a link from a brief, which any app may have read."""

    @property
    def is_owner(self) -> bool:
        return self.identified_by == IdentifiedBy.OWNER

    @property
    def is_app(self) -> bool:
        return self.identified_by not in (IdentifiedBy.OWNER, IdentifiedBy.FLOWSTATE)

    @property
    def is_at_home(self) -> bool:
        """Whether the actor is the owner at this computer, or a program that runs as them and so needs no key."""
        has_no_key = self.identified_by in (IdentifiedBy.OWNER, IdentifiedBy.SELF_REPORTED)
        return self.on_this_computer and has_no_key and not self.is_visitor

    def check_has_owners_credential(self, what: str) -> None:
        """Refuse an app's own key or token. The action needs a caller on this computer, or the shared token."""
        if self.identified_by in (IdentifiedBy.APP_KEY, IdentifiedBy.OAUTH_CLIENT, IdentifiedBy.REMOTE_TOKEN):
            raise Refusal("not_allowed_remotely", f"This sign-in may not {what}. Nothing was changed.", "Ask the user.")

    def may_see(self, project: UUID) -> bool:
        return self.projects is None or project in self.projects

    def check_may_write(self) -> None:
        if self.read_only:
            raise Refusal("read_only_client", "This sign-in may read but not write.", "Tell the user what to save.")


def label(reported: str) -> str:
    """Reduce a name that an app reports about itself to one visible line that fits its column."""
    words = " ".join(reported[: 4 * LABEL_LIMIT].split())
    return "".join(char for char in words if unicodedata.category(char)[0] != "C")[:LABEL_LIMIT].strip()


def this_machine() -> str:
    return label(options.WORKSPACE.get()) or label(socket.gethostname())


def flowstate(tool: str) -> Actor:
    """Return the actor for FlowState acting on its own, as when it closes an idle session."""
    return Actor(app="FlowState", identified_by=IdentifiedBy.FLOWSTATE, machine=this_machine(), tool=tool)
