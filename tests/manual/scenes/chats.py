from datetime import timedelta

from tests.manual import atlas
from tests.support.transcripts import Chat


def prepare(desk):
    atlas.empty_project(desk)
    chat = Chat(desk.path, desk.folder, ago=timedelta(hours=1))
    chat.asks("Why is the total sometimes a cent off?").edits("src/checkout.py")
    chat.answers("Tax was rounded for each line. It is now rounded once.")
