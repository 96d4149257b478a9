"""Where FlowState is stricter than the toolkit."""

from typing import Any

from oauth2_provider.oauth2_validators import OAuth2Validator

from identity import keys
from relay.oauth import clients


class Validator(OAuth2Validator):  # type: ignore[misc]
    def validate_grant_type(self, client_id: str, grant_type: str, *args: Any, **kwargs: Any) -> bool:
        """With open registration, any other grant would hand out a token without the owner's consent."""
        return grant_type in clients.GRANTS and super().validate_grant_type(client_id, grant_type, *args, **kwargs)

    def validate_redirect_uri(self, client_id: str, redirect_uri: str, *args: Any, **kwargs: Any) -> bool:
        is_allowed = clients.may_redirect_to(redirect_uri)
        return is_allowed and super().validate_redirect_uri(client_id, redirect_uri, *args, **kwargs)

    def validate_code(self, client_id: str, code: str, client: Any, request: Any, *args: Any, **kwargs: Any) -> bool:
        return super().validate_code(client_id, code, client, request, *args, **kwargs) and _stands(request)

    def validate_refresh_token(self, refresh_token: str, client: Any, request: Any, *args: Any, **kwargs: Any) -> bool:
        return super().validate_refresh_token(refresh_token, client, request, *args, **kwargs) and _stands(request)


def _stands(request: Any) -> bool:
    return bool(request.user) and keys.in_force().filter(user=request.user).exists()
