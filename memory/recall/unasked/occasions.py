"""Which records each occasion brings."""

from collections.abc import Collection, Sequence

from identity.actor import Actor
from memory.git import file_names
from memory.models import Kind, Project, Record
from memory.recall import index, search, similarity
from memory.recall.search import Scope
from memory.recall.unasked import wording
from memory.recall.unasked.wording import Recalled
from memory.text import limits

KINDS = (Kind.DECISION, Kind.LEARNING, index.SOLUTION)
FIRST_TASK, LATER = 5, 3


def is_a_task(prompt: str) -> bool:
    return len(similarity.stems(prompt[: limits.QUERY])) > 2


def for_prompt(project: Project, prompt: str, *, actor: Actor, told: Collection[int], is_first_task: bool) -> Recalled:
    found = [record for record in _sharing_words(project, prompt, KINDS, actor) if record.pk not in told]
    most = FIRST_TASK if is_first_task else LATER
    return wording.write("FlowState has records that may bear on this prompt.", found[:most], project, actor)


def for_files(project: Project, files: Sequence[str], *, actor: Actor, told: Collection[int]) -> Recalled:
    names = {name for path in files for name in file_names.endings(path)}
    found = [
        record
        for record in _search(project, " ".join(files), KINDS, actor)
        if record.pk not in told and names & {*record.files, *file_names.in_text(" ".join(record.words))}
    ]
    return wording.write("FlowState has records about this file.", found[:LATER], project, actor)


def for_failure(project: Project, command: str, output: str, *, actor: Actor, told: Collection[int]) -> Recalled:
    found = _sharing_words(project, output[-limits.QUERY :], [index.SOLUTION], actor)
    found = [record for record in found if record.pk not in told]
    return wording.write("FlowState knows a problem like this failure.", found[:1], project, actor)


def _sharing_words(project: Project, text: str, kinds: Collection[str], actor: Actor) -> list[Record]:
    own = similarity.stems(text[: limits.QUERY])
    found = _search(project, text, kinds, actor)
    return [record for record in found if len(own & similarity.stems(record.summary)) > 1]


def _search(project: Project, text: str, kinds: Collection[str], actor: Actor) -> list[Record]:
    return search.by_query(Scope(actor, project, kinds, only_current=True), text[: limits.QUERY], limit=10).records
