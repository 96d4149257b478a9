"""The commits that touched a file or folder."""

from typing import NamedTuple

from memory.git.repository import Commit, GitError, Repository

MOST_COMMITS = 1_000


class Log(NamedTuple):
    commits: list[Commit]
    """These are the newest, newest first. They come without their files."""
    former_names: list[str]
    gap: str = ""
    """A sentence on why commits may be missing."""


class FileHistory(Repository):
    def of_folders(self, head: str, folders: list[str]) -> Log:
        """With no folders, return the commits of the whole repository."""
        return self._minding_boundaries(Log(self._log(head, folders, f"-{MOST_COMMITS}"), []))

    def of_file(self, head: str, path: str) -> Log:
        """Return the file's commits, back through its renames."""
        options = [f"-{MOST_COMMITS}", "--follow", "--name-status", "--no-relative", "--no-ext-diff", "--no-textconv"]
        try:
            found = self._log(head, [path], *options)
        except GitError:  # Finding a rename means reading old files, which a partial clone lacks.
            plain = self._log(head, [path], f"-{MOST_COMMITS}", "--no-follow")
            return self._minding_boundaries(Log(plain, [], "Git could not follow this file's renames."))
        commits, names = [], [path]
        for commit in found:
            commits.append(commit._replace(files=()))
            # A rename is listed as R100, the old name and the new one, and a copy likewise with a C.
            status, *paths = commit.files or [""]
            if status.startswith("C") and paths[1:] == names[-1:]:
                break  # Git goes on with the file that this one was copied from, which has its own story.
            if status.startswith("R") and paths[1:] == names[-1:]:
                names.append(paths[0])
        return self._minding_boundaries(Log(commits, [name for name in dict.fromkeys(names) if name != path]))

    def _minding_boundaries(self, log: Log) -> Log:
        """Leave out the commit at which a shallow clone ends, since git shows it as adding every file."""
        boundaries = self.boundaries()
        inside = [commit for commit in log.commits if commit.name not in boundaries]
        if len(inside) == len(log.commits):
            return log
        return log._replace(commits=inside, gap="This is a shallow clone. `git fetch --unshallow` gets older commits.")
