from django.conf import settings
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from identity import signin


@require_GET
@never_cache
def sign_in(request: HttpRequest, code: str) -> HttpResponse:
    signin.use_link(request, code)
    if signin.is_signed_in(request):
        return redirect(settings.LOGIN_REDIRECT_URL)
    return render(request, "identity/signed_out.html", {"link_failed": True}, status=403)


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    """End this browser's sign-in, and no other."""
    logout(request)
    return redirect(settings.LOGIN_REDIRECT_URL)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return render(request, "identity/stale_form.html", status=403)
