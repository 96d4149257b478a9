from django.db import models


class Dialog(models.Model):
    """A question that an app has been given to show. The row goes with the first answer, so there is no second."""

    digest = models.CharField(max_length=64, primary_key=True, help_text="Of the code that the answer must bring.")
    item_id = models.BigIntegerField()
    seen = models.CharField(max_length=32, help_text="A digest of what the question said.")
    window = models.CharField(max_length=64)
    walk = models.JSONField(null=True, help_text="How far the walk has come, if it is part of one.")
    issued_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"dialog about review item #{self.item_id}"


class Tap(models.Model):
    """A code that a card in a chat has fetched, good for one decision."""

    digest = models.CharField(max_length=64, unique=True)
    item_id = models.BigIntegerField()
    seen = models.CharField(max_length=32, help_text="A digest of what the card showed.")
    window = models.CharField(max_length=64)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"tap on review item #{self.item_id}"
