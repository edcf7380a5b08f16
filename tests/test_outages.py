"""Outages, and times that were saved wrongly."""

import socket
import time

import pytest

from tamis.engine.middleware import outages
from tamis.errors import TamisError
from tamis.options import WorkOptions
from tamis.times import DAY
from tamis.workers import launch

from web import Reply, page, prose

HOME = "http://a.test/"
HANG_UP = Reply(raw=b"")


def chain(asked):
    number = int(asked.path[1:] or 0)
    return page(f"Page {number}", f"/{min(number + 1, 5)}", text=prose(asked.url))


def star(asked):
    return page(asked.path, *(f"/{n}" for n in range(20)), text=prose(asked.url))


def failing(web, site, first, count, answer=HANG_UP):
    """Of all requests, `count` from number `first` on get `answer`."""

    def reply(asked):
        if first <= len(web.log) < first + count:
            return answer
        return None if asked.path == "/robots.txt" else site(asked)

    web.pages |= {"*": reply, "/robots.txt": reply}


@pytest.fixture(autouse=True)
def quick_probes(monkeypatch):
    monkeypatch.setattr(outages, "LONGEST_PAUSE", 0.01)


@pytest.mark.parametrize("answer", [HANG_UP, Reply("Bad gateway", 502)], ids=["hang-up", "502"])
@pytest.mark.parametrize(("site", "pages"), [(chain, 6), (star, 21)])
def test_a_short_outage_is_waited_out(serve, collection, site, pages, answer):
    web = serve({})
    failing(web, site, 4, 14, answer)
    report = collection.crawl(HOME, **web.quickly)
    assert (report.kept, report.pending) == (pages, 0)
    assert report.stopped == "nothing is left to fetch"


def test_sites_first_met_in_an_outage_of_the_network_are_tried_after_it(serve, collection):
    others = [f"http://s{n}.test/" for n in range(9)]
    web = serve({})
    failing(web, lambda asked: page(asked.url, *others, text=prose(asked.url)), 3, 40)
    assert collection.crawl(HOME, scope="web", **web.quickly).kept == 10


def test_a_long_outage_ends_the_run_with_the_truth(serve, collection, monkeypatch):
    monkeypatch.setattr(outages, "LONGEST_OUTAGE", 0.2)
    web = serve({})
    failing(web, star, 6, 10**6)
    report = collection.crawl(HOME, **web.quickly)
    assert report.stopped == "an outage cut it off" and "a.test" in report.blocked
    assert report.pending == len(list(collection.pending())) == 21 - report.kept
    assert collection.status().pending == report.pending
    failing(web, star, 0, 0)
    collection.crawl(**web.quickly)
    assert collection.status().kept == 21


def test_a_name_that_fails_to_resolve_is_looked_up_again(serve, collection, monkeypatch):
    web, lookups, real = serve({"/": page("Home")}), [], socket.getaddrinfo

    def flaky(host, *args, **kwargs):
        lookups.append(host)
        if len(lookups) < 3:
            raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")
        return real(host, *args, **kwargs)

    real_launcher = launch.launcher_for
    monkeypatch.setattr(launch, "launcher_for", lambda *_: real_launcher(WorkOptions(), 1, False))
    monkeypatch.setattr(socket, "getaddrinfo", flaky)
    assert collection.crawl(f"http://localhost:{web.port}/", delay=0).kept == 1


def test_a_clock_that_ran_ahead_blocks_nothing(serve, collection, monkeypatch):
    busy = Reply(status=429, headers={"Retry-After": "3000"})
    pages = {"/": page("Home", "/down", "http://b.test/"), "/down": Reply(status=500)}
    web, real = serve(pages | {"http://b.test/": busy}), time.time
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: real() + 900 * DAY)
        collection.crawl(HOME, scope="web", **web.quickly)
    web.pages |= {"/down": page("Up"), "http://b.test/": page("Calm")}
    assert collection.crawl(**web.quickly).kept == 2
    assert collection.refresh(budget=3, **web.quickly).requests == 3


def test_a_seed_that_is_given_again_is_tried_though_its_site_rests(serve, collection):
    web = serve({"/": Reply(status=429, headers={"Retry-After": "3000"})})
    with pytest.raises(TamisError, match="--contact"):
        collection.crawl(HOME, **web.quickly)
    web.pages["/"] = page("Home")
    with pytest.raises(TamisError, match="more of rest"):
        collection.crawl(**web.quickly)
    assert collection.crawl(HOME, **web.quickly).kept == 1
