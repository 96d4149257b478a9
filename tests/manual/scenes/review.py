from tests.manual import atlas


def prepare(desk):
    atlas.empty_project(desk)


def repeat_a_todo(desk):
    codex = desk.computer.window("codex")
    codex.log("todo", "Write the release notes")
    codex.log("todo", "Write the release notes now")
