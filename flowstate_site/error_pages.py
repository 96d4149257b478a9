"""The pages for a fault, and for a database that is away or busy."""

from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from flowstate_site.lib import listeners
from flowstate_site.lib.refusal import Refusal
from identity import views
from memory.db import database

AWAY = Refusal("flowstate_unavailable", "FlowState's database is not answering.", "Try again in a moment.")
"""The refusal for a public address, where a stranger is not to learn the database's host."""


class TryAgainPage(MiddlewareMixin):
    """Explains an outage, a write that had to give way to another, or a text that cannot be stored."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return page_for(request, exception) if isinstance(exception, Error) else None


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Django calls this outside any view, where `TryAgainPage` is not asked."""
    try:
        return views.stale_form(request, reason)
    except Error as error:
        if response := page_for(request, error):
            return response
        raise


def fault(request: HttpRequest) -> HttpResponse:
    """Django's own view would not hand the request on, by which the page tells who is reading it."""
    return HttpResponse(render_to_string("500.html", {"request": request}), status=500)


def page_for(request: HttpRequest, error: Error) -> HttpResponse | None:
    if not (refusal := database.as_refusal(error)):
        return None
    return page(request, AWAY if listeners.listener_of(request).public_url and database.is_outage(error) else refusal)


def page(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    # The request is a plain value here, since its context processors would ask the database again.
    text = render_to_string("identity/refused.html", {"refusal": refusal, "request": request})
    return HttpResponse(text, status=400 if refusal.code == "bad_request" else 503)
