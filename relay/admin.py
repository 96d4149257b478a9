"""The admin, with a relay server's tables added."""

from relay.models import Device, Invite
from review.admin import site
from review.admin.base import ReadOnlyAdmin

site.register(Device, ReadOnlyAdmin, list_display=["handle", "name", "note", "state", "seen_at"], is_list_only=True)
site.register(Invite, ReadOnlyAdmin, list_display=["id", "note", "expires_at", "is_waiting"], is_list_only=True)

__all__ = ["site"]
