import html
import re

import pytest
from django.test import Client

from identity import signin


class Browser(Client):
    """Without scripts, as the pages have to work too."""

    def __init__(self, **options):
        super().__init__(SERVER_NAME="127.0.0.1", **options)

    def read(self, path, /, **query):
        response = self.get(path, query_params=query or None, follow=True)
        assert response.status_code == 200, response.status_code
        return response.text

    def send(self, path, **data):
        return self.post(path, data, follow=True).text

    def hidden(self, path, name):
        return value_of(self.read(path), name)

    def decide(self, item, do="approve", **typed):
        return self.send(f"/inbox/{item}/decide/", **{"seen": self.hidden(f"/inbox/{item}/", "seen"), "do": do} | typed)


def value_of(page, name):
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', page)[1])


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", "", page[page.index("<main") :])).split())


def signed_in(link):
    browser = Browser()
    browser.get(link)
    return browser


@pytest.fixture
def me(store):
    return signed_in(signin.make_link(for_terminal=True))


@pytest.fixture
def visitor(store):
    return signed_in(signin.link_for_chat())
