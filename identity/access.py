"""The owner's switches for who may come in, and what they may do."""

from dataclasses import dataclass

from django.db import transaction

from flowstate_site.lib.refusal import Refusal
from identity import activity
from identity.actor import Actor
from identity.models import AccessSetting


@dataclass(frozen=True)
class Switch:
    key: str
    is_usually_on: bool
    risk: str
    """The warning that the owner gets before turning the switch on."""

    def is_on(self) -> bool:
        chosen = AccessSetting.objects.filter(key=self.key).values_list("is_on", flat=True).first()
        return self.is_usually_on if chosen is None else chosen

    @transaction.atomic
    def set(self, is_on: bool, *, actor: Actor) -> None:
        """Turn the switch on or off. Anyone may turn it off, but only the owner on."""
        if is_on and not actor.is_owner:
            raise Refusal("user_only", "Only the user turns that on.", "They can do so in their own terminal.")
        AccessSetting.objects.update_or_create(key=self.key, defaults={"is_on": is_on})
        activity.log_access_change("access", f"{self.key} {'on' if is_on else 'off'}", actor)


LAN_TOKENS = Switch(
    "lan_remote_tokens", False, "Anyone on the network could read such a token, and use it from the internet."
)
PHONES = Switch("phone_review", True, "Every paired phone will be able to decide all that waits for you.")
RELAY_CHAT = Switch(
    "relay_chat_approvals",
    False,
    "An AI that comes through the relay will be able to approve and reject by quoting you, and could make that up.",
)
