from tests.manual import atlas
from tests.support import git
from tests.support.learning import commit_files

DECISION = "# 1. Use Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\nWe keep orders and jobs in one database.\n"


def prepare(desk):
    atlas.empty_project(desk)
    files = {"docs/adr/0001-use-postgres.md": DECISION, "AGENTS.md": "- Store prices in cents, never as floats\n"}
    commit_files(desk.folder, "wip", files)
    git.commit_as(desk.folder, "Raise the payment timeout to 30 seconds\n\nSome banks take 20 seconds to answer.")
