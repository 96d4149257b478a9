from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from memory.safekeeping import database


class TryAgainPage(MiddlewareMixin):
    """For a database that is away, a write that had to give way to another, or a text that cannot be stored."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not (isinstance(exception, Error) and (refusal := database.as_refusal(exception))):
            return None
        # Without the request, whose context would ask the database again.
        return HttpResponse(
            render_to_string("identity/refused.html", {"refusal": refusal}),
            status=400 if refusal.code == "bad_request" else 503,
        )
