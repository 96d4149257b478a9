"""Learning from a project's repositories."""

from dataclasses import replace
from datetime import datetime, time

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from identity.actor import Actor
from identity.signin import owner_only
from memory.git import paths
from memory.models import Capture, Project
from memory.text.counts import number_of
from memory.work import folders
from review import capture, decisions
from review.imports import batches, gone_lines, learning
from review.imports.learning import Findings
from review.imports.report import Report
from review.models import Route
from review.pages import frame
from review.pages.forms import Day, Form, Text
from review.policy import Decider


class LearnForm(Form):
    since = Day(label="Commits from", help_text="Leave it empty for the whole history.")

    @property
    def start(self) -> datetime | None:
        day = self.cleaned_data["since"]
        return timezone.make_aware(datetime.combine(day, time())) if day else None


class TieForm(Form):
    folder = Text(paths.LIMIT, required=True, label="The full path of its repository")


@require_http_methods(["GET", "POST"])
@owner_only
def learn(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    form = LearnForm(request.POST or None)
    context = _context(request, project, actor) | {"form": form}
    if form.is_valid():
        with form.refusals(), learning.read(project, Report(), since=form.start) as findings:
            if findings.counts and "save" in request.POST:
                return _save(request, findings, actor)
            # Only those that the page listed go, even if a file has lost more lines since.
            listed = [record for record in findings.gone if str(record.pk) in request.POST.getlist("gone")]
            if listed and "retire" in request.POST:
                receipts = gone_lines.retire(listed, actor=actor)
                findings.gone = [record for record in findings.gone if record not in listed]
                frame.show_success(request, f"Deleted {number_of(len(listed), 'record')}.", receipts[-1])
            context |= {"findings": findings, "samples": findings.samples()}
    return render(request, "projects/learn.html", context)


@require_POST
@owner_only
def tie(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    form = TieForm(request.POST)
    if form.is_valid():
        with form.refusals("folder"):
            saved = folders.bind(project, form.cleaned_data["folder"], actor=actor)
            text = f"{project.name} is tied to {saved.row.path}."
            if not learning.repositories(project):
                text += " Its brief is found from there, but that is no git repository to learn from."
            frame.show_success(request, text, saved.receipt)
            return _redirect_to_learning(request, project)
    return render(request, "projects/learn.html", _context(request, project, actor) | {"tie_form": form})


@require_POST
@owner_only
def capture_commits(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    for found in learning.repositories(project)[:1]:
        saved = capture.enable(project, str(found.place.path), actor=actor)
        frame.show_success(request, f"New commits in {saved.row.path} now come in by themselves.", saved.receipt)
    return _redirect_to_learning(request, project)


def _save(request: HttpRequest, findings: Findings, actor: Actor) -> HttpResponse:
    # Only the approval is the owner's step. Undone, the import waits in the inbox while its records are taken out.
    decided = decisions.approve(findings.queue(replace(actor, batch=None)), Decider(actor, Route.PAGE))
    is_under_way = batches.unsettled(decided.item).exists()
    text = f"Saving {findings.counts}. That goes on in the background." if is_under_way else f"Saved {findings.counts}."
    frame.show_success(request, text, decided.receipt)
    return frame.redirect_back(request, reverse("review:project", args=[findings.project.pk]))


def _context(request: HttpRequest, project: Project, actor: Actor) -> dict[str, object]:
    return {
        "project": project,
        "ties": learning.repositories(project),
        "has_capture": Capture.objects.filter(project=project, is_enabled=True).exists(),
        "form": LearnForm(),
        "tie_form": TieForm(),
        "is_at_home": actor.is_at_home,
        "next": _next(request),
    }


def _next(request: HttpRequest) -> str:
    """Return where to go once it is saved, if the first steps have led here."""
    start = reverse("start")
    return start if start in (request.POST.get("next"), request.GET.get("next")) else ""


def _redirect_to_learning(request: HttpRequest, project: Project) -> HttpResponse:
    query = {"next": target} if (target := _next(request)) else None
    return redirect(reverse("review:learn", args=[project.pk], query=query))
