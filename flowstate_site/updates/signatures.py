"""Whether a release's tag is signed by a key that the installed copy lists.

This calls ssh-keygen itself, because `git verify-tag` would also accept any PGP key in the user's keyring.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from flowstate_site.lib import private_files
from flowstate_site.lib.refusal import Refusal
from flowstate_site.updates import installation
from flowstate_site.updates.installation import git

SIGNERS = Path(__file__).with_name("release_signers")
BY_HAND = "Nothing was changed. docs/updating.md says how to update by hand."

_BEGIN = b"-----BEGIN SSH SIGNATURE-----"


def check_can_verify() -> None:
    if all(line.strip()[:1] in ("", "#") for line in private_files.read(SIGNERS).splitlines()):
        raise Refusal("update_refused", "This copy lists no release key, so it can trust no release.", BY_HAND)
    if not shutil.which("ssh-keygen"):
        raise Refusal("update_refused", "A release's signature is checked with ssh-keygen, which is missing.", BY_HAND)


def verify(tag_object: str, version: str) -> tuple[str, str]:
    """Return the commit that the tag names, and who has signed it."""
    is_annotated = git.run("cat-file", "-t", tag_object) == "tag"
    signed, begin, rest = (git.raw("cat-file", "tag", tag_object) if is_annotated else b"").rpartition(b"\n" + _BEGIN)
    if not begin:
        raise _untrusted(version, "it is not signed with an SSH key")
    with tempfile.TemporaryDirectory() as folder:
        (signature := Path(folder, "signature")).write_bytes(_BEGIN + rest)
        signer = (_keygen("find-principals", "-s", signature) or "").partition("\n")[0].strip()
        if not signer:
            raise _untrusted(version, "it is signed by a key that this copy does not list")
        if _keygen("verify", "-n", "git", "-I", signer, "-s", signature, given=signed + b"\n") is None:
            raise _untrusted(version, "its signature does not fit it")
    # Check the signed name and version, or an old release with a good signature could be served under a new name.
    commit, kind, name = (line.partition(" ")[2] for line in signed.decode(errors="replace").split("\n")[:3])
    inside = installation.version_in(git.attempt("show", f"{commit}:flowstate_site/__init__.py") or "")
    if (kind, name, inside) != ("commit", f"v{version}", version):
        raise _untrusted(version, "what was signed is another version")
    return commit, signer


def _keygen(action: str, *arguments: str | Path, given: bytes = b"") -> str | None:
    done = subprocess.run(["ssh-keygen", "-Y", action, "-f", SIGNERS, *arguments], input=given, capture_output=True)
    return None if done.returncode else done.stdout.decode(errors="replace")


def _untrusted(version: str, why: str) -> Refusal:
    return Refusal("update_refused", f"v{version} is not trusted: {why}.", "Nothing was changed. Tell its maintainers.")
