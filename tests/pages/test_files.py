"""The page of a file or folder."""

import html
import re

import pytest

from tests.pages.conftest import text_of
from tests.support import git, hostile
from tests.support.git import Made
from tests.support.learning import commit_files, learn, tied_repository

FILES = "/projects/1/files/"


@pytest.fixture
def atlas(claude, tmp_path):
    folder = tied_repository(claude, tmp_path.resolve())
    commit_files(folder, "Cache the tiles", {"src/Cache.py": "", "docs/plan.md": ""})
    claude.log("decision", "Keep tiles on disk", files=["src/Cache.py"])
    return folder


def click(browser, page, words):
    links = re.findall(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', page, re.S)
    address = html.unescape(next(to for to, text in links if re.sub("<[^>]+>", "", text).strip() == words))
    return browser.read(FILES + address if address.startswith("?") else address)


def test_a_file_is_reached_from_the_project_by_its_folders(me, atlas):
    page = me.read("/projects/1/")
    for words in ("Files", "src/", "Cache.py"):
        page = click(me, page, words)

    assert re.search("All files / src / Cache.py .* Keep tiles on disk .* Cache the tiles", text_of(page))


@pytest.mark.both_engines
def test_folders_can_be_browsed_without_a_repository(me, claude):
    claude.log("decision", "Run on Node.js", files=["Server/Main.js"])

    assert "1 with records Server/ All" in text_of(me.read(FILES))
    assert "1 with records Main.js All" in text_of(me.read(FILES, path="Server"))


@pytest.mark.parametrize("named", [{"files": ["Cache.py"]}, {"details": "See src/Cache.py."}])
def test_a_records_file_leads_to_its_page(me, claude, atlas, named):
    claude.log("learning", "Keys need the zoom", **named)

    page = click(me, me.read("/records/learning/1/"), "Cache.py" if "files" in named else "src/Cache.py")

    assert re.search("All files / src / Cache.py .* Keys need the zoom", text_of(page))


def test_a_breadcrumb_leads_to_the_folder(me, atlas):
    assert "1 with records Cache.py" in text_of(click(me, me.read(FILES, path="src/Cache.py"), "src"))


@pytest.mark.parametrize("typed", [r".\src\cache.py:3", "{}/src/Cache.py", "docs/../src/"])
def test_a_path_may_be_typed_in_any_way(me, atlas, typed):
    assert re.search("Keep tiles on disk .* Cache the tiles", text_of(me.read(FILES, path=typed.format(atlas))))


@pytest.mark.parametrize(("typed", "said"), [("../other", "leads out of the project"), ("a\0", "Null characters")])
def test_a_bad_path_gets_a_message(me, atlas, typed, said):
    assert said in me.read(FILES, path=typed)


def test_a_superseded_decision_says_what_replaced_it(me, claude, atlas):
    claude.links("add", link_type="supersedes", item_id=claude.log("decision", "Use Redis"), target_id=1)

    assert "Replaced by Use Redis" in text_of(me.read(FILES, path="src"))


def test_the_commits_that_are_cut_can_be_paged_to_the_first(me, atlas):
    git.add_history(atlas, [Made(f"Tune cache {number}", ("src/Cache.py",)) for number in range(60)])
    page = me.read(FILES, path="src/Cache.py")
    assert "Cache the tiles" not in page

    assert "Cache the tiles" in click(me, click(me, page, "the 61 commits"), "Next")


def test_a_visitor_sees_nothing_that_is_read_from_the_repository(visitor, atlas):
    page = text_of(visitor.read(FILES))

    assert "Keep tiles on disk" in page
    assert "Cache the tiles" not in page
    assert "docs" not in page


@pytest.mark.both_engines
def test_a_visitor_browses_the_commits_that_were_stored(visitor, atlas):
    learn()

    assert "Cache the tiles" in click(visitor, visitor.read(FILES), "docs/")


def test_a_commits_text_and_a_files_name_stay_text(me, atlas):
    commit_files(atlas, f"{hostile.NAME}\n\n{hostile.NAME}", {"<img src=x>.py": ""})

    page = me.read(FILES)

    assert not re.search(r"<(script>alert|img src=x)", page)
    assert "&lt;script&gt;" in page
    assert "&lt;img src=x&gt;.py" in page
