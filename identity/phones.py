"""The owner's phones. Pairing gives one a secret of its own, with which it opens the inbox and nothing else."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from flowstate_site.lib.db import locks
from flowstate_site.lib.refusal import Refusal
from identity import access, activity
from identity.actor import Actor, IdentifiedBy, label
from identity.models import PairingCode, Phone
from identity.tokens import digest

APP = "phone"
COOKIE = "__Host-flowstate-phone"
INBOX, PAIRING = "/review/", "/review/pair/"
CODE_LASTS = timedelta(minutes=15)
PAIRING_LASTS = timedelta(days=365)
SEEN_EVERY = timedelta(minutes=10)
MOST_CODES = 10
NAME_LIMIT = 40


def switched_off() -> Refusal:
    return Refusal(
        "phone_approvals_unavailable",
        "Phone review is switched off.",
        "On FlowState's computer, run `flowstate approvals phone on`.",
    )


def bad_code() -> Refusal:
    return Refusal(
        "bad_pairing_code",
        "This pairing code has been used, or is too old.",
        "On FlowState's computer, get a new one with `flowstate phone pair`.",
    )


def paired() -> QuerySet[Phone]:
    return Phone.objects.filter(paired_at__gt=timezone.now() - PAIRING_LASTS).order_by("pk")


def inbox_link() -> str:
    """Return the inbox of the phone paired last. The link names the public address, so only local apps get it."""
    address = paired().values_list("address", flat=True).last()
    return address + INBOX if address and access.PHONES.is_on() else ""


@locks.atomic_with("phones")
def pairing_link(address: str, *, actor: Actor) -> str:
    if not (actor.is_owner and actor.on_this_computer):
        raise Refusal("user_only", "Only the user pairs a phone.", "They can run `flowstate phone pair`.")
    if not access.PHONES.is_on():
        raise switched_off()
    code = secrets.token_urlsafe(32)
    PairingCode.objects.create(digest=digest(code), address=address, expires_at=timezone.now() + CODE_LASTS)
    newest = PairingCode.objects.order_by("-pk").values_list("pk", flat=True)[:MOST_CODES]
    PairingCode.objects.exclude(pk__in=list(newest)).delete()
    return address + PAIRING + code


def find_code(code: str, address: str) -> PairingCode:
    """Find a valid code without using it up, so that a link preview does no harm."""
    found = PairingCode.objects.filter(digest=digest(code), address=address, expires_at__gt=timezone.now()).first()
    if found is None:
        raise bad_code()
    if not access.PHONES.is_on():
        raise switched_off()
    return found


def pair(code: PairingCode, name: str) -> str:
    """Use up the code and return the new phone's secret, of which only the hash is kept."""
    name = " ".join(name.split())
    if len(name) > NAME_LIMIT:
        message = f"This name has {len(name):,} characters, and the limit is {NAME_LIMIT}."
        raise Refusal("too_long", message, "Shorten it.", field="name", limit=NAME_LIMIT)
    secret = secrets.token_urlsafe(32)
    with transaction.atomic():
        if not code.delete()[0]:  # Of two requests with one code, only one finds it.
            raise bad_code()
        phone = Phone.objects.create(digest=digest(secret), address=code.address, name=label(name) or APP)
        activity.log_access_change(
            "phone.pair", phone.name, Actor(app=APP, identified_by=IdentifiedBy.OWNER, machine=phone.name)
        )
    return secret


def holder_of(secret: str, address: str) -> Phone | None:
    """Return the phone that has this secret, whether or not phone review is on."""
    return paired().filter(digest=digest(secret), address=address).first() if secret else None


def note_visit(phone: Phone) -> None:
    if timezone.now() - phone.seen_at > SEEN_EVERY:
        Phone.objects.filter(pk=phone.pk).update(seen_at=timezone.now())


def find(reference: str) -> Phone:
    """Find a phone by its id, or by its name if no other has that."""
    folded = label(reference).casefold()
    phones = list(paired())
    found = [phone for phone in phones if folded.removeprefix("#") == str(phone.pk)]
    found = found or [phone for phone in phones if folded == phone.name.casefold()]
    if len(found) != 1:
        message = f"There is {'more than one' if found else 'no'} phone {label(reference)!r}."
        raise Refusal("bad_request", message, "`flowstate phone list` has their ids.")
    return found[0]


@locks.atomic_with("phones")
def revoke(phone: Phone, *, actor: Actor) -> None:
    if Phone.objects.filter(pk=phone.pk).delete()[0]:
        activity.log_access_change("phone.revoke", phone.name, actor)
