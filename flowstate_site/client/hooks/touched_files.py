"""The files that a tool call reads or edits."""

import ntpath
import os
import posixpath
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress

from flowstate_site.client.hooks.events import Event, text_in
from memory.git import file_names, paths

FILE_TOOLS = {
    *("Read", "Edit", "Write", "MultiEdit", "NotebookEdit"),  # Claude Code's, and Cursor's.
    *("read_file", "read_many_files", "replace", "write_file"),  # Gemini CLI's.
    # VS Code ignores matchers, and sends every call.
    *("create_file", "editFiles", "insert_edit_into_file", "replace_string_in_file", "multi_replace_string_in_file"),
}
SHELLS = {"Bash", "PowerShell", "Shell", "run_shell_command", "run_in_terminal"}
READERS = {"cat", "sed", "head", "tail", "nl", "less", "more", "bat", "awk", "get-content", "gc", "type"}
COMMAND_CHARACTERS = 10_000
MOST_NAMES = 200

_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "absolute_path", "path")
_LIST_FIELDS = ("files", "include", "paths", "replacements")


def of(event: Event) -> list[str]:
    """Return their full paths, each once."""
    tool, arguments = text_in(event.sent, "tool_name"), event.sent.get("tool_input")
    folder = text_in(event.sent, "cwd") or next(iter(event.folders), "")
    if tool in FILE_TOOLS:
        found = [full_path(name, folder) for name in _named_in(arguments)[:MOST_NAMES]]
    elif tool == "apply_patch":
        found = _patched(text_in(arguments, "command", "input", "patch"), folder)
    elif tool in SHELLS:
        command = text_in(arguments, "command")
        folder = full_path(text_in(arguments, "working_directory", "dir_path", "workdir"), folder)
        found = _read_by(command, folder) + _patched(command, folder)
    else:
        return []
    return [path for path in dict.fromkeys(found) if len(path) <= paths.LIMIT]


def full_path(name: str, folder: str, platform: str = sys.platform) -> str:
    system = ntpath if platform == "win32" else posixpath
    name = system.expanduser(paths.to_native(name.replace("\0", ""), platform))
    return str(system.normpath(system.join(paths.to_native(folder, platform), name)))


def _named_in(arguments: object) -> list[str]:
    names = [text_in(arguments, *_PATH_FIELDS)]
    for field in _LIST_FIELDS:
        listed = arguments.get(field) if isinstance(arguments, dict) else None
        if isinstance(listed, list):
            names += [each if isinstance(each, str) else text_in(each, *_PATH_FIELDS) for each in listed]
    return [name for name in names if name and "*" not in name]


def _patched(patch: str, folder: str) -> list[str]:
    return [full_path(name, folder) for name in file_names.in_patch(patch)[:MOST_NAMES]]


def _read_by(command: str, start: str) -> list[str]:
    """Return the files that are given to a program such as `cat`. Only the disk tells a file from sed's script."""
    found, folder = [], start
    for program, *words in _simple_commands(command[:COMMAND_CHARACTERS]):
        if program == "cd" and words:
            folder = full_path(words[-1], folder)
        elif paths.last_part(program).lower() in READERS:
            for word in words[:MOST_NAMES]:
                # Claude Code gives the folder in which the command ended, which has had the `cd` already.
                found += [path for path in (full_path(word, folder), full_path(word, start)) if _is_file(path)][:1]
    return found


def _simple_commands(line: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(line.replace("\\\n", " "), posix=True, punctuation_chars=";&|()<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    if sys.platform == "win32":
        lexer.escape = ""
    words: list[str] = []
    has_here_document = False
    with suppress(ValueError):  # A quote is left open.
        for word in lexer:
            has_here_document |= word == "<<"
            if has_here_document and word.startswith("\n"):
                break  # What follows is text, and no command.
            if not word or word.strip(";&|()\n"):
                words.append(word)
            elif words:
                yield words
                words = []
    if words:
        yield words


def _is_file(path: str) -> bool:
    return not paths.is_on_network(path) and os.path.isfile(path)  # noqa: PTH113 - Path's version can raise
