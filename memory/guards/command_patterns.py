"""A forbidden command, such as `git push --force`, and the commands that it stops."""

import os
import re
from functools import lru_cache
from itertools import takewhile

from memory.guards import programs, wrappers
from memory.guards.grammar import is_assignment
from memory.guards.patterns import LONGEST, fits, refusal, without_quotes
from memory.guards.programs import Arguments
from memory.guards.shell import MOST_WRAPPERS, Command

_QUOTED = r""""[^"]*"|'[^']*'"""
_WORD = rf"(?:{_QUOTED}|\S)+"
_REGULAR_EXPRESSION = r"^\^|\$$|\\[sdwS][+*]|\\[sb]-|\(\?|\([^()]*\|[^()]*\)|\][+*]|\w\.[*+](?:\w|-| -)| \.[*+]\S"
_QUOTED_FULL_PATH = r"""["'](?:/|\w:)"""
_SQL = r"\*?(?:DELETE|TRUNCATE|UPDATE|(?i:drop|alter|delete from|insert into|truncate table))(?![^\s*])"
_WITHOUT_SUBCOMMANDS = {
    *("rm", "rmdir", "cp", "mv", "ln", "cat", "less", "head", "tail", "touch", "tee", "chmod", "chown", "dd", "rsync"),
    *("scp", "kill", "pkill", "killall", "make", "mvn", "gradle", "gradlew", "rake", "curl", "wget", "pytest", "find"),
    *("del", "rd", "remove-item", "export", "sed", "psql", "mysql", "sqlite3"),
}
"""Their operands count wherever they stand. For other programs, a pattern's first operand must be the first."""

_ONLY_WHEN_BARE = {"python", "pip", "pytest"}
"""A guard that is only one of these names means "use the project's environment", and must leave that way open."""

_EXAMPLE = 'Give one command as it would be typed, such as "git push --force".'


def clean(pattern: str) -> str:
    """Return the pattern as it is stored, or refuse one that would not stop what its writer meant."""
    pattern = pattern.strip()
    if not re.match(_QUOTED_FULL_PATH, pattern):
        pattern = without_quotes(pattern)
    if len(pattern) > LONGEST:
        raise refusal(pattern, f"A blocked command may have {LONGEST} characters.", "Keep only the words that matter.")
    pattern = pattern.removeprefix("$ ")
    if re.match(_SQL, pattern):
        example = f'psql "*{pattern.strip("*; ")}*"'
        raise refusal(pattern, "That is SQL, and a guard starts with a program.", f"Name yours, as in `{example}`.")
    unquoted = re.sub(_QUOTED, "_", pattern)
    if '"' in unquoted or "'" in unquoted:
        raise refusal(pattern, "The blocked command leaves a quote open.", "Close the quote.")
    # To `rm` and its like, `.*` means the hidden files.
    has_bare_wildcard = ".*" in unquoted.split() and unquoted.split()[0] not in _WITHOUT_SUBCOMMANDS
    if has_bare_wildcard or re.search(_REGULAR_EXPRESSION, unquoted):
        raise refusal(pattern, "A blocked command is not a regular expression.", f"{_EXAMPLE} `*` stands for any text.")
    if re.search(r"[;&|()`\n]|,\s|,$", unquoted):
        raise refusal(
            pattern, "A guard blocks one command, not a pipe, a chain or a list.", "Give each command its own guard."
        )
    if "<" in unquoted or ">" in unquoted:
        raise refusal(
            pattern, "A blocked command cannot have `<` or `>`.", "Use `*` for any text, or block the file's path."
        )
    if not pattern.replace("\t", " ").isprintable():
        raise refusal(pattern, "The blocked command has a character that cannot be shown.", _EXAMPLE)
    _check_program(pattern)
    return " ".join(re.findall(_WORD, pattern))


def _check_program(pattern: str) -> None:
    words = _read(pattern)[1]
    if words and not "".join(words).strip("*? "):
        raise refusal(pattern, "A blocked command of only wildcards would stop everything.", _EXAMPLE)
    if not words or words[0].startswith(("-", "#")) or not programs.name_of(words[0]).strip("*? "):
        raise refusal(pattern, "The blocked command names no program.", _EXAMPLE)
    if words[-1].endswith(":*") and (len(words) == 1 or words[0] == "git" or words[-1].startswith("-")):
        raise refusal(
            pattern, "A blocked command needs no `:*` at its end.", "Leave it out. Further words are stopped anyway."
        )
    if " " in programs.name_of(words[0]):
        raise refusal(pattern, "The program and its arguments are together in quotes.", "Leave those quotes out.")


def matches(pattern: str, command: Command) -> bool:
    assignments, words = _read(pattern)
    words = _without_python(words)
    if not words or not _is_same_program(words, command.words, command.is_windows):
        return False
    if command.is_in_environment and _is_only_when_bare(words):
        return False
    for wanted in assignments:
        if not any(fits(wanted, assignment) for assignment in command.assignments):
            return False
    return _matches(tuple(map(_with_home, words)), command.words, command.is_windows)


def in_words(pattern: str) -> str:
    """Say what the pattern stops, to follow a word such as "Stops"."""
    assignments, words = _read(pattern)
    wanted = Arguments(words)
    head = tuple(takewhile(lambda word: not word.startswith("-"), words))
    details = []
    waiting = list(reversed(words[len(head) :]))
    while waiting:
        word = waiting.pop()
        spellings = programs.same_as(word, wanted.name, wanted.subcommand)
        others = " or ".join(f"“{other}”" for other in spellings if other != word)
        if waiting and waiting[-1] in wanted.values_of(spellings[0]):
            word += " " + waiting.pop()
        details.append(f"“{word}” (or {others})" if others else f"“{word}”")
    details += [f"“{assignment}” before it" for assignment in assignments]
    text = f"“{' '.join(head)}”"
    if details:
        text += " with " + " and ".join(details)
    if "*" in pattern:
        text += ", where “*” is any text"
    if _is_only_when_bare(words):
        return text + ", unless “uv run”, “poetry run” or the like runs it"
    return text + ", whatever else is on the line"


@lru_cache(maxsize=1_000)
def _read(pattern: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return a pattern's assignments and its other words. A backslash is no escape, since it may be in a path."""
    words = pattern.split()
    if '"' in pattern or "'" in pattern:
        words = [re.sub(_QUOTED, lambda quoted: quoted[0][1:-1], word) for word in re.findall(_WORD, pattern)]
    assignments = tuple(takewhile(is_assignment, words))
    return assignments, tuple(words[len(assignments) :])


def _is_only_when_bare(pattern: tuple[str, ...]) -> bool:
    return len(pattern) == 1 and programs.name_of(pattern[0]) in _ONLY_WHEN_BARE


def _without_python(pattern: tuple[str, ...]) -> tuple[str, ...]:
    """Return `manage.py migrate` for `python manage.py migrate`, since the script is the same however it is started."""
    if len(pattern) > 1 and pattern[1].endswith(".py") and programs.name_of(pattern[0]) == "python":
        return pattern[1:]
    return pattern


def _with_home(word: str) -> str:
    first, slash, rest = word.partition("/")
    if first in ("~", "$HOME", "${HOME}"):
        return os.path.expanduser("~") + slash + rest  # noqa: PTH111 - Path's version can raise
    return word


@lru_cache(maxsize=200)
def _usual_start(program: str, is_windows: bool) -> tuple[str, ...]:
    name = programs.name_of(program)
    if is_windows and programs.WINDOWS_NAMES.get(name) == "remove-item":
        return ("remove-item",)
    return ("docker", "compose") if name == "docker-compose" else (name,)


def _is_same_program(pattern: tuple[str, ...], words: tuple[str, ...], is_windows: bool) -> bool:
    wanted, given = _usual_start(pattern[0], is_windows)[0], _usual_start(words[0], is_windows)[0]
    return fits(wanted, given) if "*" in wanted else wanted == given


def _matches(pattern: tuple[str, ...], words: tuple[str, ...], is_windows: bool) -> bool:
    own_pattern, inner_pattern = _split_wrapper(pattern)
    own_words, inner_words = _split_wrapper(words)
    if not _is_same_program(pattern, words, is_windows):
        return False
    if inner_pattern:
        inner_pattern = _without_python(inner_pattern)
        for _ in range(MOST_WRAPPERS):
            if not inner_words or _is_same_program(inner_pattern, inner_words, is_windows):
                break
            inner_words = _split_wrapper(inner_words)[1]
        if not inner_words or not _matches(inner_pattern, inner_words, is_windows):
            return False
    # Both are read as the command's program reads them, since the pattern's may be a wildcard.
    start = _usual_start(words[0], is_windows)[:1]
    wanted = Arguments(start + _usual_start(pattern[0], is_windows)[1:] + own_pattern[1:])
    given = Arguments(_usual_start(words[0], is_windows) + own_words[1:])
    if given.is_harmless() and not wanted.is_harmless():
        return False
    if given.only_reads() and wanted.subcommand == given.subcommand and not wanted.asks_to_read():
        return False
    return _has_options(wanted, given) and _has_operands(wanted, given)


def _split_wrapper(words: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return a wrapper's own words, and those of the command that it runs."""
    inner = next(iter(wrappers.run_by(words)), None)
    if inner is None or inner.dialect or programs.name_of(words[0]) == "find":
        return words, ()
    if programs.name_of(words[0]) in programs.RUN_SCRIPTS_BY_NAME:
        return words, ()  # What follows them is as often a subcommand as a program.
    return words[: -len(inner.words)], inner.words


def _has_options(wanted: Arguments, given: Arguments) -> bool:
    for option, values in wanted.options.items():
        if option == "--" and len(wanted.operands) > 1 and "*" not in wanted.operands:
            continue  # `git checkout .` does what `git checkout -- .` does.
        if not any(fits(option, name) for name in given.options):
            return False
        if not all(_is_among(value, given.values_of(option)) for value in values):
            return False
    return True


def _has_operands(wanted: Arguments, given: Arguments) -> bool:
    operands = [
        operand
        for index, operand in enumerate(wanted.operands)
        if index not in wanted.follows or not _is_among(operand, given.values_of(wanted.follows[index]))
    ]
    if operands[-1:] == ["*"] and given.name not in _WITHOUT_SUBCOMMANDS:
        operands.pop()  # `git push *` is meant to stop a bare `git push` too.
    if not operands:
        return True
    if given.name in _WITHOUT_SUBCOMMANDS or operands[0].startswith("*"):
        values = [value for values in given.options.values() for value in values if given.name != "git"]
        return all(_is_among(operand, given.operands + values) for operand in operands)
    wanted_script, script = programs.script_in(given.name, operands), programs.script_in(given.name, given.operands)
    if wanted_script and script:
        return _is_among(wanted_script[0], script[:1]) and _are_in_order(wanted_script[1:], script[1:])
    for index, operand in enumerate(given.operands):
        if _is_among(operands[0], [operand]):
            return _are_in_order(operands[1:], given.operands[index + 1 :])
        if index not in given.follows:
            break  # This is the subcommand, and it is another one.
    return False


def _are_in_order(wanted: list[str], words: list[str]) -> bool:
    rest = iter(words)
    return all(any(_is_among(each, [word]) for word in rest) for each in wanted)


def _is_among(wanted: str, words: list[str]) -> bool:
    wanted = _plain(wanted)
    if wanted in ("/*", _with_home("~/*")):
        return wanted in words  # As a wildcard, `rm -rf /*` would stop the removal of any full path.
    return any(fits(wanted, _plain(word)) for word in words)


def _plain(word: str) -> str:
    """Return `dist` for `./dist/`."""
    return word.rstrip("/").removeprefix("./") or word
