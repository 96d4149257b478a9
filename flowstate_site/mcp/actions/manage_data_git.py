from typing import Annotated

from flowstate_site.lib.refusal import Refusal
from flowstate_site.mcp.arguments import Arg
from flowstate_site.mcp.calls import Call, Reply
from flowstate_site.mcp.registry import Effect, Profile, Tool
from flowstate_site.mcp.wording import answers
from memory.backups import data_git
from memory.export import readable_copy
from memory.text.limits import one_line

MOST_COMMITS = 40

manage_data_git = Tool(
    "manage_data_git",
    "Git history of the memory",
    "A git history of the memory's Markdown exports and attached files. It is not the project's own repository.",
    Profile.FULL,
)


@manage_data_git.action("status", effect=Effect.READ)
def status(call: Call) -> Reply:
    """Show the repository's state, and how many changes are not yet committed."""
    _check_is_here(call)
    return Reply(readable_copy.status())


@manage_data_git.action("history", effect=Effect.READ)
def history(call: Call, limit: Annotated[int, Arg(ceiling=MOST_COMMITS)] = 20) -> Reply:
    """List the newest commits."""
    _check_is_here(call)
    rows: list[answers.Row] = [
        {"hash": commit.full_hash[:7], "full_hash": commit.full_hash, "date": commit.date}
        | {"message": one_line(commit.message, 60), "author": one_line(commit.author, 20)}
        for commit in data_git.history(limit)
    ]
    return Reply({"items": rows, "total": len(rows)})


@manage_data_git.action("init", effect=Effect.ADDITIVE, repeatable=True)
def init(call: Call) -> Reply:
    """Create an empty repository on this computer."""
    _check_is_here(call)
    data_git.init()
    return Reply(readable_copy.status())


@manage_data_git.action("set_remote", effect=Effect.ADDITIVE)
def set_remote(call: Call, remote_url: str = "") -> Reply:
    """Refused: only the user sets where the memory is sent."""
    raise _user_only("remote URL")


@manage_data_git.action("clone", effect=Effect.ADDITIVE)
def clone(call: Call, remote_url: str = "", local_path: str = "") -> Reply:
    """Refused: only the user fetches a memory from elsewhere."""
    raise _user_only("clone URL")


@manage_data_git.action("sync", effect=Effect.DESTRUCTIVE)
def sync(call: Call, commit_message: str = "") -> Reply:
    """Refused: only the user sends the memory to the remote."""
    raise _user_only("sync")


def _check_is_here(call: Call) -> None:
    call.actor.check_has_owners_credential("use data-git")
    if not call.actor.on_this_computer:
        message = "Only an app on FlowState's own computer can use data-git."
        raise Refusal("not_allowed_remotely", message, "Tell the user.")


def _user_only(command: str) -> Refusal:
    message = "Only the user decides where their memory is sent, or fetched from. Nothing was changed."
    return Refusal("user_only", message, f"They can run `flowstate data-git {command}` in a terminal.")
