"""The inbox at the public address, for a phone. A paired one opens it, and in the tunnel the passphrase too."""

from datetime import timedelta

from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from flowstate_site.lib.refusal import Refusal
from identity import passphrase, signin
from identity.actor import Actor, IdentifiedBy
from memory.models import Change
from review.pages import frame, who
from review.pages.urls import inbox_patterns

SIGNED_IN_FOR = timedelta(hours=12)


@require_POST
@never_cache
def sign_in(request: HttpRequest) -> HttpResponse:
    try:
        owner = passphrase.verify(request)
    except Refusal as refusal:
        return render(request, "public/sign_in.html", {"problem": refusal}, status=403)
    login(request, owner)
    request.session.set_expiry(timezone.now() + SIGNED_IN_FOR)
    return passphrase.remember_browser(redirect("review:inbox"), owner)


@require_POST
@signin.owner_only
def undo(request: HttpRequest, actor: Actor, code: str) -> HttpResponse:
    """Undo a decision that was made in this inbox. It asks no question, as this is the way back from a wrong tap."""
    here = Change.objects.filter(author__app=actor.app, author__identified_by=IdentifiedBy.OWNER)
    who.undo_and_report(request, get_object_or_404(here, code=code), actor)
    return frame.redirect_back(request, "review:inbox")


app_name = "review"
urlpatterns = [*inbox_patterns, path("undo/<slug:code>/", undo, name="undo")]
