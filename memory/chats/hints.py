"""The one passage that the prompt hook may bring when no record bears on the prompt.

A chat is unchecked and often wrong, so the match has to be much stronger than a record's.
"""

from collections.abc import Collection
from typing import NamedTuple

from identity.actor import Actor
from memory.chats import consent, finding, passages
from memory.chats.events import Speaker
from memory.chats.passages import Passage
from memory.chats.store import Db
from memory.models import Change, Kind, Project, Record, RowChange
from memory.recall import english, porter, search, words
from memory.recall.muted import Muted
from memory.recall.search import Scope
from memory.recall.unasked import prompts
from memory.text import times
from memory.text.limits import one_line
from memory.text.quoting import Line, fenced

HEADING = "FlowState has no record on this, but captured it from an earlier chat. It is unchecked, and may be outdated."
CANDIDATES = 20
WINDOW = 40
"""The prompt's words have to stand within this many words of each other."""
SHARE = 0.75
"""They have to make up this share of the prompt, each weighed by how rare it is in English."""
LEAST_WEIGHT = 1.6
TAKEN_BACK = 200
MOST_CHATS = 3
"""What is said in more chats than this is a chore, such as writing the release notes."""


class Hint(NamedTuple):
    text: str
    passage: int


def for_prompt(project: Project, prompt: str, *, actor: Actor, session: str, told: Collection[int]) -> Hint | None:
    """`session` is the id of the chat that is asking, which is never told its own words."""
    if not (session and consent.admits(actor)):
        return None
    subject = prompts.subject_words(prompt)
    if not 2 <= len(subject) <= WINDOW or not (said := finding.matching(Scope(actor, project), " ".join(subject))):
        return None
    weights = {porter.stem(word): english.rarity(word) for word in subject}
    needed = max(LEAST_WEIGHT, SHARE * sum(weights.values()))
    strong = [passage for passage in said[:CANDIDATES] if _closest_together(passage.text, weights) >= needed]

    def read(db: Db) -> Hint | None:
        others = [passage for passage in strong if not _is_in(db, passage, session)]
        if len({passage.chat for passage in others}) > MOST_CHATS:
            return None
        for passage in others:
            is_prompt = passage.speaker is Speaker.USER
            if answer := passages.last_answer(db, passage.chat, passage.turn, project) if is_prompt else passage:
                return None if answer.id in told else Hint(_write(passage, answer, prompt), answer.id)
        return None

    return consent.look(actor, read) if strong and not _was_taken_back(project, weights) else None


def _closest_together(text: str, weights: dict[str, float]) -> float:
    """Return the greatest weight of the prompt's words that stands in one stretch of the text."""
    stems = list(map(porter.stem, words.tokenize(text.lower())))
    starts = (at for at, stem in enumerate(stems) if stem in weights)
    return max((sum(weights.get(stem, 0) for stem in set(stems[at : at + WINDOW])) for at in starts), default=0)


def _is_in(db: Db, passage: Passage, session: str) -> bool:
    """Each app's file is named after the session, and Gemini CLI's after its first eight characters."""
    (name,) = db.execute("SELECT name FROM chat WHERE id = ?", [passage.chat]).fetchone()
    return bool(name.endswith((session, f"-{session[:8]}")))


def _was_taken_back(project: Project, weights: dict[str, float]) -> bool:
    """Whether a record on the subject was deleted, replaced or muted. The chat may be where it came from."""
    replaced = project.records.filter(replaced_by__isnull=False).order_by("-pk").values_list("summary", flat=True)
    deletes = Change.objects.filter(project=project).standing_deletes()[:TAKEN_BACK]
    deleted = RowChange.objects.filter(change__in=list(deletes), record_type__in=Kind.values, after__isnull=True)
    muted = Record.objects.filter(pk__in=sorted(Muted.in_project(project.pk).keys)[-TAKEN_BACK:])
    summaries = [
        *replaced[:TAKEN_BACK],
        *deleted.values_list("before__summary", flat=True)[:TAKEN_BACK],
        *muted.values_list("summary", flat=True),
    ]
    return any(_closest_together(text or "", weights) >= sum(weights.values()) / 2 for text in summaries)


def _write(match: Passage, answer: Passage, prompt: str) -> str:
    label = f"- chat:{match.id} ({times.day(match.at)}, {match.app_title}), the {match.speaker} said"
    if match is answer:
        return "\n".join([HEADING, *fenced([Line(label, search.excerpt(match.text, prompt, 500))])])
    reply = Line(f"  Answer, chat:{answer.id}", one_line(answer.text, 400))
    return "\n".join([HEADING, *fenced([Line(label, search.excerpt(match.text, prompt, 200)), reply])])
