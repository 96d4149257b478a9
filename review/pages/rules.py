"""The owner's own changes to hard rules, and trying their guards."""

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.signin import owner_only
from memory.git import paths
from memory.guards.guard import Guard
from memory.models import Project, Rule
from memory.text import limits
from memory.work import guard_gaps, guard_trials, rules
from review import cleanup
from review.pages import frame, once
from review.pages.forms import EditForm, Form, Text, lines_of


class RuleForm(EditForm):
    text = Text(limits.RULE, rows=3, required=True, label="Rule", help_text="Every AI reads it first, in every brief.")
    block_commands = Text(
        limits.DETAILS,
        rows=4,
        label="Commands that it blocks",
        help_text="One on each line, such as git push --force. Other arguments may stand between, and * is any text.",
    )
    block_paths = Text(
        limits.DETAILS,
        rows=4,
        label="Paths that it blocks",
        help_text="One on each line, such as migrations/000*. Apps can still read them.",
    )

    def __init__(self, data: QueryDict, rule: Rule) -> None:
        lines = {"block_commands": "\n".join(rule.blocked_commands), "block_paths": "\n".join(rule.blocked_paths)}
        super().__init__(data, {"text": rule.text, **lines})

    def rule(self) -> tuple[str, Guard]:
        """Return the text and the guard, with what was not typed in as it is stored now."""
        text, *lists = ({**self.present, **self.changes}[name] for name in ("text", "block_commands", "block_paths"))
        return text, Guard(*(tuple(lines_of(lines)) for lines in lists))


class TrialForm(Form):
    command = Text(guard_trials.LONGEST, rows=2, is_stored=False, help_text="A line as an AI would give it to a shell.")
    path = Text(paths.LIMIT, is_stored=False, label="Or a file to change", help_text="From the top of the project.")

    def clean(self) -> None:
        if not (self.errors or any(self.cleaned_data.values())):
            self.add_error("command", "Type a command, or a file below.")


@require_http_methods(["GET", "POST"])
@owner_only
@once.creates
def add(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    project = frame.get_project(project_id, actor)
    form = RuleForm(request.POST, Rule())
    if repeated := once.check(request, form, actor):
        return repeated
    if form.is_valid():
        with form.refusals("text"):
            saved = rules.add(project, *form.rule(), actor=actor)
            once.remember(request, form, saved.receipt)
            frame.show_success(request, f"R{saved.row.pk} is in force.", saved.receipt)
            return redirect("review:project", project.pk)
    return _form_page(request, form, project, heading="New hard rule", button="Add rule")


@require_http_methods(["GET", "POST"])
@owner_only
@frame.atomic_when_posted
def edit(request: HttpRequest, actor: Actor, rule_id: int) -> HttpResponse:
    rule = frame.read_locked(request, lambda: get_object_or_404(Rule.objects.visible_to(actor), pk=rule_id))
    form = RuleForm(request.POST, rule)
    if form.is_valid() and rule.removed_at:
        form.add_error("text", "This rule has been removed meanwhile. Add it anew to put it in force.")
    if form.is_valid():
        with form.refusals("text"):
            saved = rules.edit(rule, *form.rule(), actor=actor)
            frame.show_success(request, "Saved." if saved.receipt else "Nothing changed.", saved.receipt)
            return redirect("review:project", rule.project_id)
    removing = reverse("review:remove_rule", args=[rule.pk])
    return _form_page(request, form, rule.project, heading=f"Edit R{rule.pk}", button="Save", delete_action=removing)


@require_POST
@owner_only
def remove(request: HttpRequest, actor: Actor, rule_id: int) -> HttpResponse:
    rule = get_object_or_404(Rule.objects.visible_to(actor), pk=rule_id)
    overview = reverse("review:project", args=[rule.project_id])
    why = f"No AI will be told “{rule.text}” any more{', and its guard goes too' if rule.guard else ''}."
    if asking := frame.confirm(request, question=f"Remove R{rule.pk}?", why=why, button="Remove rule", cancel=overview):
        return asking
    frame.show_success(request, f"R{rule.pk} is removed.", rules.remove(rule, actor=actor).receipt)
    cleanup.withdraw_moot()
    return redirect(overview)


@require_POST
@owner_only
def lift(request: HttpRequest, actor: Actor, rule_id: int) -> HttpResponse:
    """Lift a rule's guard for an hour, or end that early."""
    rule = get_object_or_404(Rule.objects.visible_to(actor), pk=rule_id)
    try:
        if "end" in request.POST:
            frame.show_success(request, f"The guard of R{rule.pk} holds.", rules.end_lift(rule, actor=actor).receipt)
        else:
            receipt = rules.lift_guard(rule, actor=actor).receipt
            frame.show_success(request, f"The guard of R{rule.pk} is lifted for an hour.", receipt)
    except Refusal as refusal:
        frame.show_error(request, refusal)
    return frame.redirect_back(request, reverse("review:project", args=[rule.project_id]))


@require_http_methods(["GET", "POST"])
@owner_only
def try_guards(request: HttpRequest, actor: Actor, project_id: int) -> HttpResponse:
    """The form is posted, so that a command stays out of the browser's history."""
    project = frame.get_project(project_id, actor)
    form = TrialForm(request.POST or None)
    matches = guard_trials.in_project(**form.cleaned_data, project=project, actor=actor) if form.is_valid() else None
    context = {
        "form": form,
        "project": project,
        "matches": matches,
        "gaps": guard_gaps.of(project),
        "heading": "Try the guards",
        "button": "Try it",
    }
    return render(
        request, "projects/try_guards.html", {**context, "cancel": reverse("review:project", args=[project.pk])}
    )


def _form_page(request: HttpRequest, form: RuleForm, project: Project, **context: str) -> HttpResponse:
    cancel = reverse("review:project", args=[project.pk])
    return render(request, "pages/form.html", {"form": form, "project": project, "cancel": cancel, **context})
