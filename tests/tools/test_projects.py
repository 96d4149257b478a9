import pytest

from memory.models import Change, Project, Record


@pytest.fixture
def app(connect):
    app = connect("claude-code")
    for name in ("Zebra", "Atlas VPN", "Atlas OS", "Yak"):
        app.create_project(name)
    return app


def manage(app, action, **arguments):
    return app.call("manage_projects", action=action, **arguments)


@pytest.mark.parametrize("spelling", ["atlas-vpn", " ATLAS VPN ", "atlas_vpn", "AtlasVPN", 2, "2", "#2"])
def test_a_project_is_found_however_its_name_is_spelt(app, spelling):
    assert app.ok("log_work", project=spelling, kind="todo", summary="Here")["record"]["project"] == "Atlas VPN"


@pytest.mark.parametrize("wrong", ["Atlas", "Atlas VNP", "C:\\code\\atlas-vpn"])
def test_a_wrong_name_saves_nothing_creates_nothing_and_lists_the_likely_ones_first(app, wrong):
    reply = app.call("log_work", project=wrong, kind="todo", summary="Lost?")

    assert reply.code == "project_not_found"
    assert "Atlas VPN" in reply["candidates"][:2]
    assert reply["candidates"][0].startswith("Atlas")
    assert (Project.objects.count(), Record.objects.count()) == (4, 0)


@pytest.mark.parametrize(("existing", "other"), [("登录", "部署"), ("C++", "C#"), ("Web 1.0", "Web 10"), ("🚀", "🐢")])
def test_names_that_differ_only_outside_a_to_z_stay_apart(app, existing, other):
    app.create_project(existing)

    assert app.call("log_work", project=other, kind="todo", summary="Elsewhere").code == "project_not_found"
    assert app.create_project(other) == 6


def test_a_name_that_is_also_another_projects_number_is_not_guessed(app):
    app.create_project("2048")
    app.create_project("1")

    assert app.ok("log_work", project="2048", kind="todo", summary="By name")["project_id"] == 5
    reply = app.call("log_work", project="1", kind="todo", summary="Which?")
    assert reply.code == "ambiguous"
    assert app.ok("log_work", project="#6", kind="todo", summary="By number")["record"]["project"] == "1"


def test_a_name_is_found_again_as_an_answer_showed_it(app):
    shown = manage(app, "create", name="The <script> ![demo]")["name"]

    assert shown != "The <script> ![demo]"
    assert app.ok("log_work", project=shown, kind="todo", summary="Found")["project_id"] == 5


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("atlas-vpn", "name_taken"),
        ("", "bad_request"),
        ("..", "bad_request"),
        ("#12", "bad_request"),
        ("red\x1b[31m", "bad_request"),
        ("n" * 121, "too_long"),
    ],
)
def test_a_name_that_is_taken_or_useless_is_refused(app, name, code):
    assert manage(app, "create", name=name).code == code
    assert Project.objects.count() == 4


@pytest.mark.both_engines
def test_projects_are_listed_last_changed_first_and_can_be_filtered(app):
    manage(app, "update", project="Yak", status="archived")
    app.log("todo", "Wake up", "Zebra")

    assert [row["name"] for row in manage(app, "list")["items"]] == ["Zebra", "Yak", "Atlas OS", "Atlas VPN"]
    archived = manage(app, "list", status="archived")
    assert ([row["name"] for row in archived["items"]], archived["total"]) == (["Yak"], 1)


@pytest.mark.both_engines
def test_a_long_list_comes_in_pages_that_fit_and_miss_nothing(app):
    for n in range(12):
        app.create_project(f"Big {n}", description="述" * 2000)

    names, offset = [], 0
    while True:
        reply = manage(app, "list", offset=offset)
        assert len(reply.text.encode()) <= 18_000
        names += [row["name"] for row in reply["items"]]
        if "next_page" not in reply.data:
            break
        offset = len(names)
        assert reply["next_page"] == f'manage_projects(action="list", offset={offset})'

    assert sorted(names) == sorted(Project.objects.values_list("name", flat=True))


@pytest.mark.long
def test_a_refusal_with_many_long_names_still_fits_an_answer(app):
    for n in range(60):
        app.create_project(f"{n}" + "🚀" * 115)

    reply = app.call("log_work", project="nowhere", kind="todo", summary="Lost?")

    assert reply["candidates"]
    assert len(reply.text.encode()) <= 18_000
    assert len(app.ok("start_here", size="quick").text) <= 1500


@pytest.mark.both_engines
def test_a_renamed_project_keeps_its_records_and_frees_its_old_name(app):
    app.log("todo", "Stay", "Zebra")

    assert manage(app, "update", project="Zebra", name="Okapi")["name"] == "Okapi"

    assert "Stay" in app.brief("Okapi")
    assert manage(app, "update", project="Yak", name="okapi").code == "name_taken"
    assert manage(app, "update", project="Okapi", name="OKAPI")["name"] == "OKAPI"
    assert manage(app, "update", project="Yak", name="Zebra")["name"] == "Zebra"


def test_an_update_that_changes_nothing_says_so_and_records_nothing(app):
    reply = manage(app, "update", project="Yak", status="active")

    assert reply["note"] == "Nothing changed."
    assert "receipt" not in reply.data
    assert Change.objects.count() == 4


@pytest.mark.both_engines
def test_components_nest_and_are_listed_by_name(app):
    server = manage(app, "add_component", project="Yak", name="Server")["id"]
    manage(app, "add_component", project="Yak", name="auth", description="Sign-in", parent_component_id=str(server))
    manage(app, "update_component", project="Yak", component_id=server, status="testing")

    auth, parent = manage(app, "list_components", project="Yak")["items"]

    assert (auth["name"], auth["description"], auth["parent_component_id"]) == ("auth", "Sign-in", server)
    assert (parent["name"], parent["status"]) == ("Server", "testing")


def test_a_component_belongs_to_one_project(app):
    server = manage(app, "add_component", project="Yak", name="Server")["id"]

    assert manage(app, "add_component", project="Yak", name="server", description="Again").code == "name_taken"
    assert not manage(app, "add_component", project="Zebra", name="Server").is_error
    stolen = manage(app, "update_component", project="Zebra", component_id=server, name="Mine")
    assert stolen.code == "project_mismatch"
    missing = manage(app, "update_component", project="Zebra", component_id=99, name="Mine")
    assert (missing.code, missing["components"]) == ("component_not_found", ["#2 Server"])
    nested = manage(app, "add_component", project="Zebra", name="Child", parent_component_id=server)
    assert nested.code == "project_mismatch"


def test_a_status_of_the_other_family_is_refused(app):
    reply = manage(app, "update", project="Yak", status="testing")

    assert reply.code == "bad_request"
    assert "active, paused, completed, archived" in reply["message"]


@pytest.mark.parametrize(
    "name", ["M\u0435rlin", "\u039cerlin", "MerIin", "MERL\u0406N", "Mer\ufe0flin", "Merlin\u3164", "\u0415verywhere"]
)
def test_a_look_alike_of_a_projects_name_is_taken(app, name):
    app.create_project("Merlin")

    assert manage(app, "create", name=name).code == "name_taken"
    assert manage(app, "update", project="Yak", name=name).code == "name_taken"


@pytest.mark.parametrize(
    "pair", [("Mail", "Mall"), ("Atlas", "Атлас"), ("Мой", "Мои"), ("काम", "कीम"), ("東京", "京都"), ("C++", "C")]
)
def test_names_that_a_reader_tells_apart_are_both_free(app, pair):
    assert [manage(app, "create", name=name).is_error for name in pair] == [False, False]


@pytest.mark.both_engines
def test_look_alikes_that_are_already_stored_keep_working(app):
    stored = Project.objects.get(name="Yak")
    Project.objects.filter(pk=stored.pk).update(name="Z\u0435bra", key="z\u0435bra")

    edited = manage(app, "update", project="Z\u0435bra", name="Z\u0435bra", description="Stripes")

    assert edited["id"] == stored.pk
