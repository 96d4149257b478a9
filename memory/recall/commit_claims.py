"""Whether a commit's message says that a todo is done. It goes by words alone, and so asks for nearly the same ones."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from memory.git.repository import Commit
from memory.recall.similarity import stems

LEAST_SHARED = 3
SHARE_OF_THE_TODO = 0.6
SHARE_OF_THE_COMMIT = 0.5
BODY_LINES = 20

_DOING = stems(
    "add address bug build close complete create done feat finish fix implement make new resolve todo update"
)
"""These words say that work is to be done, or was, and not which work."""
_NOT_YET = stems(
    "attempt begin debug draft fixup groundwork initial investigate later part partial partially partly plan "
    "preparation prepare remaining reproduce revert scaffold skip squash start still stub temporarily temporary "
    "toward towards try wip workaround yet"
)
_BESIDE_THE_WORK = [stems("test spec"), stems("doc document documentation readme changelog comment note")]
"""A commit that leads with one of these only tests or describes the work, unless the todo asks for just that."""
_TAKING_AWAY = stems("remove delete drop disable deprecate revert stop")

_FINISHED = r"(?:close[sd]?|complete[sd]?|finish(?:e[sd])?|fix(?:e[sd])?|implement(?:s|ed)?|resolve[sd]?|done)"
# A bare #4 is nearly always an issue or a pull request, so the word "todo" has to stand before it.
_NAMES_A_TODO = re.compile(
    rf"(?:^|[.;,(] ?)(?:[-*] |this )?{_FINISHED}:? (?:flowstate )?todo #?(\d{{1,9}})\b", re.I | re.M
)
# A line of the body must say that it was done, as "This fixes the loop" does. Any other may only be a plan.
_CLAIMS = re.compile(
    r"(?:[-*] )?(?:this (?:commit |also )?)?(?:(?:clos|complet|finish|fix|resolv)e[sd]|implement(?:s|ed)):? ", re.I
)
# Such as #12, ABC-12 and (abc-x1y): they point to some other tracker.
_REFERENCE = re.compile(r"#\d+|\b[A-Z]{3,10}-\d{2,}:|[(\[]\w+-[\w.-]+[)\]]\s*$")
_CONVENTIONAL = re.compile(r"(?:build|chore|ci|docs|feat|fix|perf|refactor|style|tests?)(?:\([^)]*\))?!?:", re.I)
_NUMBER = re.compile(r"\d+(?:\.\d+)*")


class Statement(NamedTuple):
    """A todo's summary, or one thing that a commit says it did."""

    words: frozenset[str]
    topic: frozenset[str]
    """The words that say which work it is."""
    scope: frozenset[str]
    """The words of a prefix such as "fix(auth):", which a todo may well lack."""
    opening: frozenset[str]
    numbers: frozenset[str]


class Claimant(NamedTuple):
    """A commit without its words, which are not kept."""

    name: str
    time: int


class Claims:
    """What some commits say that they did. Only their words' stems are kept."""

    def __init__(self, commits: Iterable[Commit]) -> None:
        self._by_number: dict[int, list[Claimant]] = defaultdict(list)
        self._by_word: dict[str, set[tuple[Statement, Claimant]]] = defaultdict(set)
        for commit in commits:
            claimant = Claimant(commit.name, commit.time)
            for number in _NAMES_A_TODO.findall(f"{commit.subject}\n{commit.body}"):
                self._by_number[int(number)].append(claimant)
            for statement in map(_statement, _lines_that_claim(commit)):
                for word in statement.topic:
                    self._by_word[word].add((statement, claimant))
        self._with_the_words_of = lru_cache(maxsize=1000)(self._find_by_words)

    def finishing(self, number: int, summary: str) -> list[Claimant]:
        """Return the commits that name the todo as finished, or say in its own words that they did it."""
        return [*self._by_number.get(number, ()), *self._with_the_words_of(summary)]

    def _find_by_words(self, summary: str) -> list[Claimant]:
        todo = _statement(summary)
        candidates = {candidate for word in todo.topic for candidate in self._by_word.get(word, ())}
        return sorted(
            commit for done, commit in candidates if _has_the_same_topic(done, todo) and not _is_other_work(done, todo)
        )


def _lines_that_claim(commit: Commit) -> list[str]:
    subject, body = commit.subject, commit.body.splitlines()
    # The body of a commit that is under way, or only about tests, is so too.
    if _statement(subject).opening & _NOT_YET.union(*_BESIDE_THE_WORK):
        return [subject]
    sentences = (sentence for line in body[:BODY_LINES] for sentence in line.strip().split(". "))
    return [subject, *filter(_CLAIMS.match, sentences)]


def _has_the_same_topic(done: Statement, todo: Statement) -> bool:
    shared = todo.topic & (done.topic | done.scope)
    missing, extra = todo.topic - shared, done.topic - shared
    if len(shared) < LEAST_SHARED:
        # Two words must be nearly all that the commit says, and a single one must come with the same verb.
        is_enough = len(extra) <= 1 if len(shared) == 2 else len(todo.words) > 1 and done.words >= todo.words
        return bool(shared) and not missing and is_enough and len(extra) < len(shared)
    if missing and extra:  # One word in another's place makes a sister task, as in "wolfssl: ..." and "gnutls: ...".
        return False
    return len(shared) >= SHARE_OF_THE_TODO * len(todo.topic) and len(shared) >= SHARE_OF_THE_COMMIT * len(done.topic)


def _is_other_work(done: Statement, todo: Statement) -> bool:
    """Return whether the commit only starts on the todo, tests or describes it, or goes the other way."""
    if (done.words - todo.words) & _NOT_YET or not todo.numbers <= done.numbers:
        return True
    for words in _BESIDE_THE_WORK:
        if (done.opening & words and not todo.words & words) or (todo.opening & words and not done.words & words):
            return True
    return bool(done.words & _TAKING_AWAY) != bool(todo.words & _TAKING_AWAY)


def _statement(line: str) -> Statement:
    text = _REFERENCE.sub("", line)
    prefix = _CONVENTIONAL.match(text)
    rest = text[prefix.end() :] if prefix else text
    return Statement(
        words=stems(text),
        topic=stems(rest) - _DOING - _TAKING_AWAY,
        scope=stems(prefix[0]) if prefix else frozenset(),
        opening=stems(" ".join([word for word in text.split() if stems(word)][:2])),
        numbers=frozenset(_NUMBER.findall(rest)),
    )
