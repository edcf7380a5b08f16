"""A long export hands its pages to workers, and gives what one process would."""

import psutil
import pytest

from tamis.export import conversion
from tamis.inputs import batch_job

from web import page


@pytest.fixture
def shop(serve, collection):
    pages = {
        f"http://shop.test/{n}": page(
            f"Hat {n}",
            text=f"A hat of wool, in size {n}. " * (1 + n % 3 * 40),
        )
        for n in range(12)
    }
    collection.crawl(list(pages), drop="footer", **serve(pages).quickly)
    return collection


@pytest.fixture
def use_workers(monkeypatch):
    def use():
        monkeypatch.setattr(conversion, "SECONDS_ALONE", 0)
        monkeypatch.setattr(conversion, "LARGEST_FOR_A_WORKER", 4000)
        monkeypatch.setattr(batch_job, "BATCH_PAGES", 2)

    return use


def test_workers_give_the_same_pages_and_chunks_in_the_same_order(shop, use_workers):
    def everything():
        options = {"markdown": True, "field": {"name": "title"}}
        return list(shop.pages(**options)), list(shop.chunks(chunk_size=500, **options))

    alone = everything()
    use_workers()
    pages, chunks = everything()
    assert (pages, chunks) == alone
    assert [each.fields["name"] for each in pages] == [each.title for each in pages] != []
    assert all(each.title in each.html for each in pages)


def test_a_reader_that_stops_early_leaves_no_worker(shop, use_workers):
    use_workers()
    before = set(psutil.Process().children())
    pages = shop.pages(markdown=True)
    assert next(pages).title.startswith("Hat")
    pages.close()
    assert set(psutil.Process().children()) <= before
