"""What a token is good for."""

import secrets
from typing import NamedTuple

from django.utils import timezone
from oauth2_provider.models import AccessToken

from identity import keys
from identity.models import Credential
from identity.tokens import digest

READ, WRITE = "flowstate:read", "flowstate:write"
ACCESS_PREFIX = "fs_at_"


class Granted(NamedTuple):
    credential: Credential
    resources: list[str]


def resources_of(public_url: str) -> list[str]:
    """Return each way in which apps spell our one resource."""
    return [f"{public_url}{path}" for path in ("/mcp", "/mcp/", "", "/")]


def find_grant(secret: str) -> Granted | None:
    """Return what a token grants, or None. Only one from the owner's consent has a user, a scope and a resource."""
    unexpired = AccessToken.objects.filter(expires__gt=timezone.now()).exclude(user=None)
    token = unexpired.filter(token_checksum=digest(secret)).first()
    if token is None:
        return None
    credential = keys.in_force().filter(user=token.user_id).first()
    scopes = token.scope.split()
    if credential is None or not (READ in scopes or WRITE in scopes):
        return None
    if WRITE not in scopes:
        credential.read_only = True
    return Granted(credential, token.resource or [])


def new_access_token(request: object) -> str:
    return ACCESS_PREFIX + secrets.token_urlsafe(32)


def new_refresh_token(request: object) -> str:
    return f"fs_rt_{secrets.token_urlsafe(32)}"
