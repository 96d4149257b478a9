"""The commands that a line would run, found without running any."""

from itertools import dropwhile
from typing import NamedTuple

from memory.git import paths
from memory.guards import programs, wrappers
from memory.guards.disk import shell_path
from memory.guards.grammar import Reader, Statement, is_assignment
from memory.guards.words import ITEM, POWERSHELL, SH, Allowance, Scope

MOST_WRAPPERS = 8


class Command(NamedTuple):
    words: tuple[str, ...]
    """Never empty. The program comes first, as it was named. A redirection with no command has `:`."""
    folder: str
    outputs: tuple[str, ...] = ()
    """The full paths that its redirections write."""
    input: str = ""
    """What it is fed, where the line itself says."""
    assignments: tuple[str, ...] = ()
    is_windows: bool = False
    """Whether PowerShell or cmd runs it, which have their own names for commands and take backslashes in paths."""
    files_from: tuple[str, ...] = ()
    """The line's latest `find` command, for whose files a word `{}` stands."""
    is_in_environment: bool = False
    """Whether `uv run` or its like runs it, in a Python environment."""


def commands_in(
    line: str, folder: str, *, is_powershell: bool = False, variables: dict[str, str] | None = None
) -> list[Command]:
    """Return each command in the line. `sudo git push` gives two: itself, and then `git push`.

    `variables` are the shell's, for a process that has not inherited them.
    """
    found: list[Command] = []

    def run(statement: Statement, reader: Reader) -> str:
        words, outputs, assignments = tuple(statement.words), tuple(statement.outputs), tuple(statement.assignments)
        folder, is_windows = reader.scope.folder, reader.dialect != SH
        files_from = found[-1].files_from if found else ()
        command = Command(words or (":",), folder, outputs, statement.input, assignments, is_windows, files_from)
        if words or outputs:
            _add_with_wrapped(command, found, reader, MOST_WRAPPERS)
        if words[:1] == ("read",):
            reader.scope.assign(words[-1], "{}" if statement.input == "{}" else f"${words[-1]}")
        elif not statement.is_in_subshell:
            _change_scope(statement, reader)
        return _printed_by(command)

    allowance = Allowance(4 * len(line) + 100_000)
    Reader(line, POWERSHELL if is_powershell else SH, Scope(folder, variables), allowance, 0, run).read_commands()
    return found


def _add_with_wrapped(command: Command, found: list[Command], reader: Reader, wrappers_left: int) -> None:
    name = programs.name_of(command.words[0])
    if name == "git":
        command = command._replace(folder=_moved(command.folder, programs.git_folders(command.words), reader))
    elif name == "find":
        command = command._replace(files_from=command.words)
    found.append(command)
    first_inner = len(found)
    for inner in wrappers.run_by(command.words, command.input) if wrappers_left else []:
        folder = _moved(command.folder, inner.folders, reader)
        assignments = (*command.assignments[:20], *inner.assignments)
        if inner.dialect:
            scope = reader.scope if name == "eval" else _scope_of_script(inner, folder, assignments, reader)
            reader.inner(inner.words[0], inner.dialect, scope).read_commands()
        else:
            fed = "" if name in ("xargs", "find") else command.input
            wrapped = Command(inner.words, folder, (), fed, assignments, command.is_windows, command.files_from)
            _add_with_wrapped(wrapped, found, reader, wrappers_left - 1)
    if name in wrappers.PYTHON_RUNNERS:
        found[first_inner:] = [each._replace(is_in_environment=True) for each in found[first_inner:]]


def _scope_of_script(script: wrappers.Inner, folder: str, assignments: tuple[str, ...], reader: Reader) -> Scope:
    scope = Scope(folder, reader.scope.variables)
    _assign(assignments, scope)
    for number, argument in enumerate(script.words[1:11]):
        scope.assign(str(number), argument)
    scope.assign("@", ITEM + ITEM.join(script.words[2:]))
    return scope


def _moved(folder: str, steps: tuple[str, ...], reader: Reader) -> str:
    for step in steps:
        if step and len(folder) + len(step) <= paths.LIMIT:
            folder = shell_path((step if reader.dialect == SH else step.replace("\\", "/")) + "/", folder)
    return folder


def _change_scope(statement: Statement, reader: Reader) -> None:
    scope = reader.scope
    if not statement.words:
        _assign(tuple(statement.assignments), scope)
        return
    program, *words = statement.words
    name = programs.name_of(program)
    if name in ("export", "local", "declare", "readonly"):
        _assign(tuple(filter(is_assignment, words)), scope)
    elif name == "unset":
        for word in words:
            scope.variables.pop(word, None)
    elif name in ("popd", "pop-location") and scope.pushed:
        scope.folder = scope.pushed.pop()
    elif name in ("cd", "chdir", "set-location", "sl", "pushd", "push-location"):
        if name.startswith("push"):
            scope.pushed.append(scope.folder)
        target = next((word for word in reversed(words) if word == "-" or not word.startswith("-")), "~")
        if target == "-":
            target = scope.value_of("OLDPWD") or "."
        scope.assign("OLDPWD", scope.folder)
        scope.folder = _moved(scope.folder, (target,), reader)


def _assign(assignments: tuple[str, ...], scope: Scope) -> None:
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        if name.endswith("+"):
            name = name[:-1]
            value = (scope.value_of(name) or "") + value
        scope.assign(name, value)


def _printed_by(command: Command) -> str:
    """Return the output of the few commands that are used to name files, a folder, a program or a script."""
    program, *words = command.words
    if command.outputs:
        return ""
    if program in ("echo", "ls"):
        return " ".join(dropwhile(lambda word: word.startswith("-"), words))
    if program == "find":
        return "{}"  # As with `-exec`, this stands for the files that it finds.
    if program == "cat" and not words:
        return command.input
    if program == "which" or command.words[:2] == ("command", "-v"):
        return command.words[-1]
    if program == "pwd" or command.words == ("git", "rev-parse", "--show-toplevel"):
        return command.folder
    if program == "mktemp":
        return "/tmp/$(mktemp)"
    return ""
