"""The Backups page."""

from functools import cache

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from flowstate_site.lib import home, options
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.signin import owner_only, signed_in
from memory.backups import health, routine, schedule
from memory.db import backup_files, job_results, offsite_state
from review.pages import frame, restoring, switches

JOBS = {
    job_results.BACKUP: "Backup",
    job_results.OFFSITE: "Off-site copy",
    job_results.HEALTH: "Health check",
    job_results.UPDATE_CHECK: "Update check",
    job_results.SWEEP: "Closing idle sessions",
    job_results.PRUNE: "Pruning",
}
OCCASIONAL_JOBS = {job_results.RESTORE: "Restore", job_results.UPDATE: "Update"}
"""The jobs that are listed only once they have run."""


def context(request: HttpRequest) -> dict[str, object]:
    """Supply the warning on every page. It is a function, so that a fragment that lacks it costs nothing."""
    return {"database_trouble": cache(lambda: home.in_this_profile(health.trouble()))}


@require_safe
@signed_in
def show(request: HttpRequest, actor: Actor) -> HttpResponse:
    copies = backup_files.list_copies()
    last = [(title, job_results.last(job), job in JOBS) for job, title in (JOBS | OCCASIONAL_JOBS).items()]
    values = {
        "copies": [copy for copy in copies if copy.is_whole_database],
        "small_copies": sum(not copy.is_whole_database for copy in copies),
        "folder": backup_files.folder(),
        "plan": schedule.describe(),
        "switches": [switches.of_option(options.BACKUPS)],
        "may_restore": actor.is_owner and actor.is_at_home,
        "restored": request.session.pop(restoring.RESTORED, None),
        "offsite": offsite_state.load(),
        "jobs": [(title, result) for title, result, is_regular in last if result or is_regular],
    }
    return render(request, "pages/backups.html", values)


@require_POST
@owner_only
def set_switch(request: HttpRequest, actor: Actor, key: str) -> HttpResponse:
    if key != options.BACKUPS.key:
        raise Http404
    switch = switches.of_option(options.BACKUPS)
    if switch.is_on and not switch.held_by and request.POST.get("to") != "on":
        why = "No backup will be made unless you ask for it. Those that there are stay."
        question, cancel = "Turn backups off?", reverse("backups")
        if asking := frame.confirm(request, question=question, why=why, button="Turn them off", cancel=cancel):
            return asking
    switches.save(request, options.BACKUPS, switch)
    return redirect("backups")


@require_POST
@owner_only
def back_up(request: HttpRequest, actor: Actor) -> HttpResponse:
    try:
        frame.show_success(request, routine.back_up(backup_files.MANUAL))
    except Refusal as refusal:
        frame.show_error(request, refusal)
    return redirect("backups")
