from contextlib import closing

from tests.manual import atlas
from tests.support import file_keyring
from tests.support.postgres import Postgres
from tests.support.teams import Team


def prepare(desk):
    desk.run("flowstate projects create Atlas")
    for todo in ("Retry failed payments", "Write the release notes"):
        desk.run(f"flowstate log todo '{todo}' --project Atlas")
    postgres = desk.computer.opened.enter_context(closing(Postgres(fsync="off")))
    desk.computer.environment["URL"] = postgres.new_database()


def start_the_server(desk):
    url = desk.computer.environment["URL"]
    desk.computer.environment["FLOWSTATE_DATABASE_URL"] = url
    team = Team(desk.programs, url, desk.computer.opened, servers=1)
    laptop = desk.other()
    atlas.install_apps(laptop)
    trust = {"SERVER": team.url, "FLOWSTATE_SERVER_CA_FILE": str(team.tls[0])}
    laptop.computer.environment |= file_keyring.VARIABLES | trust
