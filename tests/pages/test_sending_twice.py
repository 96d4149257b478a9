"""Going back to a form that created something, and sending it again."""

import re

import pytest

from memory.models import Project, Record, Rule
from tests.pages.conftest import value_of

FORMS = {
    "todo": ("/projects/1/records/new/?kind=todo", "summary", Record),
    "rule": ("/projects/1/rules/new/", "text", Rule),
    "project": ("/projects/new/", "name", Project),
}


class Form:
    def __init__(self, me, what):
        self.me = me
        self.path, self.field, self.model = FORMS[what]
        self.open()

    def open(self):
        self.address = self.me.get(self.path).url

    def send(self, text, to=None, **more):
        return self.me.send(to or self.address, **{self.field: text, "priority": 3}, **more)

    def saved(self):
        return [
            text for text in self.model.objects.order_by("pk").values_list(self.field, flat=True) if text != "Atlas"
        ]


@pytest.fixture(params=FORMS)
def form(request, me, claude):
    return Form(me, request.param)


@pytest.mark.both_engines
def test_the_same_form_leads_to_what_it_made(form):
    form.send("Ship")

    assert "You had saved this already" in form.send("Ship")
    assert form.saved() == ["Ship"]


def test_an_edited_form_keeps_the_edit_and_asks_before_it_makes_another(form):
    form.send("Ship")

    page = form.send("Sail")
    assert ("Sail" in page, form.saved()) == (True, ["Ship"])

    form.send("Sail", knows_of=value_of(page, "knows_of"))
    assert form.saved() == ["Ship", "Sail"]


def test_an_edited_form_can_change_what_it_made(me, form):
    form.send("Shp")
    edit_page = re.search(r'name="carry_over"[^>]*formaction="([^"]+)"', me.read(form.address))[1]

    page = form.send("Ship", to=edit_page, carry_over="yes")
    assert ("Ship" in page, form.saved()) == (True, ["Shp"])

    status = re.search(r'value="([a-z]+)" selected', page)
    form.send("Ship", to=edit_page, seen=value_of(page, "seen"), status=status[1] if status else "")
    assert form.saved() == ["Ship"]


def test_a_form_that_is_opened_anew_may_say_the_same(me, claude):
    form = Form(me, "todo")
    form.send("Water the plants")
    form.open()

    form.send("Water the plants")

    assert form.saved() == ["Water the plants"] * 2


def test_a_form_saves_again_once_what_it_made_is_undone(me, claude):
    form = Form(me, "todo")
    form.send("Ship")
    me.send("/steps/undo/")

    form.send("Ship")

    assert form.saved() == ["Ship"]
