from tests.manual import atlas


def prepare(desk):
    atlas.project(desk)
    desk.computer.add_rules("Atlas", ["Never force-push"])
