"""The reference page of the options, written from their declarations."""

from flowstate_site.lib import options

INTRODUCTION = """\
# Settings

Written by `python3 manage.py reference settings > docs/settings.md`.

A flag beats the environment, which beats `.env`, which beats `config.json`. Both files lie in the [data
folder](data-folder.md), which `FLOWSTATE_HOME`, `--home` or a [profile](data-folder.md#profiles) chooses. In
`config.json` a key is the variable without its prefix, in lower case: `{"port": 9000}`. `flowstate config` shows
what is in force, and saves a value."""

SECTIONS = {
    options.DB: """\
## General

In a file, a relative path starts at the data folder. `--db` beats both of the first two. A data folder other than
`~/.flowstate` gets a folder of its own in `FLOWSTATE_BACKUP_DIR`, and safety copies stay in `backups/`. If
`FLOWSTATE_MEANING_MODEL` is a folder, `meaning index` enables it too.""",
    options.TOOLS: """\
## For each window

Set them in the `env` of an app's [entry](connecting.md). `--tools` is the flag for the first, which also takes
`all` for `full`.""",
    options.PORT: """\
## For the service

One that an app started takes these from the two files alone, so that it behaves the same whichever window came
first. Port `0` is any free one, which is also taken if the default is in use. With `FLOWSTATE_REVIEW_PORT=off`
there are no pages, and no links to them.""",
    options.TRANSPORT: """\
## For `flowstate serve`

Most have a [flag](commands.md#serve) of the same name. See [other computers](remote.md) and [teams](teams.md).""",
    options.RELAY_DIR: """\
## For the relay

These are for a trial, or a relay that is laid out otherwise. `relay enroll` keeps what they were set to. The
authorities in `FLOWSTATE_RELAY_CA_FILE` are added to the system's for the relay, and are the only ones for the
ACME directory.""",
}
"""The text of each section, by the option that opens it."""


def page() -> str:
    lines = [INTRODUCTION]
    for option in options.ALL.values():
        if option in SECTIONS:
            lines += ["", SECTIONS[option], "", "| Variable | Meaning | Takes | Default |", "|---|---|---|---|"]
        lines.append(
            f"| `{option.variable}` | {option.about} | {option.expects} | {options.default_in_words(option)} |"
        )
    return "\n".join(lines)
