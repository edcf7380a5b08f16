"""Nothing is lost and nothing is done twice, on random webs and through every kind of stop."""

import os
import random
import resource
import signal
import subprocess
import threading
from collections import Counter
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from tamis.engine.run import Run
from tamis.errors import TamisError
from tamis.frontier.queue import Frontier, Tier
from tamis.frontier.stock import STOCKED_LINKS, Stock

from web import Reply, moved, page, prose

PATIENCE = 60


class RandomWeb:
    """Pages on five sites with cycles, dead links, redirects and several spellings of a link."""

    def __init__(self, seed, size=120):
        dice = random.Random(seed)
        urls = [f"http://s{dice.randrange(5)}.test/{n}" for n in range(size)]
        self.seeds, self.pages, self.leads_to, self.real = urls[:2], {}, {}, set()
        for number, url in enumerate(urls):
            luck = dice.random() if number > 1 else 1
            if luck < 0.05:
                self.leads_to[url], self.pages[url] = [], Reply(status=404)
            elif luck < 0.2:
                self.leads_to[url] = [dice.choice(urls[:number])]
                self.pages[url] = moved(self.leads_to[url][0])
            else:
                self.leads_to[url] = dice.sample(urls, dice.choice([1, 3, 5, 12]))
                endings = ["", "#part", "?utm_source=x"]
                links = [target + dice.choice(endings) for target in self.leads_to[url]]
                said = dice.choice(["planet star orbit", "onion butter soup"])
                self.pages[url] = page(url, *links, text=f"{said} {prose(url)}")
                self.real.add(url)
        self.reachable = set(self.seeds)
        for _ in urls:
            self.reachable |= {to for url in self.reachable for to in self.leads_to[url]}

    def check(self, web, collection):
        assert Counter(asked.url for asked in web.asked) == Counter(self.reachable)
        assert stored(collection) == self.reachable & self.real
        assert not list(collection.pending())


def stored(collection):
    return {each.url for each in collection.pages(all=True)}


@pytest.mark.parametrize("capacity", [Run.capacity, 16])
@pytest.mark.parametrize("seed", range(4))
def test_each_address_is_fetched_once_however_the_budget_is_cut(
    serve, collection, monkeypatch, seed, capacity
):
    monkeypatch.setattr(Run, "capacity", capacity)
    world, dice = RandomWeb(seed), random.Random(seed)
    web = serve(world.pages)
    focus = {"topic": "astronomy: planet, star", "model": "none"} if seed % 2 else {}
    for budget in [*(dice.randrange(1, 35) for _ in range(seed)), 1000]:
        before = len(web.asked)
        report = collection.crawl(
            world.seeds,
            scope="web",
            max_pages=budget,
            max_time=PATIENCE,
            per_site=dice.choice([1, 4]),
            workers=1 + (seed == 0),
            **focus,
            **web.quickly,
        )
        assert len(web.asked) - before == report.requests <= budget
    assert report.stopped == "nothing is left to fetch"
    world.check(web, collection)


@pytest.mark.parametrize("seed", range(2))
def test_links_that_are_left_unread_while_others_suffice_are_not_lost(
    serve, collection, monkeypatch, seed
):
    def review(stock, waiting, _is_fast):
        stock.is_full = len(waiting) > 3

    monkeypatch.setattr(Stock, "review", review)
    world = RandomWeb(seed)
    web = serve(world.pages)
    options = {"topic": "astronomy: planet, star", "model": "none", "scope": "web", **web.quickly}
    assert collection.crawl(world.seeds, max_pages=30, **options).more_pending
    report = collection.crawl(max_pages=1000, max_time=PATIENCE, **options)
    assert report.stopped == "nothing is left to fetch"
    world.check(web, collection)


@pytest.mark.parametrize(
    ("lack", "is_full"),
    [("nothing", True), *((lack, False) for lack in ("speed", "lane", "harvest", "site", "link"))],
)
def test_a_stock_of_links_is_full_only_if_nothing_could_be_gained(lack, is_full):
    frontier, count = Frontier(0, 2 * STOCKED_LINKS), 2 * STOCKED_LINKS
    frontier.score[1:], frontier.tier[:] = 2.0, Tier.NORMAL
    frontier.lane[: 10 if lack == "lane" else count // 2] = 1
    stock = Stock(frontier, lanes=2, sure_score=1.0)
    for number in range(500):
        stock.note_result(lack != "harvest" or number % 5 > 0)
    stock.note_choice({"site": None, "link": 0}.get(lack, 1))
    stock.review(np.arange(count), is_fast=lack != "speed")
    assert stock.is_full is is_full


def test_a_site_is_asked_for_its_next_page_while_the_last_is_stored(serve, collection):
    third_is_asked, overlaps = threading.Event(), []

    def leaf(asked):
        if asked.path == "/3":
            third_is_asked.set()
        return page(asked.path, text=prose(asked.url))

    def keep(stored):
        if stored.url.endswith("/2"):
            overlaps.append(third_is_asked.wait(PATIENCE))
        return True

    web = serve({"/": page("Home", *(f"/{n}" for n in range(30))), "*": leaf})
    collection.crawl(web.url, delay=0, plugin=SimpleNamespace(keep=keep))
    assert overlaps == [True]


def test_a_page_with_more_links_than_memory_holds_loses_none(serve, collection, monkeypatch):
    monkeypatch.setattr(Run, "capacity", 16)
    links = [f"/{n}" for n in range(100)]
    web = serve({"/": page("Home", *links), "*": lambda asked: page("Leaf", text=prose(asked.url))})
    report = collection.crawl(web.url, delay=0, workers=1, max_time=PATIENCE)
    assert report.stopped == "nothing is left to fetch"
    assert sorted(web.paths) == sorted(["/", *links])


def test_a_trap_with_more_links_than_memory_holds_ends(serve, collection, monkeypatch):
    monkeypatch.setattr(Run, "capacity", 16)
    web = serve({"*": page("Mirror", *(f"{n}/" for n in range(9)), text=prose("mirror"))})
    report = collection.crawl(web.url, delay=0, workers=1, max_time=PATIENCE)
    assert report.stopped == "nothing is left to fetch"


class Interrupted:
    """A crawl from the command line, of a web whose answers stop coming after `count` requests."""

    def __init__(self, serve, tamis, world, count):
        self._reached, self.released = threading.Event(), threading.Event()

        def answer(asked):
            if len(self.web.asked) >= count:
                self._reached.set()
                self.released.wait(PATIENCE)
            return world.pages[asked.url]

        self.web = serve({"*": answer})
        options = ["--scope", "web", "--delay", 0, "--workers", 2, "--proxy", self.web.url]
        self._argv = tamis.argv("crawl", *world.seeds, *options)

    def __enter__(self):
        self.process = subprocess.Popen(
            self._argv, stderr=subprocess.PIPE, text=True, start_new_session=True
        )
        assert self._reached.wait(PATIENCE)
        self.workers = psutil.Process(self.process.pid).children()
        return self

    def last_words(self):
        """The workers share the pipe, so it closes only when they too have ended."""
        said = self.process.communicate(timeout=PATIENCE)[1]
        assert "Traceback" not in said
        return said

    def __exit__(self, *_):
        self.released.set()
        self.process.kill()
        self.process.wait()


@pytest.mark.parametrize("count", [2, 90])
def test_a_killed_crawl_goes_on_and_keeps_what_it_had(serve, collection, tamis, count):
    world = RandomWeb(7)
    with Interrupted(serve, tamis, world, count) as crawl:
        seen = stored(collection)
        crawl.process.kill()
        crawl.last_words()
    web, saved = crawl.web, stored(collection)
    assert saved >= seen and (saved or count == 2)
    before = len(web.asked)
    collection.crawl(workers=1, **web.quickly)
    assert saved.isdisjoint(asked.url for asked in web.asked[before:])
    assert stored(collection) == world.reachable & world.real
    assert len(collection.search("planet onion", limit=1000)) == len(stored(collection))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_stops_without_waiting_for_the_servers(serve, collection, tamis, number):
    world = RandomWeb(8)
    with Interrupted(serve, tamis, world, 50) as crawl:
        with pytest.raises(TamisError, match="Another Tamis is writing"):
            collection.crawl(**crawl.web.quickly)
        os.killpg(crawl.process.pid, number)  # As a terminal does, to the workers too.
        said = crawl.last_words()
    assert "it was interrupted" in said and "To go on: tamis crawl" in said
    assert len(collection.search("planet onion", limit=1000)) == len(stored(collection)) > 0
    collection.crawl(workers=1, **crawl.web.quickly)
    assert stored(collection) == world.reachable & world.real
    assert len(crawl.web.asked) <= len(world.reachable) + 10  # Those under way are asked again.


def test_killed_workers_cost_no_page(serve, collection, tamis):
    world = RandomWeb(9)
    with Interrupted(serve, tamis, world, 50) as crawl:
        for worker in crawl.workers:
            worker.kill()
        crawl.released.set()
        assert "nothing is left to fetch" in crawl.last_words()
    assert crawl.process.returncode == 0
    assert stored(collection) == world.reachable & world.real


def test_a_full_disk_is_one_clear_line_and_loses_nothing(serve, collection, tamis):
    def answer(asked):
        number = int(asked.path[1:] or 0)
        return page(asked.path, f"/{min(number + 1, 59)}", text=prose(number, 3000))

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    web = serve({"*": answer})
    collection.crawl(web.url, max_pages=3, delay=0)
    said = tamis("crawl", "--delay", 0, status=1, preexec_fn=little_room).stderr
    (line,) = [line for line in said.splitlines() if "queued" not in line]
    assert "disk" in line and len(stored(collection)) >= 3
    collection.crawl(delay=0)
    assert len(stored(collection)) == 60
    assert collection.search(f'"{prose(30, 5)}"')[0].url == f"{web.url}/30"
