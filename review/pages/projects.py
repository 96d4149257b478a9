"""The list of projects, and one project's overview, board and brief."""

from collections import defaultdict
from datetime import date
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, Q, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from identity.actor import Actor
from identity.signin import owner_only, signed_in
from memory.git import paths
from memory.models import Kind, Project, Record, Rule
from memory.models.projects import EVERYWHERE
from memory.recall.brief import SIZES
from memory.recall.past import Past
from memory.text import limits, times
from memory.work import guard_gaps, projects, rules
from memory.work.ties import Tie
from review import briefing, intake
from review.imports import learning
from review.pages import board, frame, pictures, trees, usage
from review.pages.forms import Day, EditForm, Filter, Form, Text

SHOWN = 5
SOLVED_SHOWN = 2
PAST_SHOWN = 20
PAST_HEADINGS = {
    Kind.TODO: "Open todos",
    Kind.PROBLEM: "Open problems",
    Kind.DECISION: "Decisions",
    Kind.LEARNING: "Learnings",
    Kind.CHANGE: "Changes",
}


class ProjectForm(EditForm):
    name = Text(limits.NAME, required=True)
    description = Text(limits.DESCRIPTION, rows=3)
    folder = Text(
        paths.LIMIT, help_text="The full path of its repository, if it has one. Its brief is found from there."
    )
    status = forms.ChoiceField(choices=Project.Status.choices)


class DeleteForm(Form):
    name = Text(limits.NAME, required=True, is_stored=False, label="Type the project's name")


class AsOfFilter(Filter):
    as_of = Day(label="As it was on")


class SizeFilter(Filter):
    size = forms.ChoiceField(required=False, choices=[(name, name) for name in SIZES])


@require_safe
@signed_in
def project_list(request: HttpRequest, actor: Actor) -> HttpResponse:
    own = Record.objects.filter(project=OuterRef("pk"))
    visible = Project.objects.visible_to(actor)
    page = Paginator(visible.last_changed_first(), frame.PER_PAGE).get_page(request.GET.get("page"))
    counted = page.object_list.annotate(  # type: ignore[attr-defined]
        record_count=Subquery(own.values("project").annotate(count=Count("project")).values("count")),
        last_logged=Subquery(own.order_by("-created_at").values("created_at")[:1]),
    )
    context = {"page": page, "projects": list(counted), "has_everywhere": visible.filter(uuid=EVERYWHERE).exists()}
    return render(request, "projects/list.html", context)


@require_POST
@owner_only
def everywhere(request: HttpRequest, actor: Actor) -> HttpResponse:
    return redirect("review:project", projects.everywhere().pk)


@require_safe
@signed_in
def overview(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    filters = AsOfFilter(request.GET)
    if day := filters.value("as_of"):
        return render(
            request, "projects/past.html", {"project": project, "filters": filters, **_past_context(project, day)}
        )
    decisions = list(project.records.filter(kind=Kind.DECISION).current().for_display().newest_first()[:SHOWN])
    replaced = defaultdict(list)
    for older in Record.objects.filter(replaced_by__in=decisions).order_by("-pk")[: SHOWN * SHOWN]:
        replaced[older.replaced_by_id].append(older)
    disputes = project.conflicts.open().filter(Q(older__in=decisions) | Q(newer__in=decisions))
    context = {
        "project": project,
        "filters": filters,
        "folders": [Tie(row) for row in project.folders.order_by("pk")[:SHOWN]],
        **_rules_context(project),
        "handoffs": project.handoffs.waiting().select_related("author", "picked_up_by", "todo").order_by("-pk")[:SHOWN],
        "decisions": [(decision, replaced[decision.pk]) for decision in decisions],
        "unsettled": {pk for pair in disputes.values_list("older", "newer") for pk in pair},
        "problems": _problem_trees(project),
        "learnings": project.records.filter(kind=Kind.LEARNING).current().for_display().newest_first()[:SHOWN],
        "commit_count": project.records.commits().count(),
        "waiting_here": project.review_items.visible_to(actor).waiting().count(),
        "activity": pictures.activity(project),
        **usage.this_week(project),
        "neighbours": pictures.neighbours(project, actor),
    }
    return render(request, "projects/overview.html", context | board.context(request, project, actor, is_whole=False))


@require_safe
@signed_in
def brief(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    filters = SizeFilter(request.GET)
    size = filters.value("size") or "standard"
    text = briefing.render(project, size, actor=actor).text
    context = {"project": project, "filters": filters, "sizes": SIZES, "size": size, "text": text}
    return render(request, "projects/brief.html", context)


@require_http_methods(["GET", "POST"])
@owner_only
def create(request: HttpRequest, actor: Actor) -> HttpResponse:
    names = ("name", "description", "folder") if actor.on_this_computer else ("name", "description")
    form = ProjectForm(request.POST, dict.fromkeys(names, ""))
    if form.is_valid():
        with form.refusals("name"):
            project = projects.create(**{name: form.cleaned_data[name] for name in names}, actor=actor).row
            return redirect("review:learn" if learning.repositories(project) else "review:project", project.pk)
    context = {"heading": "New project", "button": "Create project", "cancel": reverse("review:projects")}
    return render(request, "pages/form.html", {"form": form, **context})


@require_http_methods(["GET", "POST"])
@owner_only
@frame.atomic_when_posted
def edit(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.read_locked(request, lambda: frame.get_project(project_id, actor))
    form = ProjectForm(request.POST, {name: getattr(project, name) for name in ("name", "description", "status")})
    if form.is_valid():
        with form.refusals("name"):
            saved, _ = intake.update(project, form.changes, actor=actor)
            frame.show_success(request, "Saved." if saved.receipt else "Nothing changed.", saved.receipt)
            return redirect("review:project", project.pk)
    context = {"heading": "Edit project", "button": "Save", "cancel": reverse("review:project", args=[project.pk])}
    deleting = "" if project.is_everywhere else reverse("review:delete_project", args=[project.pk])
    return render(request, "pages/form.html", {"form": form, "project": project, "delete_link": deleting, **context})


@require_http_methods(["GET", "POST"])
@owner_only
def delete(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    form = DeleteForm(request.POST or None)
    if form.is_valid() and form.cleaned_data["name"] != project.name:
        form.add_error("name", "That is not its name.")
    if form.is_valid():
        with form.refusals():
            deleted = intake.delete_now(project, project=project, actor=actor)
            frame.show_success(request, f"Deleted project #{project.pk}.", deleted.receipt)
            return redirect("review:projects")
    why = f"Its {project.records.count():,} records and its rules go too, after a safety copy. Undo brings it all back."
    context = {"heading": "Delete project", "why": why, "button": "Delete project", "is_dangerous": True}
    cancel = reverse("review:project", args=[project.pk])
    return render(request, "pages/form.html", {"form": form, "project": project, "cancel": cancel, **context})


def _past_context(project: Project, day: date) -> dict[str, Any]:
    """Return what was current at the end of the day."""
    past = Past(times.span(day.isoformat(), "as_of")[1], [project.pk])
    with_everywhere = Past(
        past.moment, [project.pk, *Project.objects.filter(uuid=EVERYWHERE).values_list("pk", flat=True)]
    )
    return {
        "day": day,
        "rules": [rule for rule in with_everywhere.every(Rule) if not rule.removed_at],
        "handoffs": past.waiting_handoffs()[-SHOWN:],
        "sections": [
            (heading, past.current(kind, PAST_SHOWN), past.count(kind)) for kind, heading in PAST_HEADINGS.items()
        ],
    }


def _rules_context(project: Project) -> dict[str, Any]:
    in_force = rules.in_force_for(project)
    guarded = [rule for rule in in_force if rule.guard]
    has_its_own = any(rule.project_id == project.pk for rule in guarded)
    gaps = guard_gaps.of(project) if has_its_own else guard_gaps.of_this_computer()
    return {"rules": in_force, "has_guards": bool(guarded), "guard_gaps": gaps if guarded else []}


def _problem_trees(project: Project) -> list[trees.Tree]:
    problems = project.records.filter(kind=Kind.PROBLEM).for_display().most_pressing_first()
    return trees.build(
        [*problems.open()[:SHOWN], *problems.filter(pressure=0).current()[:SOLVED_SHOWN]], most=SHOWN * 2
    )
