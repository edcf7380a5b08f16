"""Workers die, hang and fail to start, and the crawl loses nothing that it need not."""

import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing

import pytest

from tamis import TamisError
from tamis.crawl.command import crawl
from tamis.engine.coordinator import WINDOW_A_WORKER
from tamis.net.http import Request
from tamis.options import CrawlOptions
from tamis.store import database
from tamis.workers import pool
from tamis.workers.launch import WorkerLink
from tamis.workers.messages import Kind, Setup, Task
from tamis.workers.placement import Assignment
from tamis.workers.pool import WorkerPool

from web import page

FRAGILE_WORKER = """
import os, socket, sys, time
from tamis.workers import worker

def add(analysis, result, url, *rest, sound=worker.Analysis.add):
    if url.endswith("/poison"):
        os._exit(1)
    if url.endswith("/tar"):
        time.sleep(600)
    sound(analysis, result, url, *rest)

worker.Analysis.add = add
worker.serve(socket.socket(fileno=int(sys.argv[1])))
"""


class Fragile:
    """Real workers whose parser dies of /poison and hangs on /tar. The `stillborn` never start."""

    def __init__(self, count, stillborn=()):
        self.count, self.stillborn, self.processes = count, stillborn, []

    def wanted(self):
        return self.count

    def launch(self):
        program = "" if len(self.processes) in self.stillborn else FRAGILE_WORKER
        ours, theirs = socket.socketpair()
        with theirs:
            argv = [sys.executable, "-c", program, str(theirs.fileno())]
            self.processes.append(process := subprocess.Popen(argv, pass_fds=[theirs.fileno()]))
        return WorkerLink(ours, lambda: (process.kill(), process.wait()), "It said nothing.")


def outcomes_of(collection, web, seeds, launcher):
    crawl(collection.folder, CrawlOptions(seeds, **web.quickly), launcher)
    assert all(process.poll() is not None for process in launcher.processes)
    with database.reading(collection.folder) as db:
        stored = db.one("SELECT count(*) FROM pages WHERE outcome = 'stored'")
        assert db.one("SELECT count(*) FROM versions") == stored
        return dict(map(tuple, db.execute("SELECT url, outcome FROM pages")))


def chain(asked):
    number = int(asked.path[1:]) if asked.path[1:].isdecimal() else 4
    return page(asked.url, *[f"/{number + 1}"] * (number < 4))


SEEDS = [f"http://s{site}.test/0" for site in range(6)]
ALL_STORED = {f"{seed[:-1]}{number}": "stored" for seed in SEEDS for number in range(5)}


def test_workers_killed_midway_lose_nothing(serve, collection):
    launcher = Fragile(2)

    def answer(asked):
        if asked.url == "http://s3.test/2":
            for process in launcher.processes[:2]:
                process.kill()
        return chain(asked)

    web = serve({"*": answer})
    assert outcomes_of(collection, web, SEEDS, launcher) == ALL_STORED
    assert Counter(asked.url for asked in web.asked)["http://s3.test/2"] == 2


def test_a_page_that_kills_two_workers_is_set_aside_alone(serve, collection):
    web, poison = serve({"*": chain}), "http://bad.test/poison"
    outcomes = outcomes_of(collection, web, [*SEEDS, poison], Fragile(1))
    assert outcomes == ALL_STORED | {poison: "killed two workers"}
    assert web.paths.count("/poison") == 2


def test_requests_do_not_pile_up_for_a_worker_that_is_slow_to_start(serve, collection, monkeypatch):
    early, submit = [], WorkerPool.submit

    def noted(self, task, *rest, **options):
        if not self.workers[0].machine:
            early.append(task)
        submit(self, task, *rest, **options)

    monkeypatch.setattr(WorkerPool, "submit", noted)
    monkeypatch.setitem(globals(), "FRAGILE_WORKER", f"import time; time.sleep(1){FRAGILE_WORKER}")
    seeds = [f"http://s{site}.test/4" for site in range(3 * WINDOW_A_WORKER)]
    assert outcomes_of(collection, serve({"*": chain}), seeds, Fragile(1)).keys() == set(seeds)
    assert len(early) == WINDOW_A_WORKER


def test_a_hung_worker_is_ended(serve, collection, monkeypatch):
    """The pool is impatient only while one hangs, so a slow one is not taken for it twice."""
    tar, patience = "http://bad.test/tar", pool.SILENT_SECONDS

    class Replacing(Fragile):
        def launch(self):
            monkeypatch.setattr(pool, "SILENT_SECONDS", patience)
            return super().launch()

    def hang(asked):
        monkeypatch.setattr(pool, "SILENT_SECONDS", 2.5)
        return chain(asked)

    outcomes = outcomes_of(collection, serve({tar: hang, "*": chain}), [*SEEDS, tar], Replacing(1))
    assert outcomes == ALL_STORED | {tar: "killed two workers"}


def test_a_task_is_not_blamed_for_a_worker_that_never_started():
    with closing(WorkerPool(Fragile(1, stillborn={0, 1}), Setup(mapper=abs))) as workers:
        workers.submit(Task(1, Kind.MAP, payload=-1), Assignment())
        workers.submit(Task(2, Kind.MAP, payload=-2), Assignment(), alone=True)
        answers = []
        while len(answers) < 2:
            results, lost = workers.collect(0.1)
            assert not lost
            answers += [result.payload for result in results]
    assert sorted(answers) == [1, 2]


def test_requests_that_a_late_worker_would_get_together_keep_their_delay(serve):
    """All are submitted before the worker is up."""
    web, site, results = serve({"*": chain}), Assignment(delay=0.2), []
    with closing(WorkerPool(Fragile(1), Setup())) as workers:
        for number in range(4):
            request = Request(f"{web.url}/{number}", trusted=True)
            workers.submit(Task(number, Kind.RESOURCE, request), site)
        began = time.monotonic()
        while len(results) < 4:
            results += workers.collect(0.1)[0]
            began = began if workers.workers[0].machine else time.monotonic()
    assert all(asked.at >= began + 0.2 * int(asked.path[1:]) for asked in web.log)


def test_workers_that_never_start_are_an_error():
    workers = WorkerPool(Fragile(2, stillborn=range(99)), Setup(mapper=abs))
    with closing(workers), pytest.raises(TamisError, match=r"do not start\. It said nothing"):
        list(workers.map([1]))


def test_map_keeps_the_order_and_takes_on_workers_that_join():
    launcher = Fragile(1)
    with closing(WorkerPool(launcher, Setup(mapper=abs))) as workers:
        launcher.count = 2
        until_both_work = iter(lambda: len(workers) == 2 and workers.workers[1].timed > 0, True)
        answers = list(workers.map(-number for number, _ in enumerate(until_both_work)))
    assert answers == list(range(len(answers)))
