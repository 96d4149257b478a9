from django.db import models

from identity.actor import LABEL_LIMIT, Actor, IdentifiedBy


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
        return f"{self.app} (via {self.sign_in})" if self.sign_in not in ("", self.app) else self.app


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
