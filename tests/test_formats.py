"""Every released format opens whole. A fixture is never made again: a new format adds its own.

Each is the demo's collection, with one page taught and two pruned.
"""

import gzip
from pathlib import Path

import pytest

from tamis.demo.web import build, serving
from tamis.store import database

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("format-*.sqlite.gz"))
PUFFINS = "http://seabirds.test/puffins"


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name.partition(".")[0])
def old(request, collection):
    collection.folder.mkdir()
    (collection.folder / database.FILE).write_bytes(gzip.decompress(request.param.read_bytes()))
    return collection


def test_each_format_has_its_fixture():
    assert len(FIXTURES) == database.FORMAT


def test_pages_labels_and_history_are_all_there(old, tmp_path):
    status = old.status()
    assert (status.stored, status.dropped["pruned"]) == (40, 2)
    assert [run.command for run in status.runs] == ["crawl", "refresh"]
    pages = {found.url: found for found in old.pages()}
    assert len(pages) == status.kept and {found.lang for found in pages.values()} >= {"ar", "fr"}
    assert (pages[PUFFINS].topic, pages["http://fixtures.test/"].topic) == ("birds", "birds")
    assert "forty pairs" in pages[PUFFINS].text and "forty pairs" in old.diff(PUFFINS)
    assert len(old.page(PUFFINS).versions) == 2 and len(list(old.changes())) == 2
    assert old.export(tmp_path / "all.warc", all=True).pages == 38


def test_it_can_be_searched_ranked_and_explained(old):
    assert old.search("red giant")[0].title == "Red giant stars"
    assert old.search("الكوكب")[0].lang == "ar"
    assert len(list(old.forms())) == 4
    assert old.rank().rows[0].citations >= 2
    assert old.why(PUFFINS).link_factors and "beak" in old.why(PUFFINS).terms


def test_it_can_be_refreshed_and_crawled_on(old):
    with serving(build(edited=True)) as proxy:
        assert not old.refresh(proxy=proxy, delay=0).changes
        assert old.crawl(proxy=proxy, delay=0).requests == 0
    assert old.page("http://fixtures.test/").page.topic == "birds"
