"""Where FlowState is stricter than the toolkit."""

import json
from typing import Any
from uuid import UUID

from oauth2_provider.models import RefreshToken
from oauth2_provider.oauth2_validators import OAuth2Validator

from identity import keys
from identity.tokens import digest
from relay.oauth import clients


class Validator(OAuth2Validator):  # type: ignore[misc]
    def validate_grant_type(self, client_id: str, grant_type: str, *args: Any, **kwargs: Any) -> bool:
        """Allow only our grants. With open registration, any other would give a token without the owner's consent."""
        return grant_type in clients.GRANTS and super().validate_grant_type(client_id, grant_type, *args, **kwargs)

    def validate_redirect_uri(self, client_id: str, redirect_uri: str, *args: Any, **kwargs: Any) -> bool:
        is_allowed = clients.may_redirect_to(redirect_uri)
        return is_allowed and super().validate_redirect_uri(client_id, redirect_uri, *args, **kwargs)

    def validate_code(self, client_id: str, code: str, client: Any, request: Any, *args: Any, **kwargs: Any) -> bool:
        if super().validate_code(client_id, code, client, request, *args, **kwargs):
            return _has_credential(request)
        # RFC 6749, 4.1.2: if this code has been used before, its first user may have been a thief.
        RefreshToken.revoke_family(_family(request))
        return False

    def _save_bearer_token(self, token: dict[str, Any], request: Any, *args: Any, **kwargs: Any) -> None:
        super()._save_bearer_token(token, request, *args, **kwargs)
        if request.grant_type == "authorization_code":
            RefreshToken.objects.filter(token_checksum=digest(token["refresh_token"])).update(
                token_family=_family(request)
            )

    def validate_refresh_token(self, refresh_token: str, client: Any, request: Any, *args: Any, **kwargs: Any) -> bool:
        return super().validate_refresh_token(refresh_token, client, request, *args, **kwargs) and _has_credential(
            request
        )


def _family(request: Any) -> UUID:
    """Return the id of all tokens that descend from one code, which is itself not kept.

    The verifier is part of it, so whoever only finds a used code in a browser's history cannot sign the app out.
    """
    return UUID(digest(json.dumps([request.client.client_id, request.code, request.code_verifier]))[:32])


def _has_credential(request: Any) -> bool:
    return bool(request.user) and keys.in_force().filter(user=request.user).exists()
