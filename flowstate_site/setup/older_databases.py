"""Where the apps' entries for FlowState 2.4 say that its database is."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from flowstate_site.lib import home, options
from flowstate_site.lib.refusal import Refusal
from flowstate_site.setup import entries
from flowstate_site.setup.clients import Client
from flowstate_site.setup.config_files import Document
from review.imports.flowstate2.discovery import FILE


def named_by(apps: Iterable[Client]) -> Iterator[Path]:
    for app in apps:
        for file in app.config_files():
            with suppress(Refusal, OSError, ValueError):  # Set-up itself says what is wrong with the file.
                yield from _in_entry(entries.server(Document(file), app))


def _in_entry(entry: object) -> Iterator[Path]:
    fields = entry if isinstance(entry, dict) else {}
    arguments = [*map(str, fields["args"])] if isinstance(fields.get("args"), list) else []
    variables = fields["env"] if isinstance(fields.get("env"), dict) else {}
    named: list[object] = [value for flag, value in pairwise(arguments) if flag == "--db"]
    named += [each.removeprefix("--db=") for each in arguments if each.startswith("--db=")]
    named += [variables.get(options.DB.variable), variables.get(home.VARIABLE) and f"{variables[home.VARIABLE]}/{FILE}"]
    return (home.absolute(path) for path in named if path and isinstance(path, str))
