"""The calls that list what a brief leaves out. They stand outside the fence, so they name a project by its id."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from memory.models import Kind
from memory.text import times


class More(NamedTuple):
    call: str
    value: str = ""
    """This fills the call's {}. Calls that differ only in it are written out once."""


def of_kind(project: int, kind: Kind, as_of: datetime | None = None) -> More:
    return More(f'search(project="#{project}", content_types=[{{}}]{_as_of(as_of)})', f'"{kind}"')


def for_focus(project: int, as_of: datetime | None = None) -> More:
    return More(f'search(project="#{project}", query="your task"{_as_of(as_of)})')


def one_record(name: str, as_of: datetime | None = None) -> More:
    return More(f"search(query={{}}{_as_of(as_of)})", f'"{name}"')


def newest_in(project: int) -> More:
    return More("search(project={})", f'"#{project}"')


def listed_by(tool: str, project: int, arguments: str = "") -> More:
    return More(f'{tool}(action="list", project="#{project}"{arguments})')


def describe(calls: Iterable[More], *, briefly: bool) -> str:
    """Write the calls out. `briefly` keeps only the one that serves the most sections."""
    values: dict[str, list[str]] = {}
    for call, value in dict.fromkeys(calls):
        values.setdefault(call, []).append(value)
    if briefly:
        widest = max(values, key=lambda call: len(values[call]))
        values = {widest: values[widest]}
    written = []
    for call, (first, *others) in values.items():
        likewise = f", likewise {', '.join(others)}" if others else ""
        written.append(call.format(first) + likewise)
    return f"For the rest: {'; '.join(written)}."


def _as_of(moment: datetime | None) -> str:
    return f', as_of="{times.last_second(moment)}"' if moment else ""
