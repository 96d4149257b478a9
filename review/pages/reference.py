"""What apps keep with the specialist tools: variables, methods, files, skills and notes."""

from django import forms
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from identity.actor import Actor
from identity.signin import owner_only, signed_in
from memory.models import Attachment
from memory.recall import lookup
from memory.work import attachments
from review.pages import frame
from review.pages.forms import Filter

HEADINGS = dict(zip(lookup.SPECIALIST_TYPES, ("Variables", "Methods", "Files", "Skills", "Notes"), strict=True))
FIRST = 10


class TypeFilter(Filter):
    type = forms.ChoiceField(required=False, choices=HEADINGS.items())


@require_safe
@signed_in
def reference(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    filters = TypeFilter(request.GET)
    only = filters.value("type")
    sections = []
    for name in [only] if only else HEADINGS:
        rows = lookup.model_of(name).objects.filter(project=project).select_related("author").order_by("-pk")
        page = Paginator(rows, frame.PER_PAGE if only else FIRST).get_page(request.GET.get("page") if only else 1)
        if page.paginator.count:
            sections.append((name, HEADINGS[name], page))
    context = {"project": project, "filters": filters, "sections": sections, "only": only}
    return render(request, "projects/reference.html", context)


@require_safe
@owner_only
def download(request: HttpRequest, actor: Actor, attachment_id: int) -> HttpResponse:
    attachment = get_object_or_404(Attachment.objects.visible_to(actor), pk=attachment_id)
    if (path := attachments.location(attachment)) is None:
        raise Http404
    name = "".join(char for char in attachment.name if char.isprintable())
    # It is always a download, since an HTML file shown in place would run as one of our pages.
    return FileResponse(path.open("rb"), as_attachment=True, filename=name, content_type="application/octet-stream")  # type: ignore[return-value]
