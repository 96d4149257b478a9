"""Switches for the options that `config.json` holds."""

from typing import NamedTuple

from django.http import HttpRequest

from flowstate_site.lib.options import Option
from review.pages import frame


class Switch(NamedTuple):
    key: str
    about: str
    is_on: bool
    held_by: str = ""
    """What comes before the switch. While there is any, the page names it and offers no button."""


def of_option(option: Option[bool]) -> Switch:
    return Switch(option.key, option.about, option.get_anew(), option.overridden_by())


def save(request: HttpRequest, option: Option[bool], switch: Switch) -> None:
    """Save the position that was posted. One that would have no effect now must not take effect some other day."""
    if switch.held_by:
        frame.show_error(request, f"Nothing was saved. It stays as it is because of {switch.held_by}.")
        return
    is_wanted = request.POST.get("to") == "on"
    option.save(is_wanted)
    frame.show_success(request, f"Turned {'on' if is_wanted else 'off'}.")
