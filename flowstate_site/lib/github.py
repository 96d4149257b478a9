"""What GitHub tells anyone. No request carries a login."""

import http.client
import json
import re
import urllib.error
import urllib.request
from email.message import Message
from typing import Any, NamedTuple

from django.conf import settings

from flowstate_site.lib.git import Git
from flowstate_site.lib.refusal import Refusal

SECONDS = 20
MOST_BYTES = 2_000_000

_NAME = r"([A-Za-z0-9][\w-]{0,38}/(?!\.\.?(?:\.git)?/?$)[\w.-]{1,100}?)(?:\.git)?/?"
_ADDRESS = re.compile(
    rf"(?:https://(?:[^/@\s]+@)?(?:www\.)?github\.com/|(?:ssh://)?git@github\.com[:/]){_NAME}", re.I | re.A
)


class Answer(NamedTuple):
    status: int
    body: dict[str, Any]
    headers: Message


def name_in(address: str) -> str:
    """OWNER/NAME, or nothing if it is not an address at GitHub."""
    found = _ADDRESS.fullmatch(address)
    return found[1] if found else ""


def address_of(repository: str) -> str:
    """For OWNER/NAME, or an address that git takes."""
    repository = repository.strip()
    if name := name_in(repository) or name_in(f"https://github.com/{repository.removeprefix('github.com/')}"):
        return (
            f"git@github.com:{name}.git"
            if repository.startswith(("git@", "ssh:"))
            else f"https://github.com/{name}.git"
        )
    raise Refusal("bad_request", "That names no repository at GitHub.", "Write it as OWNER/NAME.")


def get(path: str, etag: str = "") -> Answer:
    headers = {"Accept": "application/vnd.github+json", "User-Agent": "FlowState"}
    request = urllib.request.Request(
        settings.GITHUB_API + path, headers=headers | ({"If-None-Match": etag} if etag else {})
    )
    try:
        try:
            reply = urllib.request.urlopen(request, timeout=SECONDS)
        except urllib.error.HTTPError as refused:
            reply = refused
        with reply:
            body = json.loads(reply.read(MOST_BYTES)) if reply.status in (200, 404) else {}
    except (OSError, ValueError, RecursionError, http.client.HTTPException) as error:
        cause = (
            "its answer is not what its API gives" if isinstance(error, ValueError) else getattr(error, "reason", error)
        )
        raise Refusal("github_unavailable", f"Could not ask GitHub: {cause}.", "Check the network.") from error
    return Answer(reply.status, body if isinstance(body, dict) else {}, reply.headers)


def unexpected(answer: Answer) -> Refusal:
    why = (
        "limits the requests from this address for now" if answer.status in (403, 429) else f"answered {answer.status}"
    )
    return Refusal("github_unavailable", f"GitHub {why}.", "Try again in an hour.")


def check_private(address: str, git: Git) -> None:
    """GitHub denies to a stranger that a private repository exists. So it is one if the user's git can see it too."""
    name = name_in(address)
    _check_not_rewritten(address, git)
    answer = get(f"/repos/{name}")
    if answer.status == 200:
        message = f"{name} is public, so nothing was sent to it."
        raise Refusal("not_private", message, "Make it private at GitHub, or choose another.")
    if answer.status != 404 or answer.body.get("message") != "Not Found":
        refusal = unexpected(answer)
        raise Refusal(refusal.code, f"{refusal.message} So it is not known that {name} is private.", refusal.next_step)
    try:
        git.run("ls-remote", "--", address, "HEAD")
    except Refusal as refusal:
        next_step = "Create it at GitHub as a private one, and sign in with `gh auth login` or git's own login."
        raise Refusal(refusal.code, f"{name} cannot be reached. {refusal.message}", next_step) from refusal


def _check_not_rewritten(address: str, git: Git) -> None:
    """The user's git may be set to send it elsewhere. To the same repository by SSH is fine."""
    rules = (git.attempt("config", "--get-regexp", r"^url\..*\.pushinsteadof$") or "").splitlines()
    pairs = (rule.removeprefix("url.").rpartition(".pushinsteadof ")[::2] for rule in rules)
    pushed_to = [new + address.removeprefix(old) for new, old in pairs if address.startswith(old)]
    fetched_from = git.run("ls-remote", "--get-url", "--", address)
    for other in [*pushed_to, *[fetched_from] * bool(name_in(fetched_from))]:
        if not other.lower().removesuffix(".git").endswith(name_in(address).lower()):
            message = f"Your git configuration sends {name_in(address)} to another repository, which was not checked."
            raise Refusal("not_private", message, "Name that one, or take the rule out.")
