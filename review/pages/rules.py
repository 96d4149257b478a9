"""The owner's own changes to hard rules."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from identity.actor import Actor
from identity.signin import owner_only
from memory.models import Project, Rule
from memory.text import limits
from memory.work import rules
from review import cleanup
from review.pages import frame
from review.pages.forms import EditForm, Text


class RuleForm(EditForm):
    text = Text(limits.RULE, rows=3, required=True, label="Rule", help_text="Every AI reads it first, in every brief.")


@require_http_methods(["GET", "POST"])
@owner_only
def add(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    form = RuleForm(request.POST, {"text": ""})
    if form.is_valid():
        with form.refusals("text"):
            saved = rules.add(project, form.cleaned_data["text"], actor=actor)
            frame.show_success(request, f"R{saved.row.pk} is in force.", saved.receipt)
            return redirect("review:project", project.pk)
    return _form_page(request, form, project, heading="New hard rule", button="Add rule")


@require_http_methods(["GET", "POST"])
@owner_only
@frame.atomic_when_posted
def edit(request: HttpRequest, actor: Actor, rule_id: int) -> HttpResponse:
    rule = frame.read_locked(request, lambda: get_object_or_404(Rule.objects.visible_to(actor), pk=rule_id))
    form = RuleForm(request.POST, {"text": rule.text})
    if form.is_valid() and rule.removed_at:
        form.add_error("text", "This rule has been removed meanwhile. Add it anew to put it in force.")
    if form.is_valid():
        with form.refusals("text"):
            saved = rules.reword(rule, form.changes.get("text", rule.text), actor=actor)
            frame.show_success(request, "Saved." if saved.receipt else "Nothing changed.", saved.receipt)
            return redirect("review:project", rule.project_id)
    removing = reverse("review:remove_rule", args=[rule.pk])
    return _form_page(request, form, rule.project, heading=f"Edit R{rule.pk}", button="Save", delete_action=removing)


@require_POST
@owner_only
def remove(request: HttpRequest, actor: Actor, rule_id: int) -> HttpResponse:
    rule = get_object_or_404(Rule.objects.visible_to(actor), pk=rule_id)
    overview = reverse("review:project", args=[rule.project_id])
    why = f"No AI will be told “{rule.text}” any more."
    if asking := frame.confirm(request, question=f"Remove R{rule.pk}?", why=why, button="Remove rule", cancel=overview):
        return asking
    frame.show_success(request, f"R{rule.pk} is removed.", rules.remove(rule, actor=actor).receipt)
    cleanup.withdraw_moot()
    return redirect(overview)


def _form_page(request: HttpRequest, form: RuleForm, project: Project, **context: str) -> HttpResponse:
    cancel = reverse("review:project", args=[project.pk])
    return render(request, "pages/form.html", {"form": form, "project": project, "cancel": cancel, **context})
