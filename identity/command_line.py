"""Who is acting when a command runs: the owner at a real terminal, and otherwise an app."""

from flowstate_site.lib import console
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor, IdentifiedBy, this_machine

APP = "command line"


def actor(command: str) -> Actor:
    """Return the owner at a real terminal, and otherwise an app, since an AI may have run the command."""
    level = IdentifiedBy.OWNER if console.is_interactive() else IdentifiedBy.SELF_REPORTED
    return Actor(app=APP, identified_by=level, machine=this_machine(), tool=command, on_this_computer=True)


def owner(command: str) -> Actor:
    found = actor(command)
    if not found.is_owner:
        raise Refusal(
            "user_only",
            "This needs a confirmation from a real terminal, and piped input does not count. Nothing was changed.",
            "Run it yourself, in a terminal window.",
        )
    return found
