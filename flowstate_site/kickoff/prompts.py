"""What the model is asked. Each prompt begins with what the memory already knows."""

from flowstate_site.kickoff import interview, wording
from flowstate_site.kickoff.bridge import RESEARCH_TURNS, STRATEGY_TURNS
from flowstate_site.kickoff.state import Interview
from identity.actor import Actor
from memory.models import Project, Record, Source
from memory.recall import search
from memory.recall.brief.entries import SOURCES
from memory.text import limits

KNOWN = 15
"""How many records a prompt quotes. Up to six of them are the interview's own decisions."""
DETAILS, REPORT = 600, 20_000


def research(project: Project, answers: Interview, topic: str, *, actor: Actor) -> str:
    asked = {"topic": wording.line(topic), "turns": RESEARCH_TURNS}
    return wording.render("research-prompt.txt", **_shared(project, answers, topic, actor), **asked)


def strategy(project: Project, answers: Interview, report: str, *, actor: Actor) -> str:
    query = f"{answers.core_problem} {answers.ten_x_vision} {answers.research_focus}"
    asked = {"report": wording.sanitise(limits.shorten(report, REPORT)), "turns": STRATEGY_TURNS}
    return wording.render("strategy-prompt.txt", **_shared(project, answers, query, actor), **asked)


def _shared(project: Project, answers: Interview, query: str, actor: Actor) -> dict[str, object]:
    query = query[: limits.QUERY]
    found = search.by_query(search.Scope(actor, project, only_current=True), query, limit=KNOWN).records
    answered = ((question.title, question.shown(answers)) for question in interview.QUESTIONS)
    return {
        **wording.project_lines(project),
        "known": [_known(record, query) for record in found],
        "answers": [wording.quoted(f"- {title}", answer) for title, answer in answered if answer],
    }


def _known(record: Record, query: str) -> str:
    source = SOURCES.get(record.source)
    if record.is_confirmed:
        source = "user, confirmed by the user"
    elif record.source == Source.USER_STATED:
        source = "user, via an app"
    tags = "".join(f" ({tag})" for tag in (record.standing, source) if tag)
    words = [limits.shorten(record.summary, DETAILS), search.excerpt(record.details, query, DETAILS)]
    return wording.quoted(f"- {record.reference}{tags}", " - ".join(filter(None, words)))
