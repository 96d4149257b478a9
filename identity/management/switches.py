"""Turning an access switch on or off from the command line."""

from flowstate_site.lib import console
from identity import command_line
from identity.access import Switch


def turn(switch: Switch, setting: str | None, *, command: str) -> bool:
    """Apply `on` or `off`, if either was given, and return whether it is on now. Only the owner turns one on."""
    if setting == "on":
        command_line.owner(command)
        console.confirm(f"{switch.risk} Allow it?")
    if setting:
        switch.set(setting == "on", actor=command_line.actor(command))
    return switch.is_on()
