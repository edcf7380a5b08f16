import random

import pytest

from tamis.errors import UsageError

from web import page

NOINDEX = '<meta name="robots" content="noindex">'


@pytest.fixture
def web(serve, collection):
    """Twenty bulky pages that all cite one, and a page that is not kept."""
    paths = [f"/{n}" for n in range(20)]
    pages = {
        path: page(f"Bulk {path}", "/cited", text=random.Random(path).randbytes(30_000).hex(" ", 4))
        for path in paths
    }
    pages["/"] = page("Home", "/hidden", *paths)
    pages |= {"/cited": page("Cited", "/"), "/hidden": page("Hidden", head=NOINDEX)}
    collection.crawl("http://a.test/", **(web := serve(pages)).quickly)
    return web


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_prune_says_what_it_would_drop_and_asks_first(web, collection, tamis):
    refused = tamis("prune", "--keep", 2, input="n\n")
    assert "21 pages" in refused.stderr
    assert "Nothing was dropped" in refused.stderr
    assert "--yes" in tamis("prune", "--keep", 2, input="", status=2).stderr
    assert collection.status().kept == 22
    tamis("prune", "--keep", 2, input="y\n")
    assert collection.status().kept == 2


def test_pages_that_are_not_kept_go_first_and_cited_ones_last(web, collection):
    assert collection.prune(22, dry_run=True).examples == ["http://a.test/hidden"]
    collection.prune(1)
    assert [each.url for each in collection.pages()] == ["http://a.test/cited"]
    with pytest.raises(UsageError, match="--keep"):
        collection.prune(-1)


def test_the_space_comes_back_from_the_store_and_the_index(web, collection):
    before = size(collection.folder)
    collection.prune(3)
    assert size(collection.folder) < before / 3
    assert len(collection.search("bulk")) < 3
    assert collection.prune(3).pages == 0


def test_a_pruned_page_is_remembered_and_not_fetched_again(web, collection):
    collection.prune(1)
    web.log.clear()
    collection.crawl(**web.quickly)
    collection.refresh(budget=50, **web.quickly)
    assert web.paths == ["/cited"]
    assert "pruned" in collection.why("a.test/3").reasons[0]
    assert collection.page("a.test/3").page.title == "Bulk /3"
    assert collection.diff("a.test/3") == ""
