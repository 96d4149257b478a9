"""A model that closes an argument with the wrong tag is told so, and a record about such markup is saved."""

import pytest

from flowstate_site.mcp.catalogue import TOOLS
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
        '</details>\n<parameter name="rationale">It is cheap',
        '</details>\n<parameter name="files">a.py, b.py, c.py',
        "</details>\n<status>open</status>\n<priority>urgent</priority>",
        "</details>\n<rationale>It is cheap</rationale>",
        "</description>\n<priority>urgent</priority>",
        "</summary>\n<priority>urgent</priority>",
        "\n</summary>\n<priority>urgent</priority>",
        '\n<parameter name="priority">urgent</parameter>',
        '</details>\n<param name="priority">urgent</param>',
        "</arg_value>\n<arg_key>priority</arg_key>\n<arg_value>urgent",
        "</arg_value>\n</tool_call>",
        '</details>\n<parameter name="priority">urgent</parameter>\n</invoke>\n</function_calls>\nI have saved it.',
        " Wrap it in a <details> element.</details>\n<priority>urgent</priority>",
        ' Use <parameter> in pom.</details>\n<parameter name="priority">urgent',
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
        'Add this to testng.xml\n<parameter name="priority">5</parameter>',
        'The suite\n<parameter name="browser">firefox</parameter>\n<parameter name="priority">5</parameter>',
        'Document it so\n<param name="priority">High</param>',
        "The sitemap ends in\n</lastmod>\n<priority>0.8</priority>\n</url>",
        "<description>Fix it</description>\n<status>open</status>\n<priority>urgent</priority>",
        "It renders <details> as a folded box.</details>",
        'Models write </details><parameter name="rationale">cheap and the reason is lost.',
        'It ended in:\n</details>\n<parameter name="priority">urgent</parameter>\n</invoke>\nSo we refuse it.',
        "A call:\n<tool_call>log_work\n<arg_key>priority</arg_key>\n<arg_value>urgent</arg_value>\n</tool_call>",
    ],
)
def test_a_text_that_is_about_markup_is_saved_as_it_is(claude, details):
    claude.ok("log_work", **LOG, details=details)

    assert Record.objects.get().details == details
