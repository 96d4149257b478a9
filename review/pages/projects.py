"""The list of projects, and one project's overview, board and brief."""

from collections import defaultdict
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
from memory.journal import history
from memory.models import Kind, Project, Record
from memory.models.projects import EVERYWHERE
from memory.recall.brief import SIZES
from memory.text import limits
from memory.work import deletes, guard_gaps, projects, rules
from memory.work.ties import Tie
from review import briefing, intake
from review.imports import learning
from review.pages import board, frame, once, past, pictures, trees, usage
from review.pages.forms import EditForm, Filter, Form, Text

SHOWN = 5
SOLVED_SHOWN = 2


class ProjectForm(EditForm):
    name = Text(limits.NAME, required=True)
    description = Text(limits.DESCRIPTION, rows=3)
    folder = Text(
        paths.LIMIT, help_text="The full path of its repository, if it has one. Its brief is found from there."
    )
    status = forms.ChoiceField(choices=Project.Status.choices)


class DeleteForm(Form):
    name = Text(limits.NAME, required=True, is_stored=False, label="Type the project's name")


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
    return render(
        request, "projects/list.html", context | {"deleted": history.deleted_projects(actor)[: frame.PER_PAGE]}
    )


@require_POST
@owner_only
def everywhere(request: HttpRequest, actor: Actor) -> HttpResponse:
    return redirect("review:project", projects.everywhere().pk)


@require_safe
@signed_in
def overview(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    then = past.chosen(request, project)
    if then.day:
        return past.overview(request, project, then)
    decisions = list(project.records.filter(kind=Kind.DECISION).current().for_display().newest_first()[:SHOWN])
    replaced = defaultdict(list)
    for older in Record.objects.filter(replaced_by__in=decisions).order_by("-pk")[: SHOWN * SHOWN]:
        replaced[older.replaced_by_id].append(older)
    disputes = project.conflicts.open().filter(Q(older__in=decisions) | Q(newer__in=decisions))
    context = {
        "project": project,
        "then": then,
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
    then = past.chosen(request, project)
    text = past.brief(project, size, then, actor) if then.day else briefing.render(project, size, actor=actor).text
    context = {"project": project, "filters": filters, "then": then, "sizes": SIZES, "size": size, "text": text}
    return render(request, "projects/brief.html", context)


@require_http_methods(["GET", "POST"])
@owner_only
@once.creates
def create(request: HttpRequest, actor: Actor) -> HttpResponse:
    names = ("name", "description", "folder") if actor.on_this_computer else ("name", "description")
    form = ProjectForm(request.POST, dict.fromkeys(names, ""))
    if repeated := once.check(request, form, actor):
        return repeated
    if form.is_valid():
        with form.refusals("name"):
            saved = projects.create(**{name: form.cleaned_data[name] for name in names}, actor=actor)
            once.remember(request, form, saved.receipt)
            project = saved.row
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
            told = f"Deleted project #{project.pk}."
            if not deleted.is_finished:
                told = f"Deleting project #{project.pk}. {deletes.IN_THE_BACKGROUND}"
            frame.show_success(request, told, deleted.receipt)
            return redirect("review:projects")
    why = f"Its {project.records.count():,} records and its rules go too, after a safety copy. Undo brings it all back."
    context = {"heading": "Delete project", "why": why, "button": "Delete project", "is_dangerous": True}
    cancel = reverse("review:project", args=[project.pk])
    return render(request, "pages/form.html", {"form": form, "project": project, "cancel": cancel, **context})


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
