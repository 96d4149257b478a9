"""How an app becomes known: by registering, or by a document at its own address. Neither lets it in."""

import json
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone
from oauth2_provider.cimd import CIMDError
from oauth2_provider.models import Application, clear_expired

from flowstate_site.lib import http_client
from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity import keys
from identity.actor import label

GRANTS = ["authorization_code", "refresh_token"]
AUTH_METHODS = ["none", "client_secret_post", "client_secret_basic"]
LOOPBACK = ("localhost", "127.0.0.1", "::1")
CURSOR = ("cursor", "anysphere.cursor-mcp")
WAITS_FOR = timedelta(days=1)
MOST_WAITING = 1_000
"""At one address's rate, a stranger needs a quarter of an hour to push out an app that the owner is letting in."""
MOST_REDIRECTS, LONGEST_REDIRECT = 10, 500
DOCUMENT_BYTES, DOCUMENT_SECONDS, DOCUMENT_KEPT_SECONDS = 16_384, 5, 3_600


def may_redirect_to(address: object) -> bool:
    if not (isinstance(address, str) and address.isascii() and address.isprintable()) or set(" \\#") & set(address):
        return False
    try:
        parts = urlsplit(address)
        if parts.port == 0 or "@" in parts.netloc or len(address) > LONGEST_REDIRECT:
            return False
    except ValueError:
        return False
    if parts.hostname in LOOPBACK and parts.scheme in ("http", "https"):
        return True
    if parts.scheme == "https":
        return parts.hostname in settings.REDIRECT_HOSTS
    return (parts.scheme, parts.hostname) == CURSOR


def register(metadata: dict[str, Any]) -> dict[str, object]:
    """Register an app by RFC 7591. It gets no registration token, as there is nothing that it could manage."""
    redirects = metadata.get("redirect_uris")
    grants = metadata.get("grant_types") or GRANTS
    method = metadata.get("token_endpoint_auth_method") or "client_secret_basic"
    name = label(str(metadata.get("client_name") or ""))
    if not (
        isinstance(redirects, list) and 0 < len(redirects) <= MOST_REDIRECTS and all(map(may_redirect_to, redirects))
    ):
        next_step = "The owner can add a host with `flowstate config redirect_hosts`."
        raise Refusal("invalid_redirect_uri", "FlowState sends no sign-in to one of those addresses.", next_step)
    if not isinstance(grants, list) or GRANTS[0] not in grants or method not in AUTH_METHODS:
        next_step = f"Use {GRANTS[0]}, with one of {', '.join(AUTH_METHODS)}."
        raise Refusal("invalid_client_metadata", "That way of signing in is not offered.", next_step)
    app = Application(
        name=name, redirect_uris=" ".join(redirects), authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE
    )
    app.client_type = Application.CLIENT_PUBLIC if method == "none" else Application.CLIENT_CONFIDENTIAL
    secret = {} if method == "none" else {"client_secret": app.client_secret, "client_secret_expires_at": 0}
    try:
        app.full_clean()
    except ValidationError as error:
        raise Refusal("invalid_client_metadata", " ".join(error.messages), "Correct that.") from error
    with locks.atomic_with("oauth apps"):
        _make_room()
        app.save()
    return {
        "client_id": app.client_id,
        "client_id_issued_at": int(app.created.timestamp()),
        "client_name": name,
        **secret,
        "redirect_uris": redirects,
        "grant_types": GRANTS,
        "response_types": ["code"],
        "token_endpoint_auth_method": method,
    }


def prune() -> int:
    clear_expired()
    return int(_unapproved().filter(created__lt=timezone.now() - WAITS_FOR).delete()[0])


class DocumentFetcher:
    """Fetches a client ID metadata document. The toolkit calls it only for a listed host, and checks the result."""

    def fetch(self, client_id: str) -> tuple[dict[str, Any], int]:
        document = self._read(client_id)
        methods = document.get("token_endpoint_auth_methods_supported")
        redirects = document.get("redirect_uris")
        if isinstance(methods, list) and "none" in methods:  # ChatGPT would rather sign, and can do without.
            document["token_endpoint_auth_method"] = "none"
        document["redirect_uris"] = list(filter(may_redirect_to, redirects)) if isinstance(redirects, list) else []
        document |= {"grant_types": GRANTS, "client_name": label(str(document.get("client_name") or ""))}
        _make_room()
        return document, DOCUMENT_KEPT_SECONDS

    def _read(self, address: str) -> dict[str, Any]:
        """Download the document. No redirect is followed, since it could lead to a host that is not listed."""
        try:
            parts = urlsplit(address)
            if parts.scheme != "https" or "@" in parts.netloc or "\\" in address or len(parts.path) < 2:
                raise ValueError("it is no address of a document")
            reply = http_client.fetch("GET", address, seconds=DOCUMENT_SECONDS, most_bytes=DOCUMENT_BYTES)
            document = json.loads(reply.body) if reply.status == 200 else None
        except (http_client.RequestError, ValueError, RecursionError) as error:
            raise CIMDError(label(str(error))) from error
        if not isinstance(document, dict):
            raise CIMDError("there is no document")
        return document


def _unapproved() -> Any:
    return Application.objects.exclude(client_id__in=keys.in_force().values("client_id"))


def _make_room() -> None:
    """Delete the oldest unapproved apps, so that strangers cannot fill the list."""
    oldest = list(_unapproved().order_by("-pk").values_list("pk", flat=True)[MOST_WAITING - 1 :])
    if oldest:
        _unapproved().filter(pk__in=oldest).delete()
