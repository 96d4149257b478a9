"""Learning from a project's repositories."""

from datetime import datetime, time

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from identity.actor import Actor
from identity.signin import owner_only
from review import decisions
from review.imports import learning
from review.imports.report import Report
from review.models import Route
from review.pages import frame
from review.pages.forms import Day, Form
from review.policy import Decider


class LearnForm(Form):
    since = Day(label="Commits from", help_text="Leave it empty for the whole history.")

    @property
    def start(self) -> datetime | None:
        day = self.cleaned_data["since"]
        return timezone.make_aware(datetime.combine(day, time())) if day else None


@require_http_methods(["GET", "POST"])
@owner_only
def learn(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    form = LearnForm(request.POST or None)
    context = {"project": project, "form": form, "ties": learning.repositories(project)}
    if form.is_valid():
        with form.refusals(), learning.read(project, Report(), since=form.start) as findings:
            if findings.counts and "save" in request.POST:
                decided = decisions.approve(findings.queue(actor), Decider(actor, Route.PAGE))
                frame.show_success(request, " ".join([f"Learned {findings.counts}.", *decided.aftermath.notes]))
                return redirect("review:item", decided.item.pk)
            context |= {"report": findings.report, "counts": findings.counts, "samples": findings.samples()}
    return render(request, "projects/learn.html", context)
