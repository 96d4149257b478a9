"""Each app's own secret: a key for the local network, or a token for the public address. Only its hash is kept."""

import re
import secrets
import unicodedata
from collections.abc import Collection
from contextlib import suppress
from itertools import chain, count
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from flowstate_site.lib.db import locks
from flowstate_site.lib.db.prepared import Query, prepared, prepared_objects
from flowstate_site.lib.refusal import Refusal
from identity import activity, names, pauses
from identity.actor import Actor, IdentifiedBy, label
from identity.models import Author, Credential, CredentialName
from identity.tokens import digest

PREFIXES = {IdentifiedBy.APP_KEY: "fs_lk_", IdentifiedBy.REMOTE_TOKEN: "fs_ct_"}
MOST_OAUTH_APPS = 100


def in_force() -> QuerySet[Credential]:
    return Credential.objects.filter(revoked_at=None)


def holder_of(secret: str) -> Credential | None:
    return next(iter(_with_digest(digest(secret))), None)


@prepared_objects
def _with_digest(hashed: str, /) -> QuerySet[Credential]:
    return in_force().filter(digest=hashed)


def find(reference: str, among: QuerySet[Credential]) -> Credential:
    """Find a credential by its id or its present name."""
    folded = label(reference).casefold()
    for credential in among:
        if folded in (str(credential.pk), f"#{credential.pk}", credential.name.casefold()):
            return credential
    next_step = "`flowstate keys list` and `flowstate remote clients` show them."
    raise Refusal("bad_request", f"There is no such one as {label(reference)!r}.", next_step)


@locks.atomic_with("sign-ins")
def add(
    kind: IdentifiedBy,
    name: str,
    *,
    read_only: bool = False,
    workspace: str = "",
    projects: Collection[UUID] = (),
    actor: Actor,
) -> tuple[Credential, str]:
    """Return a new credential and its secret, which cannot be had again. Without `projects` it sees all."""
    secret = PREFIXES[kind] + secrets.token_urlsafe(32)
    credential = Credential(kind=kind, digest=digest(secret), read_only=read_only, workspace=label(workspace))
    credential.projects = sorted({str(uuid) for uuid in projects}) or None
    _save_with_name(credential, name)
    activity.log_access_change("keys.add", credential.name, actor)
    return credential, secret


@locks.atomic_with("sign-ins")
def for_oauth_app(client_id: str, app_name: str, *, read_only: bool, actor: Actor) -> Credential:
    """Return the app's credential, making it if needed. A name that the app cannot have gets a number added."""
    if credential := in_force().filter(client_id=client_id).first():
        credential.read_only = read_only
        credential.save()
        return credential
    if in_force().filter(kind=IdentifiedBy.OAUTH_CLIENT).count() >= MOST_OAUTH_APPS:
        raise Refusal("too_many_clients", f"{MOST_OAUTH_APPS} apps are signed in.", "Revoke one first.")
    user = User.objects.create_user(f"app-{secrets.token_hex(8)}")
    credential = Credential(kind=IdentifiedBy.OAUTH_CLIENT, client_id=client_id, user=user, read_only=read_only)
    stem = label(re.sub(r"[()\[\]{}]", " ", unicodedata.normalize("NFKC", app_name)))[: names.LIMIT - 6].strip()
    if not any(char.isalpha() for char in names.skeleton(stem)) or stem.lstrip("#").isdigit():
        stem = "An app"
    for name in chain([stem], (f"{stem} {number}" for number in count(2))):
        with suppress(Refusal):
            _save_with_name(credential, name)
            break
    activity.log_access_change("keys.add", credential.name, actor)
    return credential


@locks.atomic_with("sign-ins")
def rename(credential: Credential, name: str, *, actor: Actor) -> None:
    credential.refresh_from_db()
    former = credential.name
    _save_with_name(credential, name)
    pauses.follow_rename(former, credential.name)
    activity.log_access_change("keys.rename", credential.name, actor)


@locks.atomic_with("sign-ins")
def revoke(credential: Credential, *, actor: Actor) -> bool:
    """Revoke the credential. Return False if it was revoked already."""
    if not in_force().filter(pk=credential.pk).update(revoked_at=timezone.now(), exposed_at=None):
        return False
    activity.log_access_change("keys.revoke", credential.name, actor)
    return True


def exposed() -> QuerySet[Credential]:
    return in_force().exclude(exposed_at=None)


@prepared
def first_exposed() -> Query:
    return exposed().values_list("pk")[:1]


def note_exposure(credential: Credential) -> None:
    in_force().filter(pk=credential.pk, exposed_at=None).update(exposed_at=timezone.now())


def forget_project(uuid: str) -> None:
    """Take a project out of every credential's list. One that was limited to it alone then sees nothing."""
    for credential in Credential.objects.filter(projects__isnull=False):
        credential.projects = [project for project in credential.projects or () if project != uuid]
        credential.save(update_fields=["projects"])


def follow_project(former: str, uuid: str) -> None:
    """Let the credentials that may see a project go on seeing it under its new UUID."""
    for credential in Credential.objects.filter(projects__isnull=False):
        credential.projects = [uuid if project == former else project for project in credential.projects or ()]
        credential.save(update_fields=["projects"])


def _save_with_name(credential: Credential, given: str) -> None:
    name = names.clean_sign_in_name(given)
    skeleton = names.skeleton(name)
    if earlier := CredentialName.objects.filter(skeleton=skeleton).first():
        is_taken = earlier.credential_id != credential.pk
    else:
        # Imported history may have sign-ins whose credentials did not come along.
        in_history = Author.objects.exclude(sign_in="").values_list("sign_in", flat=True)
        is_taken = any(names.skeleton(sign_in) == skeleton for sign_in in in_history)
    if is_taken:
        message = f"Another sign-in has, or has had, a name like {name!r}."
        raise Refusal("name_taken", message, "Choose another: the history goes by it.", field="name")
    credential.name = name
    credential.save()
    CredentialName.objects.get_or_create(skeleton=skeleton, credential=credential)
