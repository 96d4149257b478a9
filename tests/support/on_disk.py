"""Searching the bytes of files."""

import subprocess
from pathlib import Path

from tests.support import environment


def files_holding(words, *folders):
    """Return the names of the files that have the words in any case. Each line of `words` is sought by itself.

    It goes through grep, since closing a database as a plain file would drop this process's locks on it.
    """
    command = [environment.program("grep", "Install it."), "-rliaF", "-e", words, *folders]
    found = subprocess.run(command, capture_output=True, text=True)
    return sorted(Path(line).name for line in found.stdout.splitlines())
