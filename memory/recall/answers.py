"""Answering a question with the records' own sentences. Nothing is worded anew, and a guess is marked as one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from memory.models import Attempt, Handoff, Journaled, Project, Record, Rule, Solution
from memory.models.projects import EVERYWHERE
from memory.recall import english, index, search, similarity, words
from memory.recall.meaning import current
from memory.recall.past import Past
from memory.recall.search import Found, Scope
from memory.recall.words import Term
from memory.text.limits import one_line

if TYPE_CHECKING:
    from memory.recall.meaning.model import Model

CANDIDATES = 30
UNSURE = 3
SENTENCE = 300
RULES_AND_HANDOFFS = 2
ALIKE_AS_A_WHOLE = 0.6
SYNONYM = 0.55
"""A record's word must be this alike in meaning to one of the question's, to stand for it."""
LOOKED_AT_CLOSELY, WORDS_COMPARED = 5, 25

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n+")
# These words say that something is asked, and not what about.
_ASKING = similarity.stems(
    "anything choose chose chosen decide decision get handle happen keep kept know learn learnt library long many much "
    "need not ok okay pick please provider remember say said store tell tool"
) | similarity.stems(" ".join(words.CONTRACTED))


class Quote(NamedTuple):
    row: Journaled
    text: str
    is_sure: bool = True
    """False for a record that is among the best matches, though it has few of the question's words."""


@dataclass(frozen=True)
class Answer:
    quotes: list[Quote]
    """Records come first, the best leading. The list is empty if a search finds nothing."""
    found: Found


def ask(scope: Scope, question: str, *, files: Sequence[str] = (), limit: int) -> Answer:
    about = similarity.stems(question) - _ASKING or similarity.stems(question)
    names = similarity.stems(" ".join(filter(english.is_a_name, words.tokenize(question.lower()))))
    typed = [words.tokenize(word) for word in question.split()]
    found = search.by_query(scope, question, files=files, limit=CANDIDATES)
    vectors = current.state().vectors if found.mode != search.WORDS else None
    closest = sorted(found.hits, key=lambda pk: -found.hits[pk].likeness)[:LOOKED_AT_CLOSELY]
    solutions = scope.solutions(found.records)
    attempts = scope.attempts(found.records)
    quotes: dict[int, Quote] = {}
    for place, record in enumerate(found.records):
        # A project's name in the question says where to look.
        sought = about - similarity.stems(record.project.name) or about
        rest = index.beside_summary(record, solutions.get(record.pk), attempts[record.pk])
        lacking = sought - _words_found(typed, f"{record.summary} {rest}")
        if vectors and record.pk in closest and not _is_enough(len(sought - lacking), len(sought)):
            lacking -= _with_synonyms(lacking, question, record.summary, vectors.model)
        # A question about Kubernetes is not answered by a record that has all its other words.
        has_the_words = _is_enough(len(sought - lacking), len(sought)) and not names & lacking
        is_sure = has_the_words or found.hits[record.pk].likeness >= ALIKE_AS_A_WHOLE
        # Below a sure answer, a weaker match is only noise.
        if is_sure or (place < UNSURE and not any(quote.is_sure for quote in quotes.values())):
            # What was replaced is never quoted, but its words may be the only way to its successor.
            latest = _latest(scope, record)
            if latest.pk not in quotes or (is_sure and not quotes[latest.pk].is_sure):
                text = _quote(latest, solutions.get(latest.pk), attempts.get(latest.pk, []), sought)
                quotes[latest.pk] = Quote(latest, text, is_sure)
    return Answer([*list(quotes.values())[:limit], *_rules_and_handoffs(scope, about, typed)], found)


def _words_found(typed: list[Term], text: str) -> set[str]:
    """Return the stems of the text, in every spelling by which a search finds it: "GitHub" and "github" are one.

    `typed` has each word of the question, cut into its parts.
    """
    found = set(similarity.stems(words.index_words(text)))
    for parts in typed:
        if similarity.stem("".join(parts)) in found:
            found.update(map(similarity.stem, parts))
    return found


def _latest(scope: Scope, record: Record) -> Record:
    while newer := record.replaced_by:
        record = scope.past.with_relations([newer])[0] if scope.past else newer
    return record


def _with_synonyms(lacking: frozenset[str], question: str, summary: str, model: "Model") -> set[str]:
    """Return the lacking words that the summary has a synonym for.

    Words are compared one by one. As wholes, a question about the wifi password is close to any record about passwords.
    """

    def content_words(text: str) -> list[str]:
        return [word for word in dict.fromkeys(words.tokenize(text)) if similarity.stems(word)][:WORDS_COMPARED]

    others = [word for word in content_words(summary) if similarity.stem(word) not in similarity.stems(question)]
    asked = [word for word in content_words(question) if similarity.stem(word) in lacking]
    return {similarity.stem(word) for word in asked if any(model.between(word, other) >= SYNONYM for other in others)}


def _is_enough(shared: int, sought: int) -> bool:
    """Return whether a record has enough of the words. One of two is not: "password" is not "wifi password"."""
    return 2 * shared > sought or shared >= 3


def _quote(record: Record, solution: Solution | None, attempts: list[Attempt], sought: frozenset[str]) -> str:
    """Quote the summary and solution, and the sentence or attempt with most of the words they lack, or the first."""
    lead = [record.summary, *([f"Solved: {solution.summary}"] if solution else [])]
    rest = [record.details, solution.key_insight if solution else ""]
    lacking = sought - similarity.stems(" ".join(lead))
    # The label stands apart from the text, so that no excerpt loses it. What failed would then read as advice.
    labelled = [("", sentence) for text in rest for sentence in _SENTENCE_END.split(text) if sentence.strip()]
    labelled += [("Tried in vain: " if one.was_in_vain else "Tried: ", one.text) for one in attempts]
    query = " ".join(sought)
    parts = [search.excerpt(text, query, SENTENCE) for text in lead]
    if labelled:
        label, best = max(labelled, key=lambda pair: len(lacking & similarity.stems("".join(pair))))
        parts.append(label + search.excerpt(best, query, SENTENCE - len(label)))
    return " … ".join(parts)


def _rules_and_handoffs(scope: Scope, about: frozenset[str], typed: list[Term]) -> list[Quote]:
    projects = Project.objects.visible_to(scope.actor)
    if scope.project:
        projects = Project.objects.filter(uuid__in=[scope.project.uuid, EVERYWHERE])
    if scope.as_of:
        past = Past(scope.as_of, [project.pk for project in projects])
        rules = [rule for rule in past.every(Rule) if not rule.removed_at]
        notes = past.waiting_handoffs()
    else:
        rules = list(Rule.objects.in_force().filter(project__in=projects))
        notes = list(Handoff.objects.filter(project__in=projects).waiting().order_by("-pk")[:CANDIDATES])

    def first_matching(quotes: Iterable[Quote]) -> list[Quote]:
        matching = [quote for quote in quotes if _is_enough(len(about & _words_found(typed, quote.text)), len(about))]
        return [Quote(row, one_line(text, SENTENCE)) for row, text, _ in matching[:RULES_AND_HANDOFFS]]

    from_rules = first_matching(Quote(rule, rule.text) for rule in rules)
    return from_rules + first_matching(Quote(note, f"{note.where_i_was} {note.next_step}") for note in notes)
