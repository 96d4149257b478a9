"""OAuth, as strict apps and as strangers use it."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, Grant

from identity.models import Credential, PassphraseMiss, RateCount
from identity.tokens import digest
from relay.oauth import clients
from tests.remote.conftest import CALLBACK, PASSPHRASE, new_key
from tests.support import network, owner
from tests.support.clock import later
from tests.support.imports import command
from tests.support.tables import everything

VARIABLES = {"FLOWSTATE_METADATA_HOSTS": "localhost"}


def test_discovery_leads_from_the_401_to_every_endpoint_and_only_its_documents_have_cors(server):
    challenge = server.knock(server.public, "").headers["WWW-Authenticate"]
    foreign = {"Origin": "https://inspector.example"}

    resource = server.http.get(challenge.partition('resource_metadata="')[2].rstrip('"'), headers=foreign)
    about = server.http.get(
        f"{resource.json()['authorization_servers'][0]}/.well-known/oauth-authorization-server"
    ).json()

    assert (resource.json()["resource"], about["issuer"]) == (f"{server.public}/mcp", server.public)
    assert resource.headers["Access-Control-Allow-Origin"] == "*"
    for name in ("token", "revocation", "registration"):
        reply = server.http.post(about[f"{name}_endpoint"])
        assert (reply.status_code in (400, 401), "Access-Control-Allow-Origin" in reply.headers) == (True, False)


@pytest.mark.long
def test_a_code_works_once_and_only_with_its_verifier_and_nothing_secret_is_stored(server):
    client_id = server.register().json()["client_id"]
    sent_back = server.consent(client_id).sent_back

    assert (sent_back["state"], sent_back["iss"]) == ("s t", server.public)
    assert server.redeem(client_id, sent_back["code"], code_verifier="w" * 50).json()["error"] == "invalid_grant"
    assert (
        server.redeem(client_id, sent_back["code"], resource="https://other.example").json()["error"]
        == "invalid_target"
    )
    tokens = server.redeem(client_id, sent_back["code"]).json()
    assert server.knock(server.public, tokens["access_token"]).status_code == 200
    assert server.redeem(client_id, sent_back["code"]).json()["error"] == "invalid_grant"
    assert not any(
        secret in str(everything()) for secret in (tokens["access_token"], tokens["refresh_token"], PASSPHRASE)
    )


@pytest.mark.long
def test_a_code_that_is_used_again_ends_the_tokens_that_came_of_it(server):
    client_id = server.register().json()["client_id"]
    code = server.consent(client_id).sent_back["code"]
    first = server.redeem(client_id, code).json()
    later_ones = server.token(
        client_id=client_id, grant_type="refresh_token", refresh_token=first["refresh_token"]
    ).json()

    server.redeem(client_id, code)

    assert server.knock(server.public, later_ones["access_token"]).status_code == 401
    refreshed = server.token(client_id=client_id, grant_type="refresh_token", refresh_token=later_ones["refresh_token"])
    assert refreshed.json()["error"] == "invalid_grant"


def test_a_used_code_without_its_verifier_signs_nobody_out(server):
    client_id = server.register().json()["client_id"]
    code = server.consent(client_id).sent_back["code"]
    tokens = server.redeem(client_id, code).json()

    server.redeem(client_id, code, code_verifier="w" * 50)

    assert server.knock(server.public, tokens["access_token"]).status_code == 200


def test_a_malformed_address_is_an_invalid_request_and_the_resource_may_be_spelt_either_way(server):
    client_id = server.register().json()["client_id"]
    code = server.consent(client_id, resource=server.public).sent_back["code"]

    for path in ("token", "revoke"):
        reply = server.http.post(f"{server.public}/{path}?a=%zz", data={"grant_type": "refresh_token"})
        assert reply.json()["error"] == "invalid_request"
    assert server.redeem(client_id, code, resource="http://[").status_code == 400
    token = server.redeem(client_id, code, resource=f"{server.public}/mcp").json()["access_token"]
    assert server.knock(server.public, token).status_code == 200


def test_a_parameter_without_a_value_counts_as_left_out(server):
    client_id = server.register().json()["client_id"]
    code = server.consent(client_id, scope="", resource="").sent_back["code"]

    assert server.redeem(client_id, code).json()["scope"] == "flowstate:read flowstate:write"


@pytest.mark.long
def test_read_only_consent_holds_whatever_is_asked_for_later(server, dial):
    tokens = server.sign_in("read")
    form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"], "client_id": tokens["client_id"]}
    assert server.token(**form, scope="flowstate:write").json()["error"] == "invalid_scope"
    server.consent(tokens["client_id"], "write")

    app = dial(tokens["access_token"], public=True)

    assert app.call("log_work", kind="todo", summary="Paint", project="Atlas").code == "read_only_client"
    assert "Atlas" in app.brief()


@pytest.mark.parametrize("method", ["none", "client_secret_basic", "client_secret_post"])
@pytest.mark.long
def test_an_app_revokes_its_own_token(method, server):
    known = server.register(token_endpoint_auth_method=method).json()
    client_id, secret = known["client_id"], known.get("client_secret")
    auth, form = ((client_id, secret), {}) if "basic" in method else (None, {"client_secret": secret} if secret else {})
    code = server.consent(client_id).sent_back["code"]
    if secret:
        assert server.redeem(client_id, code).status_code == 401
    tokens = server.redeem(client_id, code, auth=auth, **form).json()

    form |= {"token": tokens["refresh_token"], **({} if auth else {"client_id": client_id})}
    assert server.http.post(f"{server.public}/revoke", data=form, auth=auth).status_code == 200

    assert server.knock(server.public, tokens["access_token"]).status_code == 401


@pytest.mark.long
def test_the_owners_revocation_ends_every_token_for_good_and_the_name_is_not_used_again(server):
    new_key("claude")
    server.register(client_name="Claude 2")
    tokens = server.sign_in()

    command("remote", "revoke", "--client", "Claude 2")
    server.consent(tokens["client_id"])

    assert server.knock(server.public, tokens["access_token"]).status_code == 401
    again = server.token(
        grant_type="refresh_token", refresh_token=tokens["refresh_token"], client_id=tokens["client_id"]
    )
    assert again.json()["error"] == "invalid_grant"
    assert list(Credential.objects.order_by("pk").values_list("name", flat=True)) == ["claude", "Claude 2", "Claude 3"]


@pytest.mark.both_engines
@pytest.mark.long
@pytest.mark.parametrize(
    "spoilt",
    [
        {"expires": timezone.now() - timedelta(seconds=1)},
        {"resource": ["https://other.example/mcp"]},
        {"resource": []},
        {"user": None},
        {"scope": "oauth2_provider:registration"},
    ],
    ids=["expired", "another audience", "no audience", "no user", "a registration's scope"],
)
def test_a_token_that_is_expired_for_another_audience_or_from_no_consent_is_told_nothing(spoilt, server):
    token = server.sign_in()["access_token"]
    AccessToken.objects.filter(token_checksum=digest(token)).update(**spoilt)

    reply, unknown = server.knock(server.public, token), server.knock(server.public, "fs_at_made_up")

    assert (reply.status_code, reply.text, reply.headers["WWW-Authenticate"]) == (
        401,
        unknown.text,
        unknown.headers["WWW-Authenticate"],
    )


@pytest.mark.both_engines
def test_registering_alone_gives_no_way_in(server):
    assert server.register(grant_types=["client_credentials"]).json()["error"] == "invalid_client_metadata"
    both = {
        "grant_types": ["authorization_code", "client_credentials"],
        "token_endpoint_auth_method": "client_secret_post",
    }
    known = server.register(**both).json()
    Application.objects.update(authorization_grant_type=Application.GRANT_CLIENT_CREDENTIALS)

    for grant in ("client_credentials", "password", "urn:ietf:params:oauth:grant-type:device_code"):
        reply = server.token(grant_type=grant, client_id=known["client_id"], client_secret=known["client_secret"])
        assert reply.json()["error"] == "unsupported_grant_type"
    assert ("registration_access_token" in known, AccessToken.objects.count()) == (False, 0)


@pytest.mark.parametrize(
    ("asked", "error"),
    [
        ({"answer": "no"}, "access_denied"),
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"scope": "flowstate:local"}, "invalid_scope"),
        ({"response_type": "token"}, "unauthorized_client"),
        ({"redirect_uri": "https://chatgpt.com/other"}, None),
        ({"client_id": "unknown"}, None),
        ({"typed": "not the passphrase"}, None),
    ],
    ids=str,
)
def test_a_wrong_request_gets_no_code_and_is_sent_back_only_to_the_apps_own_address(asked, error, server):
    reply = server.consent(**{"client_id": server.register().json()["client_id"]} | asked)

    assert reply.sent_back == ({"error": error, "state": "s t", "iss": server.public} if error else {})
    assert (Grant.objects.count(), Credential.objects.count()) == (0, 0)


@pytest.mark.long
def test_only_listed_hosts_loopback_and_cursor_are_sent_a_sign_in(server):
    good = [CALLBACK, "http://localhost:3118/callback", "cursor://anysphere.cursor-mcp/oauth/callback"]
    bad = ["https://claude.ai.example.com/", "https://claude.ai@example.com/", "https://example.com\\@claude.ai/"]
    bad += ["http://claude.ai/", "javascript://localhost/%0Aalert(1)", f"{CALLBACK} https://example.com/", 7]

    assert [server.register(redirect_uris=[each]).status_code for each in good + bad] == [201] * 3 + [400] * 7
    client_id = server.register(redirect_uris=good).json()["client_id"]
    assert server.consent(client_id, redirect_uri=good[2]).headers["Location"].startswith(good[2])
    assert server.http.post(f"{server.public}/register", content=json.dumps([1])).status_code == 400


@pytest.mark.both_engines
@pytest.mark.long
def test_strangers_registrations_give_way_and_expire_and_an_approved_one_stays(server, monkeypatch):
    monkeypatch.setattr(clients, "MOST_WAITING", 20)
    tokens = server.sign_in()
    for _ in range(clients.MOST_WAITING + 5):
        clients.register({"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"})
    assert Application.objects.count() == clients.MOST_WAITING + 1

    with later(days=2):
        clients.prune()

    assert Application.objects.get().client_id == tokens["client_id"]


@pytest.mark.long
def test_an_app_is_known_by_its_document_which_is_fetched_only_from_a_listed_host(server):
    with closing(network.Documents(server.tls)) as site:
        loopback, document = (
            "http://localhost:51234/callback",
            {"client_name": "ChatGPT", "redirect_uris": ["http://localhost/callback", "https://example.com/"]},
        )
        document |= {"token_endpoint_auth_method": "private_key_jwt", "token_endpoint_auth_methods_supported": ["none"]}
        good, unlisted = f"{site.url}/app.json", site.url.replace("localhost", "127.0.0.1") + "/other.json"
        site.pages = {"/app.json": document | {"client_id": good}, "/other.json": document | {"client_id": unlisted}}
        site.pages |= {"/moved.json": unlisted, "/copy.json": site.pages["/app.json"]}

        for client_id in (unlisted, f"{site.url}/moved.json", f"{site.url}/copy.json", f"{site.url}/none.json"):
            assert server.consent(client_id, redirect_uri=loopback).status_code == 400
        assert server.consent(good, redirect_uri="https://example.com/").status_code == 400
        code = server.consent(good, redirect_uri=loopback).sent_back["code"]

    assert (
        server.knock(server.public, server.redeem(good, code, redirect_uri=loopback).json()["access_token"]).status_code
        == 200
    )
    assert site.asked == ["/moved.json", "/copy.json", "/none.json", "/app.json"]


@pytest.mark.both_engines
@pytest.mark.long
def test_of_many_guesses_at_once_five_are_tried_and_the_lock_ends_with_time_or_a_new_passphrase(server):
    client_id = server.register().json()["client_id"]

    with ThreadPoolExecutor(20) as pool:
        pages = [
            reply.text for reply in pool.map(lambda guess: server.consent(client_id, typed=f"guess {guess}"), range(20))
        ]

    assert [sum(words in page for page in pages) for words in ("not the passphrase", "too many wrong")] == [5, 15]
    assert "too many wrong" in server.consent(client_id).text
    RateCount.objects.filter(count=5).update(since=timezone.now() - timedelta(minutes=16))
    assert "code" in server.consent(client_id).sent_back
    assert "real terminal" in owner.piped("remote", "passphrase").screen
    ran = owner.run("remote", "passphrase", typing=["a quite different one"] * 2)
    assert ("different" in ran.screen, PassphraseMiss.objects.count()) == (False, 0)
    assert "not the passphrase" in server.consent(client_id).text


@pytest.mark.long
def test_only_a_changed_passphrase_is_said_to_leave_apps_signed_in(computer, already_migrated):
    first, second = (owner.run("remote", "passphrase", typing=[PASSPHRASE] * 2, computer=computer) for _ in range(2))

    assert "signed in" not in first.screen
    assert "Apps stay signed in" in second.screen
