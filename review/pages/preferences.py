"""The settings page."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from flowstate_site.lib import options
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from identity.signin import owner_only, signed_in
from memory.chats import consent, status
from memory.journal import Receipt, Saved
from memory.models import Kind, Project
from memory.models.projects import EVERYWHERE
from memory.text import limits
from review import intake, naming, safeguards, trust
from review.models import Mode, Safeguards
from review.pages import frame
from review.pages.forms import EditForm, Filter, Form, Text

MODES = {
    Mode.OFF: "Nothing: suggestions are saved at once, and sessions leave no summary",
    Mode.AUTO_ONLY: "What an app marks as a suggestion",
    Mode.TYPES: "That, and all records of the kinds ticked below",
    Mode.EVERYTHING: "Every record that an app logs or rewords",
}
APPROVALS = {
    "off": "No. An app can delete without asking, and undo brings it back",
    "on": "Yes, and so does turning review off",
}
AS_FOR_ALL = {"": "As for all projects"}
SWITCH = {"on": True, "off": False, "": None}


class ScopeFilter(Filter):
    def __init__(self, data: QueryDict, actor: Actor) -> None:
        super().__init__(data)
        self.projects = Project.objects.visible_to(actor).exclude(uuid=EVERYWHERE).order_by("key")
        self.fields["project"] = forms.ModelChoiceField(self.projects, required=False)


class NameForm(EditForm):
    name = Text(limits.NAME, label="Name on these pages", help_text=f"Leave it empty for {naming.DEFAULT}.")


class SafeguardsForm(EditForm):
    mode = forms.ChoiceField(widget=forms.RadioSelect, label="What waits for your review?")
    kinds = forms.MultipleChoiceField(choices=Kind.choices, widget=forms.CheckboxSelectMultiple, required=False)
    approvals = forms.ChoiceField(widget=forms.RadioSelect, label="Does an app's delete wait for your approval?")

    def __init__(self, data: QueryDict | None, project: Project | None) -> None:
        now = safeguards.in_force(project)
        has_mode = not project or now.source == "project"
        has_switch = not project or now.approvals_source == "project"
        switch = "on" if now.approvals else "off"
        present = {
            "mode": now.level.mode if has_mode else "",
            "kinds": list(now.level.kinds) if has_mode else [],
            "approvals": switch if has_switch else "",
        }
        super().__init__(data, present)
        for name, choices in [("mode", MODES), ("approvals", APPROVALS)]:
            self.fields[name].choices = [*(AS_FOR_ALL.items() if project else ()), *choices.items()]  # type: ignore[attr-defined]
            self.fields[name].required = not project

    def clean(self) -> None:
        if self.cleaned_data.get("mode") == Mode.TYPES and not self.cleaned_data.get("kinds"):
            self.add_error("kinds", "Tick at least one kind.")
        super().clean()
        if self.cleaned_data.get("mode") != Mode.TYPES and self.changes.get("kinds"):
            self.add_error("kinds", "These count only with “all records of the kinds ticked below”.")

    @property
    def level(self) -> safeguards.Level | None:
        """Return the chosen level, or None if it was left as it is."""
        if not self.changes.keys() & {"mode", "kinds"}:
            return None
        chosen = {**self.present, **self.changes}
        mode = Mode(chosen["mode"]) if chosen["mode"] else None
        return safeguards.parse_level(mode, chosen["kinds"], clear=not mode)


class TrustForm(Form):
    name = Text(limits.NAME, required=True, label="App to add")
    is_sign_in = forms.BooleanField(required=False, label="That is the name of a key or sign-in")


@require_safe
@signed_in
def show(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _render_page(request, actor)


@require_POST
@owner_only
def rename(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = NameForm(request.POST, {"name": naming.display_name()})
    if form.is_valid():
        with form.refusals("name"):
            receipt = naming.rename(form.changes["name"], actor=actor).receipt if form.changes else None
            return _redirect_after_save(request, receipt)
    return _render_page(request, actor, name_form=form)


@require_POST
@owner_only
@frame.atomic_when_posted
def set_safeguards(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = ScopeFilter(request.GET, actor)
    project = filters.value("project")
    frame.read_locked(request, lambda: safeguards.scope(project))
    form = SafeguardsForm(request.POST, project)
    if filters.is_valid() and form.is_valid():
        with form.refusals():
            scope, level = safeguards.scope(project), form.level
            if warnings := _loosening_warning(scope, level, form.changes.get("approvals")):
                where = project.name if project else "all projects"
                question, cancel = f"Loosen the safeguards of {where}?", _url(request)
                if asking := frame.confirm(
                    request, question=question, why=warnings, button="Loosen them", cancel=cancel
                ):
                    return asking
            receipt = None  # Either one will do, since both changes are one step.
            if level is not None and isinstance(saved := intake.set_mode(project, level, actor=actor), Saved):
                receipt = saved.receipt
            if "approvals" in form.changes:
                switched = safeguards.set_approvals(scope, SWITCH[form.changes["approvals"]], actor=actor)
                receipt = switched.receipt or receipt
            return _redirect_after_save(request, receipt)
    return _render_page(request, actor, safeguards_form=form)


@require_POST
@owner_only
def trust_app(request: HttpRequest, actor: Actor, shows: str) -> HttpResponse:
    which = _shows_or_404(shows)
    form = TrustForm(request.POST, prefix=shows)
    if form.is_valid():
        with form.refusals("name"):
            name = trust.clean_name(which, form.cleaned_data["name"], trusted=True)
            why = "An answer from it will count as your own decision. Add only an app that really shows these to you."
            cancel = _url(request)
            if asking := frame.confirm(request, question=f"Trust {name}?", why=why, button="Trust it", cancel=cancel):
                return asking
            saved = trust.set_trust(which, name, is_sign_in=form.cleaned_data["is_sign_in"], trusted=True, actor=actor)
            return _redirect_after_save(request, saved.receipt)
    return _render_page(request, actor, trust_form=form)


@require_POST
@owner_only
def distrust_app(request: HttpRequest, actor: Actor, shows: str) -> HttpResponse:
    which = _shows_or_404(shows)
    for app in trust.trusted_apps(which):
        if str(app) == request.POST.get("app"):
            saved = trust.set_trust(which, app.name, is_sign_in=app.is_sign_in, trusted=False, actor=actor)
            frame.show_success(request, f"{app} is off the list.", saved.receipt)
    return redirect(_url(request))


def _loosening_warning(scope: Project, level: safeguards.Level | None, approvals: str | None) -> str:
    warnings = []
    if level is not None and safeguards.holds_less(scope, level):
        warnings.append("Some of what waits for your review now will be saved without it.")
    stays_on = approvals == "on" or (approvals == "" and safeguards.in_force(None).approvals)
    if approvals is not None and safeguards.in_force(scope).approvals and not stays_on:
        warnings.append("An app will be able to delete, and to turn review off, without asking you.")
    return " ".join(warnings)


def _shows_or_404(name: str) -> trust.Shows:
    if name not in trust.Shows.values:
        raise Http404
    return trust.Shows(name)


def _url(request: HttpRequest) -> str:
    return reverse("review:settings") + (f"?{request.GET.urlencode()}" if request.GET else "")


def _redirect_after_save(request: HttpRequest, receipt: Receipt | None) -> HttpResponse:
    frame.show_success(request, "Saved." if receipt else "Nothing changed.", receipt)
    return redirect(_url(request))


def _chats(actor: Actor) -> dict[str, object]:
    try:
        return {"chats": consent.current(), "chat_apps": status.of_apps() if actor.is_owner else []}
    except Refusal as refusal:  # The other settings must stay within reach.
        return {"chats_trouble": refusal}


def _render_page(request: HttpRequest, actor: Actor, **bound: Any) -> HttpResponse:
    filters = ScopeFilter(request.GET, actor)
    posted = bound.get("trust_form")
    own = Safeguards.objects.visible_to(actor).exclude(project__uuid=EVERYWHERE).exclude(mode="", approvals=None)
    context = {
        "filters": filters,
        "projects": filters.projects,
        "name_form": NameForm(None, {"name": naming.display_name()}),
        "safeguards_form": SafeguardsForm(None, filters.value("project")),
        "own_settings": own.select_related("project").order_by("project__key"),
        "lists": [
            (shows, trust.trusted_apps(shows), posted if posted and posted.prefix == shows else TrustForm(prefix=shows))
            for shows in trust.Shows
        ],
        **_chats(actor),
        "options": options.describe(),
        "data_folder": settings.DATA_FOLDER,
        "version": settings.VERSION,
    }
    return render(request, "pages/settings.html", context | bound)
