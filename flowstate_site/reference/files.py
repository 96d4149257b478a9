"""The reference page of the data folder's files."""

from flowstate_site.lib import folder_contents

INTRODUCTION = """\
# Files in the data folder

Written by `python3 manage.py reference files > docs/files.md`.

This is all that FlowState keeps in [its folder](data-folder.md). A `*` stands for several endings.

| Name | What it holds | If you delete it |
|---|---|---|"""


def page() -> str:
    rows = (f"| `{name}` | {entry.holds} | {entry.if_deleted} |" for name, entry in folder_contents.ENTRIES.items())
    return "\n".join([INTRODUCTION, *rows])
