"""The page on which the owner lets an app in. It asks for the passphrase every time, and so needs no session."""

import re
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods
from oauth2_provider.oauth2_backends import get_oauthlib_core
from oauthlib import oauth2
from oauthlib.common import add_params_to_uri

from flowstate_site.lib.refusal import Refusal
from identity import keys, passphrase
from identity.actor import Actor, IdentifiedBy
from identity.signin import public_url
from relay.oauth import clients, tokens
from review import wording

OWNER = Actor(app="consent page", identified_by=IdentifiedBy.OWNER)
UNKNOWN = Refusal(
    "bad_request",
    "FlowState does not know this app, or does not send a sign-in to the address that it has named.",
    "Remove the connector in the app, and add it again.",
)


@csrf_exempt  # The passphrase is what another site could not send.
@require_http_methods(["GET", "POST"])
@never_cache
def authorize(request: HttpRequest) -> HttpResponse:
    # RFC 6749, 3.1: a parameter without a value counts as left out.
    given = [(name, value) for name, values in request.GET.lists() for value in values if value]
    core = get_oauthlib_core()
    address = f"{request.path}?{urlencode(given)}"
    try:
        # Validate the address alone, so that no field of the form can change what was shown.
        scopes, details = core.server.validate_authorization_request(address)
    except (oauth2.FatalClientError, ValueError):
        return render(request, "identity/refused.html", {"refusal": UNKNOWN}, status=400)
    except oauth2.OAuth2Error as error:
        return _redirect_with_error(request, error.redirect_uri, error=error.error)
    resources = tokens.resources_of(public_url(request))
    is_for_us = all(value in resources for name, value in given if name == "resource")
    if error_code := _error_in(details, is_for_us):
        return _redirect_with_error(request, details["redirect_uri"], error=error_code)
    if request.method == "POST" and request.POST.get("answer") not in ("read", "write"):
        return _redirect_with_error(request, details["redirect_uri"], error="access_denied")
    app = details["request"].client
    problem = ""
    wants_to_write = tokens.WRITE in scopes or tokens.READ not in scopes
    if request.method == "POST":
        writes = wants_to_write and request.POST["answer"] == "write"
        try:
            owner = passphrase.verify(request)
            credential = keys.for_oauth_app(app.client_id, app.name, read_only=not writes, actor=OWNER)
        except Refusal as refusal:
            problem = wording.refusal(refusal)
        else:
            granted = [tokens.READ, tokens.WRITE] if writes else [tokens.READ]
            if "offline_access" in scopes:
                granted.append("offline_access")
            credentials = {"user": credential.user, "resource": resources}
            headers, _, _ = core.server.create_authorization_response(address, scopes=granted, credentials=credentials)
            return passphrase.remember_browser(_redirect(request, headers["Location"]), owner)
    return _page(request, app, details["redirect_uri"], wants_to_write=wants_to_write, problem=problem)


def _error_in(details: dict[str, Any], is_for_us: bool) -> str:
    if details["response_type"] != "code":
        return "unsupported_response_type"
    has_challenge = re.fullmatch(r"[\w-]{43}", details.get("code_challenge", ""), re.A)
    if details.get("code_challenge_method") != "S256" or not has_challenge:
        return "invalid_request"
    return "" if is_for_us else "invalid_target"


def _page(request: HttpRequest, app: Any, redirect_uri: str, *, wants_to_write: bool, problem: str) -> HttpResponse:
    target = urlsplit(redirect_uri)
    context = {
        "wants_to_write": wants_to_write,
        "problem": problem,
        "name": app.name or "An app",
        "host": target.hostname,
        "is_on_a_computer": target.scheme == "cursor" or target.hostname in clients.LOOPBACK,
    }
    response = render(request, "public/consent.html", context, status=403 if problem else 200)
    response.form_targets = f"{target.scheme}:"  # type: ignore[attr-defined]
    return response


def _redirect_with_error(request: HttpRequest, redirect_uri: str | None, *, error: str) -> HttpResponse:
    if not (redirect_uri and clients.may_redirect_to(redirect_uri)):
        return render(request, "identity/refused.html", {"refusal": UNKNOWN}, status=400)
    state = [("state", request.GET["state"])] if "state" in request.GET else []
    return _redirect(request, add_params_to_uri(redirect_uri, [("error", error), *state]))


def _redirect(request: HttpRequest, address: str) -> HttpResponse:
    """Redirect with the issuer added (RFC 9207). Django's own redirect would refuse an app's scheme."""
    return HttpResponse(status=303, headers={"Location": add_params_to_uri(address, [("iss", public_url(request))])})
