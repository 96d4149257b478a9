"""A model that closes an argument with the wrong tag is told so, and a record about such markup is saved."""

import pytest

from flowstate_site.tools.catalogue import TOOLS
from memory.models import Record

LOG = {"project": "Atlas", "kind": "todo", "summary": "Fix login"}


@pytest.mark.parametrize(
    "ending",
    [
        '</details>\n<parameter name="priority">urgent',
        '</details><parameter name="priority">urgent</parameter>',
        ' </details> <parameter name="priority">urgent',
        '</details>\n<ns:parameter name="priority">urgent</ns:parameter>\n</ns:invoke>',
        "</details>\n<priority>urgent</priority>",
        "</details>\n<priority>urgent</priority>\n<component>Sign in and out</component>\n</invoke>\n",
        '</details>\n<parameter name="files">["a.py", "b.py", "c.py"]',
        '</details>\n<parameter name="topic">Which <b>form</b> of the two to keep',
        '</content>\n<parameter name="priority">urgent',
        '</parameter>\n<parameter name="priority">urgent',
        '\n<parameter name="priority">urgent',
        "</details>\n<parameter=priority>\nurgent",
        "</details>\n</invoke>",
        "</\uff5cDSML\uff5cparameter>\n</\uff5cDSML\uff5cinvoke>",
        "\n</invoke>",
        "</details>",
        '\n<details><summary>Log</summary>It failed</details></details>\n<parameter name="priority">urgent',
        ' Fold it in a <details> tag.</details>\n<parameter name="priority">urgent',
    ],
)
def test_a_text_that_ends_in_the_calls_own_markup_is_refused(claude, ending):
    refused = claude.call("log_work", **LOG, details=f"The `next` link is lost.{ending}")

    assert (refused.code, refused["field"]) == ("bad_request", "details")
    assert not Record.objects.exists()


def test_the_refusal_names_the_lost_argument_and_not_its_absence(claude):
    refused = claude.call("log_work", project="Atlas", summary='Fix login</summary>\n<parameter name="kind">todo')

    assert "never arrived as arguments: kind" in refused["message"]


def test_every_text_of_every_tool_is_checked(connect):
    app = connect("cursor", tools="full")
    for tool in (tool for tool in TOOLS.values() if not tool.page):
        for action in tool.actions.values():
            for name in (name for name, parameter in action.parameters.items() if parameter.is_text):
                refused = app.call(tool.name, action=action.name, **{name: f"Words</{name}>\n</invoke>"})
                assert "markup of your tool call" in refused.text, (tool.name, action.name, name)


def test_so_is_one_of_an_older_name(claude):
    reason = 'Sharper</reason>\n<parameter name="new_value">two hundred and fifty'

    refused = claude.call("log_change", project="Atlas", field_name="Size", old_value="128", reason=reason)

    assert refused["field"] == "reason"


@pytest.mark.parametrize(
    "details",
    [
        "<details><summary>Stack trace</summary>Line 1</details>",
        "Folded:\n<details>\n<summary>Log</summary>\n\nIt failed\n</details>\n",
        "<details><summary>One</summary>a</details>\n<details><summary>Two</summary>b</details>",
        'It ends in `</details><parameter name="priority">urgent`',
        'It ends in:\n```\n</details>\n<parameter name="priority">urgent\n```',
        'Models write </details><parameter name="priority">urgent and the priority is lost.',
        'We saw </details><parameter name="priority">urgent</parameter> in three records.',
        'It ends in </details> followed by <parameter name="priority">urgent</parameter>',
        'The text was "</details><priority>urgent</priority>".',
        'A call:\n<invoke name="log_work">\n<parameter name="priority">urgent</parameter>\n</invoke>',
        'In testng.xml:\n<parameter name="priority">5</parameter>',
        "The sitemap has <url><priority>0.8</priority></url>",
        "The template lacked its closing </details>",
        "The parser chokes on a trailing </invoke>",
        "Remove the line\n</div>",
    ],
)
def test_a_text_that_is_about_markup_is_saved_as_it_is(claude, details):
    claude.ok("log_work", **LOG, details=details)

    assert Record.objects.get().details == details
