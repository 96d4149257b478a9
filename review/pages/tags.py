"""Template tags and filters. `markdown` is the only place where stored text becomes markup."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from functools import cache

from django import template
from django.urls import NoReverseMatch, reverse
from django.utils import timezone
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token

from flowstate_site.lib.refusal import Refusal
from identity import signin
from identity.models import Author
from memory.models import Change, Journaled, Project, Record, RowChange
from memory.recall import board, search
from memory.text.counts import number_of
from review import wording
from review.kinds.base import ICONS
from review.pages import past

register = template.Library()

SAME_ICON = {
    "folder": "project",
    **dict.fromkeys(["trusted_app", "preference"], "setting"),
    **dict.fromkeys(["solution", "success", "solved", "approved"], "done"),
    **dict.fromkeys(["failure", "abandoned", "rejected", "cancelled"], "failed"),
    "component": "project",
    "attempt": "partial",
    "variable": "setting",
    "method": "session_summary",
    "skill": "learning",
    "note": "edit",
    "git_capture": "change",
}
EXCERPT = 200
HIGHEST_HEADING = 3
AGES = [(86_400 * 365, "year"), (86_400 * 30, "month"), (86_400, "day"), (3_600, "hour"), (60, "minute")]


class SafeMarkdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        """Allow only absolute links. A relative one would be a link into these pages that an app had worded."""
        return bool(re.match(r"(https?://|mailto:)", url.strip(), re.I))


@cache
def _parser() -> MarkdownIt:
    # No raw HTML, and no image: fetching one would tell its host what the owner reads.
    return (
        SafeMarkdown("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"]).disable("image")
    )


@register.filter
def markdown(text: str) -> SafeString:
    tokens = _parser().parse(text)
    _adjust_tokens(tokens)
    html: str = _parser().renderer.render(tokens, _parser().options, {})
    return mark_safe(html)


def _adjust_tokens(tokens: Sequence[Token]) -> None:
    for token in tokens:
        token.attrs.pop("style", None)  # A table's alignment, which the content security policy would refuse.
        if token.type.startswith("heading_"):
            token.tag = f"h{min(6, int(token.tag[1]) + HIGHEST_HEADING - 1)}"
        if token.type == "link_open":
            token.attrs.update(rel="noopener noreferrer", title=token.attrs["href"])
        if token.type in ("paragraph_open", "list_item_open", "heading_open"):
            token.attrs["dir"] = "auto"
        _adjust_tokens(token.children or ())


@register.inclusion_tag("pages/_icon.html")
def icon(name: str) -> dict[str, str]:
    return {"name": ICONS.get(name) or SAME_ICON.get(name, name)}


@register.inclusion_tag("pages/_in_place.html")
def posts_in_place(action: str) -> dict[str, str]:
    """Return the attributes of a form whose answer, a whole page, is shown without a reload and without scrolling."""
    return {"action": action}


@register.simple_tag(takes_context=True)
def card_of(context: template.RequestContext, todo: Record) -> board.Card:
    """Return where a todo stands, for the includes in `board/`."""
    return board.card_of(todo, signin.actor_of(context.request))


@register.simple_tag(takes_context=True)
def day_in_view(context: template.RequestContext, project: Project) -> date | None:
    return past.day_in_view(context.request, project)


@register.filter
def excerpt(text: str, query: str | None) -> str:
    return search.excerpt(text, query or "", EXCERPT)


@register.inclusion_tag("pages/_time.html")
def ago(moment: datetime) -> dict[str, str]:
    return _time(moment, age(moment))


@register.inclusion_tag("pages/_time.html")
def at(moment: datetime) -> dict[str, str]:
    return _time(moment, f"{timezone.localtime(moment):%Y-%m-%d %H:%M}")


def _time(moment: datetime, text: str) -> dict[str, str]:
    return {
        "iso": moment.isoformat(timespec="seconds"),
        "exact": f"{timezone.localtime(moment):%Y-%m-%d %H:%M:%S %Z}",
        "text": text,
    }


def age(moment: datetime) -> str:
    seconds = (timezone.now() - moment).total_seconds()
    for length, unit in AGES:
        if (count := int(seconds // length)) > 0:
            return f"{number_of(count, unit)} ago"
    return "just now"


@register.filter
def link(row: Journaled | Change | RowChange) -> str:
    """Return the address of a row's page, or of the row that a change is about."""
    if row.record_type == "review_item":
        return reverse("review:item", args=[row.record_id])
    try:
        return reverse("review:record", args=[row.record_type, row.record_id])
    except NoReverseMatch:  # The tunnel page is the inbox alone.
        return ""


@register.filter
def file_link(project: Project, path: str) -> str:
    return reverse("review:files", args=[project.pk], query={"path": path})


@register.filter
def who(author: Author) -> str:
    return "you" if author.is_owner else str(author)


@register.filter
def spaced(name: str) -> str:
    return name.replace("_", " ")


@register.filter
def plain(text: Refusal | str) -> str:
    """Word a refusal, or a sentence or reference of FlowState's own, for the owner. It is not for stored text."""
    return wording.refusal(text) if isinstance(text, Refusal) else wording.plain(text)


@register.filter
def cause(refusal: Refusal) -> str:
    return wording.cause(refusal)


@register.filter
def group_name(group: str) -> str:
    """Put a group such as "session-12" or "conflicts-2027-01-31" in words. Any other is a name already."""
    noun, _, which = group.partition("-")
    if not which[:1].isdigit():
        return group
    return f"{noun} #{which}" if noun == "session" else f"{noun} of {which}"
