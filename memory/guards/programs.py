"""What is known of common programs' arguments: which options take a value, and which spellings mean the same.

The tables are strings, which cost nothing to load. A key is a program, or a program and its subcommand.
"""

from collections.abc import Sequence

_SAME_PROGRAMS = {
    "py": "python",
    "nodejs": "node",
    "gsed": "sed",
    "gmake": "make",
    "egrep": "grep",
    "pnpx": "npx",
    "gtimeout": "timeout",
}
WINDOWS_NAMES = {
    **dict.fromkeys(("rm", "ri", "del", "erase", "rd", "rmdir"), "remove-item"),
    **dict.fromkeys(("cp", "cpi", "copy"), "copy-item"),
    **dict.fromkeys(("mv", "mi", "move"), "move-item"),
    **dict.fromkeys(("ren", "rni"), "rename-item"),
    "ni": "new-item",
    "ac": "add-content",
    "tee": "tee-object",
}
_TEXT_OPTIONS = "--message --title --body --grep --search --label --description --notes"
_WITH_VALUES = {
    "git": "-C -c --git-dir --work-tree --namespace",
    "git commit": "-m -F -C -c -t --file --author --date",
    "git push": "-o --push-option --repo",
    "git clean": "-e --exclude",
    "git checkout": "-b -B",
    "git merge": "-m -s -X",
    "git stash": "-m",
    "git tag": "-m -F --sort --format",
    "git branch": "--sort --format",
    "git config": "-f --file --type",
    "git log": "-S -G -n",
    "gh": "-R --repo -t -b -l -S",
    "kubectl": "-n --namespace --context --kubeconfig -l -o -c",
    "helm": "-n --namespace --kube-context -f --set",
    "docker": "-H --host --context",
    "docker compose": "-f --file -p --project-name --profile --env-file",
    "npm": "--prefix -w --workspace --loglevel",
    "pnpm": "-C --dir -F --filter --loglevel --reporter",
    "yarn": "--cwd",
    "bun": "--cwd -F --filter --env-file",
    "make": "-C -f",
    "grep": "-e -f -A -B -C -m",
    "sed": "-e -f -l --expression --file",
    "perl": "-e -E -I -M -m",
    "cp": "-t -S --target-directory --suffix",
    "mv": "-t -S --target-directory --suffix",
    "ln": "-t -S --target-directory --suffix",
    "install": "-t -S -m -o -g --target-directory --suffix --mode --owner --group",
    "rsync": "-e -f --exclude --include --filter --exclude-from",
    "touch": "-r -d -t --reference --date",
    "truncate": "-s -r --size --reference",
    "sort": "-o -k -t --output",
    "curl": "-o -X -H -d -u -F -A -w -b -c -e -m -T -x --output --request --header --data",
    "wget": "-O -o -P --output-document",
}
_WITH_JOINED_VALUES = {"sed -i", "perl -i", "git commit -u", "git commit -S"}
_WITHOUT_VALUES = {"--silent", "--quiet", "--verbose", "--yes", "--force", "--global", "--recursive", "-q", "-y"}
_SAME = {
    "git push": "--force=-f --delete=-d --dry-run=-n --set-upstream=-u",
    "git commit": "--no-verify=-n --all=-a --message=-m",
    "git add": "--all=-A --force=-f --dry-run=-n",
    "git clean": "--force=-f --dry-run=-n",
    "git checkout": "--force=-f",
    "git branch": "--delete=-d --force=-f",
    "git tag": "--delete=-d --force=-f",
    "git rebase": "--interactive=-i",
    "git rm": "--force=-f --dry-run=-n",
    "git mv": "--dry-run=-n",
    "rm": "--recursive=-r=-R --force=-f",
    "cp": "--recursive=-r=-R --force=-f --no-clobber=-n --target-directory=-t --no-target-directory=-T",
    "mv": "--force=-f --target-directory=-t --no-target-directory=-T",
    "ln": "--target-directory=-t --no-target-directory=-T",
    "install": "--target-directory=-t --no-target-directory=-T",
    "rsync": "--recursive=-r --dry-run=-n",
    "chmod": "--recursive=-R",
    "chown": "--recursive=-R",
    "sed": "--in-place=-i --expression=-e --file=-f",
    "sort": "--output=-o",
    "curl": "--output=-o --request=-X --insecure=-k",
    "wget": "--output-document=-O",
    "kubectl": "--namespace=-n --all-namespaces=-A namespace=namespaces=ns pod=pods=po deployment=deployments=deploy",
    "docker": "--force=-f --all=-a",
    "docker compose": "--volumes=-v",
    "npm": "install=i=add uninstall=remove=rm --global=-g --force=-f --silent=-s",
    "pnpm": "install=i --global=-g --recursive=-r",
    "bun": "install=i",
    "remove-item": "-recurse=-r=-rf=-fr -force=-fo",
}
_BRANCH_FILTERS = "--list -l --contains --no-contains --merged --no-merged --points-at"
_GIT_READS = {
    "stash": "list show",
    "config": "get list --get --get-all --get-regexp --list -l",
    "tag": f"{_BRANCH_FILTERS} -n --verify -v",
    "branch": f"{_BRANCH_FILTERS} --all -a --remotes -r --verbose -v --show-current",
    "remote": "show get-url",
    "worktree": "list",
    "submodule": "status",
}
"""The words and options that make a subcommand only read."""

RUN_SCRIPTS_BY_NAME = ("pnpm", "yarn", "bun")
_PACKAGE_COMMANDS = "add audit create dlx exec init install link outdated pack patch publish remove rm unlink update"
_OWN_COMMANDS = {"pnpm": "deploy prune rebuild setup", "yarn": "upgrade version", "bun": "build test upgrade x"}
"""With `_PACKAGE_COMMANDS`, these do not run the script of the same name unless `run` comes first."""

_ONE_DASH_WORDS = {"find", "terraform", "tofu", "go", "java", "openssl", "ffmpeg", "xcodebuild", "powershell", "pwsh"}
_LONGEST_UNKNOWN_CLUSTER = 4


def name_of(program: str) -> str:
    """Return `python` for `/usr/bin/python3.12` and for `Python.exe`."""
    name = program.rpartition("/")[2].rpartition("\\")[2].lower()
    if name.endswith((".exe", ".cmd", ".bat")):
        name = name[:-4]
    if (plain := name.rstrip("0123456789.")) in ("python", "pip"):
        return plain
    return _SAME_PROGRAMS.get(name, name)


def same_as(word: str, name: str, subcommand: str = "") -> list[str]:
    """Return every spelling of an option or subcommand, the usual one first."""
    groups = f"{_SAME.get(f'{name} {subcommand}', '')} {_SAME.get(name, '')}"
    if word in groups:
        for group in groups.split():
            if word in group.split("="):
                return group.split("=")
    return [word]


def script_in(name: str, operands: list[str]) -> list[str]:
    """Return the package script that the operands run, followed by its own operands, or nothing if they run none."""
    if not operands or (name != "npm" and name not in RUN_SCRIPTS_BY_NAME):
        return []
    first, *rest = operands
    if first in ("run", "run-script"):
        return rest
    if first in ("t", "tst") and name in ("npm", "pnpm"):
        return ["test", *rest]
    if name == "npm":
        return operands if first in ("test", "start", "stop", "restart") else []
    return [] if first in f"{_PACKAGE_COMMANDS} {_OWN_COMMANDS[name]}".split() else operands


def git_folders(words: Sequence[str]) -> tuple[str, ...]:
    """Return the folders that `git -C` steps through."""
    folders, place = [], 1
    while place + 1 < len(words) and words[place].startswith("-"):
        if words[place] == "-C":
            folders.append(words[place + 1])
        place += 2 if words[place] in _WITH_VALUES["git"].split() else 1
    return tuple(folders)


def is_cmdlet(name: str) -> bool:
    return name.endswith(("-item", "-content", "-process", "-executionpolicy")) or name in ("out-file", "tee-object")


class Arguments:
    """A command's options and operands, each in its usual spelling."""

    def __init__(self, words: Sequence[str]) -> None:
        self.name = name_of(words[0])
        self.operands: list[str] = []
        self.options: dict[str, list[str]] = {}
        """Each option, with the values that it is known to have."""
        self.follows: dict[int, str] = {}
        """The option before an operand, by the operand's index, where it is unknown whether that takes a value."""
        self._read_on_as(self.name)
        waiting = list(words[:0:-1])
        while waiting:
            word = waiting.pop()
            if self.name == "yarn" and word == "workspace" and not self.operands:
                self.options["--workspace"] = [waiting.pop()] if waiting else []
            elif self.name == "cargo" and word.startswith("+") and not self.operands:
                self.options[word] = []  # It picks the toolchain, and the subcommand is still to come.
            elif "--" in self.options or not _is_option(word):
                self._add_operand(word)
            else:
                self._add_option(word, waiting)
        if self.name == "git":
            self._spell_out_git()

    @property
    def subcommand(self) -> str:
        return self.operands[0] if self.operands else ""

    def has(self, *options: str) -> bool:
        return any(option in self.options for option in options)

    def values_of(self, option: str) -> list[str]:
        """Return its values, and the operands that may be."""
        following = [self.operands[index] for index, before in self.follows.items() if before == option]
        return self.options.get(option, []) + following

    def is_harmless(self) -> bool:
        """Return whether the command only explains itself, or only says what it would do."""
        if "--dry-run" in self.options and "none" not in self.options["--dry-run"]:
            return True
        return self.has("--help", "-help", "-whatif") or (self.name == "git" and self.has("-h"))

    def asks_to_read(self) -> bool:
        """Return whether a word or an option asks git for a listing, as in `git stash list`."""
        reads = _GIT_READS.get(self.subcommand, "").split()
        return any(word in reads for word in (*self.operands[1:2], *self.options))

    def only_reads(self) -> bool:
        """Return whether this is a form that only reads, of a git subcommand that can also write."""
        if self.name != "git" or self.subcommand not in _GIT_READS:
            return False
        if any(option.startswith(("--delete", "--unset", "--set", "--edit", "--remove")) for option in self.options):
            return False
        if self.asks_to_read():
            return True
        if self.subcommand == "config":
            return len(self.operands) == 2 and "." in self.operands[1]  # It names a key, and gives no value.
        return len(self.operands) == 1 and self.subcommand != "stash"

    def _add_operand(self, word: str) -> None:
        self.operands.append(same_as(word, self.name)[0])
        if len(self.operands) == 1 and (self.name == "git" or f"{self.name} {word}" in _WITH_VALUES):
            self._read_on_as(f"{self.name} {word[:20]}")

    def _read_on_as(self, key: str) -> None:
        self._key = key
        self._with_values = f"{_WITH_VALUES.get(key, '')} {_TEXT_OPTIONS}".split()

    def _add_option(self, word: str, waiting: list[str]) -> None:
        *flags, last, value = self._split(word)
        if value == "false" and last not in self._with_values:
            return
        for flag in flags:
            self.options.setdefault(self._usual(flag), [])
        values = self.options.setdefault(self._usual(last), [])
        if value:
            values.append(value)
        elif waiting and last in self._with_values:
            values.append(waiting.pop())
        elif (
            waiting and not _is_option(waiting[-1]) and self.name != "git" and self._usual(last) not in _WITHOUT_VALUES
        ):
            self.follows[len(self.operands)] = self._usual(last)

    def _split(self, word: str) -> list[str]:
        """Return the options in a word, and then the value that is joined to the last of them."""
        option, _, value = word.partition("=")
        if is_cmdlet(self.name):
            return [option.lower(), value]
        if self.name in _ONE_DASH_WORDS:
            return ["-" + option.lstrip("-"), value]
        is_known = self.name in _WITH_VALUES or self.name in _SAME or self.name == "tar"
        if word.startswith("--") or (not is_known and len(option) > _LONGEST_UNKNOWN_CLUSTER + 1):
            return [option, value]
        flags = []
        for place, letter in enumerate(word[1:], 2):
            flags.append("-" + letter)
            takes_rest = flags[-1] in self._with_values or f"{self._key} {flags[-1]}" in _WITH_JOINED_VALUES
            if takes_rest or not word[place : place + 1].isalnum():
                return [*flags, word[place:].removeprefix("=")]
        return [*flags, ""]

    def _usual(self, option: str) -> str:
        return same_as(option, self.name, self.subcommand[:20])[0]

    def _spell_out_git(self) -> None:
        if self.subcommand == "branch" and "-D" in self.options:
            del self.options["-D"]
            self.options.update({"--delete": [], "--force": []})
        if self.subcommand != "push":
            return
        for index, refspec in enumerate(self.operands):
            if refspec.startswith(("+", ":")) and len(refspec) > 1:
                self.options["--force" if refspec[0] == "+" else "--delete"] = []
            if index and "://" not in refspec and "@" not in refspec:
                self.operands[index] = refspec.lstrip("+").rpartition(":")[2].removeprefix("refs/heads/")


def _is_option(word: str) -> bool:
    return word.startswith("-") and len(word) > 1 and word[1] != " "
