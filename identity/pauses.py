"""The owner's switch that stops one app from writing. A paused app can still read."""

from flowstate_site.lib.db import locks
from flowstate_site.lib.db.prepared import Query, prepared
from flowstate_site.lib.refusal import Refusal
from identity import activity, names
from identity.actor import Actor
from identity.models import Author, CredentialName, Pause


@prepared
def _pauses() -> Query:
    return Pause.objects.values_list("name", "sign_ins")


def check(actor: Actor) -> None:
    app, sign_in = actor.app.casefold(), actor.sign_in.casefold()
    if any(name in (app, sign_in) or sign_in in others for name, others in _pauses()):
        raise Refusal(
            "paused_by_user",
            "The user has paused this app's writes. Nothing was saved.",
            "Tell the user, and do not retry. Reading still works.",
        )


@locks.atomic_with("sign-ins")
def switch(name: str, *, paused: bool, actor: Actor) -> bool:
    """Pause or resume an app, and log who did. Return False if nothing changed."""
    if not (paused or actor.is_owner):
        raise Refusal("user_only", "Only the user resumes an app.", "They can do so in their own terminal.")
    if paused:
        # The keys that it has used are paused too, or it could come back under another name.
        used = sorted({_current_name(author.sign_in) for author in Author.objects.named(name) if author.sign_in})
        _, changed = Pause.objects.get_or_create(name=name.casefold(), defaults={"sign_ins": used})
    else:
        changed = bool(Pause.objects.filter(name=name.casefold()).delete()[0])
    if changed:
        tool = "apps.pause" if paused else "apps.resume"
        activity.log_access_change(tool, name, actor)
    return changed


def follow_rename(former: str, name: str) -> None:
    for pause in Pause.objects.all():
        if former.casefold() in (pause.name, *pause.sign_ins):
            pause.sign_ins = sorted({*pause.sign_ins, name.casefold()})
            pause.save()


def _current_name(sign_in: str) -> str:
    known = CredentialName.objects.filter(skeleton=names.skeleton(sign_in)).select_related("credential").first()
    return (known.credential.name if known else sign_in).casefold()
