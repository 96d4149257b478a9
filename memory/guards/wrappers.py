"""Programs that run another command, such as `sudo`, `uv run` and `bash -c`."""

from typing import NamedTuple

from memory.guards.grammar import is_assignment
from memory.guards.programs import RUN_SCRIPTS_BY_NAME, name_of
from memory.guards.words import CMD, POWERSHELL, SH

_UV = "--with --python -p --project --directory --package --extra --group --env-file --from --index --with-requirements"
_NPX = "-p --package -w --workspace --prefix"
_PNPM = "-C --dir -F --filter --package"
_CONTAINER = "-e --env -u --user -w --workdir -v --volume -p --name --entrypoint -f --file --profile --env-file"
_MARKS = {
    **dict.fromkeys(("mise exec", "mise x", "doppler run", "dotenvx run", "op run", "aws-vault exec"), "--"),
    **dict.fromkeys(("nix develop", "nix shell"), "-c --command"),
}
"""Wrappers whose command starts after a certain word."""

_WRAPPERS = {
    **dict.fromkeys(_MARKS, ""),
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "time": "-f -o",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "timeout": "-s -k --signal --kill-after",
    "stdbuf": "-i -o -e",
    "exec": "-a",
    "xargs": "-I -n -P -L -d -E -s -a",
    "watch": "-n --interval",
    **dict.fromkeys(("nohup", "setsid", "command", "builtin", "caffeinate", "cross-env", "source", ".", "call"), ""),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "pipx run", "pixi run", "rye run"), ""),
    **dict.fromkeys(("bundle exec", "corepack", "direnv exec"), ""),
    **dict.fromkeys(("bun", "bun run", "bun x"), "--cwd -F --filter --env-file"),
    "flock": "-w -E --timeout",
    **dict.fromkeys(("uv run", "uvx", "uv tool run"), _UV),
    **dict.fromkeys(("npx", "bunx", "npm exec"), _NPX),
    **dict.fromkeys(("pnpm", "pnpm exec", "pnpm dlx"), _PNPM),
    **dict.fromkeys(("yarn", "yarn run", "yarn exec", "yarn dlx", "yarn workspace"), "--cwd"),
    **dict.fromkeys(("docker exec", "docker compose exec", "docker compose run"), _CONTAINER),
    **dict.fromkeys(("docker-compose exec", "docker-compose run"), _CONTAINER),
    "conda run": "-n -p --name --prefix",
    "dotenv": "-e -f",
    "python": "-W -X",
    "node": "-r --require --import",
    "php": "-d",
    "ruby": "-I -r",
}
"""Each wrapper, with those of its options that take a value."""

PYTHON_RUNNERS = {"uv", "uvx", "poetry", "pipenv", "pdm", "hatch", "pipx", "pixi", "rye", "conda"}
_FIRST_WORDS = {wrapper.partition(" ")[0] for wrapper in _WRAPPERS}
_CHANGE_FOLDER = {"env -C", "env --chdir", "sudo -D", "sudo --chdir", "uv --directory", "pnpm -C", "yarn --cwd"}
_RUN_NOTHING = {
    *("command -v", "command -V", "sudo -l", "sudo -e", "python -c", "node -e", "node -p", "node -c", "node --check"),
    *("php -r", "php -l", "ruby -e", "ruby -c", "bun -e", "bun -p"),
}
_PACKAGE_COMMANDS = {"install", "rm", "ln", "unlink", "patch", "env"}
"""After a package manager, these are not the programs of the same name."""
_SHELLS = {"bash", "sh", "zsh", "dash", "ksh", "fish"}


class Inner(NamedTuple):
    words: tuple[str, ...]
    """A command, or with a `dialect`, a script and its arguments."""
    dialect: str = ""
    folders: tuple[str, ...] = ()
    assignments: tuple[str, ...] = ()


def run_by(words: tuple[str, ...], fed: str = "") -> list[Inner]:
    """Return what the command would run in turn, given the text that it is fed."""
    name = name_of(words[0])
    if name in _SHELLS:
        return _run_by_shell(words, fed)
    if name in ("eval", "invoke-expression", "iex"):
        return [Inner((" ".join(words[1:]) or fed,), SH if name == "eval" else POWERSHELL)]
    if name == "trap" and len(words) > 2:
        return [Inner(words[1:2], SH)]
    if name in ("powershell", "pwsh", "cmd"):
        return _run_by_windows_shell(name, words)
    if name == "find":
        return _run_by_find(words)
    if name not in _FIRST_WORDS or not (inner := _after_wrapper(name, words)):
        return []
    if name == "xargs":
        return [inner._replace(words=_with_input(words[: -len(inner.words)], inner.words, fed))]
    if name == "watch" and len(inner.words) == 1:
        return [inner._replace(dialect=SH)]
    if name in ("npx", "bunx", "uvx", "pnpm", "corepack") and inner.words[0].find("@") > 0:
        return [inner._replace(words=(inner.words[0].partition("@")[0], *inner.words[1:]))]
    return [inner]


def _after_wrapper(name: str, words: tuple[str, ...]) -> Inner | None:
    wrapper, place = name, 1
    folders, assignments = [], []
    with_values = " ".join(options for key, options in _WRAPPERS.items() if key.partition(" ")[0] == name).split()
    while place < len(words):
        word = words[place]
        option, _, value = word.partition("=")
        if f"{name} {option}" in _RUN_NOTHING or word in ("--help", "-"):
            return None
        if word.startswith("-"):
            if not value and (option in with_values or (name == "sudo" and word[1] != "-" and word.endswith("u"))):
                place += 1
                value = "".join(words[place : place + 1])
            if f"{name} {option}" in _CHANGE_FOLDER:
                folders.append(value)
        elif is_assignment(word):
            assignments.append(word)
        elif any(f"{key} ".startswith(f"{wrapper} {word} ") for key in _WRAPPERS):
            wrapper += " " + word
        else:
            break
        place += 1
    if wrapper in _MARKS:
        place = next((after for after, word in enumerate(words, 1) if word in _MARKS[wrapper].split()), len(words))
    return _checked(wrapper, Inner(words[place:], "", tuple(folders), tuple(assignments)))


def _checked(wrapper: str, inner: Inner) -> Inner | None:
    """Return what follows a wrapper's options as the command that it runs, if it runs one."""
    if wrapper in ("timeout", "flock", "direnv exec", "yarn workspace"):
        inner = inner._replace(words=inner.words[1:])
    elif wrapper.startswith("docker"):
        # The first word names the container, whose paths are not the project's.
        inner = inner._replace(words=inner.words[1:], folders=("/",))
    if wrapper not in _WRAPPERS or not inner.words:
        return None
    if wrapper in (*RUN_SCRIPTS_BY_NAME, "yarn workspace", "corepack") and inner.words[0] in _PACKAGE_COMMANDS:
        return None
    return inner


def _with_input(xargs: tuple[str, ...], words: tuple[str, ...], fed: str) -> tuple[str, ...]:
    if not any(option.startswith(("-I", "-i")) for option in xargs):
        return (*words, *fed.split())
    if "{}" not in words[1:]:
        return words
    place = words.index("{}", 1)
    return (*words[:place], *(fed.split() or ["$()"]), *words[place + 1 :])


def _run_by_shell(words: tuple[str, ...], fed: str) -> list[Inner]:
    letters: list[str] = []
    place = 1
    while place < len(words) and words[place].startswith(("-", "+")):
        if not words[place].startswith("--"):
            letters += words[place]
            if words[place].endswith(("o", "O")):
                place += 1
        place += 1
    rest = words[place:]
    if "n" in letters:
        return []
    if "s" in letters or not rest:
        return [Inner((fed,), SH)]
    return [Inner(rest, SH if "c" in letters else "")]


def _run_by_windows_shell(name: str, words: tuple[str, ...]) -> list[Inner]:
    for place, word in enumerate(words[:-1], 1):
        if word.lower() in ("-command", "-c", "/c", "//c", "/k"):
            script = words[place:]
            if name == "cmd" and len(script) > 1:
                script = tuple(f'"{word}"' if " " in word else word for word in script)
            return [Inner((" ".join(script),), CMD if name == "cmd" else POWERSHELL)]
        if word.lower() == "-file":
            return [Inner(words[place:])]
    return []


def _run_by_find(words: tuple[str, ...]) -> list[Inner]:
    found, start = [], 0
    for place, word in enumerate(words):
        if not start and word in ("-exec", "-execdir", "-ok"):
            start = place + 1
        elif start and (word == ";" or (word == "+" and words[place - 1] == "{}")):
            if start < place:
                found.append(Inner(words[start:place]))
            start = 0
    return found
