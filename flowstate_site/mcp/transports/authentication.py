"""Whether an HTTP request may come in, and as whom."""

from dataclasses import dataclass

from django.db import Error
from django.http import HttpRequest, JsonResponse

from flowstate_site.lib import listeners, options
from flowstate_site.lib.listeners import Listener
from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp import workers
from flowstate_site.mcp.transports import throttles
from identity import access, keys, tokens
from identity.actor import IdentifiedBy
from identity.models import Credential
from relay.oauth import tokens as oauth

_SECONDS = options.CALL_TIMEOUT.get()


@dataclass(frozen=True)
class Admitted:
    credential: Credential | None
    """The shared token has no credential."""
    is_local: bool

    @property
    def client(self) -> str:
        return f"credential {self.credential.pk}" if self.credential else IdentifiedBy.SHARED_TOKEN


async def admit(request: HttpRequest) -> Admitted | JsonResponse:
    """Return who sent the request, or the response that turns it away."""
    address = listeners.address_of(request)
    try:
        admitted = await _recognise(request)
    except Refusal as refusal:
        return JsonResponse(refusal.as_dict(), status=403 if refusal.code == "token_exposed" else 503)
    if admitted is None:
        wait = await throttles.strangers.take(address)
        return listeners.rate_limited_response(wait) if wait else _unauthorized(request)
    # A key cannot be guessed, so its holder gets in whatever else comes from that address. A chosen token might be.
    if admitted.credential:
        wait = await throttles.clients.take(admitted.client)
    elif admitted.is_local:
        wait = 0
    else:
        wait = await throttles.strangers.wait(address) or await throttles.clients.take(address)
    return listeners.rate_limited_response(wait) if wait else admitted


async def is_still_admitted(request: HttpRequest) -> bool:
    """Return whether the credential of a stream that is open is still good."""
    try:
        return await _recognise(request) is not None
    except Refusal as refusal:
        return refusal.code != "token_exposed"  # A busy moment revokes nothing.


async def _recognise(request: HttpRequest) -> Admitted | None:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    secret = secret.strip()
    listener = listeners.listener_of(request)
    is_local = listeners.is_from_this_computer(request)
    if scheme.lower() != "bearer":
        return None
    if listener.takes_shared_token and tokens.accepts(secret):
        return Admitted(None, is_local)
    if not secret.startswith((*keys.PREFIXES.values(), oauth.ACCESS_PREFIX)):
        return None
    is_in_the_clear = not (is_local or request.is_secure())
    try:
        credential = await workers.read(lambda: _find_credential(secret, listener, is_in_the_clear), _SECONDS)
    except (Refusal, Error, TimeoutError) as error:
        if isinstance(error, Refusal) and error.code == "token_exposed":
            raise
        message = "FlowState cannot check a sign-in just now. Nothing was saved."
        raise Refusal("flowstate_unavailable", message, "Try again.") from error
    return Admitted(credential, is_local) if credential else None


def _find_credential(secret: str, listener: Listener, is_in_the_clear: bool) -> Credential | None:
    granted = oauth.find_grant(secret) if secret.startswith(oauth.ACCESS_PREFIX) else None
    if granted:
        credential = granted.credential
        is_for_here = bool(listener.public_url and {*granted.resources} & {*oauth.resources_of(listener.public_url)})
    elif found := keys.holder_of(secret):
        credential = found
        is_for_here = listener.takes_keys or found.kind != IdentifiedBy.APP_KEY
    else:
        return None
    if credential.kind != IdentifiedBy.APP_KEY and is_in_the_clear and not access.LAN_TOKENS.is_on():
        keys.note_exposure(credential)
        message = "This token is for the public address, and came unencrypted from another computer."
        raise Refusal("token_exposed", message, "Tell the user that it may have been read. Here, use a key instead.")
    return credential if is_for_here else None


def _unauthorized(request: HttpRequest) -> JsonResponse:
    challenge = 'Bearer realm="flowstate"'
    command = "`flowstate token show` or `flowstate keys add`"
    if url := listeners.listener_of(request).public_url:
        challenge += f', resource_metadata="{url}/.well-known/oauth-protected-resource/mcp"'
        command = "OAuth, or `flowstate remote add-client`"
    if "Authorization" in request.headers:
        challenge += ', error="invalid_token"'
    next_step = f"Send `Authorization: Bearer <token>`. The user gets one by {command}."
    refusal = Refusal("unauthorized", "The bearer token is missing or wrong.", next_step)
    return JsonResponse(refusal.as_dict(), status=401, headers={"WWW-Authenticate": challenge})
