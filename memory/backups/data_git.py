"""A git history of what can be read without FlowState: each project as Markdown, and its attached files.

The repository has a folder of its own, into which only those are put. So no mistake in a pattern can commit the
database or a key, and nothing that is pulled can land on them. Each computer writes under its own name only.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from django.utils.text import slugify

from flowstate_site.lib import github, private_files
from flowstate_site.lib.db.engine import is_postgres
from flowstate_site.lib.git import TRANSFER_SECONDS, Git, without_password
from flowstate_site.lib.refusal import Refusal
from identity.actor import this_machine
from memory.db import backup_files, copies

BRANCH = "main"
README = "README.md"
ABOUT = "# A FlowState memory\n\n`export/` has each project as Markdown, and `projects/` its attached files.\n"

_ALLOWED = re.compile(r"README\.md|export/[\w-]+/[\w-]+\.md|projects/[\w-]+/[\w-]+/\d+-[\w.-]+")
_THEIRS = f"refs/remotes/origin/{BRANCH}"


class Commit(NamedTuple):
    full_hash: str
    date: str
    author: str
    message: str


def folder() -> Path:
    """Return the repository's folder. It lies among the backups, since it keeps what is erased later."""
    return copies.folder() / "data-git"


def exists() -> bool:
    return (folder() / ".git" / "flowstate-computer").is_file()


def has_commits() -> bool:
    return exists() and any((folder() / ".git" / name).exists() for name in (f"refs/heads/{BRANCH}", "packed-refs"))


def remote() -> str:
    return (_git().attempt("config", "remote.origin.url") or "") if exists() else ""


def history(limit: int) -> list[Commit]:
    if not has_commits():
        return []
    listed = _git().run("log", f"-{limit}", "--no-show-signature", "-z", "--format=%H%n%cI%n%an%n%s")
    return [Commit(*f"{entry}\n".split("\n")[:4]) for entry in listed.split("\0") if entry]


def init() -> None:
    if not exists():
        private_files.make_folder(folder())
        _git().run("init", "--quiet", "--template=", f"--initial-branch={BRANCH}")
        _git().run("config", "core.autocrlf", "false")
        _git().run("config", "core.symlinks", "false")
        private_files.write(folder() / ".git" / "info" / "attributes", "* -text -filter -ident\n")
        # The name is written last, as the sign that the repository is complete. Computers may share a host name.
        name = f"{slugify(this_machine())[:30] or 'computer'}-{os.urandom(3).hex()}"
        private_files.write(folder() / ".git" / "flowstate-computer", name)


def computer() -> str:
    return private_files.read(folder() / ".git" / "flowstate-computer")


def check_remote(address: str, *, unchecked: bool) -> None:
    if address.startswith("-") or not address.isprintable() or not address.strip() or "::" in address:
        raise Refusal("bad_request", "That is no address of a repository.", "Give one that `git clone` takes.")
    if address.lower().startswith("http") and without_password(address) != address:
        raise Refusal("secret_detected", "That address holds a login.", "Leave it out, and sign in with git or gh.")
    if github.repository_name(address):
        github.check_private(address, Git(private_files.make_folder(copies.folder())))
    elif "github.com" in address.lower():
        raise Refusal("bad_request", "FlowState cannot check that address.", "Write https://github.com/OWNER/NAME.")
    elif not unchecked:
        message = "Only a repository at GitHub can be checked to be private, and what is pushed is not encrypted."
        raise Refusal("not_private", message, "If you are sure that this one is private, add --unchecked.")


def set_remote(address: str) -> None:
    """Set an address that has passed `check_remote`."""
    init()
    _git().attempt("remote", "remove", "origin")
    _git().run("remote", "add", "--", "origin", address)
    _git().run("config", "flowstate.confirmed", address)


def commit(message: str) -> bool:
    """Commit the exported files, and nothing else in the folder. Return False if nothing has changed."""
    git = _git()
    private_files.write(folder() / README, ABOUT)
    git.run("read-tree", "HEAD" if has_commits() else "--empty")
    changed = git.run("ls-files", "-z", "--others", "--modified", "--deleted").split("\0")
    allowed = [name for name in changed if _ALLOWED.fullmatch(name) and not (folder() / name).is_symlink()]
    git.run("update-index", "--add", "--remove", "-z", "--stdin", given="".join(f"{name}\0" for name in allowed))
    if git.attempt("diff", "--cached", "--quiet") is not None:
        return False
    git.run("commit", "--quiet", "--file=-", given=message)
    return True


def pull() -> bool:
    """Merge the remote's commits. Return False if it has nothing new."""
    git = _git()
    address = _checked_remote()
    if not git.run("ls-remote", "--", address, f"refs/heads/{BRANCH}"):
        git.attempt("update-ref", "-d", _THEIRS)
        return False
    git.run("fetch", "--quiet", "--no-tags", "--", address, f"+refs/heads/{BRANCH}:{_THEIRS}", seconds=TRANSFER_SECONDS)
    if has_commits() and git.attempt("merge-base", "--is-ancestor", _THEIRS, "HEAD") is not None:
        return False
    _check_allowed(_THEIRS, "The remote", "Use a repository that holds nothing else.")
    # A pull changes no record, but the owner may import from it next. A team's database is too large for this.
    if not is_postgres():
        backup_files.safety_copy("before-data-git")
    try:
        flags = ["--quiet", "--no-edit", "--no-verify-signatures", "--ff", "--allow-unrelated-histories", "-Xours"]
        git.run("merge", *flags, _THEIRS)
    except Refusal:
        git.attempt("merge", "--abort")
        raise
    return True


def push() -> None:
    address = _checked_remote()
    _check_allowed("HEAD", "The history here", f"Take that commit out, or delete {folder()} to start anew.")
    _git().run("push", "--quiet", "--", address, f"HEAD:refs/heads/{BRANCH}", seconds=TRANSFER_SECONDS)


def _checked_remote() -> str:
    address = remote()
    check_remote(address, unchecked=_git().attempt("config", "flowstate.confirmed") == address)
    return address


def _check_allowed(tip: str, whose: str, next_step: str) -> None:
    """Refuse any other file in any commit, since a push or a pull takes them all along."""
    listed = _git().run("log", "--format=", "--raw", "-z", "-m", "--root", "--no-renames", "--no-show-signature", tip)
    fields = listed.split("\0")
    for change, name in zip(fields[::2], fields[1::2], strict=False):
        if change.split()[1] not in ("100644", "100755", "000000") or not _ALLOWED.fullmatch(name):
            message = f"{whose} has {name[:100]}, which data-git does not carry. Nothing was pushed or pulled."
            raise Refusal("bad_request", message, next_step)


def _git() -> Git:
    return Git(folder())
