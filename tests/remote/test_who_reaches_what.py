"""Every URL and action, by listener and kind of credential. What is new is closed until it is listed here."""

import re
from importlib import import_module

import pytest
from django.conf import settings
from django.urls import URLResolver

from flowstate_site.mcp.catalogue import TOOLS
from identity import signin
from memory.models import Kind
from review import demo
from tests.remote.conftest import AFAR, PASSPHRASE, SHARED, new_key, new_token
from tests.support import apps, owner
from tests.support.tables import journaled

FOR_TEAMMATES = {"team/hello", "team/brief", "team/recall", "team/guards", "team/leave"}
FOR_APPS = {"mcp", "mcp/", "health", *FOR_TEAMMATES}
OAUTH = {
    *(f".well-known/oauth-{name}" for name in ("protected-resource", "protected-resource/mcp", "authorization-server")),
    *("register", "authorize", "token", "revoke"),
}
INBOX = {
    "",
    *(f"inbox/{rest}" for rest in ("1/", "1/decide/", "1/record/", "1/records/", "group/", "arrivals/", "count/")),
}
TUNNEL_PAGE = {f"review/tunnel/{rest}" for rest in (*INBOX, "steps/undo/", "undo/1/")}
PHONE_DOORS = {"review", "review/pair/1", "static/icon.svg"}
PUBLIC_DOORS = PHONE_DOORS | {"review/", "review/tunnel", "review/tunnel/sign-in", "review/tunnel/sign-out"}
PHONE_PAGE = {path.replace("tunnel/", "") for path in TUNNEL_PAGE}
FOR_ANYONE = {
    "pages": {"static/icon.svg", "favicon.ico"},
    "local": {"health"},
    "public": {"health", "static/icon.svg", *(path for path in OAUTH if path.startswith("."))},
}
LET_IN_AT_MCP = {
    "local": {"shared", "key", "remote token"},
    "local, from afar": {"shared", "key"},
    "public": {"remote token", "oauth"},
    "pages": set(),
}
OWNERS_ALONE = {
    *(f"manage_data_git.{action}" for action in TOOLS["manage_data_git"].actions),
    *(f"manage_{name}.delete" for name in ("memory", "projects", "variables", "methods")),
    *("manage_projects.delete_component", "manage_files.attach", "manage_files.remove"),
}
PRIVATE = "zqxprivate"


def paths(patterns, start=""):
    for each in patterns:
        route = start + re.sub(r"\(\?P<\w+>[^)]*\)|<[^>]+>", "1", str(each.pattern)).strip("^$")
        yield from (
            paths(each.url_patterns, route)
            if isinstance(each, URLResolver)
            else [route.replace("static/1", "static/icon.svg")]
        )


def routes(name):
    return set(paths(import_module(f"flowstate_site.urls.{name}").urlpatterns))


def cookies(server, address, path, **form):
    """What a browser sends after signing in there, under every name that any listener reads."""
    server.http.cookies.clear()
    page = server.http.get(address + ("/review/tunnel/" if form else path))
    if form:
        form["csrfmiddlewaretoken"] = re.search(r'csrfmiddlewaretoken" value="(\w+)', page.text)[1]
        server.http.post(address + path, data=form, headers={"Origin": address})
    names = ("__Host-flowstate", settings.SESSION_COOKIE_NAME)
    (session,) = (cookie.value for cookie in server.http.cookies.jar if cookie.name in names)
    server.http.cookies.clear()
    return {"Cookie": f"__Host-flowstate={session}; {settings.SESSION_COOKIE_NAME}={session}"}


@pytest.fixture
def secrets(server):
    return {
        "shared": SHARED,
        "key": new_key("key"),
        "remote token": new_token("token"),
        "oauth": server.sign_in()["access_token"],
    }


def test_each_listener_has_just_these_routes():
    assert routes("apps") == FOR_APPS
    assert routes("public") == FOR_APPS | OAUTH | TUNNEL_PAGE | PUBLIC_DOORS
    assert routes("team_door") == routes("public") | {"", "admin/"}
    assert routes("relayed") == {"mcp", "mcp/"} | OAUTH | PHONE_PAGE | PHONE_DOORS | {"review/sign-out"}


def methods_to_try(listener, path, headers, may_open):
    """One guard stands before all of the admin, so one model's pages get every try.

    The other models' pages are tried with each cookie, on the one listener whose routes include them.
    """
    if re.match(r"admin/\w+/\w+/", path) and not path.startswith("admin/memory/record/"):
        return ["GET"] if listener == "pages" and "Cookie" in headers else []
    return ["GET"] if path in may_open else ["GET", "POST"]


@pytest.mark.slow
def test_every_url_on_every_listener_with_every_credential(server, secrets):
    demo.fill()
    before, every = journaled(), routes("pages") | routes("public")
    shown = {name: {"Authorization": f"Bearer {secret}"} for name, secret in secrets.items()}
    shown["nothing"] = {}
    shown["owner's link"] = cookies(server, server.pages, signin.make_link(for_terminal=True))
    shown["passphrase"] = cookies(server, server.public, "/review/tunnel/sign-in", passphrase=PASSPHRASE)
    opens = {("pages", "owner's link"): routes("pages"), ("public", "passphrase"): TUNNEL_PAGE}

    for listener, own in [("pages", "pages"), ("local", "apps"), ("public", "public")]:
        own_paths = routes(own)
        address = server.behind_tunnel if listener == "public" else getattr(server, listener)
        host = {"Host": server.public.removeprefix("https://")} if listener == "public" else {}
        for credential, headers in shown.items():
            may_open, opened = opens.get((listener, credential), set()), set()
            # The other listeners' paths are tried with what opens them there, and with the strongest token.
            paths_to_try = every if credential in ("owner's link", "passphrase", "shared") else own_paths
            for path in sorted(paths_to_try - {"mcp", "mcp/", *FOR_TEAMMATES}):
                for method in methods_to_try(listener, path, headers, may_open):
                    reply = server.http.request(method, f"{address}/{path}", headers=headers | host)
                    server.http.cookies.clear()
                    assert reply.status_code < 500, (listener, credential, path)
                    assert (
                        path in own_paths
                        or reply.status_code in (403, 404)
                        or (own == "pages" and path.startswith("admin"))
                    ), (listener, credential, path)
                    opened |= {path} if reply.status_code == 200 or "Trailhead" in reply.text else set()
            assert opened - may_open <= FOR_ANYONE[listener], (listener, credential)
            assert bool(opened - FOR_ANYONE[listener]) == bool(may_open), (listener, credential)

    assert journaled() == before


@pytest.mark.long
def test_each_credential_opens_mcp_only_where_it_belongs(server, secrets):
    places = {
        "local": (server.local, {}),
        "local, from afar": (server.local, AFAR),
        "public": (server.public, {}),
        "pages": (server.pages, {}),
    }

    for place, (address, headers) in places.items():
        answers = {
            name: server.knock(address, secret, **headers).status_code
            for name, secret in (secrets | {"none": ""}).items()
        }
        assert {name for name, status in answers.items() if status == 200} == LET_IN_AT_MCP[place], place
        assert {*answers.values()} <= {200, 401, 403, 404}


def fill(app, project, text, file):
    """One of everything, and so the same ids in whichever project is filled first."""
    for kind in Kind.values:
        app.log(kind, f"{text} {kind}", project, component=text)
    for tool, action, arguments in [
        (
            "problems",
            "add_attempt",
            {"problem_id": app.log("problem", f"{text} again", project) - 1, "description": text},
        ),
        ("handoffs", "leave", {"where_i_was": text}),
        ("variables", "create", {"name": text}),
        ("methods", "create", {"name": text, "description": text}),
        ("files", "attach", {"file_path": str(file)}),
    ]:
        app.ok(f"manage_{tool}", action=action, project=project, **arguments)
    app.suggest("todo", f"{text} maybe", project)
    owner.add_rule(f"Never {text}", project)


def every_call(project, file):
    """Each action with the arguments that it requires, and then with all its ids."""
    for tool in TOOLS.values():
        for action in tool.actions.values():
            ids = {name: 1 for name in action.parameters if name.endswith("_id") and name != "edit_id"}
            usual = {"project": project, "file_path": str(file), "record_type": "todo", "query": "todo"}
            required = {
                name: usual.get(name) or ids.get(name) or next(iter(each.schema().get("enum", [])), "some words")
                for name, each in action.parameters.items()
                if each.required or name in usual
            }
            for arguments in [required] if ids.keys() <= required.keys() else [required, required | ids]:
                yield f"{tool.name}.{action.name}", action, tool.name, {"action": action.name, **arguments}


@pytest.mark.long
@pytest.mark.parametrize("kind", ["key", "remote token", "oauth"])
def test_every_action_is_refused_to_a_read_only_credential_and_some_to_all_but_the_owners(
    kind, server, dial, connect, tmp_path
):
    (file := tmp_path / "log.txt").write_text("Fine")
    fill(connect("codex", tools="full"), "Atlas", "open", file)
    make = {"key": new_key, "remote token": new_token}.get(kind)
    reader, writer = (
        dial(
            make(name, *flags) if make else server.sign_in(name)["access_token"],
            public=kind != "key",
            era=apps.STATELESS,
        )
        for name, flags in [("read", ["--read-only"]), ("write", [])]
    )
    before = journaled()

    for name, action, tool, arguments in every_call("Atlas", file):
        assert (reader.call(tool, **arguments).code == "read_only_client") == action.writes, name
    assert journaled() == before

    codes = {name: writer.call(tool, **arguments).code for name, _, tool, arguments in every_call("Atlas", file)}
    assert {name for name, code in codes.items() if code == "not_allowed_remotely"} == {
        name for name in OWNERS_ALONE if codes[name] != "user_only"
    }
    assert "tool_failed" not in codes.values()
    assert before.keys() <= journaled().keys()


@pytest.mark.long
@pytest.mark.parametrize("project", ["Atlas", "#2", None])
def test_no_action_shows_or_changes_a_project_that_a_key_is_not_for(project, dial, connect, tmp_path):
    (file := tmp_path / "log.txt").write_text(f"todo {PRIVATE}")
    full = connect("codex", tools="full")
    full.create_project(PRIVATE)
    fill(full, PRIVATE, PRIVATE, file)
    full.log("todo", "Shared work", component="Tiler")
    ends = {"item_type": "todo", "item_id": 2, "target_project": PRIVATE, "target_type": "todo", "target_id": 1}
    full.ok("manage_links", action="add", project="Atlas", link_type="depends_on", note=PRIVATE, **ends)
    full.ok(
        "manage_links",
        action="add",
        project=PRIVATE,
        link_type="uses",
        target_project="Atlas",
        target_component="Tiler",
    )
    full.log("change", "Moved it", component="Tiler")
    app = dial(new_key("teammate", "--project", "Atlas"), era=apps.STATELESS)

    def private():
        return {key: row for key, row in journaled().items() if PRIVATE in str(row)}

    before = private()
    answers = {name: app.call(tool, **arguments).text for name, _, tool, arguments in every_call(project, file)}
    answers |= {"deep": app.brief(size="deep"), "whole": app.call("search", query="todo:2").text}

    assert [name for name, text in answers.items() if PRIVATE in text] == []
    assert private() == before
