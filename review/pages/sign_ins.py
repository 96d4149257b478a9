"""Keys and tokens, on the Apps page."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from identity import keys, names, passphrase
from identity.actor import Actor, IdentifiedBy
from identity.signin import owner_only
from memory.models import Project
from review import sign_ins
from review.pages import frame, key_addresses
from review.pages.forms import Form, Text

KINDS = {IdentifiedBy.APP_KEY: "This computer, or your network", IdentifiedBy.REMOTE_TOKEN: "The relay, or your tunnel"}


class NameForm(Form):
    name = Text(names.LIMIT, required=True, help_text="What the history calls the app. No name is used twice.")


class NewForm(NameForm):
    kind = forms.ChoiceField(choices=KINDS.items(), widget=forms.RadioSelect, label="It connects through")
    read_only = forms.BooleanField(required=False, label="It may only read")
    projects = forms.ModelMultipleChoiceField(
        Project.objects.order_by("key"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Only these projects",
        help_text="With none ticked, it sees all.",
    )


class PassphraseForm(Form):
    _hidden = forms.PasswordInput({"autocomplete": "new-password"})
    typed = forms.CharField(
        label="New passphrase",
        widget=_hidden,
        help_text="It lets apps in through the relay or your tunnel, and opens the inbox in the tunnel.",
    )
    again = forms.CharField(label="The same again", widget=_hidden)


@require_http_methods(["GET", "POST"])
@owner_only
def add(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = NewForm(request.POST or None, initial={"kind": IdentifiedBy.APP_KEY})
    if form.is_valid():
        with form.refusals("name"):
            typed = form.cleaned_data
            kind = IdentifiedBy(typed["kind"])
            uuids = [project.uuid for project in typed["projects"]]
            made, secret = keys.add(kind, typed["name"], read_only=typed["read_only"], projects=uuids, actor=actor)
            values: dict[str, object] = {"secret": secret, "ways": key_addresses.ways_in(kind, secret)}
            values |= {"title": f"The key of {made.name}", "is_remote": kind == IdentifiedBy.REMOTE_TOKEN}
            # The secret goes in this response, since a message for the next page would be stored.
            return render(request, "pages/key.html", values)
    return render(request, "pages/key.html", {"title": "A new key", "form": form, "button": "Make it"})


@require_http_methods(["GET", "POST"])
@owner_only
def rename(request: HttpRequest, actor: Actor, key_id: int) -> HttpResponse:
    credential = get_object_or_404(keys.in_force(), pk=key_id)
    form = NameForm(request.POST or None, initial={"name": credential.name})
    title = f"Rename {credential.name}"
    if form.is_valid():
        with form.refusals("name"):
            sign_ins.rename(credential, form.cleaned_data["name"], actor=actor)
            frame.show_success(request, f"It is now {credential.name}, and works as before.")
            return redirect("review:apps")
    return render(request, "pages/key.html", {"title": title, "form": form, "button": "Rename"})


@require_POST
@owner_only
def revoke(request: HttpRequest, actor: Actor, key_id: int) -> HttpResponse:
    credential = get_object_or_404(keys.in_force(), pk=key_id)
    question = f"Revoke {credential.name}?"
    why = "Its app is shut out at once, and would need a new key."
    if asking := frame.confirm(request, question=question, why=why, button="Revoke it", cancel=reverse("review:apps")):
        return asking
    keys.revoke(credential, actor=actor)
    frame.show_success(request, f"{credential.name} is revoked.")
    return redirect("review:apps")


@require_http_methods(["GET", "POST"])
@owner_only
def set_passphrase(request: HttpRequest, actor: Actor) -> HttpResponse:
    form = PassphraseForm(request.POST or None)
    if form.is_valid():
        with form.refusals("typed"):
            passphrase.change(form.cleaned_data["typed"], form.cleaned_data["again"])
            frame.show_success(request, "The passphrase is set.")
            return redirect("review:apps")
    return render(request, "pages/key.html", {"title": "Your passphrase", "form": form, "button": "Set it"})
