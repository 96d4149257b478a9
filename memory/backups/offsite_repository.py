"""The off-site copy as GitHub holds it: a branch with one commit, which has a note and the encrypted file in parts."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from django.conf import settings

from flowstate_site.lib import private_files
from flowstate_site.lib.db import locks
from flowstate_site.lib.git import TRANSFER_SECONDS, Git
from flowstate_site.lib.refusal import Refusal
from memory.backups import encryption
from memory.backups.encryption import BLOCK
from memory.db.backup_files import Copy

NOTE = "backup.json"
BLOCKS_TO_A_PART = 20
"""GitHub refuses a file of over 100 MB, and git holds each in memory."""

_PART = re.compile(r"backup\.enc\.\d{5}")


@dataclass(frozen=True)
class Repository:
    git: Git
    address: str
    branch: str

    def tip(self) -> str:
        """Return the branch's commit, or "" if nothing has been pushed."""
        listed = (line.split() for line in self.git.run("ls-remote", "--", self.address, self._ref).splitlines())
        return next((commit for commit, name in listed if name == self._ref), "")

    def pack(self, backup: Copy, key: bytes) -> str:
        """Make the commit locally, and return it. Nothing of the backup reaches a file unencrypted."""
        digest = hashlib.sha256()
        size = 0
        part = self.git.folder / "part"
        entries: list[str] = []
        with backup.path.open("rb") as plain:
            blocks = encryption.in_blocks(encryption.encrypt(iter(partial(plain.read, BLOCK), b""), key), BLOCK)
            for first in blocks:
                with part.open("wb") as file:
                    for block in chain([first], islice(blocks, BLOCKS_TO_A_PART - 1)):
                        digest.update(block)
                        size += file.write(block)
                entries.append(self._entry(part, f"backup.enc.{len(entries):05}"))
        note = {"made_at": backup.made_at.isoformat(), "size": size, "sha256": digest.hexdigest()}
        part.write_text(json.dumps(note, indent=1))
        tree = self.git.run("mktree", given="".join([*entries, self._entry(part, NOTE)]))
        return self.git.run("commit-tree", "-m", "FlowState backup, encrypted", tree)

    def push(self, commit: str, *, over: str) -> None:
        """Push the commit, and fail if the branch has moved from `over` meanwhile."""
        lease = f"--force-with-lease={self._ref}:{over}"
        self.git.run("push", "--quiet", lease, "--", self.address, f"{commit}:{self._ref}", seconds=TRANSFER_SECONDS)

    def fetch(self) -> str:
        self.git.run("fetch", "--quiet", "--depth=1", "--", self.address, self._ref, seconds=TRANSFER_SECONDS)
        return self.git.run("rev-parse", "FETCH_HEAD")

    def note(self, commit: str) -> dict[str, Any]:
        try:
            note = json.loads(self.git.attempt("cat-file", "blob", f"{commit}:{NOTE}") or "")
        except ValueError:
            return {}
        return note if isinstance(note, dict) else {}

    def unpack(self, commit: str, key: bytes, target: Path) -> None:
        names = sorted(filter(_PART.fullmatch, self.git.run("ls-tree", "--name-only", commit).splitlines()))

        def parts() -> Iterator[bytes]:
            return (self.git.raw("cat-file", "blob", f"{commit}:{name}") for name in names)

        try:
            with private_files.writing(target) as file:
                file.writelines(encryption.decrypt(parts(), key))
        except encryption.UndecipherableError as error:
            digest = hashlib.sha256()
            for part in parts():
                digest.update(part)
            if digest.hexdigest() == self.note(commit).get("sha256"):
                message = "The off-site copy is whole, but this recovery code does not open it. Nothing was changed."
                raise Refusal("wrong_recovery_code", message, "Use that of the computer that pushed it.") from error
            message = f"The off-site copy cannot be used: {error}. Nothing was changed."
            raise Refusal("bad_backup", message, "Restore a backup from the computer that pushed it.") from error

    @property
    def _ref(self) -> str:
        return f"refs/heads/{self.branch}"

    def _entry(self, path: Path, name: str) -> str:
        return f"100644 blob {self.git.run('hash-object', '-w', '--no-filters', path)}\t{name}\n"


@contextmanager
def opened(address: str, profile: str) -> Iterator[Repository]:
    """Yield the repository, with a staging folder that is removed afterwards."""
    staging = settings.DATA_FOLDER / "run" / "offsite"
    try:
        with locks.process_lock("offsite"):
            private_files.remove_tree(staging)  # A killed process may have left one.
            try:
                git = Git(private_files.make_folder(staging))
                git.run("init", "--quiet", "--bare", "--template=")
                git.run("config", "core.compression", "0")
                git.run("config", "pack.window", "0")
                yield Repository(git, address, f"flowstate-backup-{profile}" if profile else "flowstate-backup")
            finally:
                private_files.remove_tree(staging)
    except OSError as error:
        raise Refusal("backup_failed", f"The off-site copy failed: {error}.", "Check the room on the disk.") from error
