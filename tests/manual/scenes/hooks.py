from datetime import UTC, datetime, timedelta

from tests.manual import atlas
from tests.support import git


def prepare(desk):
    atlas.project(desk)
    desk.run("flowstate projects unbind Atlas")


def commit_with_the_reminder_on(desk):
    desk.configure(remind=True)
    later = datetime.now(UTC) + timedelta(seconds=2)  # Git's times are whole seconds.
    git.commit(desk.folder, times=2, GIT_COMMITTER_DATE=later.isoformat(timespec="seconds"))
