"""Several hosts, of which one is cut off in mid-run. `make test-hosts` runs this, as root."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from itertools import pairwise
from pathlib import Path

import pytest
from test_cluster import SUBJECTS, TOPICS, column, small_web

from tamis import Collection

from conftest import Command
from hosts import ADDRESSES, HEAD, Hosts
from web import Reply, page, prose

pytestmark = pytest.mark.skipif(
    not os.environ.get("TAMIS_TEST_HOSTS"), reason="needs root and minutes: make test-hosts"
)

SITES, PAGES, DELAY = 6, 30, 0.4
# Seconds: less than the pool's patience, more than that but less than Ray's, and more than Ray's.
CUTS = {"brief": 6, "long": 33, "fatal": 90}


@pytest.fixture
def hosts():
    # Ray's sockets need a shorter path than pytest's folders have.
    with tempfile.TemporaryDirectory(prefix="ray") as folder, Hosts(Path(folder)) as hosts:
        hosts.start()
        yield hosts


def start(hosts, name, *args):
    argv = Command(hosts.folder / "collection").argv(name, *args, "--ray", HEAD)
    return subprocess.Popen(
        hosts.on("head", *argv), env=hosts.environment, stdout=subprocess.PIPE, text=True
    )


def cut(hosts, length):
    hosts.cut_off("two")
    time.sleep(CUTS[length])
    hosts.bring_back("two")
    if length == "fatal":  # Ray has given the node up, and it must join anew.
        hosts.restart_ray("two")


def run_through_a_cut(hosts, web, pages, length, *command):
    """The cut comes once the second node has made some requests."""
    is_busy = threading.Event()

    def answer(asked):
        if sum(each.peer == ADDRESSES["two"] for each in web.asked) >= 10:
            is_busy.set()
        # A cookie keeps a site on its node, even if that is the slower one.
        return Reply(pages[asked.url], headers={"Set-Cookie": "stay=1"})

    if not hosts.is_running("two"):  # On a busy machine, Ray may give it up after a shorter cut.
        hosts.restart_ray("two")
    web.pages, web.log = {"*": answer}, []
    with start(hosts, *command, "--proxy", web.url) as run:
        assert is_busy.wait(120)
        cut(hosts, length)
        run.communicate(timeout=300)
    assert run.returncode == 0
    assert {asked.peer for asked in web.asked} == {ADDRESSES["one"], ADDRESSES["two"]}
    for site in range(SITES):
        times = sorted(each.at for each in web.log if each.url.startswith(f"http://s{site}."))
        assert min(later - sooner for sooner, later in pairwise(times)) > 0.75 * DELAY


def texts(collection):
    return {each.url: each.text for each in collection.pages(all=True)}


@pytest.mark.parametrize(
    ("length", "per_site"), [("brief", 1), ("brief", 4), ("long", 1), ("fatal", 4)]
)
def test_a_crawl_and_a_refresh_lose_nothing_and_keep_the_delay(hosts, length, per_site):
    pages, seeds = small_web(SITES, PAGES)
    for seed in seeds:
        pages[seed] += "".join(f"<a href=/{number}>On</a>" for number in range(PAGES))
    web, collection = hosts.serve({}), Collection(hosts.folder / "collection")
    options = [f"--delay={DELAY}", f"--per-site={per_site}", *(f"--topic={t}" for t in TOPICS)]

    run_through_a_cut(hosts, web, pages, length, "crawl", *seeds, *options)
    assert texts(collection).keys() == pages.keys()
    assert column(collection, "SELECT count(*) FROM versions") == [len(pages)]
    assert {each.topic for each in collection.pages()} == {"astronomy", "cooking"}
    assert [hosts.sees(host, collection.folder) for host in ADDRESSES] == [True, False, False]

    edited = {url: markup.replace("</p>", " Since edited.</p>") for url, markup in pages.items()}
    run_through_a_cut(hosts, web, edited, length, "refresh", f"--budget={2 * len(pages)}")
    assert ["edited" in text for text in texts(collection).values()] == [True] * len(pages)
    assert column(collection, "SELECT count(*) FROM versions") == [2 * len(pages)]


def test_a_request_that_is_given_up_in_a_cut_does_not_arrive_after_it(hosts):
    web = hosts.serve({"*": "Hello"})
    script = f"""
from tamis.net.fetch import Fetcher
from tamis.net.http import Request
fetcher = Fetcher("Tamis", 2)
while path := input():
    print(fetcher.get(Request({web.url!r} + path, trusted=True)).status, flush=True)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(hosts.on("two", sys.executable, "-c", script), **pipes) as node:

        def status_of(path):
            print(path, file=node.stdin, flush=True)
            return int(node.stdout.readline())

        assert status_of("/before") == 200
        hosts.cut_off("two")
        time.sleep(1)  # A packet can still pass in the first moment.
        assert status_of("/during") == 0
        time.sleep(0.5)
        hosts.bring_back("two")
        time.sleep(6)  # The kernel would have sent it again by now.
        node.communicate("\n")
    assert web.paths == ["/before"]


@pytest.mark.parametrize("length", ["brief", "fatal"])
def test_categorize_gives_each_file_once(hosts, length):
    (folder := hosts.folder / "files").mkdir()
    expected = {}
    for number in range(3000):
        topic, text = list(zip(TOPICS, SUBJECTS.values(), strict=True))[number % 2]
        (folder / f"{number}.html").write_text(page(str(number), text=f"{text} {prose(number)}"))
        expected[f"{number}.html"] = topic.partition(":")[0]
    options = ["--json", "--method=keywords", *(f"--topic={topic}" for topic in TOPICS)]
    with start(hosts, "categorize", folder, *options) as run:
        # The command cannot get further than its pipe holds, so the cut comes in mid-run.
        lines = [run.stdout.readline() for _ in range(1000)]
        (accident := threading.Thread(target=cut, args=(hosts, length))).start()
        lines += run.stdout
        accident.join()
    found = [(Path(row["url"]).name, row["topic"]) for row in map(json.loads, lines)]
    assert run.returncode == 0 and sorted(found) == sorted(expected.items())
    assert not hosts.sees("one", folder)
