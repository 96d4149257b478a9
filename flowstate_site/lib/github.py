"""GitHub's addresses and its public API. No request carries a login."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from django.conf import settings

from flowstate_site.lib import http_client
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
    headers: Mapping[str, str]


def repository_name(address: str) -> str:
    """Return OWNER/NAME, or "" if the address is not at GitHub."""
    found = _ADDRESS.fullmatch(address)
    return found[1] if found else ""


def address_of(repository: str) -> str:
    """Return the address to clone, given OWNER/NAME or any address that git takes."""
    repository = repository.strip()
    name = repository_name(repository) or repository_name(
        f"https://github.com/{repository.removeprefix('github.com/')}"
    )
    if not name:
        raise Refusal("bad_request", "That names no repository at GitHub.", "Write it as OWNER/NAME.")
    if repository.startswith(("git@", "ssh:")):
        return f"git@github.com:{name}.git"
    return f"https://github.com/{name}.git"


def get(path: str, etag: str = "") -> Answer:
    headers = {"Accept": "application/vnd.github+json"}
    if etag:
        headers["If-None-Match"] = etag
    try:
        reply = http_client.get_public(
            settings.GITHUB_API + path, headers=headers, seconds=SECONDS, most_bytes=MOST_BYTES
        )
        body = json.loads(reply.body) if reply.status in (200, 404) else {}
    except (http_client.RequestError, ValueError, RecursionError) as error:
        cause = error if isinstance(error, http_client.RequestError) else "its answer is not what its API gives"
        raise Refusal("github_unavailable", f"Could not ask GitHub: {cause}.", "Check the network.") from error
    return Answer(reply.status, body if isinstance(body, dict) else {}, reply.headers)


def refusal_for(answer: Answer) -> Refusal:
    message = f"GitHub answered {answer.status}."
    if answer.status in (403, 429):
        message = "GitHub limits the requests from this address for now."
    return Refusal("github_unavailable", message, "Try again in an hour.")


def check_private(address: str, git: Git) -> None:
    """Refuse unless the repository is private: GitHub tells a stranger that it does not exist, yet git can see it."""
    name = repository_name(address)
    _check_not_rewritten(address, git)
    answer = get(f"/repos/{name}")
    if answer.status == 200:
        message = f"{name} is public, so nothing was sent to it."
        raise Refusal("not_private", message, "Make it private at GitHub, or choose another.")
    if answer.status != 404 or answer.body.get("message") != "Not Found":
        refusal = refusal_for(answer)
        raise Refusal(refusal.code, f"{refusal.message} So it is not known that {name} is private.", refusal.next_step)
    try:
        git.run("ls-remote", "--", address, "HEAD")
    except Refusal as refusal:
        next_step = "Create it at GitHub as a private one, and sign in with `gh auth login` or git's own login."
        raise Refusal(refusal.code, f"{name} cannot be reached. {refusal.message}", next_step) from refusal


def _check_not_rewritten(address: str, git: Git) -> None:
    """Refuse if the user's git is set to send the address elsewhere. The same repository by SSH is fine."""
    targets = []
    for rule in (git.attempt("config", "--get-regexp", r"^url\..*\.pushinsteadof$") or "").splitlines():
        new_prefix, _, old_prefix = rule.removeprefix("url.").rpartition(".pushinsteadof ")
        if address.startswith(old_prefix):
            targets.append(new_prefix + address.removeprefix(old_prefix))
    fetch_url = git.run("ls-remote", "--get-url", "--", address)
    if repository_name(fetch_url):
        targets.append(fetch_url)
    for target in targets:
        if not target.lower().removesuffix(".git").endswith(repository_name(address).lower()):
            message = (
                f"Your git configuration sends {repository_name(address)} to another repository, which was not checked."
            )
            raise Refusal("not_private", message, "Name that one, or take the rule out.")
