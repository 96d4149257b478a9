"""Secrets that are in the memory already, since the check did not know their form when they came."""

import pytest

from identity import signin
from memory import journal
from memory.models import Project, Record, Variable
from memory.text import secrets
from memory.work import records
from review.models import ImportEntry, Item
from tests.pages.conftest import signed_in, value_of
from tests.support import owner
from tests.support import secret_forms as forms
from tests.support.imports import command
from tests.support.transfer import check_round_trip

COMMAND = forms.filled("mysql -u root -p¤")
VALUE = forms.filled("¤")


@pytest.fixture
def app(claude, connect):
    return connect("codex", tools="full")


@pytest.fixture
def me(store):
    return signed_in(signin.make_link(for_terminal=True))


@pytest.fixture
def unchecked(monkeypatch):
    """Runs a function as a release would that knew no form of secret."""

    def run(function, *args, **more):
        with monkeypatch.context() as patch:
            patch.setattr(secrets.detection, "_run_finders", lambda text: iter(()))
            return function(*args, **more)

    return run


def listed():
    """The record, the field and the place of each line of `scan-secrets`."""
    rows = [line.split() for line in owner.piped("scan-secrets").screen.splitlines()[1:-1]]
    return [" ".join([*row[1:4], row[-1]]) for row in rows]


@pytest.mark.long
def test_the_scan_finds_every_form_that_a_write_refuses(claude):
    places = [*forms.PASSWORD_PLACES, *forms.TOKEN_PLACES, *forms.PATH_PLACES]
    for place in places:
        draft = records.Draft(kind="learning", summary="Access", details=forms.filled(place))
        records.log(Project.objects.get(name="Atlas"), draft, actor=owner.OWNER)

    assert listed() == [f"learning #{number} details now" for number in range(1, len(places) + 1)]


def test_the_scan_reads_a_variables_value_with_its_name(app, unchecked):
    unchecked(app.ok, "manage_variables", action="create", project="Atlas", name="RAILS_MASTER_KEY", value=VALUE)

    assert listed() == ["variable #1 value now"]


@pytest.mark.both_engines
def test_the_scan_reads_a_variables_former_value_with_its_name(app, unchecked):
    unchecked(app.ok, "manage_variables", action="create", project="Atlas", name="RAILS_MASTER_KEY", value=VALUE)
    with journal.change(owner.OWNER, project=Project.objects.get(name="Atlas")) as change:
        change.update(Variable.objects.get(), value="in the vault")

    assert listed() == ["variable #1 value history"]


def test_the_scan_reads_attached_files(app, unchecked, tmp_path):
    (notes := tmp_path / "notes.txt").write_text(COMMAND)
    unchecked(app.ok, "manage_files", action="attach", project="Atlas", file_path=str(notes))

    assert listed() == ["attachment #1 content now"]


@pytest.mark.both_engines
def test_the_scan_reads_an_import_that_waits(claude, unchecked, tmp_path):
    (notes := tmp_path / "notes.md").write_text(f"- Connect with {COMMAND}\n")
    unchecked(command, "import", str(notes), "--project", "Atlas")

    assert f"import entry #{ImportEntry.objects.get().pk}" in owner.piped("scan-secrets").screen


@pytest.mark.both_engines
def test_an_app_can_edit_the_other_fields_of_such_a_record(claude, unchecked):
    unchecked(claude.log, "learning", "Connect", details=COMMAND)

    claude.ok("manage_memory", action="update", project="Atlas", record_type="learning", record_id=1, summary="Log in")

    assert Record.objects.values_list("summary", "details").get() == ("Log in", COMMAND)


def test_the_owner_can_edit_the_other_fields_of_such_a_record(me, claude, unchecked):
    unchecked(claude.log, "learning", "Connect", details=COMMAND)
    page = "/records/learning/1/edit/"

    me.send(page, seen=value_of(me.read(page), "seen"), summary="Log in", details=COMMAND, category="other")

    assert Record.objects.values_list("summary", "details").get() == ("Log in", COMMAND)


def test_the_owner_can_approve_such_a_suggestion(me, claude, unchecked):
    item = unchecked(claude.suggest, "learning", "Connect", details=COMMAND)

    me.decide(item, summary="Log in")

    assert Item.objects.get(pk=item).status == "approved"


@pytest.mark.both_engines
def test_such_a_variable_can_still_be_described(app, unchecked):
    unchecked(app.ok, "manage_variables", action="create", project="Atlas", name="RAILS_MASTER_KEY", value=VALUE)

    app.ok("manage_variables", action="update", project="Atlas", variable_id=1, description="To be replaced")

    assert Variable.objects.get().description == "To be replaced"


@pytest.mark.both_engines
def test_an_export_that_holds_one_comes_back_whole(claude, unchecked, tmp_path):
    unchecked(claude.log, "learning", "Connect", details=COMMAND)

    check_round_trip(tmp_path)

    assert Record.objects.get().details == COMMAND


def test_the_owner_cannot_put_a_value_under_a_summary_that_names_a_secret(me, claude):
    claude.log("learning", "Staging DB password", details="In the vault")
    page = "/records/learning/1/edit/"

    for details in ("In the safe", VALUE):
        me.send(
            page, seen=value_of(me.read(page), "seen"), summary="Staging DB password", details=details, category="other"
        )

    assert Record.objects.get().details == "In the safe"


def test_the_admin_reads_a_new_records_details_with_its_summary(me, claude):
    typed = {"project": Project.objects.get().pk, "kind": "learning", "summary": "Staging DB password"}

    page = me.send("/admin/memory/record/add/", **typed, details=VALUE)

    assert secrets.NAMED_ELSEWHERE in page
    assert not Record.objects.exists()
