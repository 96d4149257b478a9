import re

import pytest


@pytest.mark.parametrize(
    "path", ["/", "/projects/", "/search/", "/who/", "/apps/", "/phone/", "/backups/", "/settings/"]
)
def test_the_masthead_marks_the_section_that_is_open(me, path):
    masthead = re.search(r"<header.*?</header>", me.read(path), re.S)[0]

    assert re.findall(r'<a href="([^"]*)"[^>]* aria-current="page"', masthead) == [path]
