from django.db import models
from django.utils import timezone

from identity.actor import LABEL_LIMIT, Actor, IdentifiedBy


def author_name(app: str, sign_in: str) -> str:
    return app if sign_in in ("", app) else f"{app} (via {sign_in})"


class AuthorManager(models.Manager["Author"]):
    def for_actor(self, actor: Actor) -> "Author":
        author, _ = self.get_or_create(
            app=actor.app,
            sign_in=actor.sign_in,
            model=actor.model,
            machine=actor.machine,
            identified_by=actor.identified_by,
        )
        return author

    def called(self, name: str) -> list["Author"]:
        """By app or sign-in name, in any case. Not in SQL, where SQLite folds ASCII letters only; there are few."""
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
        return author_name(self.app, self.sign_in)

    def is_same_caller(self, other: "Author") -> bool:
        """By credential where there is one, since an app can call itself anything. Otherwise by the app's name."""
        return (self.sign_in, self.sign_in or self.app) == (other.sign_in, other.sign_in or other.app)


class Activity(models.Model):
    """One call. It names records by id and holds none of their text."""

    at = models.DateTimeField(default=timezone.now, db_index=True)
    author = models.ForeignKey(Author, models.PROTECT, related_name="+")
    window = models.CharField(max_length=64, blank=True)
    tool = models.CharField(max_length=64)
    project = models.UUIDField(null=True, blank=True)
    wrote = models.BooleanField(default=False)
    error = models.CharField(max_length=40, blank=True)
    milliseconds = models.PositiveIntegerField(default=0)
    records = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "activity"

    def __str__(self) -> str:
        return self.tool


class Pause(models.Model):
    name = models.TextField(primary_key=True, help_text="An app's or a sign-in's name, case-folded.")
    paused_at = models.DateTimeField(default=timezone.now)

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
