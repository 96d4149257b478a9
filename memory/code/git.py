"""What only git itself can say about a repository. Slow, so never on the path of a call."""

import os
import subprocess
from contextlib import suppress
from functools import cached_property

from memory.code import names
from memory.code.checkouts import Checkout

SECONDS = 20
MOST_COMMITS = 5_000
SQUASHES_LOOKED_AT = 300
MAIN_NAMES = ("main", "master", "trunk", "develop")
# A repository's own config can name programs for git to run, and a partial clone would go to the network.
_HARMLESS = ["-c", "core.fsmonitor=false", "-c", "log.showSignature=false", "-c", "protocol.allow=never"]
_PLAIN_DIFF = ["--no-ext-diff", "--no-textconv", "--no-color"]


class GitError(Exception):
    """It is missing, took too long, or refused."""


class Repository:
    def __init__(self, checkout: Checkout) -> None:
        self.root = checkout.root

    def files(self, since: float) -> tuple[set[str], dict[str, str]]:
        """The names that files have now. And for those that files had, where each went: nowhere if it was deleted."""
        changes = ["-M", "--diff-filter=DR", "--name-status", "-z", *_PLAIN_DIFF]
        committed = self._run("log", f"--max-age={int(since)}", f"-{MOST_COMMITS}", "--reverse", "--format=", *changes)
        fields = iter((committed + self._run("diff", "--cached", *changes)).split("\0"))
        moves: dict[str, str] = {}
        for status in filter(None, map(str.strip, fields)):
            path = next(fields)
            moves.pop(path, None)  # So that the last to go comes last.
            moves[path] = next(fields) if status.startswith("R") else ""
        present = set(self._run("ls-files", "-z").split("\0"))
        taken = {name for path in present for name in names.endings(path)}
        fates: dict[str, str] = {}
        for path, now_at in moves.items():
            seen = {path}
            while now_at and now_at not in present and now_at not in seen:
                seen.add(now_at)
                now_at = moves.get(now_at, "")
            if not os.path.lexists(self.root / path):  # It may only have been taken out of git.
                fates |= dict.fromkeys(names.endings(path), now_at * (now_at in present))
        return taken, fates

    @cached_property
    def _refs(self) -> dict[str, list[str]]:
        lines = self._run(
            "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes/origin"
        )
        return {name: rest for name, *rest in map(str.split, lines.splitlines())}

    @cached_property
    def main_branch(self) -> str:
        """Empty if there is no telling."""
        named = self._refs.get("refs/remotes/origin/HEAD", [])[1:]
        choices = [*(name.removeprefix("refs/remotes/origin/") for name in named), *MAIN_NAMES]
        return next(filter(self.tips, choices), "")

    def tips(self, branch: str) -> list[str]:
        """Here first, then on the remote."""
        refs = (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}")
        return list(dict.fromkeys(self._refs[name][0] for name in refs if name in self._refs))

    def has(self, commit: str) -> bool:
        with suppress(GitError):
            return self._run("cat-file", "-t", commit).strip() == "commit"
        return False

    def is_merged(self, commit: str) -> bool:
        """Into the main branch: as it is, rebased, or squashed."""
        for main in self.tips(self.main_branch):
            if all(line.startswith("-") for line in self._run("cherry", main, commit).splitlines()):
                return True
            whole = self._patch_ids("diff", f"{main}...{commit}")
            if whole and whole <= self._patch_ids(
                "log", "-p", "--no-merges", f"-{SQUASHES_LOOKED_AT}", f"{commit}..{main}"
            ):
                return True
        return False

    def _patch_ids(self, command: str, *arguments: str) -> set[str]:
        # Without context, so that it does not matter what changed nearby in the meantime.
        patches = self._run(command, "--unified=0", *_PLAIN_DIFF, *arguments, "--")
        return {line.split()[0] for line in self._run("patch-id", "--stable", given=patches).splitlines()}

    def _run(self, *arguments: str, given: str = "") -> str:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        try:
            done = subprocess.run(
                ["git", "-C", self.root, *_HARMLESS, *arguments],
                env=environment | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"},
                input=given.encode(),
                capture_output=True,
                timeout=SECONDS,
                check=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except (OSError, subprocess.SubprocessError) as error:
            raise GitError(f"git {arguments[0]}: {type(error).__name__}") from error
        return done.stdout.decode(errors="replace")
