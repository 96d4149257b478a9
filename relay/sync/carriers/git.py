"""A branch of a git remote. Nothing is ever merged there: a push that another has overtaken is simply made anew.

A round adds a commit, so that git sends only the new files. A commit without a parent drops the history, but git sends
all its files again. So the branch starts afresh only once its history outweighs its files, or has to be forgotten.
"""

import io
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from flowstate_site.lib import private_files
from flowstate_site.lib.git import TRANSFER_SECONDS, Git
from flowstate_site.lib.refusal import Refusal
from relay.sync.carriers import git_objects
from relay.sync.carriers.base import NotForgottenError, OvertakenError

BRANCH = "refs/heads/flowstate-sync"
ANSWER_SECONDS = 60
SLOWEST_BYTES_A_SECOND = 10_000
BYTES_AT_ONCE = 8 << 20
LEAST_GARBAGE = 1 << 20
BYTES_OF_A_COMMIT, BYTES_OF_AN_ENTRY = 16_000, 100
"""A commit with its tree and its files is about four objects, and a drive gives each a whole block."""

_SUBJECT = re.compile(r"FlowState sync ([0-9a-f]{8}), ([0-9]{1,15}) bytes of history")


class Tip(NamedTuple):
    commit: str = ""
    parent: str = ""
    tree: str = ""
    start: str = ""
    """It is drawn anew whenever the branch starts afresh."""
    garbage: int = 0
    """About how many bytes only the history holds."""


class GitCarrier:
    def __init__(self, address: str, workspace: Path) -> None:
        self.address = address
        self.git = Git(workspace / "git")
        """A bare clone. It is only a cache, and is made anew when it is in doubt."""
        self.local_remote = git_objects.local_repository(address)
        self.tip = Tip()
        self.blobs: dict[str, str] = {}
        self.sizes: dict[str, int] = {}

    def prepare(self) -> None:
        """The first push makes the branch."""

    def look(self) -> dict[str, int]:
        self._make_clone()
        commit = self._remote_commit()
        try:
            self._load(commit)
        except Refusal:  # The remote has just answered, so it may be the clone that is at fault.
            private_files.remove_tree(self.git.folder)
            self._make_clone()
            self._load(self._remote_commit())
        return dict(self.sizes)

    def read_all(self, names: Iterable[str]) -> Iterator[tuple[str, bytes | None]]:
        batch: list[str] = []
        size = 0
        for name in names:
            batch.append(name)
            size += self.sizes[name]
            if size >= BYTES_AT_ONCE:
                yield from self._read(batch)
                batch, size = [], 0
        if batch:
            yield from self._read(batch)

    def publish(self, files: list[Path], gone: list[str], *, forget: bool) -> None:
        if files or gone:
            self._add_commit(files, gone)
        if self.tip.parent and (forget or self.tip.garbage > max(LEAST_GARBAGE, sum(self.sizes.values()))):
            try:
                self._start_afresh()
            except Refusal as refusal:
                if forget:
                    raise NotForgottenError(
                        "The remote's history still holds files from before an erase or a removal. Allow force pushes "
                        f"to its branch flowstate-sync, and the next sync drops them. {refusal.message}"
                    ) from refusal
        self._clear_up()

    def _make_clone(self) -> None:
        if self.git.attempt("rev-parse", "--git-dir") is None:
            private_files.remove_tree(self.git.folder)
            private_files.make_folder(self.git.folder)
            self.git.run("init", "--quiet", "--bare", "--template=")
        # One process syncs at a time, so a lock was left by one that was killed.
        for lock in (*self.git.folder.glob("*.lock"), *self.git.folder.glob("refs/heads/*.lock")):
            private_files.remove(lock)

    def _remote_commit(self) -> str:
        listed = self.git.run("ls-remote", "--", self.address, BRANCH, seconds=ANSWER_SECONDS)
        return next((line.split()[0] for line in listed.splitlines() if line.endswith(f"\t{BRANCH}")), "")

    def _load(self, commit: str) -> None:
        self.tip, self.blobs, self.sizes = Tip(), {}, {}
        if not commit:
            return
        self.tip = self._local_tip()
        if self.tip.commit != commit:
            refspec = f"+{BRANCH}:{BRANCH}"
            self.git.run("fetch", "--quiet", "--no-tags", "--", self.address, refspec, seconds=TRANSFER_SECONDS)
            self.tip = self._local_tip()
        for line in filter(None, self.git.run("ls-tree", "--long", "-z", self.tip.commit).split("\0")):
            facts, _, name = line.partition("\t")
            _, kind, blob, size = facts.split()
            if kind == "blob":
                if not size.isdigit():
                    raise Refusal("git_failed", f"{name} is missing from {self.git.folder}.", "Sync again.")
                self.blobs[name], self.sizes[name] = blob, int(size)
        self._clear_up()

    def _local_tip(self) -> Tip:
        told = self.git.run("for-each-ref", "--format=%(objectname)|%(parent)|%(tree)|%(subject)", BRANCH)
        if not told:
            return Tip()
        commit, parents, tree, subject = told.split("|", 3)
        ours = _SUBJECT.fullmatch(subject)
        start, garbage = (ours[1], int(ours[2])) if ours else (commit[:8], 0)
        return Tip(commit, parents.partition(" ")[0], tree, start, garbage)

    def _read(self, names: list[str]) -> Iterator[tuple[str, bytes | None]]:
        with self._doubting_the_clone():
            asked = "".join(f"{self.blobs[name]}\n" for name in names)
            answer = io.BytesIO(self.git.raw("cat-file", "--batch", given=asked))
        for name in names:
            is_missing = answer.readline().endswith(b"missing\n")
            yield name, None if is_missing else answer.read(self.sizes[name] + 1)[:-1]

    def _add_commit(self, files: list[Path], gone: list[str]) -> None:
        added = {file.name: file.stat().st_size for file in files}
        dropped = {*gone, *added} & self.sizes.keys()
        garbage = self.tip.garbage + sum(self.sizes[name] for name in dropped)
        garbage += BYTES_OF_A_COMMIT + BYTES_OF_AN_ENTRY * len(self.sizes)
        blobs = {name: blob for name, blob in self.blobs.items() if name not in dropped}
        with self._doubting_the_clone():
            if files:
                paths = "\n".join(map(str, files))
                written = self.git.run("hash-object", "-w", "--no-filters", "--stdin-paths", given=paths)
                blobs |= dict(zip(added, written.split(), strict=True))
            entries = "".join(f"100644 blob {blob}\t{name}\0" for name, blob in blobs.items())
            tree = self.git.run("mktree", "-z", given=entries)
        start = self.tip.start or secrets.token_hex(4)
        self._push(Tip("", self.tip.commit, tree, start, garbage), sum(added.values()))
        self.blobs, self.sizes = blobs, {name: added.get(name) or self.sizes.get(name, 0) for name in blobs}

    def _start_afresh(self) -> None:
        # A remote refuses a force push only once it has been sent. So the first is a tiny one, of the same files.
        self._push(self.tip._replace(garbage=self.tip.garbage + 1), 0)
        self._push(Tip(tree=self.tip.tree, start=secrets.token_hex(4)), sum(self.sizes.values()))

    def _push(self, tip: Tip, size: int) -> None:
        """Make the commit that `tip` describes, and put it in the place of the one that was last seen."""
        subject = f"FlowState sync {tip.start}, {tip.garbage} bytes of history"
        with self._doubting_the_clone():
            commit = self.git.run("commit-tree", "-m", subject, *(["-p", tip.parent] if tip.parent else []), tip.tree)
        if self.local_remote:
            git_objects.remove_stale_lock(self.local_remote, BRANCH)
        lease = f"--force-with-lease={BRANCH}:{self.tip.commit}"
        seconds = ANSWER_SECONDS + size / SLOWEST_BYTES_A_SECOND
        try:
            self.git.run("push", "--quiet", lease, "--", self.address, f"{commit}:{BRANCH}", seconds=seconds)
        except Refusal:
            if (found := self._remote_commit()) != commit:  # Otherwise only the answer was lost.
                self.git.attempt("prune", "--expire=now")
                if found != self.tip.commit:
                    raise OvertakenError from None
                raise
        self.git.run("update-ref", BRANCH, commit)
        self.tip = tip._replace(commit=commit)

    def _clear_up(self) -> None:
        """Delete what the branch held before it started afresh, on whichever computer that was."""
        marker = self.git.folder / "cleared-up"
        if private_files.read(marker) == self.tip.start:
            return
        self.git.run("reflog", "expire", "--expire=all", "--all")
        if self.local_remote and (former := git_objects.held(self.git) - git_objects.reachable(self.git)):
            with suppress(Refusal, OSError):  # It may be another user's, who lets this one push and no more.
                git_objects.delete(self.local_remote, BRANCH, former)
        # Ciphertext has no deltas to search for.
        self.git.run("repack", "-a", "-d", "-q", "-n", "--window=0", seconds=TRANSFER_SECONDS)
        self.git.run("prune", "--expire=now")
        private_files.write(marker, self.tip.start)

    @contextmanager
    def _doubting_the_clone(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            private_files.remove_tree(self.git.folder)
            raise Refusal("git_failed", refusal.message, "Check the disk. The next sync fetches anew.") from refusal
