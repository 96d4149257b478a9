"""What a phone opens at the public address: pairing, and then the inbox."""

from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from flowstate_site.lib.refusal import Refusal
from identity import phones, signin

USUAL_NAMES = ("iPhone", "iPad", "Android")


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def pair(request: HttpRequest, code: str) -> HttpResponse:
    address = signin.public_url(request)
    earlier = phones.holder_of(request.COOKIES.get(phones.COOKIE, ""), address)
    try:
        found = phones.find_code(code, address)
        if request.method != "POST":
            browser = request.headers.get("User-Agent", "")
            name = earlier.name if earlier else next((name for name in USUAL_NAMES if name in browser), "My phone")
            return render(request, "public/pair.html", {"name": name})
        secret = phones.pair(found, request.POST.get("name", ""))
    except Refusal as refusal:
        if refusal.extras.get("field") == "name":
            return render(request, "public/pair.html", {"name": request.POST["name"], "problem": refusal}, status=400)
        if earlier and refusal.code == phones.bad_code().code:  # A bookmarked link, or a button pressed twice.
            return redirect("review:inbox")
        return render(request, "public/pair.html", {"refusal": refusal}, status=403)
    if earlier:
        phones.revoke(earlier, actor=signin.actor_of(request))
    response = redirect("review:inbox")
    response.set_cookie(phones.COOKIE, secret, phones.PAIRING_LASTS, secure=True, httponly=True, samesite="Lax")
    return response


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    """Sign the browser out, and unpair it if it is a phone."""
    if phone := signin.phone_of(request):
        phones.revoke(phone, actor=signin.actor_of(request))
    logout(request)
    response = redirect("review:inbox")
    response.delete_cookie(phones.COOKIE)
    return response
