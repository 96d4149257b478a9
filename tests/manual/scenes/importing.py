from tests.support import older

NOTES = """\
## Decisions
- Keep the job queue in Postgres
## Known issues
- Uploads stall on Safari
## Next steps
- [ ] Write the release notes
"""


def prepare(desk):
    desk.run("flowstate projects create Atlas")
    desk.write({"notes.md": NOTES})
    desk.share("Dropbox", desk.other("teammate"))
    older.write(desk.other().path / ".local/share/flowstate")
