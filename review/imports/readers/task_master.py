"""The tasks.json of Task Master: one list of tasks, or one for each tag."""

import re
from collections.abc import Iterator
from typing import Any

from memory.models import Kind, LinkType, Record
from review.imports import json_values, statuses
from review.imports.found import Found, FoundLink, Remark, labelled, paragraphs, text_of
from review.imports.readers import FileType, Reader
from review.imports.sources import Document
from review.imports.statuses import Progress

USUAL_TAG = "master"
READ_FIELDS = {"id", "title", "description", "details", "status", "priority", "dependencies", "subtasks"}
OWN_BOOKKEEPING = {"createdAt", "updatedAt", "parentId", "parentTaskId"}

_TASKS = re.compile(r'"tasks"\s*:\s*\[\s*\{')
_TYPICAL_KEY = re.compile(r'"(?:testStrategy|subtasks|dependencies)"\s*:')

Fields = dict[str, Any]


def recognises(document: Document) -> bool:
    head = document.head()
    return bool(_TASKS.search(head) and _TYPICAL_KEY.search(head)) and '"title"' in head


def read(document: Document) -> Iterator[Found | Remark]:
    for item in json_values.values(document):
        if isinstance(item, Remark):
            yield item
            continue
        top = item.value if isinstance(item.value, dict) else {}
        for tag, tagged in ({USUAL_TAG: top} if isinstance(top.get("tasks"), list) else top).items():
            if isinstance(tagged, dict) and isinstance(tagged.get("tasks"), list):
                yield from _read_list(tag, tagged)
            else:
                yield Remark(0, f'"{statuses.quoted(tag)}" is no list of tasks')


def _read_list(tag: str, tagged: Fields) -> Iterator[Found | Remark]:
    tasks = list(_numbered(tagged["tasks"], None, ""))
    # Task Master numbers each new plan from 1 again, so a number alone does not name a task.
    names = {number: f"{tag}\n{number}\n{text_of(task.get('title'))}" for number, task, _ in tasks}
    metadata = tagged["metadata"] if isinstance(tagged.get("metadata"), dict) else {}
    for number, task, parent in tasks:
        found = _todo(task, tag, number)
        found.when = task.get("createdAt") or metadata.get("created") or task.get("updatedAt")
        above = number.rpartition(".")[0]
        if parent:
            found.links.append(FoundLink(found.name, LinkType.SUBTASK_OF, names[above]))
        for other in filter(None, text_of(task.get("dependencies")).split(", ")):
            # A subtask names its siblings by their own numbers alone.
            blocker = names.get(f"{above}.{other}") or names.get(other, "")
            found.links.append(FoundLink(blocker, LinkType.BLOCKS, found.name))
        found = statuses.with_priority(found, text_of(task.get("priority") or (parent or {}).get("priority")))
        for result in statuses.with_status(found, text_of(task.get("status"))):
            yield _under(parent, result) if parent and isinstance(result, Found) else result


def _numbered(tasks: object, parent: Fields | None, prefix: str) -> Iterator[tuple[str, Fields, Fields | None]]:
    """Yield each task and subtask with its full number, such as 4.2, and its parent."""
    for place, written in enumerate(tasks if isinstance(tasks, list) else [], 1):
        task = written if isinstance(written, dict) else {"title": written}
        own = text_of(task.get("id")).rpartition(".")[2] or str(place)
        yield prefix + own, task, parent
        yield from _numbered(task.get("subtasks"), task, f"{prefix}{own}.")


def _todo(task: Fields, tag: str, number: str) -> Found:
    title = text_of(task.get("title"))
    others = {key: value for key, value in task.items() if key not in READ_FIELDS | OWN_BOOKKEEPING}
    return Found(
        kind=Kind.TODO,
        name=f"{tag}\n{number}\n{title}",
        is_name_shown=False,
        heading=f"task {number}",
        text=title if tag == USUAL_TAG or not title else f"{tag}: {title}",
        details=paragraphs(text_of(task.get("description")), text_of(task.get("details")), labelled(**others)),
    )


def _under(parent: Fields, subtask: Found) -> Found:
    status = text_of(parent.get("status"))
    if subtask.status in Record.OPEN and statuses.progress_of(status) in (Progress.DONE, Progress.DROPPED):
        return statuses.left_over(subtask, f"It was still open when its task was marked {status}.")
    return subtask


READER = Reader(
    name="Task Master",
    title="Task Master",
    file_type=FileType.JSON,
    order=35,
    recognises=recognises,
    read=read,
)
