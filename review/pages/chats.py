"""The owner's chats: the switch in the settings, and a passage among those around it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from identity.actor import Actor
from identity.signin import owner_only
from memory.chats import consent, forgetting, passages
from memory.text.counts import number_of
from review.pages import frame

AROUND = 10


@require_safe
@owner_only
def passage(request: HttpRequest, actor: Actor, passage_id: int) -> HttpResponse:
    found = passages.in_context(passage_id, actor, around=AROUND)
    shown = [*found.before, found.passage, *found.after]
    context = {"found": found, "shown": shown, "project": found.passage.project, "around": AROUND}
    return render(request, "chats/passage.html", context)


@require_POST
@owner_only
def switch(request: HttpRequest, actor: Actor) -> HttpResponse:
    settings = reverse("review:settings")
    if request.POST.get("to") != "on":
        consent.switch_off()
        frame.show_success(request, "Chats are off. Those that were read are hidden, and kept until you forget them.")
        return redirect(settings)
    why = consent.WHAT_IT_DOES
    if asking := frame.confirm(request, question="Read your chats?", why=why, button="Read them", cancel=settings):
        return asking
    consent.switch_on()
    frame.show_success(request, "Chats are on. They are being read in the background.")
    return redirect(settings)


@require_POST
@owner_only
def forget(request: HttpRequest, actor: Actor, passage_id: int | None = None) -> HttpResponse:
    """Forget the chat that has the passage, or else all."""
    if passage_id is None:
        back = cancel = reverse("review:settings")
    else:
        back = reverse("review:records", args=[passages.in_context(passage_id, actor).passage.project.pk])
        cancel = reverse("review:passage", args=[passage_id])
    question = f"Forget {number_of(forgetting.amount(with_passage=passage_id).chats, 'chat')} for good?"
    if asking := frame.confirm(request, question=question, why=forgetting.WHAT_STAYS, button="Forget", cancel=cancel):
        return asking
    forgetting.forget(with_passage=passage_id)
    forgetting.finish()
    frame.show_success(request, "Forgotten, and never read again.")
    return redirect(back)
