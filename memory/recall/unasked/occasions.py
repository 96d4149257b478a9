"""Which records each occasion brings."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from flowstate_site.lib.db.prepared import Query, prepared
from identity.actor import Actor
from memory.models import Kind, Project, Record
from memory.models.projects import EVERYWHERE
from memory.recall import english, index, missing_files, named_files, search, subjects
from memory.recall.brief import choice
from memory.recall.brief.queries import LASTING
from memory.recall.index import Within
from memory.recall.instructions.lines import NOTHING, Loaded
from memory.recall.muted import Muted
from memory.recall.named_files import Named, Tie
from memory.recall.search import Scope
from memory.recall.unasked import failures, prompts, rivals, wording
from memory.recall.unasked.wording import SILENCE, Recalled
from memory.text import evidence, injected, limits

KNOWLEDGE = (Kind.DECISION, Kind.LEARNING)
PROMPTS_KINDS = (*KNOWLEDGE, Kind.PROBLEM)
FOR_A_FIRST_TASK, FOR_A_PROMPT, FOR_A_FILE, FOR_A_FAILURE = 5, 3, 3, 2
CANDIDATES = 20
BESIDE_THE_BEST = 0.4
"""Beside a record with much evidence, another needs this share of its surplus."""
BESIDE_THE_CLOSEST = 0.8
WITH_ONE_ERROR = 3
"""An error that more problems than this have does not tell which of them it is."""


class ForFiles(NamedTuple):
    text: str
    records: list[int]
    files: dict[int, str]
    """The file that brought each record, by the record's key."""


def load() -> None:
    """Read the word lists ahead of a chat's first prompt, whose hook has no time for that."""
    english.load()
    subjects.load()


def is_a_task(prompt: str) -> bool:
    return not all(map(english.is_of_the_trade, prompts.subject_words(_as_query(prompt))))


def for_prompt(
    project: Project,
    prompt: str,
    *,
    actor: Actor,
    told: Collection[int],
    is_first_task: bool,
    loaded: Loaded = NOTHING,
) -> Recalled:
    """Recall the decisions that the prompt goes against, and what a search finds that surely bears on it."""
    query = _as_query(prompt)
    if not prompts.subject_words(query):
        return SILENCE
    scope = Scope(actor, project, PROMPTS_KINDS, only_current=True, shared=_everywhere(project, actor))
    # A decision in the app's own files still counts for whether a product was chosen.
    against = [record for record in rivals.decisions(query, scope.within) if record.pk not in loaded.keys]
    muted = Muted.in_project(project.pk)
    found = [*against, *_bearing_on(query, scope, loaded.keys | muted.keys)]
    sure = wording.without_repeats([record for record in found if not muted.covers(record)])
    # What was told before keeps its place, or asking twice would bring ever weaker records.
    best = sure[: FOR_A_FIRST_TASK if is_first_task else FOR_A_PROMPT]
    new = [record for record in best if record.pk not in told]
    return wording.write("FlowState has these records on the subject of this prompt.", new, project, actor)


def for_files(
    project: Project, files: Sequence[str], *, actor: Actor, told: Collection[int], loaded: Loaded = NOTHING
) -> ForFiles:
    """Recall the gotchas and decisions of files, which are named from the root of their checkout."""
    within = Within([project.pk], KNOWLEDGE, only_current=True, without=loaded.keys)
    ties = [(named, file) for file in files for named in _surely_about(file, project, within)]
    renamed = missing_files.renamed_to(files, project.pk)
    if renamed:
        ties += named_files.under_former_names(renamed, within)
    if not ties:
        return ForFiles("", [], {})
    about = Record.objects.filter(pk__in={named.record for named, _ in ties})
    records = about.for_display().select_related("source_set_by").in_bulk()
    in_project = Muted.in_project(project.pk)
    muted = {file: in_project.for_file(file, [name for name in renamed if renamed[name] == file]) for file in files}
    closest: dict[int, Named] = {}
    brought_by: dict[int, str] = {}
    for named, file in sorted(ties, key=lambda pair: (pair[0].tie.value, pair[0].is_listed)):
        if named.record in records and not muted[file].covers(records[named.record]):
            closest[named.record], brought_by[named.record] = named, file

    def order(record: Record) -> tuple[object, ...]:
        named = closest[record.pk]
        is_gotcha = record.category in LASTING
        kind = (is_gotcha, record.kind == Kind.DECISION)
        return named.tie is not Tie.FOLDER, record.is_confirmed, kind, named.is_listed, record.created_at, record.pk

    ordered = wording.without_repeats(sorted((records[pk] for pk in closest), key=order, reverse=True))
    # A folder's later records wait to be asked for, or each of its files would bring some more of them.
    later = [record for record in ordered[FOR_A_FILE:] if closest[record.pk].tie is not Tie.FOLDER]
    new = [record for record in [*ordered[:FOR_A_FILE], *later] if record.pk not in told]
    heading = f"FlowState has these records on {'this file' if len(files) == 1 else 'these files'}."
    if len(new) > FOR_A_FILE:
        heading += f" search(files=[...]) lists {len(new) - FOR_A_FILE} more."
    return ForFiles(*wording.write(heading, new[:FOR_A_FILE], project, actor), brought_by)


def for_failure(project: Project, command: str, output: str, *, actor: Actor, told: Collection[int]) -> Recalled:
    """Recall the problems with this error, if something is known of them: a solution, or what did not help."""
    within = Within([project.pk], [Kind.PROBLEM], only_current=True, without=Muted.in_project(project.pk).keys)
    ran = failures.read(command[: failures.LINE])
    candidates = [
        (line, index.best([(word,) for word in dict.fromkeys(line.words)], within, limit=WITH_ONE_ERROR + 1))
        for line in failures.error_lines(output)
    ]
    matching = Record.objects.filter(pk__in={match.pk for _, matches in candidates for match in matches})
    problems = {problem.pk: problem for problem in _with_something_to_tell(list(matching.for_display()))}
    readings = {pk: (failures.read(one.summary), failures.read(_symptoms(one))) for pk, one in problems.items()}
    likeness: dict[int, float] = {}
    for line, matches in candidates:
        scores = {one.pk: failures.likeness(line, ran, *readings[one.pk]) for one in matches if one.pk in problems}
        alike = {pk: score for pk, score in scores.items() if score}
        if len(alike) <= WITH_ONE_ERROR:
            likeness |= {pk: max(score, likeness.get(pk, 0)) for pk, score in alike.items()}
    closest = sorted(likeness, key=lambda pk: (likeness[pk], pk), reverse=True)
    known = [problems[pk] for pk in closest if likeness[pk] >= BESIDE_THE_CLOSEST * likeness[closest[0]]]
    new = [problem for problem in known[:FOR_A_FAILURE] if problem.pk not in told]
    return wording.write("FlowState knows this error from before.", new, project, actor)


def _bearing_on(query: str, scope: Scope, without: frozenset[int]) -> list[Record]:
    found = search.by_query(replace(scope, without=without), query, limit=CANDIDATES)
    if not found.records or search.TYPO in found.note:
        return []
    size = sum(sum(choice.count_current(project, PROMPTS_KINDS).values()) for project in scope.within.projects or ())
    weighed = prompts.Prompt(query, scope.within, size)
    worth_telling = _with_something_to_tell(found.records)
    solutions, attempts = scope.solutions(worth_telling), scope.attempts(worth_telling)
    surplus = {}
    for record in worth_telling:
        rest = index.beside_summary(record, solutions.get(record.pk), attempts[record.pk])
        surplus[record.pk] = weighed.evidence(record.summary, rest, found.hits[record.pk])
    least = max(0, BESIDE_THE_BEST * max(surplus.values(), default=0))
    return [record for record in found.records if surplus.get(record.pk, -1) >= least]


def _with_something_to_tell(records: Sequence[Record]) -> list[Record]:
    """Leave out the problems that have neither a solution nor an attempt in vain."""
    unsolved = [record for record in records if record.kind == Kind.PROBLEM and record.status != Record.Status.SOLVED]
    attempts = index.attempts_at(unsolved)
    bare = {problem.pk for problem in unsolved if not any(one.was_in_vain for one in attempts[problem.pk])}
    return [record for record in records if record.pk not in bare]


def _symptoms(problem: Record) -> str:
    return "\n".join([problem.summary, problem.details, *map(evidence.to_text, problem.evidence)])


def _as_query(prompt: str) -> str:
    """Return the user's words. Of a long paste, the request is at the start or the end."""
    text = injected.without_additions(prompt).replace("\0", " ")
    return limits.both_ends(text, limits.QUERY)


def _everywhere(project: Project, actor: Actor) -> int | None:
    """Return Everywhere's key, if it has records that the actor may see."""
    if project.is_everywhere or not actor.may_see(EVERYWHERE):
        return None
    return next((key for (key,) in _everywhere_with_records()), None)


@prepared
def _everywhere_with_records() -> Query:
    return Record.objects.filter(project__uuid=EVERYWHERE).order_by("project").values_list("project")[:1]


def _surely_about(file: str, project: Project, within: Within) -> list[Named]:
    found = [named for named in named_files.about(file, within) if named.tie is not Tie.LONGER]
    # "models.py" alone may mean any of several.
    if any(named.tie is Tie.SHORTER and named.is_bare for named in found) and named_files.has_namesake(
        file, project.pk
    ):
        return [named for named in found if not (named.tie is Tie.SHORTER and named.is_bare)]
    return found
