"""A branch of a git remote. Nothing is ever merged there: a push that another has overtaken is simply made anew."""

from pathlib import Path

from flowstate_site.lib import private_files
from flowstate_site.lib.git import TRANSFER_SECONDS, Git
from flowstate_site.lib.refusal import Refusal
from relay.sync.carriers.base import OvertakenError

BRANCH = "refs/heads/flowstate-sync"


class GitCarrier:
    def __init__(self, address: str, workspace: Path) -> None:
        self.address = address
        self.git = Git(workspace / "git")
        self.tip = ""
        self.blobs: dict[str, str] = {}

    def prepare(self) -> None:
        pass

    def look(self) -> dict[str, int]:
        if not (self.git.folder / "config").exists():
            private_files.make_folder(self.git.folder)
            self.git.run("init", "--quiet", "--bare", "--template=")
        self.tip, self.blobs = self._remote_tip(), {}
        if not self.tip:
            return {}
        if self.git.attempt("rev-parse", "--verify", BRANCH) != self.tip:
            self.git.run("fetch", "--quiet", "--", self.address, f"+{BRANCH}:{BRANCH}", seconds=TRANSFER_SECONDS)
            self.tip = self.git.run("rev-parse", BRANCH)
        sizes = {}
        for line in self.git.run("ls-tree", "--long", self.tip).splitlines():
            facts, name = line.split("\t")
            _, kind, blob, size = facts.split()
            if kind == "blob":
                self.blobs[name], sizes[name] = blob, int(size)
        return sizes

    def read(self, name: str) -> bytes | None:
        return self.git.raw("cat-file", "blob", self.blobs[name])

    def publish(self, files: list[Path], gone: list[str], *, forget: bool) -> None:
        written = self.git.run("hash-object", "-w", "--no-filters", "--stdin-paths", given="\n".join(map(str, files)))
        blobs = self.blobs | dict(zip((file.name for file in files), written.split(), strict=True))
        entries = "".join(f"100644 blob {blob}\t{name}\n" for name, blob in blobs.items() if name not in gone)
        parent = ["-p", self.tip] if self.tip and not forget else []
        commit = self.git.run("commit-tree", "-m", "FlowState sync", *parent, self.git.run("mktree", given=entries))
        lease = f"--force-with-lease={BRANCH}:{self.tip}"
        try:
            self.git.run("push", "--quiet", lease, "--", self.address, f"{commit}:{BRANCH}", seconds=TRANSFER_SECONDS)
        except Refusal:
            if self._remote_tip() != self.tip:
                raise OvertakenError from None
            raise
        self.git.run("update-ref", BRANCH, commit)

    def _remote_tip(self) -> str:
        listed = (line.split() for line in self.git.run("ls-remote", "--", self.address, BRANCH).splitlines())
        return next((commit for commit, name in listed if name == BRANCH), "")
