from tests.manual import atlas


def prepare(desk):
    atlas.install_apps(desk)
    atlas.repository(desk)
    desk.folder = desk.path
    desk.configure(offer_meaning=False)  # An install by uv lacks the packages, and so is not asked about it.
