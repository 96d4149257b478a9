"""What was done in a checkout lately: its commits' messages, and the files that are edited but not committed."""

import re
from contextlib import suppress
from typing import NamedTuple

from memory.git.repository import GitError, Repository

MOST_COMMITS = 300
MESSAGE_CHARACTERS = 2_000


class Message(NamedTuple):
    commit: str
    time: int
    """The author's time, which a rebase keeps."""
    text: str


class RecentWork(Repository):
    def messages(self, head: str, since: float, subfolder: str = "") -> list[Message]:
        """Return the commits that lead to `head` and touch the subfolder, without merges and reverted ones."""
        limits = [f"--max-age={int(since)}", f"-{MOST_COMMITS}", "--no-merges"]
        within = [f":(literal){subfolder}"] if subfolder else []
        listed = self._run("log", *limits, "--encoding=UTF-8", "-z", "--format=%H %at %B", head, "--", *within)
        reverted = set(re.findall(r"^This reverts commit (\w+)", listed, re.M))
        found = (re.match(r"([0-9a-f]{40,64}) (\d{1,11}) (.*)", entry, re.S) for entry in listed.split("\0"))
        return [
            Message(fields[1], int(fields[2]), fields[3][:MESSAGE_CHARACTERS])
            for fields in found
            if fields and fields[1] not in reverted
        ]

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
