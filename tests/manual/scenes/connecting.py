from tests.manual import atlas


def prepare(desk):
    (desk.path / ".cursor").mkdir()
    desk.computer.run("setup", "--yes", "--no-meaning", "--no-chats")
    atlas.empty_project(desk)


def lose_cursors_hooks(desk):
    (desk.path / ".cursor/hooks.json").unlink()
