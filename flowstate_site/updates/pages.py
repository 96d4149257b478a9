"""The switches for updates, on the Settings page."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from flowstate_site.lib import options
from flowstate_site.updates import installation
from identity.actor import Actor
from identity.signin import owner_only
from review.pages import frame

SWITCHES = {option.key: option for option in (options.UPDATE_CHECK, options.SELF_UPDATE)}


@require_POST
@owner_only
def set_switch(request: HttpRequest, actor: Actor, key: str) -> HttpResponse:
    if key not in SWITCHES:
        raise Http404
    is_wanted = request.POST.get("to") == "on"
    SWITCHES[key].save(is_wanted)
    is_on, says_who = _state(key)
    if is_on == is_wanted:
        frame.show_success(request, "Saved.")
    else:
        frame.show_error(request, f"It stays as it is, because {says_who} comes first.")
    return redirect("review:settings")


def context(request: HttpRequest) -> dict[str, object]:
    """Give templates the update switches as a function, so that only the page that shows them reads the options."""
    return {"update_switches": _switches}


def _switches() -> list[tuple[str, str, bool]]:
    return [(key, option.about, _state(key)[0]) for key, option in SWITCHES.items()]


def _state(key: str) -> tuple[bool, str]:
    is_on = SWITCHES[key].get_anew()
    return installation.self_update() if key == options.SELF_UPDATE.key else (is_on, SWITCHES[key].as_set().where)
