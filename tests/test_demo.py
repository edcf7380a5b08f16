import pytest

from tamis import Collection
from tamis.errors import TamisError

from conftest import Command
from web import page


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "collection"
    return Collection(folder), Command(folder)("demo").stdout


def test_the_demo_shows_a_search_forms_ranks_and_changes(demo):
    _, shown = demo
    for expected in ("Red giant stars", "star-catalogue", "pagerank", "seabirds.test/puffins"):
        assert expected in shown


def test_it_keeps_pages_in_each_language_that_the_keywords_speak(demo):
    assert {"en", "ar", "fr"} <= demo[0].status().langs.keys()


def test_it_keeps_its_topics_and_drops_the_rest(demo):
    status = demo[0].status()
    assert all(status.topics.values())
    assert not {"loans.test", "fixtures.test"} & status.sites.keys()
    assert status.runs[-1].bytes < status.recrawl_bytes


def test_it_can_be_run_again(demo):
    collection, _ = demo
    before = collection.status().stored, list(collection.changes())
    collection.demo()
    assert (collection.status().stored, list(collection.changes())) == before


def test_it_leaves_a_real_collection_alone(collection, tmp_path):
    (tmp_path / "note.html").write_text(page("Note"))
    collection.import_(tmp_path / "note.html")
    with pytest.raises(TamisError, match="holds a real collection"):
        collection.demo()
