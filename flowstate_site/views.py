import mimetypes

from django.contrib.staticfiles import finders
from django.core.exceptions import SuspiciousFileOperation
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import conditional_page, require_safe

from flowstate_site.lib.refusal import Refusal


@csrf_exempt  # A POST gets 405, and not the page about a stale form: the apps' port has no pages.
@require_safe
async def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"ok": True, "service": "flowstate"})


@require_safe
@conditional_page
def static_file(request: HttpRequest, path: str) -> HttpResponse:
    """Serve a file straight from the packages, so that there is no collectstatic step. Django's view needs DEBUG."""
    try:
        with open(finders.find(path) or "", "rb") as file:  # noqa: PTH123
            content = file.read()
    except (OSError, ValueError, SuspiciousFileOperation) as error:
        raise Http404 from error
    return HttpResponse(content, content_type=mimetypes.guess_type(path)[0], headers={"Cache-Control": "no-cache"})


@require_safe
def to_the_inbox(request: HttpRequest) -> HttpResponse:
    return redirect("review:inbox")


def no_pages_here(request: HttpRequest, exception: Exception) -> HttpResponse:
    refusal = Refusal("not_found", "This port serves apps, at /mcp.", "`flowstate review-page` opens the pages.")
    return JsonResponse(refusal.as_dict(), status=404)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return JsonResponse(Refusal("not_found", "There is nothing here.", "Apps connect to /mcp.").as_dict(), status=404)


def fault(request: HttpRequest) -> HttpResponse:
    refusal = Refusal("tool_failed", "FlowState hit a fault.", "logs/flowstate.log has the details.")
    return JsonResponse(refusal.as_dict(), status=500)
