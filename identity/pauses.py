"""The owner's switch that stops one app from writing. A paused app can still read."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from flowstate_site.lib.db import locks
from flowstate_site.lib.db.prepared import Query, Rows, prepared
from flowstate_site.lib.refusal import Refusal
from identity import activity, names
from identity.actor import Actor
from identity.models import Author, CredentialName, Pause


@prepared
def _pauses() -> Query:
    return Pause.objects.values_list("name", "sign_ins")


def check(actor: Actor) -> None:
    if _holding(_pauses(), actor.app, actor.sign_in):
        raise Refusal(
            "paused_by_user",
            "The user has paused this app's writes. Nothing was saved.",
            "Tell the user, and do not retry. Reading still works.",
        )


def stopping(authors: Collection[Author]) -> dict[Author, list[str]]:
    """Return the names of the pauses that would refuse each author's next write."""
    pauses = _pauses()
    current = _current_names(authors) if pauses else {}
    return {author: _holding(pauses, author.app, current.get(author.sign_in, "")) for author in authors}


def apps() -> list[activity.AppSummary]:
    """Summarise the apps, each with the pauses of others that stop it too."""
    others: dict[str, set[str]] = defaultdict(set)
    for author, stopped_by in stopping(list(Author.objects.all())).items():
        others[author.app].update(name for name in stopped_by if name != author.app.casefold())
    return [app._replace(stopped_with=tuple(sorted(others[app.name]))) for app in activity.apps()]


def in_words(others: Sequence[str]) -> str:
    return f"the pause of {' and of '.join(others)} still stops its writes with a key that it has used"


@locks.atomic_with("sign-ins")
def switch(name: str, *, paused: bool, actor: Actor) -> bool:
    """Pause or resume an app, and log who did. Return False if nothing changed."""
    if not (paused or actor.is_owner):
        raise Refusal("user_only", "Only the user resumes an app.", "They can do so in their own terminal.")
    if paused:
        # The keys that it has used are paused too, or it could come back under another name.
        used = sorted(set(_current_names(Author.objects.named(name)).values()))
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


def _holding(pauses: Rows, app: str, sign_in: str) -> list[str]:
    app, sign_in = app.casefold(), sign_in.casefold()
    return [name for name, others in pauses if name in (app, sign_in) or sign_in in others]


def _current_names(authors: Collection[Author]) -> dict[str, str]:
    """Map the authors' sign-ins to what those are called now, case-folded."""
    skeletons = {author.sign_in: names.skeleton(author.sign_in) for author in authors if author.sign_in}
    known = CredentialName.objects.filter(skeleton__in=skeletons.values())
    current = dict(known.values_list("skeleton", "credential__name"))
    return {sign_in: current.get(skeleton, sign_in).casefold() for sign_in, skeleton in skeletons.items()}
