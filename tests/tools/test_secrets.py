import base64
import random
import string
import uuid

import pytest

from memory.models import Change
from memory.text import secrets
from review.pages.forms import Form, Text
from tests.support import secret_forms as forms

# Built from parts, so that no scanner takes this file for a leak.
MIXED = "aZ3kQ9mX" + "2vB7nL5wR8tY" + "1cH6jD4fG0sP" + "uE7oK2iW"
HEX = "9f86d081884c7d659a2feaa0c55ad015" + "a3bf4f1b2b0b822cd15d6c15b0f00a08"

SECRETS = {
    "-----BEGIN OPENSSH " + "PRIVATE KEY-----": "private key",
    "AKIA" + "J4T7Q2M9X5B8N3K6": "AWS key",
    "ghp_" + MIXED[:36]: "GitHub token",
    "sk-ant-" + "api03-" + MIXED: "Anthropic key",
    "sk-proj-" + MIXED: "OpenAI key",
    "xoxb-" + "1234567890-" + MIXED[:24]: "Slack token",
    "sk_live_" + MIXED[:24]: "Stripe key",
    "AIza" + MIXED[:35]: "Google key",
    "fs_st_" + MIXED: "FlowState token",
    "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxMjM0In0." + MIXED: "JSON web token",
    "Authorization: Bearer " + MIXED[:20]: "bearer token",
    "postgres://app:" + "s3cr3tpw@db.internal/app": "password in a URL",
    "DB_PASSWORD=" + "hunter2": "password or key assignment",
    '"password": "' + 'swordfish"': "password or key assignment",
    "password=" + "correct-horse-battery": "password or key assignment",
    "api_key: " + HEX[:24]: "password or key assignment",
    **dict.fromkeys(
        [
            f"password: `{MIXED[:10]}`",
            f"**Password:** {MIXED[:10]}",
            f"**API key**: {HEX[:32]}",
            f"DB_PASS={MIXED[:10]}",
            "password=Ab1" + "&xyzQ9pL2",
            "password=$up3r" + "S3cret99",
            'SECRET_KEY = "django-insecure-' + '(x&9k2!q#7z"',
            f"the password is {MIXED[:10]}",
        ],
        "password or key assignment",
    ),
    "the key is " + HEX: "long hexadecimal key",
    "4111 1111 " + "1111 1111": "card number",
    "use " + MIXED: "random-looking string",
}
HARMLESS = [
    "Fixed in 3f9a1d2c4b5e6f708192a3b4c5d6e7f809a1b2c3",
    f"commit {HEX}",
    f"image@sha256:{HEX}",
    "Tenant 550e8400-e29b-41d4-a716-446655440000",
    "/home/dev/projects/atlas/packages/web/src/components/UserProfile2/AvatarUploadDialog.test.tsx",
    "src/main/java/com/example/k8s/v1beta2/S3BucketPolicyReconciler",
    "C:\\Users\\dev\\AppData\\Local\\Packages\\Claude_pzs8sxrjxfjjc\\LocalCache\\Roaming",
    "/private/var/folders/zz/Zyx1Vp9xVq6cSf7xvN3n0Qw8Er5tYu2i/T/build",
    f"https://docs.example.test/document/d/{MIXED}/edit",
    "AbstractSingletonProxyFactoryBean2ConfigurationTest",
    "test_oauth2_refresh_returns_401_when_s3_token_v2_expired",
    "feature/JIRA-1234-add-OAuth2-to-iOS17-app-v3",
    "password = os.environ['DB_PASSWORD']",
    "password=${DB_PASSWORD} token=<your-token> api_key=xxxxxxxxxxxx secret: ********",
    "token = get_token(); secret = settings.SECRET_KEY; password=new_password",
    "Password: rotated monthly. Token: 15-minute lifetime. max_tokens=40960000",
    "postgres://user:password@localhost/db and https://example.test:8080/a@b",
    "Send a Bearer authentication-token-header with each request",
    "At 1735084800000 ms, order 4111111111111112 failed",
    "apiKey = process.env.S3_KEY; secret: process.env.JWT_SECRET!; token = auth0Client.token",
    "Encryption key: AES-256-GCM via KMS. Password: argon2id with 64 MB. Access token: RS256-signed JWT",
    "cost_per_token=0.000015, and Unexpected token: line12:col4",
    "API key: 1Password vault. secret: arn:aws:secretsmanager:eu-west-1:123456789012:secret:db",
    "existingSecret: redis-auth-v2 and private_key=keys/id_ed25519",
    "idempotency token: 550e8400-e29b-41d4-a716-446655440000",
    "src/components/UI/v2/K8sPodV1/E2EUtil/S3IO",
    f"Fixed in {HEX}",
    "authenticate(username=username, password=raw_value) at http://localhost:3000?email=a@b.test",
    "postgres://postgres:postgres@localhost",
    "The password is hashed, and the token is base64url",
    "sk-learn and task-runner-configuration-options",
]


@pytest.mark.parametrize(("text", "kind"), SECRETS.items(), ids=SECRETS.values())
def test_a_secret_is_refused_without_being_repeated(claude, text, kind):
    reply = claude.call("log_work", project="Atlas", kind="learning", summary="Access", details=f"Note: {text} works")

    assert (reply.code, reply["field"], reply["kind"]) == ("secret_detected", "details", kind)
    assert text not in reply.text
    assert Change.objects.count() == 1


@pytest.mark.parametrize(
    ("tool", "arguments", "field"),
    [
        *(
            ("log_work", {"kind": "todo", "summary": "x"}, field)
            for field in ("summary", "component", "model", "project")
        ),
        *(("manage_projects", {"action": "create", "name": "x"}, field) for field in ("name", "description")),
    ],
)
def test_every_text_of_a_write_is_checked(claude, tool, arguments, field):
    reply = claude.call(tool, **{"project": "Atlas", **arguments, field: "ghp_" + MIXED})

    assert (reply.code, reply["field"]) == ("secret_detected", field)


@pytest.mark.parametrize("text", HARMLESS)
def test_everyday_strings_are_no_secret(claude, text):
    assert claude.log("learning", text) == 1


def test_no_commit_hash_or_uuid_is_ever_taken_for_a_secret():
    chance = random.Random(1)
    for _ in range(3000):
        commit, tenant = chance.randbytes(20).hex(), uuid.UUID(bytes=chance.randbytes(16))
        text = (
            f"{commit} {commit.upper()} main-{commit} {tenant} {tenant.hex} req_{tenant} Tenant/{str(tenant).upper()}"
        )
        assert secrets.find(text) is None, text


def test_nearly_every_unlabelled_random_key_is_caught():
    chance = random.Random(1)
    keys = [base64.b64encode(chance.randbytes(30)).decode() for _ in range(1000)]

    assert sum(secrets.find(f"use {key} here") is not None for key in keys) >= 950


def refused_share(places, shape):
    chance = random.Random(1)
    texts = [forms.filled(place, shape(chance)) for place in places for _ in range(10)]
    return sum(secrets.find(text) is not None for text in texts) / len(texts)


def test_a_secret_is_refused_in_every_kind_of_place(claude):
    places = [*forms.PASSWORD_PLACES, *forms.TOKEN_PLACES, *forms.PATH_PLACES]

    codes = {
        place: claude.call(
            "log_work", project="Atlas", kind="learning", summary="Access", details=forms.filled(place)
        ).code
        for place in places
    }

    assert codes == dict.fromkeys(places, "secret_detected")


@pytest.mark.parametrize("shape", [forms.hexadecimal, forms.a_uuid])
def test_every_hexadecimal_value_and_uuid_is_caught_where_a_secret_stands(shape):
    assert refused_share([*forms.PASSWORD_PLACES, *forms.TOKEN_PLACES, *forms.PATH_PLACES], shape) == 1


@pytest.mark.parametrize("shape", [forms.short, forms.with_symbols, forms.in_base64])
def test_nearly_every_other_random_password_is_caught(shape):
    """By chance, a few of them read like words."""
    assert refused_share(forms.PASSWORD_PLACES, shape) >= 0.99


@pytest.mark.parametrize("parts", [("hunter", "22"), ("Summer", "2024!"), ("blue-Tiger", "-42"), ("Pa$$", "w0rd")])
def test_a_password_that_a_person_has_made_up_is_caught_in_a_sentence(parts):
    assert secrets.find(f"The password for staging is {''.join(parts)}")


def test_a_passphrase_in_quotes_is_cut_out_whole():
    assert secrets.without('passphrase = "' + 'purple monkey dishwasher"') == f'passphrase = "{secrets.LEFT_OUT}"'


@pytest.mark.parametrize(("prefix", "kind"), forms.PREFIXES.items())
def test_a_providers_token_is_known_without_a_label(prefix, kind):
    assert secrets.findings(f"Try {prefix}{HEX[:40]}.") == [(4, 44 + len(prefix), kind)]


def test_pointers_and_sentences_about_secrets_pass():
    assert [text for text in forms.POINTERS_AND_PROSE if secrets.find(text)] == []


@pytest.mark.parametrize("pointer", ["${DB_PASSWORD}", "$TOKEN", "<your-password>", "********", secrets.LEFT_OUT])
def test_a_placeholder_passes_in_every_place(pointer):
    places = [*forms.PASSWORD_PLACES, *forms.TOKEN_PLACES, *forms.PATH_PLACES]

    assert [place for place in places if secrets.find(forms.filled(place, pointer))] == []


def test_a_finding_spans_the_secret_and_nothing_else():
    places = [*forms.PASSWORD_PLACES, *forms.TOKEN_PLACES, *forms.PATH_PLACES]

    cut = [secrets.without("İ “é”\n" + forms.filled(place)) for place in places]

    assert cut == ["İ “é”\n" + forms.filled(place, secrets.LEFT_OUT) for place in places]


def test_a_long_secret_is_cut_out_to_its_end():
    assert secrets.without(f"token: {HEX[:30] * 10} works") == f"token: {secrets.LEFT_OUT} works"


def test_a_private_key_is_cut_out_with_its_body():
    key = f"-----BEGIN RSA {'PRIVATE'} KEY-----\nabc\n-----END RSA PRIVATE KEY-----"

    assert secrets.without(f"Before\n{key}\nAfter") == f"Before\n{secrets.LEFT_OUT}\nAfter"


def drawn(alphabet, length):
    return lambda chance: "".join(chance.choices(alphabet, k=length))


DJANGO_KEY = string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)"


@pytest.mark.parametrize(
    ("place", "shape"),
    [
        ("DB_PASSWORD=¤", drawn(DJANGO_KEY, 12)),
        ("mysql -u root -p'¤'", drawn(DJANGO_KEY, 12)),
        ("API_TOKEN=¤", drawn(string.ascii_lowercase, 12)),
        ("API_TOKEN=¤", drawn(string.ascii_lowercase, 20)),
        ("MAILGUN_KEY=¤", drawn(string.ascii_lowercase + string.digits, 14)),
        ("Stripe key is ¤", drawn(string.ascii_lowercase + string.digits, 14)),
        ("Password for jenkins = ¤", drawn(string.ascii_letters, 16)),
        ('#define WIFI_PASSWORD "¤"', drawn(string.ascii_letters, 16)),
        ("https://¤@github.com/acme/shop.git", forms.short),
        ("https://¤@o1.ingest.sentry.io/4", forms.short),
    ],
)
def test_nearly_every_value_of_one_case_or_with_symbols_is_caught(place, shape):
    assert refused_share([place] * 50, shape) >= 0.95


@pytest.mark.parametrize("parts", [("tj(^fg", "61-!z^"), ("@dtnfq", "+&u!31")])
def test_a_password_that_begins_like_code_is_caught(parts):
    assert secrets.find("DB_PASSWORD=" + "".join(parts))


@pytest.mark.parametrize("place", ["deploy --token ¤", "client id abc, client secret ¤", "AZURE_PAT=¤"])
def test_a_made_up_password_is_caught_where_a_token_stands(place):
    assert secrets.find(forms.filled(place, "Falcon" + "7586!"))


@pytest.mark.parametrize(
    ("prefix", "rest", "kind"),
    [
        ("npg_", MIXED[:12], "Neon password"),
        ("napi_", (MIXED * 2).lower()[:64], "Neon key"),
        ("AVNS_", MIXED[:19], "Aiven password"),
        ("fc-", HEX[:32], "Firecrawl key"),
        ("sk_", HEX[:48], "ElevenLabs key"),
        ("sk-lf-", forms.a_uuid(random.Random(1)), "Langfuse key"),
    ],
)
def test_a_prefix_that_needs_a_certain_form_after_it_is_known(prefix, rest, kind):
    assert secrets.find(f"Try {prefix}{rest}.") == kind


@pytest.mark.parametrize("summary", ["Staging DB password", "Stripe API key", "Admin password for Grafana:"])
@pytest.mark.parametrize("details", [MIXED[:12], f"`{HEX[:32]}`\n\nRotate it in May."])
def test_a_value_whose_label_is_the_summary_is_refused(claude, summary, details):
    reply = claude.call("log_work", project="Atlas", kind="learning", summary=summary, details=details)

    assert (reply.code, reply["field"], reply["kind"]) == ("secret_detected", "details", secrets.NAMED_ELSEWHERE)
    assert Change.objects.count() == 1


@pytest.mark.parametrize(("details", "refused"), [(MIXED[:12], ["details"]), ("$DB_PASSWORD", [])])
def test_a_form_reads_its_details_with_its_summary(details, refused):
    class Note(Form):
        summary = Text(100)
        details = Text(100)

    assert list(Note({"summary": "Staging DB password", "details": details}).errors) == refused


@pytest.mark.parametrize(
    ("summary", "details"),
    [
        ("Staging DB password", "op://Private/db1/password"),
        ("Staging DB password", "In 1Password, under Staging"),
        ("Stripe API key", "STRIPE_API_KEY"),
        ("Rotate the API key", "3f9a1d2c4b"),
        ("Reset the admin password", "JIRA-4821"),
        ("Reset the admin password", "PR#4821"),
        ("Fix the password reset", MIXED[:12]),
        ("Idempotency key", HEX[:32]),
    ],
)
def test_other_details_pass_under_a_summary_that_names_a_secret(summary, details):
    assert secrets.field_with_labelled_secret({"summary": summary, "details": details}) is None
