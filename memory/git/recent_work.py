"""What was done in a checkout lately: its commits' messages, and the files that are edited but not committed."""

import re
from contextlib import suppress

from memory.git.repository import Commit, GitError, Repository

MOST_COMMITS = 300
MESSAGE_CHARACTERS = 2_000


class RecentWork(Repository):
    def messages(self, head: str, since: float, subfolder: str = "") -> list[Commit]:
        """Return the commits that lead to `head` and touch the subfolder, without merges and reverted ones."""
        limits = [f"--max-age={int(since)}", f"-{MOST_COMMITS}"]
        # Git's own subject would swallow a line such as "Closes todo 4" that no empty line sets apart.
        found = self._log(head, [subfolder] if subfolder else [], *limits, message="%x00%B")
        reverted = {name for commit in found for name in re.findall(r"^This reverts commit (\w+)", commit.body, re.M)}
        return [with_message(commit.name, commit.time, commit.body) for commit in found if commit.name not in reverted]

    def edit_times(self) -> list[float]:
        """Return when each file that is new, or differs from HEAD, was last written. A deleted one has no such time."""
        options = ["--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"]
        times = []
        for entry in filter(None, self._run(*self._without_filters(), "status", *options).split("\0")):
            status, path = entry[:2], entry[3:]
            # Editors and apps leave hidden files of their own, which nobody has worked on.
            if status != "??" or "/." not in f"/{path}":
                with suppress(OSError):
                    times.append((self.root / path).lstat().st_mtime)
        return times

    def _without_filters(self) -> list[str]:
        """Return the options that keep git from running the programs that a config names to clean files with."""
        names = self._run("config", "--list", "--name-only", "-z").split("\0")
        settings = [name for name in names if re.fullmatch(r"filter\..*\.(clean|process|required)", name)]
        if any("=" in name for name in settings):
            raise GitError("git status: a filter cannot be switched off")
        return [word for name in settings for word in ("-c", f"{name}=")]


def with_message(name: str, time: int, message: str) -> Commit:
    """Return a commit whose subject is the message's first line."""
    subject, _, body = message[:MESSAGE_CHARACTERS].strip().partition("\n")
    return Commit(name, time, subject, body)
