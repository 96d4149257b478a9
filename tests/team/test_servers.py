"""Several servers on one database, behind the manual's nginx."""

import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import apps, teams
from tests.support.computer import PATIENCE, eventually, kill
from tests.support.postgres import sql
from tests.support.teams import Team

pytestmark = pytest.mark.slow

CLIENTS, ROUNDS = 30, 4
PASSPHRASE = "seven tall lighthouses"


def shell(team, code):
    return team.machines[0].run("shell", "--no-imports", "-c", code).stdout


def sign_in(team):
    shell(team, f"from identity import passphrase; passphrase.change({PASSPHRASE!r}, {PASSPHRASE!r})")
    door = team.http.get(f"{team.url}/admin/", follow_redirects=True)
    assert (door.status_code, team.http.get(f"{team.url}/projects/").status_code) == (403, 404)
    form = {"passphrase": PASSPHRASE, "csrfmiddlewaretoken": re.search(r'token" value="(\w+)', door.text)[1]}
    team.http.post(
        f"{team.url}/review/tunnel/sign-in", data=form, headers={"Origin": team.url}, follow_redirects=True
    ).raise_for_status()


def test_thirty_clients_race_while_a_server_is_killed_and_each_race_has_one_winner(postgres, tmp_path, opened):
    team = Team(tmp_path, url := postgres.new_database(), opened, FLOWSTATE_CALL_TIMEOUT=str(PATIENCE))
    make = "from identity import command_line, keys\n"
    make += "for n in range(%d): print(keys.add('app_key', f'k{n}', actor=command_line.actor('t'))[1])"
    host, *agents = (team.agent(key, f"app {n}") for n, key in enumerate(shell(team, make % (CLIENTS + 1)).split()))
    projects = [name for name in ("Atlas", "Borealis") if host.create_project(name)]
    start, cut = threading.Barrier(CLIENTS, timeout=PATIENCE), threading.Event()

    def prepared(n):
        project = projects[n % 2]
        edited = host.memory("update", f"learning {host.log('learning', f'Fact {n}', project)}", project, details="New")
        return (
            project,
            host.log("todo", f"Todo {n}", project),
            edited["receipt"]["change"],
            host.suggest("change", f"Held {n}", project),
        )

    def race(place):
        agent, seen = agents[place], []
        for n, (project, todo, change, item) in enumerate(rounds):
            start.wait()
            claim = agent.todos("claim", todo, project)
            number = agent.call("log_work", project=projects[place % 2], kind="decision", summary=f"d{n}x{place}")
            if n == ROUNDS // 2 and not cut.is_set():  # The others are in the middle of their calls.
                cut.set()
                kill(team.served[1].process.pid)
            undo = agent.history("undo", project=project, edit_id=change)
            seen.append((claim, number, undo, agent.review("approve", item, project)))
        return seen

    rounds = [prepared(n) for n in range(ROUNDS)]
    with ThreadPoolExecutor(CLIENTS) as pool:
        everyone = list(pool.map(race, range(CLIENTS)))

    assert sum(agent.retries for agent in agents) > 0
    for n, replies in enumerate(zip(*everyone, strict=True)):
        claims, numbers, undos, approvals = (Counter(each.code for each in kind) for kind in zip(*replies, strict=True))
        assert (claims, numbers) == ({None: 1, "claimed_by_other": CLIENTS - 1}, {None: CLIENTS})
        assert approvals == {None: 1, "already_decided": CLIENTS - 1}
        # The winner of an undo whose answer died with the server is told, like the others, that it has been done.
        lost_answer = [{"nothing_to_undo": CLIENTS}] * (n == ROUNDS // 2)
        assert undos in [{None: 1, "nothing_to_undo": CLIENTS - 1}, *lost_answer]
    told = {
        f"d{n}x{place}": seen[n][1]["receipt"]["saved"][0] for place, seen in enumerate(everyone) for n in range(ROUNDS)
    }
    stored = sql(url, "SELECT summary, 'decision #' || number FROM memory_record WHERE kind = 'decision'")
    assert (sorted(stored), len({*told.values()})) == (sorted(told.items()), CLIENTS * ROUNDS)
    once_each = ["memory_claim", "memory_change WHERE event = 'undo'", "memory_record WHERE kind = 'change'"]
    assert [sql(url, f"SELECT count(*) FROM {rows}") for rows in once_each] == [[(ROUNDS,)]] * 3
    assert sql(url, "SELECT count(*) FROM memory_search") == sql(url, "SELECT count(*) FROM memory_record")


def test_servers_share_rate_limits_and_the_owners_sign_in_and_respect_each_others_windows(url, tmp_path, opened):
    team = Team(tmp_path, url, opened, "--team-pages", servers=2, FLOWSTATE_RATE_LIMIT="20", FLOWSTATE_JOBS="off")
    local = team.machines[0].window()
    local.create_project("Atlas")
    local.todos("claim", local.log("todo", "Ship"))
    key = team.key("design-laptop")
    first, second = (team.agent(key, server=number) for number in (0, 1))

    assert (second.todos("claim", 1).code, second.todos("next").data.get("items", [])) == ("claimed_by_other", [])
    local.close()
    eventually(lambda: not sql(url, "SELECT FROM memory_claim"), "the claim to be freed")
    assert (second.todos("claim", 1).code, first.todos("release", 1).code) == (None, None)
    statuses = [agent.post("search").status_code for agent in (first, second) * 9]
    assert statuses == [200] * 16 + [429] * 2

    assert team.http.get(f"{team.url}/authorize?client_id=a%00b&response_type=code").status_code == 400
    sign_in(team)
    for port in team.ports:
        sent = {
            "Host": team.url.removeprefix("https://"),
            "Cookie": f"__Host-flowstate={team.http.cookies['__Host-flowstate']}",
        }
        for path, words in [("who/", "design-laptop"), ("admin/", "Every table"), ("projects/", "Atlas")]:
            assert words in team.http.get(f"http://127.0.0.1:{port}/{path}", headers=sent).text


def test_the_pages_say_that_the_database_is_away_and_not_where_it_is(postgres, url, tmp_path, opened):
    team = Team(tmp_path, url, opened, "--team-pages", servers=1)
    sign_in(team)

    postgres.stop()
    try:
        pages = [team.http.get(team.url + path, follow_redirects=True) for path in ("/", "/who/", "/review/tunnel/")]
        form = {"summary": "<b>Typed</b> meanwhile", "csrfmiddlewaretoken": "stale"}
        sent = [team.http.post(team.url + path, data=form) for path in ("/projects/", "/review/tunnel/sign-out")]
        style = team.http.get(f"{team.url}/static/flowstate.css")
    finally:
        postgres.start()

    for page in pages + sent:
        assert (page.status_code, "database is not answering" in page.text) == (503, True), page.url
        assert str(postgres.port) not in page.text
    assert all("&lt;b&gt;Typed&lt;/b&gt; meanwhile" in page.text for page in sent)
    assert (style.status_code, team.http.get(f"{team.url}/who/").status_code) == (200, 200)


def test_the_claims_of_a_killed_servers_sessions_are_freed_by_the_others(postgres, url, tmp_path, opened):
    team = Team(tmp_path, url, opened, servers=2)
    key, direct = team.key("one"), f"http://127.0.0.1:{team.ports[0]}/mcp"
    transport = apps.over_http(direct, key, {"Host": team.url.removeprefix("https://")})
    holder, other = team.machines[0].connect(transport, "cursor", apps.HANDSHAKE), team.agent(team.key("two"), server=1)
    holder.create_project("Atlas")
    holder.todos("claim", holder.log("todo", "Ship"))
    settled = "SELECT now() - pg_postmaster_start_time() > interval '1 minute'"
    eventually(lambda: postgres.sql(settled) == [(True,)], "the time after a restart to pass")
    assert other.todos("claim", 1).code == "claimed_by_other"

    kill(team.served[0].process.pid)

    eventually(lambda: not other.todos("claim", 1).is_error, "the claim to be freed")


def test_each_job_runs_once_among_the_servers_and_qcluster_can_take_them_over(url, tmp_path, opened):
    def runs():
        return sql(url, "SELECT success FROM django_q_task WHERE \"group\" = 'prune-activity'")

    def notes(job):
        return list(tmp_path.rglob(f"logs/jobs/{job}.json"))

    nightly = {"FLOWSTATE_BACKUP_TIME": "00:00", "FLOWSTATE_REAP_SECONDS": "0.2"}
    machines = [teams.machine(tmp_path / str(n), url, opened, **nightly) for n in range(3)]
    served = [each.serve() for each in machines]
    eventually(lambda: len(notes("prune-copies-begun")) == 3, "a whole round on each server")
    eventually(lambda: list(tmp_path.rglob("*.tar")), "a backup")
    for each in served:
        each.process.terminate()
        each.process.wait(PATIENCE)
    assert len(notes("prune-activity")) == 1
    assert len(list(tmp_path.rglob("*.tar"))) == 1

    notes("prune-activity")[0].unlink()
    sql(url, "TRUNCATE django_q_schedule")
    machines[0].serve(FLOWSTATE_JOBS="off")
    eventually(lambda: sql(url, "SELECT FROM django_q_schedule"), "a round")
    assert notes("prune-activity") == []
    worker = machines[1].start("qcluster")
    try:
        assert eventually(runs, "the worker to do the job") == [(True,)]
    finally:
        worker.terminate()
        worker.wait(PATIENCE)
