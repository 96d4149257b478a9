"""The Django admin, for the owner alone. It writes only through the journal."""

from review.admin import contents, logs  # noqa: F401 - importing them registers their models
from review.admin.base import site

__all__ = ["site"]
