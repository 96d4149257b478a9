from tests.manual import atlas
from tests.support import git
from tests.support.computer import eventually


def prepare(desk):
    atlas.project(desk)


def delete_a_file(desk):
    git.git(desk.folder, "rm", "src/db.py")
    git.git(desk.folder, "commit", "--message", "Use the framework's connections")
    eventually(lambda: "Code |" in desk.computer.run("brief", "Atlas").stdout, "the service to look at the code")


def change_the_currency(desk):
    desk.computer.as_owner(
        "from datetime import UTC, datetime; from memory import journal; from memory.work import records\n"
        "atlas = projects.find('Atlas', actor=me)\n"
        "with journal.change(me, project=atlas, happened_at=datetime(2026, 1, 10, tzinfo=UTC)) as change:\n"
        "    records.write(change, atlas, records.Draft(kind='decision', summary='Charge in dollars'), actor=me)"
    )
    desk.run("flowstate log decision --project Atlas --replaces 2 Charge in euros")
