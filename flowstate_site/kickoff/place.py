"""The folder that a kick-off command is about, and its project."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from flowstate_site.kickoff import state
from flowstate_site.lib import digests, home, private_files
from flowstate_site.lib.refusal import Refusal
from identity.actor import Actor
from memory.git import checkouts, moved_repositories
from memory.models import BulkJob, Project
from memory.work import ties


class Place(NamedTuple):
    folder: Path
    project: Project | None

    def tied_project(self) -> Project:
        if self.project is None:
            next_step = "Run `flowstate init`, or `flowstate projects bind NAME` for one that you have."
            raise Refusal("project_required", f"No project is tied to {self.folder}.", next_step)
        return self.project


def find(actor: Actor, *, even_if_closed: bool = False) -> Place:
    """Return the place that the working folder is in: the top of what is tied, or else of the repository."""
    if not (working := home.working_folder()):
        raise Refusal("bad_request", "The working folder has been deleted.", "Go to the project's folder.")
    tie = ties.locate_even_if_closed(working, actor=actor)
    if tie and not even_if_closed:
        BulkJob.check_open(tie.project_id)
    nearest, *_ = checkouts.ancestry(Path(working))
    if nearest.checkout:
        top = nearest.checkout.root / (tie.subfolder if tie else "")
    else:
        top = moved_repositories.current_path(tie) if tie else nearest.path
    inside = [folder for folder in (nearest.path, *nearest.path.parents) if folder.is_relative_to(top)]
    with_state = (folder for folder in inside if (folder / state.NAME).exists())
    return Place(next(with_state, top), tie.project if tie else None)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the folder's lock, or refuse: two runs at once would pay for each call twice."""
    lock = private_files.make_folder(home.data_folder() / "run") / f"kick-off-{digests.short_name(bytes(folder))}.lock"
    try:
        with FileLock(lock, timeout=0, mode=0o600):
            yield
    except Timeout as error:
        raise Refusal("bad_request", f"Another kick-off command is at work in {folder}.", "Let it finish.") from error
