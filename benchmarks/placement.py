"""Placement against hashing sites to workers, on a real crawl in which one worker is slow.

Each page links to all the pages of its site. A worker sleeps for each page, and the slow one three
times as long, so the result does not depend on the number of cores.
"""

import itertools
import os
import socket
import subprocess
import sys
import tempfile
import timeit
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from benchmarks import timing
from benchmarks.pages import Web
from benchmarks.server import serving
from benchmarks.tables import Table, figure
from tamis.crawl.command import crawl
from tamis.options import CrawlOptions
from tamis.workers.launch import WorkerLink
from tamis.workers.placement import Assignment, Placement, WorkerStats, weights_of

WEB = Web(sites=48, pages=25, words=60, links=25, outward=0)
WORKERS = 3
PAGE_SECONDS = 0.01
SLOWNESS = 3
SLEEPY_WORKER = """
import socket, sys, time
from tamis.workers import worker

def add(*args, quick=worker.Analysis.add):
    done = time.monotonic() + float(sys.argv[2])
    quick(*args)
    time.sleep(max(0, done - time.monotonic()))

worker.Analysis.add = add
worker.serve(socket.socket(fileno=int(sys.argv[1])))
"""


class Uneven:
    """A launcher whose first worker is the slow one."""

    def __init__(self, count):
        self._count = count
        self._seconds = itertools.chain([SLOWNESS * PAGE_SECONDS], itertools.repeat(PAGE_SECONDS))

    def wanted(self):
        return self._count

    def launch(self):
        ours, theirs = socket.socketpair()
        with theirs:
            fd = theirs.fileno()
            argv = [sys.executable, "-c", SLEEPY_WORKER, str(fd), str(next(self._seconds))]
            process = subprocess.Popen(argv, pass_fds=[fd])
        return WorkerLink(ours, lambda: (process.kill(), process.wait()))


class Hashing:
    """The best that a hash can do: the same number of sites for each worker, for good."""

    def __init__(self, _weights):
        self._sites = itertools.count()

    def place(self, assignment, workers):
        assignment.stats = assignment.stats or workers[next(self._sites) % len(workers)]
        return assignment.stats


def timed_crawl(web, placement, folder):
    """The seconds, and the slow worker's share of the pages."""
    total = web.sites * web.pages
    with serving(web) as server, patch("tamis.engine.run.Placement", placement):
        options = CrawlOptions(web.seeds(), proxy=server.proxy, delay=0, max_pages=total)
        with timing.watching(os.getpid()) as timed:
            report = crawl(folder, options, Uneven(WORKERS))
    if report.stored != total:
        raise RuntimeError(f"The crawl stored {report.stored:,} of {total:,} pages.")
    return timed.seconds, report.workers[0]["share"]


def microseconds(workers):
    """What it costs the coordinator to place a task of a known site, and of a new one."""
    workers = [WorkerStats(queued=20 + n % 7) for n in range(workers)]
    place, known = Placement(weights_of()).place, Assignment()
    calls = (lambda: place(known, workers), lambda: place(Assignment(), workers))
    return [f"{min(timeit.repeat(call, number=1000)) * 1000:.1f}" for call in calls]


def run(pages: int, scratch: Path) -> None:
    """The crawl is small at any number of `pages`."""
    times = {}

    def cells(web, placement):
        seconds, share = timed_crawl(web, placement, Path(tempfile.mkdtemp(dir=scratch)))
        times[placement] = seconds
        gain = f"{times[Hashing] / seconds:.2f}" if Hashing in times else "–"
        return [figure(seconds), f"{share:.0%}", gain]

    note = f"{WEB.sites} sites of {WEB.pages} pages, on {WORKERS} workers of which one is slow."
    columns = ("Seconds", "Slow worker's share", "Times as fast as hashing")
    with Table("Placing sites on workers", note, "Method", *columns) as table:
        table.case("Hashing", cells, WEB, Hashing)
        table.case("Placement", cells, WEB, Placement)
        with_cookies = replace(WEB, sets_cookies=True)
        table.case("Placement, all sites set cookies", cells, with_cookies, Placement)
    note = "Microseconds of the coordinator's time."
    with Table("The cost of placing", note, "Workers", "A task", "A new site") as table:
        for workers in (2, 16, 256):
            table.case(str(workers), microseconds, workers)
