from tests.manual import atlas


def prepare(desk):
    atlas.repository(desk)
