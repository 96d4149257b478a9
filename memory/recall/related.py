"""The current decisions that are nearest to a new one, for the calling model to judge.

Words and meaning can tell that two decisions share a subject, but not whether they agree. So these are only shown.
"""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from flowstate_site.lib.db.prepared import prepared_objects
from memory.models import Kind, Project, Record
from memory.models.records import RecordQuerySet
from memory.recall import index, similarity, subjects, words
from memory.recall.index import Within
from memory.recall.meaning import current

SHOWN = 3
CANDIDATES = 20
MOST_WORDS = 40
MOST_SUBJECTS, CANDIDATES_FOR_A_SUBJECT = 4, 12
READ_CHARACTERS = 1_000
"""Only this much of a summary, and as much of the details, is compared. The rest would share words with anything."""

# A shared word or subject counts 1, or COMMON if it is common, times IN_DETAILS for each side that has it only there.
IN_DETAILS, COMMON = 0.7, 0.5
FEW = 5
"""A word that more of the candidates have is common."""
ENOUGH, ENOUGH_PER_WORD = 0.7, 0.08
"""What is shared must count this much, and more between two long texts."""
SUBJECT = 1.5
"""In the ranking, a shared subject counts for this many words."""

ALIKE_IN_MEANING = 0.3
APART_IN_MEANING = 0.1
"""Below this likeness, shared words are taken for chance."""
WORDS_BESIDE_MEANING = 0.3
"""The best match by words gains this much. Any more, and a chance word outranks a reversal in other words."""
MOST_EMBEDDED = 4
"""So many of the newest decisions are embedded on the spot, if they have no vector yet."""

# These words say what is done about a subject, or nothing, and a reversal is the very place where they differ.
_NO_SUBJECT = similarity.stems(
    "add again allow already always anyone anything avoid back bring cannot change choose chose decide decision doesn "
    "don drop else even ever every everyone everything few first get give go instead isn just keep know last less let "
    "like longer make many may more most move much must need never new no nobody not nothing now off old once one only "
    "other out over own per prefer put rather remove replace restore revert same see set something still stop switch "
    "take thing three too two under until up very via want way well whether without yet "
    # The next lines have the commonest small words of German, French and Spanish.
    "auf das dem den der die ein eine fur im ist mit nicht und von wir zu "
    "avec dans de des du en est et la le les nous pas pour sur un une con del el las los para por que se una"
)
# Any two decisions may share one of these, however seldom the project has used it so far.
_EVERYDAY = similarity.stems(
    "api app application better build call case check client code common config create current customer data day "
    "default delete different disable easy enable enough error fast faster feature file find fix full function good "
    "half happen hard help high hour inside internal large later library limit line list local long look low main "
    "message minute mode month name next number open option outside page part people place possible problem process "
    "project public read real reason request require return right run safe say second send sent separate server "
    "service share ship short show simple simpler single slow small start stay store support system team test text "
    "time tool try turn type update user value version week whole work write wrong year"
)


class _Sign(NamedTuple):
    """A sign of what a decision is about: the stem of one of its words, or one of the listed subjects."""

    name: str
    is_subject: bool = False

    @property
    def is_everyday(self) -> bool:
        return not self.is_subject and (self.name in _EVERYDAY or self.name.isdigit())


Weights = dict[_Sign, float]


def decisions(project: Project, summary: str, details: str, *, leaving_out: Collection[int] = ()) -> list[Record]:
    """Return the nearest decisions, best first, or none if none is near. `leaving_out` has decisions' numbers.

    This may run the model, so call it outside any write.
    """
    summary, details = summary[:READ_CHARACTERS], details[:READ_CHARACTERS]
    within = Within([project.pk], [Kind.DECISION], only_current=True)
    matching = _matching(summary, details, within)
    by_meaning = _by_meaning(project, summary, details, matching, within, leaving_out)
    # The vectors in memory know nothing of replacements, and may be a moment behind a move or a delete.
    found = [
        record
        for record in _records(tuple({*matching, *by_meaning}))
        if record.project_id == project.pk and not record.replaced_by_id and record.number not in leaving_out
    ]
    by_words, near = _compare(summary, details, found)
    near -= {pk for pk, likeness in by_meaning.items() if likeness < APART_IN_MEANING}
    near |= {pk for pk, likeness in by_meaning.items() if likeness >= ALIKE_IN_MEANING}
    best_by_words = max(by_words.values(), default=0) or 1
    best_by_meaning = max((by_meaning.get(record.pk, 0) for record in found), default=0)

    def score(record: Record) -> float:
        share = by_words[record.pk] / best_by_words
        # One that has no vector yet is taken to be as near in meaning as it is in words.
        return by_meaning.get(record.pk, share * best_by_meaning) + WORDS_BESIDE_MEANING * share

    ranked = sorted(found, key=lambda record: (-score(record), -record.pk))
    return [record for record in ranked if record.pk in near][:SHOWN]


def _matching(summary: str, details: str, within: Within) -> set[int]:
    """Return the keys of the decisions that best match the words, and of those that best match each subject."""
    sought = [*_subject_words(f"{summary}\n{details}")[:MOST_WORDS], *_joined(summary)[:MOST_WORDS]]
    matches = index.best([(word,) for word in dict.fromkeys(sought)], within, limit=CANDIDATES) if sought else []
    named = dict.fromkeys([*sorted(subjects.of(summary)), *sorted(subjects.of(details))])
    for subject in list(named)[:MOST_SUBJECTS]:
        matches += index.best(subjects.terms(subject), within, limit=CANDIDATES_FOR_A_SUBJECT)
    return {match.pk for match in matches}


@prepared_objects
def _records(keys: tuple[int, ...], /) -> RecordQuerySet:
    return Record.objects.filter(pk__in=keys)


def _subject_words(text: str) -> list[str]:
    spellings = dict.fromkeys(words.index_words(text).split())
    content_words = [word for word in spellings if len(word) > 1 and word not in similarity.EMPTY_WORDS]
    return [word for word in content_words if similarity.stem(word) not in _NO_SUBJECT]


def _joined(summary: str) -> list[str]:
    """Return each two neighbouring words as one, since one writer's "web socket" is another's "websocket"."""
    return [one + other for one, other in pairwise(words.tokenize(summary)) if not {one, other} & words.STOP_WORDS]


def _weights(summary: str, details: str) -> Weights:
    """Return the signs of what a decision is about. One in the summary counts for more than one in the details."""
    weights: Weights = {}
    for text, weight in ((details[:READ_CHARACTERS], IN_DETAILS), (summary[:READ_CHARACTERS], 1.0)):
        weights |= {_Sign(similarity.stem(word)): weight for word in _subject_words(text)}
        weights |= {_Sign(subject, is_subject=True): weight for subject in subjects.of(text)}
    return weights


def _compare(summary: str, details: str, candidates: Sequence[Record]) -> tuple[dict[int, float], set[int]]:
    """Return each candidate's score, and the keys of those that share more with the new decision than chance would.

    The index's own score can say neither. It knows no subjects, and in a young project it calls every word common, or
    every word rare.
    """
    own = _weights(summary, details)
    sought = {_Sign(similarity.stem(word)): 1.0 for word in _joined(summary)} | own
    theirs = {record.pk: _weights(record.summary, record.details) for record in candidates}
    having = Counter(sign for weights in theirs.values() for sign in weights)

    def telling(sign: _Sign) -> float:
        return COMMON if sign.is_everyday or having[sign] > FEW else 1

    def rank_weight(sign: _Sign) -> float:
        weight = COMMON if sign.is_everyday else 1
        return (SUBJECT if sign.is_subject else weight) / math.sqrt(having[sign])

    scores, near = {}, set()
    for pk, other in theirs.items():
        shared = {sign: sought[sign] * weight for sign, weight in other.items() if sign in sought}
        size = sum(other.values())
        # A long text shares something with most others, so its score is marked down.
        scores[pk] = sum(weight * rank_weight(sign) for sign, weight in shared.items()) / math.sqrt(2 + size)
        needed = max(ENOUGH, ENOUGH_PER_WORD * min(sum(own.values()), size))
        if sum(weight * telling(sign) for sign, weight in shared.items()) >= needed:
            near.add(pk)
    return scores, near


def _by_meaning(
    project: Project, summary: str, details: str, also: Collection[int], within: Within, leaving_out: Collection[int]
) -> dict[int, float]:
    """Return the likeness of the nearest decisions, and of those in `also`. With no model at hand, there are none."""
    vectors = current.state().vectors
    if not (vectors and vectors.model.can_read(summary)):
        return {}
    model = vectors.model
    vector = model.embed(f"{summary}\n{details}")
    likeness = vectors.nearest(vector, within, CANDIDATES) | vectors.likeness_to(vector, also, within)
    newest = project.records.current().filter(kind=Kind.DECISION).exclude(number__in=leaving_out).newest_first()
    for record in newest[:MOST_EMBEDDED]:
        if vectors.vector_of(record.pk) is None:
            other = model.embed(f"{record.summary}\n{record.details[:READ_CHARACTERS]}")
            likeness[record.pk] = model.above_floor(float(vector @ other))
    return likeness
