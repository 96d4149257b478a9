"""The inbox at the public address, for a phone. A paired one opens it, and in the tunnel the passphrase too."""

from datetime import timedelta

from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from flowstate_site.lib.refusal import Refusal
from identity import passphrase
from review.pages import undoing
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


app_name = "review"
# Here the owner can undo only their own steps, and no change from the history.
urlpatterns = [*inbox_patterns, path("undo/<slug:code>/", undoing.step, name="undo_step")]
