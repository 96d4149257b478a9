from django.db import models
from django.utils import timezone

from flowstate_site.lib.db.prepared import prepared_objects
from identity.actor import LABEL_LIMIT, Actor, IdentifiedBy

THE_USER = "the user"
LASTING = ("app", "sign_in", "model", "machine", "identified_by")
"""The fields that an Author takes from an Actor."""


def author_name(app: str, sign_in: str) -> str:
    """Return the name to show for an app. One that calls itself the user must not be read as the user."""
    name = app if sign_in in ("", app) else f"{app} (via {sign_in})"
    return f'an app called "{name}"' if "user" in app.casefold().split() else name


@prepared_objects
def _authors(app: str, sign_in: str, model: str, machine: str, identified_by: str, /) -> "models.QuerySet[Author]":
    return Author.objects.filter(app=app, sign_in=sign_in, model=model, machine=machine, identified_by=identified_by)


class AuthorManager(models.Manager["Author"]):
    def for_actor(self, actor: Actor) -> "Author":
        lasting = {name: getattr(actor, name) for name in LASTING}
        known = _authors(*lasting.values())
        return known[0] if known else self.get_or_create(**lasting)[0]

    def named(self, name: str) -> list["Author"]:
        """Find authors by app or sign-in name, in any case. Not in SQL, since SQLite folds only ASCII letters."""
        return [
            author for author in self.all() if name.casefold() in (author.app.casefold(), author.sign_in.casefold())
        ]


class Author(models.Model):
    """The lasting part of an Actor, stored once for all that it wrote. Never edited."""

    app = models.CharField(max_length=LABEL_LIMIT)
    sign_in = models.CharField(max_length=LABEL_LIMIT, blank=True)
    model = models.CharField(max_length=LABEL_LIMIT, blank=True)
    machine = models.CharField(max_length=LABEL_LIMIT, blank=True)
    identified_by = models.CharField(max_length=20, choices=IdentifiedBy)

    objects = AuthorManager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["app", "sign_in", "model", "machine", "identified_by"], name="one_row_per_author"
            )
        ]

    def __str__(self) -> str:
        return THE_USER if self.is_owner else author_name(self.app, self.sign_in)

    @property
    def is_owner(self) -> bool:
        return self.identified_by == IdentifiedBy.OWNER

    @property
    def is_app(self) -> bool:
        return self.identified_by not in (IdentifiedBy.OWNER, IdentifiedBy.FLOWSTATE)

    def is_that_of(self, actor: Actor) -> bool:
        return all(getattr(self, name) == getattr(actor, name) for name in LASTING)

    def is_same_caller(self, other: "Author") -> bool:
        """Compare by credential where there is one, since an app can call itself anything, and otherwise by name."""
        if not (self.is_app and other.is_app):
            return self.identified_by == other.identified_by
        if self.sign_in or other.sign_in:
            return self.sign_in == other.sign_in
        return self.app == other.app

    def may_be(self, other: "Author") -> bool:
        """Return whether the two could be one app, as any two that hold the shared token could."""
        return self.is_same_caller(other) or self.identified_by == other.identified_by == IdentifiedBy.SHARED_TOKEN


class Activity(models.Model):
    """One call. It names records by id and holds none of their text."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    author = models.ForeignKey(Author, models.PROTECT, related_name="+", db_index=False)
    window = models.CharField(max_length=64, blank=True)
    tool = models.CharField(max_length=64)
    project = models.UUIDField(null=True, blank=True)
    wrote = models.BooleanField(default=False)
    error = models.CharField(max_length=40, blank=True)
    milliseconds = models.PositiveIntegerField(default=0)
    records = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "activity"
        indexes = [models.Index(fields=["author", "wrote", "error", "at", "window", "tool"], name="activity_of_author")]

    def __str__(self) -> str:
        return self.tool


class Pause(models.Model):
    name = models.TextField(primary_key=True, help_text="An app's or a sign-in's name, case-folded.")
    paused_at = models.DateTimeField(default=timezone.now)
    sign_ins = models.JSONField(default=list, blank=True, help_text="The case-folded sign-ins that the app has used.")

    def __str__(self) -> str:
        return self.name


class SignInLink(models.Model):
    """A one-use way into the pages. Only the hash of its code is kept."""

    class Level(models.TextChoices):
        OWNER = "owner", "shown only to the owner"
        VISITOR = "visitor", "an AI may have read it"

    digest = models.CharField(max_length=64, unique=True)
    level = models.CharField(max_length=10, choices=Level)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.level} link"


class Credential(models.Model):
    """One app's way in over the network. A revoked one is kept, for its names."""

    kind = models.CharField(max_length=20, choices=IdentifiedBy)
    name = models.CharField(max_length=LABEL_LIMIT)
    digest = models.CharField(max_length=64, unique=True, null=True, blank=True, help_text="Null for an OAuth app.")
    client_id = models.TextField(blank=True, help_text="Blank unless this is an OAuth app.")
    user = models.OneToOneField(
        "auth.User", models.PROTECT, null=True, blank=True, help_text="Whom an OAuth app's tokens are made out to."
    )
    read_only = models.BooleanField(default=False)
    workspace = models.CharField(max_length=LABEL_LIMIT, blank=True)
    projects = models.JSONField(
        null=True, blank=True, help_text="The UUIDs of the projects that it may see. Null means all."
    )
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True, blank=True)
    exposed_at = models.DateTimeField(null=True, blank=True, help_text="When it crossed a network unencrypted.")

    def __str__(self) -> str:
        return self.name


class CredentialName(models.Model):
    """A name that a credential has had. None is given out twice, since history and trust go by it."""

    skeleton = models.TextField(primary_key=True)
    credential = models.ForeignKey(Credential, models.PROTECT, related_name="names")

    def __str__(self) -> str:
        return self.skeleton


class AccessSetting(models.Model):
    """One of the owner's choices on who may come in. It lies outside the memory, so no restore or import changes it."""

    key = models.CharField(max_length=40, primary_key=True)
    is_on = models.BooleanField()

    def __str__(self) -> str:
        return self.key


class PassphraseMiss(models.Model):
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"miss #{self.pk}"


class Phone(models.Model):
    """A browser that the owner has paired."""

    name = models.CharField(max_length=LABEL_LIMIT)
    digest = models.CharField(max_length=64, unique=True)
    address = models.TextField(help_text="The relay's or the tunnel's address. The phone is let in only there.")
    paired_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class PairingCode(models.Model):
    """A code that pairs one phone. Only its hash is kept."""

    digest = models.CharField(max_length=64, unique=True)
    address = models.TextField()
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"pairing code #{self.pk}"


class SharedValue(models.Model):
    """What all servers of one PostgreSQL database have to agree on. No backup or move takes it along."""

    key = models.CharField(max_length=40, primary_key=True)
    value = models.TextField()

    def __str__(self) -> str:
        return self.key


class RateCount(models.Model):
    """The number of one caller's requests to all servers of this database, since its period began."""

    caller = models.TextField(primary_key=True)
    since = models.DateTimeField()
    count = models.PositiveIntegerField()

    def __str__(self) -> str:
        return self.caller
