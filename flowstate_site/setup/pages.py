"""The steps of a first run, in the inbox and on a page of their own."""

import json
import sys
from functools import cache, partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from flowstate_site.lib import home
from flowstate_site.lib.system import launching
from flowstate_site.setup import entries, first_run
from identity import signin
from identity.actor import Actor
from identity.signin import owner_only
from memory.git import paths
from memory.models import snapshots
from memory.text import limits
from memory.work import projects
from review.imports import learning
from review.imports.flowstate2 import discovery
from review.pages import frame
from review.pages.forms import Form, Text


class ProjectForm(Form):
    folder = Text(paths.LIMIT, label="Its folder", help_text="The full path of its repository. Empty if it has none.")
    name = Text(limits.NAME, label="Its name", help_text="If you leave it empty, the folder's.")

    def clean(self) -> None:
        if self.errors or self.cleaned_data["name"]:
            return
        if not self.cleaned_data["folder"]:
            self.add_error("name", "Give its folder, its name, or both.")
        elif folder := paths.local_absolute(self.cleaned_data["folder"]):
            self.cleaned_data["name"] = folder.name
        else:
            self.add_error("folder", "This is not a full path. Write it from the root, or from ~.")


def context(request: HttpRequest) -> dict[str, object]:
    """Give the inbox the steps as a function, so that no other page pays for them."""
    return {"first_run": cache(partial(_guide, request))}


@require_http_methods(["GET", "POST"])
@owner_only
def start(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        with form.refusals("name"):
            saved = projects.create(form.cleaned_data["name"], folder=form.cleaned_data["folder"], actor=actor)
            frame.show_success(request, f"Created {saved.row.name}.", saved.receipt)
            if learning.repositories(saved.row):
                return redirect(reverse("review:learn", args=[saved.row.pk], query={"next": request.path}))
            return redirect("start")
    guide = _guide(request)
    if guide is None:
        return redirect("review:inbox")
    return render(request, "start/page.html", {"first_run": guide | {"form": form}})


@require_safe
@owner_only
def news(request: HttpRequest, actor: Actor) -> HttpResponse:
    """Answer the page's polling, with nothing unless a step looks different by now."""
    guide = _guide(request)
    if guide and guide["digest"] == request.GET.get("seen"):
        return HttpResponse(status=204)
    return render(request, "start/_news.html", {"first_run": guide, "is_brief": "brief" in request.GET})


@require_POST
@owner_only
def go_without_learning(request: HttpRequest, actor: Actor) -> HttpResponse:
    first_run.go_without_learning()
    return redirect("start")


@require_POST
@owner_only
def put_away(request: HttpRequest, actor: Actor) -> HttpResponse:
    first_run.end()
    frame.show_success(request, "The first steps are put away.")
    return redirect("review:inbox")


def _guide(request: HttpRequest) -> dict[str, object] | None:
    if not first_run.is_due(signin.actor_of(request)):
        return None
    progress = first_run.progress()
    if not progress.current:
        first_run.end()  # So all three ticks are shown this once.
    entry = entries.new_server(launching.Launcher(sys.executable, launching.ISOLATION[-1]))
    return {
        "progress": progress,
        "digest": snapshots.digest(repr(progress))[:12],
        "form": ProjectForm(),
        "config": json.dumps({"mcpServers": {home.server_name(): entry}}, indent=2, ensure_ascii=False),
        "older_memory": discovery.offer(),
    }
