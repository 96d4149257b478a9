"""The switches for updates, on the Settings page."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from flowstate_site.lib import options
from flowstate_site.updates import installation
from identity.actor import Actor
from identity.signin import owner_only
from review.pages import switches
from review.pages.switches import Switch

OPTIONS = {option.key: option for option in (options.UPDATE_CHECK, options.SELF_UPDATE)}


@require_POST
@owner_only
def set_switch(request: HttpRequest, actor: Actor, key: str) -> HttpResponse:
    if key not in OPTIONS:
        raise Http404
    switches.save(request, OPTIONS[key], _switch(key))
    return redirect("review:settings")


def context(request: HttpRequest) -> dict[str, object]:
    """Give templates the update switches as a function, so that only the page that shows them reads the options."""
    return {"update_switches": lambda: [_switch(key) for key in OPTIONS]}


def _switch(key: str) -> Switch:
    switch = switches.of_option(OPTIONS[key])
    if key == options.SELF_UPDATE.key and (marker := installation.no_self_update_file()):
        return switch._replace(is_on=False, held_by=f"the file {marker}")
    return switch
