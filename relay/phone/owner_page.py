"""The Phone page: paired phones, the relay's state, and their switches."""

from datetime import timedelta
from functools import cache

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from flowstate_site.lib.refusal import Refusal
from identity import access, phones
from identity.actor import Actor
from identity.signin import owner_only, signed_in
from relay.device import state, status, transparency
from relay.phone import qr
from review.pages import frame
from review.pages.switches import Switch

SWITCHES = {
    access.PHONES.key: (access.PHONES, "Paired phones open the inbox"),
    access.RELAY_CHAT.key: (access.RELAY_CHAT, "An AI that comes through the relay may pass on your decisions"),
}


def context(request: HttpRequest) -> dict[str, object]:
    """Give every page the open certificate alerts, which are read only if a template asks."""
    return {"foreign_certificates": cache(lambda: transparency.last_findings().open_alerts)}


@require_safe
@signed_in
def show(request: HttpRequest, actor: Actor) -> HttpResponse:
    values: dict[str, object] = {
        "phones": phones.paired(),
        "phones_are_on": access.PHONES.is_on(),
        "ways": list(status.addresses()),
        "switches": [Switch(key, about, switch.is_on()) for key, (switch, about) in SWITCHES.items()],
    }
    try:
        if state.stamp():
            values["relay"] = status.RelayStatus.now()
    except Refusal as refusal:
        values["relay_trouble"] = refusal
    return render(request, "pages/phone.html", values)


@require_POST
@owner_only
def pair(request: HttpRequest, actor: Actor) -> HttpResponse:
    link = phones.pairing_link(status.address_for_phone(request.POST.get("through", "")), actor=actor)
    # The link is shown without a redirect, since a message for the next page would be stored.
    values = {"link": link, "code": qr.for_page(link), "minutes": phones.CODE_LASTS // timedelta(minutes=1)}
    return render(request, "pages/pairing.html", values)


@require_POST
@owner_only
def revoke(request: HttpRequest, actor: Actor, phone_id: int) -> HttpResponse:
    phone = get_object_or_404(phones.paired(), pk=phone_id)
    phones.revoke(phone, actor=actor)
    frame.show_success(request, f"{phone} is revoked.")
    return redirect("phone")


@require_POST
@owner_only
def set_switch(request: HttpRequest, actor: Actor, key: str) -> HttpResponse:
    if key not in SWITCHES:
        raise Http404
    switch, _ = SWITCHES[key]
    is_on = request.POST.get("to") == "on"
    if is_on and (question_page := _confirm(request, "Turn it on?", switch.risk, "Turn it on")):
        return question_page
    switch.set(is_on, actor=actor)
    frame.show_success(request, "Saved.")
    return redirect("phone")


@require_POST
@owner_only
def acknowledge(request: HttpRequest, actor: Actor) -> HttpResponse:
    alert = transparency.find_alert(request.POST.get("id", ""))
    why = "That changes nothing about the certificate. Do it only if you know why it was issued."
    if question_page := _confirm(request, "End the warning?", why, "End it"):
        return question_page
    transparency.acknowledge(alert, actor=actor)
    frame.show_success(request, "Acknowledged.")
    return redirect("phone")


def _confirm(request: HttpRequest, question: str, why: str, button: str) -> HttpResponse | None:
    return frame.confirm(request, question=question, why=why, button=button, cancel=reverse("phone"))
