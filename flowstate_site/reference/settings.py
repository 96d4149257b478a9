"""The reference page of the options, written from their declarations."""

from flowstate_site.lib import options

INTRODUCTION = """\
# Settings

Written by `python3 manage.py reference settings > docs/settings.md`.

To change a setting, run `flowstate config` with its name in lower case and without the prefix, as in
`flowstate config port 9000`. That saves it in `config.json`, in the [data folder](data-folder.md). You can also set the
variable in the environment, or in a `.env` file in that folder. A flag beats the environment, which beats `.env`, which
beats `config.json`."""

SECTIONS = {
    options.DB: """\
## General

In the two files, a relative path starts at the data folder. `--db` chooses the database whatever is set here, and `-p`
ignores a database that the environment names. `FLOWSTATE_BACKUP_DIR` does not move the safety copies, and any data
folder but `~/.flowstate` gets a folder of its own in it. If `FLOWSTATE_MEANING_MODEL` is a folder, `meaning index` also
enables that model.""",
    options.TOOLS: """\
## For each window

These can differ from app to app. Set them in the `env` of the app's [entry](connecting.md).""",
    options.PORT: """\
## For the service

A service that an app has started takes these from the two files and ignores the environment, so that it does not matter
which app came first. Port `0` means any free port, and one is also chosen if the default is taken. With
`FLOWSTATE_REVIEW_PORT=off` there are no pages.""",
    options.TRANSPORT: """\
## For `flowstate serve`

Most have a [flag](commands.md#serve) of the same name. See [other computers](remote.md) and [teams](teams.md).""",
    options.RELAY_DIR: """\
## For the relay

You need these only for a trial, or for a relay with an unusual layout. `relay enroll` saves their values. The
authorities in `FLOWSTATE_RELAY_CA_FILE` are trusted beside the system's for the relay, and in place of them for the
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
