"""What the hook tells a chat for a prompt, a file, a failed command or a subagent. The occasion is never stored."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from flowstate_site.client.hooks.messages import MOST_FILES, Occasion, Said
from flowstate_site.lib import options
from flowstate_site.mcp import call_log
from flowstate_site.mcp.calls import Answer
from flowstate_site.service import hook_answers
from identity import activity
from identity.actor import Actor
from memory.chats import hints
from memory.db import database
from memory.git import paths
from memory.models import Project, Reason, Record
from memory.recall import brief, unasked
from memory.recall.brief import layout, status
from memory.recall.instructions.lines import NOTHING
from memory.text.quoting import fenced, flat
from memory.work import loaded_lines, ties
from relay.sync import arrivals

REASONS = {"prompt": Reason.PROMPT, "file": Reason.FILE, "failure": Reason.ERROR, "subagent": Reason.SUBAGENT}


class Part(NamedTuple):
    occasion: str
    """The activity log has it after "hook."."""
    text: str
    records: Sequence[int] = ()
    rules: Sequence[int] = ()
    passages: Sequence[int] = ()
    files: Mapping[int, str] = {}
    """The file that brought each record."""


def get_ready() -> None:
    """Load what recall needs. A service does so when a chat starts, since the first prompt's hook has little time."""
    if options.RECALL.get():
        unasked.load()


def recall(app: str, folders: list[str], until: float, **fields: Any) -> Said:
    """Answer for the folders' project. At the time `until` the hook gives up, so a later answer is not logged."""
    database.prepare()
    actor, occasion = hook_answers.actor_for(app), Occasion(**fields)
    located = {tie.project: None for folder in folders if (tie := ties.locate(folder, actor=actor))}
    # Of the projects in a workspace, the one that has the files is meant, and otherwise the first.
    files = {project: _from_root(occasion.files, project, actor) for project in located}
    project = next((project for project in located if files[project]), next(iter(located), None))
    return _say(project, occasion._replace(files=files[project] if project else ()), actor, folders, until)


def recall_for_teammate(actor: Actor, folder: str, occasion: Occasion) -> Said:
    return _say(hook_answers.teammates_project(folder, actor), occasion, actor, [], until=float("inf"))


def _from_root(files: Sequence[str], project: Project, actor: Actor) -> tuple[str, ...]:
    """Name the project's files as its records do, and leave out all others."""
    named = []
    for path in filter(None, map(paths.local_absolute, files)):
        if root := ties.root_of(path.parent, project, actor=actor):
            named.append(path.relative_to(root).as_posix())
    return tuple(named)


def _say(project: Project | None, occasion: Occasion, actor: Actor, folders: Sequence[str], until: float) -> Said:
    if project is None:
        return Said(brief.without_project([]) if occasion.starts_subagent else "")
    entry = call_log.Entry(actor, project, opens_session=False)
    parts = [part for part in _parts(project, occasion, actor, folders) if part.text]
    if time.time() < until:
        for part in parts:
            _log(replace(entry, actor=replace(actor, tool=f"{activity.HOOK}.{part.occasion}")), part)
    # A teammate's hook names its own session, and its brief was not noted.
    arrived = arrivals.tell(occasion.session, actor) if actor.on_this_computer and time.time() < until else ""
    return Said(
        text="\n".join(filter(None, [arrived, *(part.text for part in parts)])),
        records=tuple(key for part in parts for key in part.records),
        was_a_task=bool(occasion.prompt) and unasked.is_a_task(occasion.prompt),
    )


def _parts(project: Project, occasion: Occasion, actor: Actor, folders: Sequence[str]) -> Iterator[Part]:
    told = {*occasion.told, *unasked.written_only_by(occasion.saved)}
    loaded = loaded_lines.find(project, folders, actor=actor) if occasion.prompt or occasion.files else NOTHING
    if occasion.starts_subagent:
        yield _hard_rules(project)
    if occasion.prompt:
        found = unasked.for_prompt(
            project, occasion.prompt, actor=actor, told=told, is_first_task=occasion.is_first_task, loaded=loaded
        )
        yield Part("prompt", found.text, found.records) if found.text else _from_chats(project, occasion, actor)
    if occasion.error:
        found = unasked.for_failure(project, occasion.command, occasion.error, actor=actor, told=told)
        told.update(found.records)
        yield Part("failure", found.text, found.records)
    if occasion.files:
        on_files = unasked.for_files(project, occasion.files[:MOST_FILES], actor=actor, told=told, loaded=loaded)
        yield Part("file", on_files.text, on_files.records, files=on_files.files)


def _from_chats(project: Project, occasion: Occasion, actor: Actor) -> Part:
    prompt = occasion.prompt
    hint = hints.for_prompt(project, prompt, actor=actor, session=occasion.session, told=occasion.told_passages)
    # A record may fit though nothing was said of it, because the chat has it already.
    if not hint or unasked.for_prompt(project, prompt, actor=actor, told=(), is_first_task=False).text:
        return Part("prompt", "")
    return Part("prompt", hint.text, passages=[hint.passage])


def _hard_rules(project: Project) -> Part:
    rules = status.rules(project.pk, layout.everywhere_beside(project))
    if not rules.numbered:
        return Part("subagent", "")
    opening = "FlowState, the user's project memory, has rules for the work in this folder."
    text = "\n".join([opening, *map(flat, rules.owners), *(fenced(rules.apps) if rules.apps else [])])
    if not hook_answers.fits(text):
        too_long = "They are too long to be given here: start_here has them whole, for the project named below."
        return Part("subagent", f"{opening} {too_long}\n{hook_answers.fenced_name(project)}")
    return Part("subagent", text, rules=[number for number, _, _ in rules.numbered])


def _log(entry: call_log.Entry, part: Part) -> None:
    records = Record.objects.only("kind", "number").in_bulk(part.records)
    others = [*(f"rule #{number}" for number in part.rules), *(f"chat #{number}" for number in part.passages)]
    answer = Answer(part.text, read=[*(records[key].reference for key in part.records if key in records), *others])
    files = {record.reference: part.files[key] for key, record in records.items() if key in part.files}
    call_log.count_soon(entry, REASONS[part.occasion], answer, files)
    call_log.save_soon(entry, answer)
