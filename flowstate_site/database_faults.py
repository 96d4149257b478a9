from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from flowstate_site import listeners
from identity.refusal import Refusal
from memory.safekeeping import database

AWAY = Refusal("flowstate_unavailable", "FlowState's database is not answering.", "Try again in a moment.")
"""For callers from outside, who are not to learn where it is."""


class TryAgainPage(MiddlewareMixin):
    """For a database that is away, a write that had to give way to another, or a text that cannot be stored."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not (isinstance(exception, Error) and (refusal := database.as_refusal(exception))):
            return None
        return page(AWAY if listeners.of(request).public_url and database.is_outage(exception) else refusal)


def page(refusal: Refusal) -> HttpResponse:
    # Without the request, whose context would ask the database again.
    text = render_to_string("identity/refused.html", {"refusal": refusal})
    return HttpResponse(text, status=400 if refusal.code == "bad_request" else 503)
