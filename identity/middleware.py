from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from flowstate_site.lib.refusal import Refusal


class RefusalPage(MiddlewareMixin):
    """Shows a refusal that no view has caught in its own words, and not as a fault page."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Refusal):
            return None
        # htmx swaps in no error page, so it is told to take this one whole.
        is_htmx = bool(request.headers.get("HX-Request"))
        response = render(request, "identity/refused.html", {"refusal": exception}, status=200 if is_htmx else 409)
        if is_htmx:
            response.headers["HX-Retarget"], response.headers["HX-Reselect"] = "#main", "#main > *"
        return response
