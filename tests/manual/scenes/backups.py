from contextlib import closing

from tests.support.github import GitHub


def prepare(desk):
    desk.configure(backups=False)  # A service would add a backup of its own to the list, sooner or later.
    desk.run("flowstate projects create Atlas")
    desk.run("flowstate log learning 'The client is about to be sold' --project Atlas")
    desk.run("flowstate backup")
    (backup,) = desk.computer.folder.glob("backups/*.sqlite3")
    backup.rename(backup.with_name("20260504-090000-000000-nightly.sqlite3"))

    hub = desk.computer.opened.enter_context(closing(GitHub(desk.programs / "github")))
    hub.create("you/memory")
    for home in (desk, desk.other()):
        hub.sign_in(home.path)
        home.computer.environment["FLOWSTATE_GITHUB_API"] = hub.api


def make_a_mess(desk):
    desk.computer.run("log", "decision", "Rewrite it all in Perl", "--project", "Atlas")


def delete_a_record(desk):
    desk.computer.as_owner(
        "from memory.models import Record; from review import intake\n"
        "record = Record.objects.get(); intake.delete_now(record, project=record.project, actor=me)"
    )
