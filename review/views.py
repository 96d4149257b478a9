from django.core.paginator import Paginator
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from identity.actor import Actor
from identity.signin import signed_in
from memory.models import Kind, Project

PER_PAGE = 50


@require_safe
@signed_in
def projects(request: HttpRequest, actor: Actor) -> HttpResponse:
    listed = (
        Project.objects.visible_to(actor)
        .annotate(record_count=Count("records"), last_logged=Max("records__created_at"))
        .last_changed_first()
    )
    page = Paginator(listed, PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "review/projects.html", {"page": page})


@require_safe
@signed_in
def project(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    shown = get_object_or_404(Project.objects.visible_to(actor), pk=project_id)
    counts = dict(shown.records.values_list("kind").annotate(Count("pk")))
    kind = request.GET.get("kind") if request.GET.get("kind") in Kind.values else None
    records = (shown.records.filter(kind=kind) if kind else shown.records.all()).for_display().newest_first()
    context = {
        "project": shown,
        "kind": kind,
        "filters": [(value, f"{label}s", counts.get(value, 0)) for value, label in Kind.choices],
        "total": sum(counts.values()),
        "page": Paginator(records, PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "review/project.html", context)
