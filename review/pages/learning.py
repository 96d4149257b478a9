"""Learning from a project's repositories."""

from datetime import datetime, time

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from identity.actor import Actor
from identity.signin import owner_only
from memory.models import Capture
from memory.text.counts import number_of
from review import decisions
from review.imports import batches, gone_lines, learning
from review.imports.learning import Findings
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
    has_capture = Capture.objects.filter(project=project, is_enabled=True).exists()
    context = {"project": project, "form": form, "ties": learning.repositories(project), "has_capture": has_capture}
    if form.is_valid():
        with form.refusals(), learning.read(project, Report(), since=form.start) as findings:
            if findings.counts and "save" in request.POST:
                return _save(request, findings, actor)
            # Only those that the page listed go, even if a file has lost more lines since.
            listed = [record for record in findings.gone if str(record.pk) in request.POST.getlist("gone")]
            if listed and "retire" in request.POST:
                gone_lines.retire(listed, actor=actor)
                findings.gone = [record for record in findings.gone if record not in listed]
                frame.show_success(request, f"Deleted {number_of(len(listed), 'record')}.")
            context |= {"findings": findings, "samples": findings.samples()}
    return render(request, "projects/learn.html", context)


def _save(request: HttpRequest, findings: Findings, actor: Actor) -> HttpResponse:
    decided = decisions.approve(findings.queue(actor), Decider(actor, Route.PAGE))
    is_under_way = batches.unsettled(decided.item).exists()
    text = f"Saving {findings.counts}. That goes on in the background." if is_under_way else f"Saved {findings.counts}."
    frame.show_success(request, text, decided.receipt)
    return redirect("review:project", findings.project.pk)
