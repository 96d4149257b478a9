from tests.manual import atlas


def prepare(desk):
    atlas.connect_apps(desk)
    atlas.empty_project(desk)
