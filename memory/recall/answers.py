"""Answering a question with the records' own sentences. Nothing is worded anew, and nothing is guessed."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from memory.models import Handoff, Journaled, Project, Rule
from memory.models.projects import EVERYWHERE
from memory.recall import likeness, search
from memory.recall.past import Past
from memory.recall.search import Found, Scope
from memory.text.limits import one_line

CANDIDATES = 30
SENTENCE = 300
RULES_AND_HANDOFFS = 2
ALIKE_ALONE, ALIKE_WITH_A_WORD = 0.45, 0.35

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n+")
# They say that something is asked, and not what about.
_ASKING = likeness.stems(
    "anything choose chose chosen decide decision happen know learn learnt many much need ok okay pick please "
    "remember say said tell"
)


class Quote(NamedTuple):
    row: Journaled
    text: str


@dataclass(frozen=True)
class Answer:
    quotes: list[Quote]
    """The records first, best first. Empty if the memory has nothing on it."""
    found: Found


def ask(scope: Scope, question: str, *, limit: int) -> Answer:
    scope = replace(scope, only_current=True)
    about = likeness.stems(question) - _ASKING or likeness.stems(question)
    found = search.by_query(scope, question, limit=CANDIDATES)
    solutions, quotes = scope.solutions(found.records), []
    for record in found.records:
        solution = solutions.get(record.pk)
        rest = [record.details, *([solution.key_insight] if solution else [])]
        lead = [record.summary, *([f"Solved: {solution.summary}"] if solution else [])]
        filed_under = [*record.files, record.component.name if record.component else ""]
        # A project's name in the question says where to look.
        wanted = about - likeness.stems(record.project.name) or about
        shared = len(wanted & likeness.stems(" ".join([*lead, *rest, *filed_under])))
        alike = found.hits[record.pk].likeness
        if _is_enough(shared, len(wanted)) or alike >= (ALIKE_WITH_A_WORD if shared else ALIKE_ALONE):
            quotes.append(Quote(record, _quote(lead, rest, wanted)))
    return Answer([*quotes[:limit], *_rules_and_handoffs(scope, about)], found)


def _is_enough(shared: int, wanted: int) -> bool:
    """One word of two is not: "password" does not answer what the wifi password is."""
    return 2 * shared > wanted or shared >= 3


def _quote(lead: list[str], rest: list[str], wanted: frozenset[str]) -> str:
    """The lead, with the sentence that has most of what that lacks or, failing that, the first."""
    lacking = wanted - likeness.stems(" ".join(lead))
    sentences = [sentence for text in rest for sentence in _SENTENCE_END.split(text) if sentence.strip()]
    best = max(sentences, key=lambda sentence: len(lacking & likeness.stems(sentence)), default="")
    return " … ".join(search.excerpt(part, " ".join(wanted), SENTENCE) for part in [*lead, best] if part)


def _rules_and_handoffs(scope: Scope, about: frozenset[str]) -> list[Quote]:
    projects = Project.objects.visible_to(scope.actor)
    if scope.project:
        projects = Project.objects.filter(uuid__in=[scope.project.uuid, EVERYWHERE])
    if scope.as_of:
        past = Past(scope.as_of, [project.pk for project in projects])
        rules = [rule for rule in past.every(Rule) if not rule.removed_at]
        notes = [note for note in past.every(Handoff) if not note.picked_up_at]
    else:
        rules = list(Rule.objects.in_force().filter(project__in=projects))
        notes = list(Handoff.objects.waiting().filter(project__in=projects).order_by("-pk")[:CANDIDATES])
    every = [
        [Quote(rule, rule.text) for rule in rules],
        [Quote(note, f"{note.where_i_was} {note.next_step}") for note in notes],
    ]
    return [
        quote._replace(text=one_line(quote.text, SENTENCE))
        for quotes in every
        for quote in [each for each in quotes if _is_enough(len(about & likeness.stems(each.text)), len(about))][
            :RULES_AND_HANDOFFS
        ]
    ]
