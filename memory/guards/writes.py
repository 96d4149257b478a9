"""The files that a command, a patch or a file tool would change."""

# ruff: noqa: PTH118, PTH119, PTH120 - pathlib is slower, and raises on names that a model may well send.

import os
from collections.abc import Sequence
from typing import NamedTuple

from memory.git import file_names, paths
from memory.guards import disk, finding, programs
from memory.guards.disk import full_path
from memory.guards.programs import Arguments
from memory.guards.shell import Command

LOOKS_IN_A_LINE = 10
"""A line's commands may together read this many times as much of the disk as one of them."""

_REMOVERS = {"rm", "unlink", "shred", "trash"}
_COPIERS = {"cp", "mv", "ln", "install", "rsync"}
_EDITORS = {"tee", "touch", "truncate", "sponge"}
_OUTPUT_OPTIONS = {"curl": "--output", "wget": "--output-document", "sort": "--output"}
_WRITERS = {*_REMOVERS, *_COPIERS, *_EDITORS, *_OUTPUT_OPTIONS, "git", "sed", "perl", "dd"}
_FILE_CMDLETS = {"set-content", "add-content", "clear-content", "out-file", "tee-object", "new-item"}
_SWITCHES = {"-force", "-recurse", "-append", "-nonewline", "-passthru", "-noclobber", "-verbose", "-confirm:$false"}


class Write(NamedTuple):
    path: str
    real_path: str = ""
    """The path with its symbolic links followed."""
    held: tuple[str, ...] = ()
    """What goes or comes with it if it is a folder, named from that folder."""
    is_build_step: bool = False
    """Whether it removes a folder such as `build` whole, or copies into one, which is not how source is edited."""


def to_file(name: str, folder: str) -> Write:
    path = full_path(name, folder)
    return Write(path, disk.real_path(path))


def by_patch(patch: str, folder: str) -> list[Write]:
    names = dict.fromkeys(file_names.in_patch(patch))
    return [to_file(name, folder) for name in names]


def by_commands(commands: Sequence[Command]) -> list[Write]:
    found, entries_left = [], LOOKS_IN_A_LINE * disk.MOST_ENTRIES
    for command in dict.fromkeys(commands):
        allowed = min(entries_left, disk.MOST_ENTRIES)
        look = disk.Look(allowed)
        found += _by_command(command, look)
        entries_left -= allowed - look.entries_left
    return list(dict.fromkeys(found))


def _by_command(command: Command, look: disk.Look) -> list[Write]:
    changes = _Changes(command.folder, look)
    changes.write(command.outputs)
    name = programs.name_of(command.words[0])
    if command.is_windows and programs.is_cmdlet(cmdlet := programs.WINDOWS_NAMES.get(name, name)):
        changes.follow_cmdlet(Arguments([cmdlet, *(word.replace("\\", "/") for word in command.words[1:])]))
    elif name in ("apply_patch", "applypatch"):
        changes.writes += by_patch("\n".join([*command.words[1:], command.input]), command.folder)
    elif name == "find" and "-delete" in command.words:
        changes.follow_found(("rm", "{}"), command.words)
    elif command.files_from and "{}" in command.words and name in _WRITERS:
        changes.follow_found(command.words, command.files_from)
    elif name in _WRITERS:
        changes.follow(command.words)
    return changes.writes


class _Changes:
    """Gathers the writes of one command, within one bounded look at the disk."""

    def __init__(self, folder: str, look: disk.Look) -> None:
        self.folder = folder
        self.writes: list[Write] = []
        self.look = look
        self.names_left = 10 * disk.MOST_NAMES

    def follow(self, words: Sequence[str]) -> None:
        arguments = Arguments(words)
        name, operands = arguments.name, arguments.operands
        if name == "git" and arguments.subcommand in ("rm", "mv") and not arguments.has("--cached"):
            name, *operands = operands
        if arguments.is_harmless():
            return
        if name in _REMOVERS:
            self.remove(operands, is_recursive=name == "trash" or arguments.has("--recursive", "-r"))
        elif name in _COPIERS and not (name == "install" and arguments.has("-d")):
            self._follow_copy(name, operands, arguments)
        else:
            self.write(_files_written(arguments))

    def follow_found(self, words: tuple[str, ...], find: tuple[str, ...]) -> None:
        place = words.index("{}")
        self.follow((*words[:place], *finding.found_by(find, self.folder, self.look), *words[place + 1 :]))

    def follow_cmdlet(self, arguments: Arguments) -> None:
        if arguments.is_harmless():
            return
        operands = [
            operand
            for index, operand in enumerate(arguments.operands)
            if arguments.follows.get(index, "-force") in _SWITCHES and operand.lower() not in ("/s", "/q", "/f", "/y")
        ]
        for option in ("-path", "-literalpath", "-filepath"):
            operands[:0] = arguments.values_of(option)
        operands += arguments.values_of("-destination") + arguments.values_of("-newname")
        if not operands:
            return
        first, target = operands[0].split(","), operands[-1]
        if arguments.name == "remove-item":
            self.remove([name for operand in operands for name in operand.split(",")], is_recursive=True)
        elif arguments.name == "new-item" and arguments.values_of("-name"):
            self.write([os.path.join(operands[0], arguments.values_of("-name")[0])])
        elif arguments.name in _FILE_CMDLETS:
            self.write(first)
        elif arguments.name in ("copy-item", "move-item", "rename-item") and len(operands) > 1:
            if arguments.name == "rename-item":
                target = os.path.join(os.path.dirname(first[0]), target)
            self.copy(first, target, is_recursive=True)
            if arguments.name != "copy-item":
                self.remove(first, is_recursive=True)

    def write(self, names: Sequence[str]) -> None:
        self.writes += [Write(path, disk.real_path(path)) for path in self._paths(names)]

    def remove(self, names: Sequence[str], *, is_recursive: bool) -> None:
        for word in names:
            for path in self._paths([word]):
                folder, name = os.path.split(path)
                held = self.look.below(path) if is_recursive else []
                emptied = folder if os.path.basename(word) == "*" else path
                is_build_step = os.path.basename(emptied) in disk.BUILT and disk.is_folder(emptied)
                # Removing a link leaves the file that it points to, so only the folder's links are followed.
                self.writes.append(Write(path, os.path.join(disk.real_path(folder), name), tuple(held), is_build_step))

    def copy(
        self, sources: Sequence[str], target: str, *, is_recursive: bool, may_enter: bool = True, replaces: bool = True
    ) -> None:
        for place in self._paths([target])[-1:]:
            enters = may_enter and (target.endswith("/") or len(sources) > 1 or disk.is_folder(place))
            for source in sources:
                for path in self._paths([source]):
                    is_named = enters and os.path.basename(source) != "."
                    written = os.path.join(place, os.path.basename(path)) if is_named else place
                    held = self.look.below(path) if is_recursive else []
                    if not replaces and not held and disk.exists(written):
                        continue
                    filled = place if enters or held else os.path.dirname(place)
                    is_build_step = os.path.basename(filled) in disk.BUILT
                    self.writes.append(Write(written, disk.real_path(written), tuple(held), is_build_step))

    def _follow_copy(self, name: str, operands: list[str], arguments: Arguments) -> None:
        operands = [each for word in operands[: disk.MOST_NAMES] for each in disk.with_braces_expanded(word)]
        operands += [f"{folder}/" for folder in arguments.options.get("--target-directory", [])]
        if name == "ln" and len(operands) == 1:
            operands.append(".")
        if len(operands) < 2 or (name == "rsync" and ":" in operands[-1][2:]):
            return
        *sources, target = operands
        if name == "rsync":
            sources = [f"{source}." if source.endswith("/") else source for source in sources]
        is_recursive = name == "mv" or arguments.has("--recursive", "-a", "--archive")
        may_enter, replaces = not arguments.has("--no-target-directory"), not arguments.has("--no-clobber")
        self.copy(sources, target, is_recursive=is_recursive, may_enter=may_enter, replaces=replaces)
        if name == "mv":
            self.remove(sources, is_recursive=True)

    def _paths(self, names: Sequence[str]) -> list[str]:
        found: list[str] = []
        for name in names:
            if self.names_left <= 0:
                break
            if name in ("", "-", "{}") or len(name) > paths.LIMIT:
                continue
            for word in disk.with_braces_expanded(name):
                expanded = self.look.expand(disk.shell_path(word, self.folder))
                self.names_left -= len(expanded)
                found += expanded
        return found


def _files_written(arguments: Arguments) -> list[str]:
    name, operands = arguments.name, arguments.operands
    if name in _EDITORS:
        return operands
    if name in ("sed", "perl") and arguments.has("--in-place", "-i"):
        operands = [operand for operand in operands if operand]  # On macOS, `-i ''` asks for no backup.
        has_script = arguments.has("--expression", "--file", "-e") or (name == "perl" and arguments.has("-E"))
        return operands if has_script else operands[1:]
    if name == "dd":
        return [operand[3:] for operand in operands if operand.startswith("of=")]
    return arguments.options.get(_OUTPUT_OPTIONS.get(name, ""), [])
