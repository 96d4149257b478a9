from tests.manual import atlas


def prepare(desk):
    atlas.project(desk).todos("update", 2, title="Docs")
