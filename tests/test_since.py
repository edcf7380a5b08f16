"""A copy that is kept current by `--since` equals a full export, whatever furniture does."""

import time
from itertools import groupby

import pytest
from test_furniture import DELIVERY, product

from tamis.engine import run_writer

from web import page, prose

HOME, NUMBERS = "http://a.test/", range(10)


class Mirror:
    """Each page's text and its chunks in Markdown, as the exports since the last one gave them."""

    def __init__(self, collection):
        self.collection, self.held, self.since = collection, {}, 0

    def exported(self, **options):
        chunks = groupby(self.collection.chunks(markdown=True, **options), lambda each: each.page)
        cut = {url: [(each.id, each.url) for each in some] for url, some in chunks}
        pages = self.collection.pages(**options)
        return {each.url: each.kept and (each.text, cut[each.url]) for each in pages}

    def sync(self):
        """The paths that came."""
        changed, self.since = self.exported(since=self.since), time.time()
        self.held = {url: held for url, held in (self.held | changed).items() if held}
        assert self.held == self.exported()
        return {url.removeprefix(HOME) for url in changed}

    def has(self, words):
        return any(words in text for text, _ in self.held.values())


def shop(sidebar="", own=""):
    pages = {
        f"/{n}": f"<div class=sidebar>{sidebar}</div>"
        + product(f"Jug {n}", f"<p>{prose(n, 90)}</p>{own * (n == 3)}")
        for n in NUMBERS
    }
    return pages | {"/": page("Shop", *pages)}


def cut_short(run, monkeypatch, **options):
    """As when a run is killed after its last commit, before it corrects its texts."""

    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run_writer, "apply_furniture", killed)
        run(**options)


def test_furniture_that_is_cut_after_an_interrupted_crawl(serve, collection, monkeypatch):
    web, mirror = serve(shop()), Mirror(collection)
    cut_short(collection.crawl, monkeypatch, urls=HOME, **web.quickly)
    assert mirror.sync() and mirror.has(DELIVERY)
    collection.crawl(**web.quickly)
    assert mirror.sync() == set(map(str, NUMBERS)) and not mirror.has(DELIVERY)


def test_a_refresh_exports_only_what_would_export_differently(serve, collection, monkeypatch):
    def latest(number):
        return (
            f"<h3>Latest</h3><p><a href='/{number}'>{prose(('post', number), 5)}</a></p><p>Bye</p>"
        )

    def own(views, picture):
        return f"<p>{views} views</p><p>The jug. <img src=/{picture}.png alt='A jug'></p>"

    web, mirror = serve(shop(latest(1), own(10, "a"))), Mirror(collection)
    collection.crawl(HOME, **web.quickly)
    assert mirror.sync() and mirror.has("10 views") and not mirror.has(DELIVERY)
    for pages, exported in [
        (shop(latest(2), own(10, "a")), set()),
        (shop(latest(2), own(11, "a")), {"3"}),
        (shop(latest(4), own(11, "b")), {"3"}),
    ]:
        web.pages = pages
        assert not collection.refresh(**web.quickly).changes
        assert mirror.sync() == exported
    web.pages = shop(latest(5), own(11, "b"))
    cut_short(collection.refresh, monkeypatch, **web.quickly)
    assert mirror.sync() and mirror.has(DELIVERY)
    collection.refresh(**web.quickly)
    assert mirror.sync() and not mirror.has(DELIVERY)
    collection.refresh(**web.quickly)
    assert not mirror.sync()


@pytest.mark.parametrize("selectors", [{"select": "h1"}, {"drop": "img"}, {"drop": "h1"}])
def test_pages_that_are_read_again(serve, collection, selectors):
    web, mirror = serve(shop(own="<p>The jug. <img src=/a.png alt=Jug></p>")), Mirror(collection)
    collection.crawl(HOME, **web.quickly)
    mirror.sync()
    before = mirror.held
    collection.crawl(change=True, **selectors, **web.quickly)
    assert "3" in mirror.sync() and mirror.held != before
