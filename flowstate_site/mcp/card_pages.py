"""The two pages that a host draws cards with, as MCP Apps resources."""

from functools import cache

from django.template.loader import render_to_string

CONFLICT_PAGE = "ui://flowstate/conflict-card.html"
REVIEW_PAGE = "ui://flowstate/review-card.html"
PAGES = {CONFLICT_PAGE: "conflict", REVIEW_PAGE: "review"}

META = {"ui": {"csp": {"connectDomains": [], "resourceDomains": [], "frameDomains": []}, "prefersBorder": True}}


@cache
def html(uri: str) -> str:
    """Return a card's page as one file. It has no data in it, since hosts cache it."""
    return render_to_string("cards/card.html", {"kind": PAGES[uri]})
