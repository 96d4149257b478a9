"""Another app's config file. It is that app's and the user's: all but our entry stays as it is."""

import os
import time
import tomllib
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from flowstate_site.lib import config, jsonc, private_files
from flowstate_site.lib.jsonc import Route
from flowstate_site.lib.refusal import Refusal


def is_toml(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = self.as_found = config.read_text(path)
        self._content = self._parse(self.text)

    def get(self, route: Route) -> Any:
        value: Any = self._content
        for key in route:
            if isinstance(value, dict):
                value = value.get(key)
            elif isinstance(value, list) and isinstance(key, int) and key < len(value):
                value = value[key]
            else:
                return None
        return value

    def expect(self, route: Route, kind: type[dict[str, Any]] | type[list[Any]]) -> Any:
        """Return the object or list that is there, or an empty one. Anything else is refused, not thrown away."""
        value = self.get(route)
        if value is not None and not isinstance(value, kind):
            where, wanted = ".".join(map(str, route)), "a list" if kind is list else "an object"
            raise Refusal("bad_request", f'"{where}" in {self.path} is not {wanted}.', "Mend it.")
        return kind() if value is None else value

    def put(self, route: Route, value: object) -> None:
        if self.get(route) == value:
            return
        while len(route) > 1 and self.get(route[:-1]) is None:  # The parent is missing, or written as null.
            value = {route[-1]: value} if isinstance(route[-1], str) else [value]
            route = route[:-1]
        self._edit(route, value)

    def remove(self, route: Route) -> None:
        if self.get(route) is not None:
            self._edit(route, None)

    def save(self) -> Path | None:
        """Write the file, and return the path of a copy of its former text, if it had one. A link stays a link."""
        target = Path(os.path.realpath(self.path))
        try:
            if not target.exists():
                private_files.write(target, self.text)
                return None
            if not os.access(target, os.W_OK):
                raise PermissionError(0, "it is read-only")
            if config.read_text(self.path) != self.as_found:
                raise OSError(0, "its app has just changed it")
            config.check_may_rewrite(self.path)
            name = f"{self.path.name}.flowstate-backup-{time.strftime('%Y%m%d-%H%M%S')}"
            backup = private_files.copy_as(self.path, name)
            # Always UTF-8 without a byte-order mark, which several apps cannot read past.
            private_files.write(target, self.text, like=target.stat())
        except OSError as error:
            raise Refusal("bad_request", f"Cannot write {self.path}: {error.strerror}.", "See to that.") from error
        return backup

    def _parse(self, text: str) -> dict[str, Any]:
        if not is_toml(self.path):
            return config.parse(text, self.path)
        try:
            return tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            last_line = f"at line {len(text.splitlines())}"
            cause = str(error).replace("at end of document", last_line)
            raise Refusal("bad_request", f"{self.path} is not TOML: {cause}.", "Mend it.") from error

    def _edit(self, route: Route, value: object) -> None:
        """Set the value, or with None remove it. The new text has to read as the old with just that change."""
        holder = self.get(route[:-1])
        if value is None:
            del holder[route[-1]]
        elif isinstance(holder, list) and route[-1] == len(holder):
            holder.append(value)
        else:
            holder[route[-1]] = value
        with suppress(Refusal, TOMLKitError, ValueError, RecursionError):
            if is_toml(self.path):
                text = _edit_toml(self.text, route, value)
            else:
                text = jsonc.remove(self.text, route) if value is None else jsonc.put(self.text, route, value)
            if _pruned(self._parse(text)) == _pruned(self._content):
                self.text = text
                return
        raise Refusal(
            "bad_request", f"{self.path} is laid out in a way that cannot be edited safely.", "Edit it by hand."
        )


def _edit_toml(text: str, route: Route, value: object) -> str:
    document = tomlkit.parse(plain := text.replace("\r\n", "\n"))
    holder: Any = document
    for key in route[:-1]:
        holder = holder[key]
    is_new_table = len(route) == 2 and route[1] not in holder and not isinstance(holder, InlineTable)
    if value is None:
        del holder[route[-1]]
    elif not is_new_table:
        holder[route[-1]] = value
    edited = _with_lost_comments(plain, tomlkit.dumps(document))
    if is_new_table:  # Append it: beside dotted keys, tomlkit would put it where it captures the lines below.
        edited = f"{edited.rstrip()}\n\n{tomlkit.dumps({str(route[0]): {route[1]: value}})}"
    return edited.replace("\n", jsonc.newline_of(text))


def _with_lost_comments(before: str, after: str) -> str:
    """Put back the comments that tomlkit deleted. It takes those above a table for part of the table before."""
    old, new, lines = before.splitlines(keepends=True), after.splitlines(keepends=True), []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        lines += new[new_start:new_end]
        lines += [
            line for line in old[start:end] if kind != "equal" and line.lstrip().startswith("#") and line not in new
        ]
    return "".join(lines)


def _pruned(content: dict[str, Any]) -> dict[str, Any]:
    """Drop the empty tables. In TOML a table vanishes with the last one inside it."""
    return {key: value for key, value in content.items() if value != {}}
