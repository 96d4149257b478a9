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
    """The one resource, as apps spell it."""
    return [f"{public_url}{path}" for path in ("/mcp", "/mcp/", "", "/")]


def granted(secret: str) -> Granted | None:
    """Only a token that the owner's consent has led to has a credential's user, a scope and a resource."""
    token = (
        AccessToken.objects.filter(token_checksum=digest(secret), expires__gt=timezone.now()).exclude(user=None).first()
    )
    credential = token and keys.in_force().filter(user=token.user_id).first()
    if not (credential and {READ, WRITE} & {*token.scope.split()}):
        return None
    credential.read_only |= WRITE not in token.scope.split()
    return Granted(credential, token.resource or [])


def new_access_token(request: object) -> str:
    return ACCESS_PREFIX + secrets.token_urlsafe(32)


def new_refresh_token(request: object) -> str:
    return f"fs_rt_{secrets.token_urlsafe(32)}"
