import time

import pytest

from flowstate_site.mcp import call_log
from flowstate_site.service import hook_answers, hook_recall
from memory.models import Delivery, Showing
from tests.pages.conftest import me, visitor  # noqa: F401
from tests.support.hooks import log_one_for_each_hook

USAGE = "/projects/1/usage/"


class Hooks:
    """What the service answers to the hook, for a new chat each time."""

    def __init__(self, folder):
        self.folder = folder

    def ask(self, app="claude-code", seconds=60, **occasion):
        return hook_recall.recall(app, [str(self.folder)], time.time() + seconds, **occasion).text

    def brief(self):
        return hook_answers.brief("claude-code", [str(self.folder)]).text

    def reads(self, *files):
        return self.ask(files=[str(self.folder / file) for file in files])


@pytest.fixture
def hooks(claude, tmp_path):
    """Atlas is tied to a folder, and has decision #1, learning #1 and problem #1, one for each hook."""
    (folder := tmp_path.resolve() / "atlas").mkdir()
    claude.ok("manage_projects", action="update", project="Atlas", folder=str(folder))
    log_one_for_each_hook(claude, "Atlas")
    return Hooks(folder)


def flush():
    call_log.flush().result()


def shown(**filters):
    """How often each record was shown, by its reference and the reason."""
    flush()
    return {(row.record.reference, row.reason): row.times for row in Showing.objects.filter(**filters)}


def delivered(**filters):
    flush()
    return list(Delivery.objects.filter(**filters).order_by("pk").values_list("reason", "times", "size"))
