from tests.manual import atlas


def prepare(desk):
    desk.computer.environment["FLOWSTATE_TOOLS"] = "full"
    atlas.empty_project(desk)
