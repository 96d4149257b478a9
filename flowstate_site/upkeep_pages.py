"""The Backups page, and the switches for updates. They are here because they read and write the options."""

from functools import cache

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from flowstate_site.runtime import backup_plan, home, jobs, options
from flowstate_site.updates import installation, releases, switch
from identity.actor import Actor
from identity.refusal import Refusal
from identity.signin import owner_only, signed_in
from memory.safekeeping import backups, health, offsite, results, routine
from review.pages import frame

JOBS = {
    results.BACKUP: "Backup",
    results.OFFSITE: "Off-site copy",
    results.HEALTH: "Health check",
    releases.JOB: "Update check",
    jobs.SWEEP: "Closing idle sessions",
    jobs.PRUNE: "Pruning",
}
SELDOM = {results.RESTORE: "Restore", switch.JOB: "Update"}
"""Listed only once they have happened."""
SWITCHES = {option.key: option for option in (options.UPDATE_CHECK, options.SELF_UPDATE)}


def context(request: HttpRequest) -> dict[str, object]:
    """For the warning on every page. A function, so that a fragment costs nothing."""
    return {"database_trouble": cache(lambda: home.in_this_profile(health.trouble()))}


@require_safe
@signed_in
def show(request: HttpRequest, actor: Actor) -> HttpResponse:
    every = backups.listed()
    last = [(title, results.last(job), job in JOBS) for job, title in (JOBS | SELDOM).items()]
    shown = {
        "copies": [copy for copy in every if copy.is_whole_database],
        "small_copies": sum(not copy.is_whole_database for copy in every),
        "folder": backups.folder(),
        "plan": backup_plan.in_words(),
        "is_on": backup_plan.is_on(),
        "offsite": offsite.state(),
        "jobs": [(title, result) for title, result, is_regular in last if result or is_regular],
    }
    return render(request, "pages/backups.html", shown)


@require_POST
@owner_only
def back_up(request: HttpRequest, actor: Actor) -> HttpResponse:
    try:
        frame.tell(request, routine.back_up(backups.MANUAL))
    except Refusal as refusal:
        frame.warn(request, refusal)
    return redirect("backups")


@require_POST
@owner_only
def set_switch(request: HttpRequest, actor: Actor, key: str) -> HttpResponse:
    if key not in SWITCHES:
        raise Http404
    is_wanted = request.POST.get("to") == "on"
    SWITCHES[key].save(is_wanted)
    is_on, says_who = _state(key)
    if is_on == is_wanted:
        frame.tell(request, "Saved.")
    else:
        frame.warn(request, f"It stays as it is, because {says_who} comes first.")
    return redirect("review:settings")


def switches() -> list[tuple[str, str, bool]]:
    """For the Settings page."""
    return [(key, option.about, _state(key)[0]) for key, option in SWITCHES.items()]


def _state(key: str) -> tuple[bool, str]:
    is_on = SWITCHES[key].get_anew()
    return installation.self_update() if key == options.SELF_UPDATE.key else (is_on, SWITCHES[key].as_set()[1])
