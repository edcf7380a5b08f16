"""Placement against hashing sites to workers, on a real crawl in which one worker is slow.

    python benchmarks/placement.py [--workers 3] [--sites 48] [--pages 25]

The sites are made up and served on loopback. A worker sleeps for each page, and the slow one three
times as long, so the result does not depend on the number of cores.
"""

import argparse
import itertools
import socket
import subprocess
import sys
import tempfile
import threading
import time
import timeit
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

from tamis.crawl.crawling import crawl
from tamis.options import CrawlOptions
from tamis.workers.launch import Line
from tamis.workers.placement import Berth, Gauge, Placement, weights_of

PAGE_SECONDS = 0.01
SLOWNESS = 3
SLEEPY_WORKER = """
import socket, sys, time
from tamis.workers import worker

def analyse(*args, quick=worker.analyse):
    done = time.monotonic() + float(sys.argv[2])
    quick(*args)
    time.sleep(max(0, done - time.monotonic()))

worker.analyse = analyse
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
        return Line(ours, lambda: (process.kill(), process.wait()))


class Hashing:
    """The best that a hash can do: the same number of sites for each worker, for good."""

    def __init__(self, _weights):
        self._sites = itertools.count()

    def place(self, berth, gauges):
        berth.gauge = berth.gauge or gauges[next(self._sites) % len(gauges)]
        return berth.gauge


class Sites(BaseHTTPRequestHandler):
    """A proxy that answers for every site. Each page links to all the pages of its site."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        links = "".join(f'<a href="/{n}">page</a>' for n in range(self.server.pages))
        words = " ".join(f"w{hash((self.path, n)) % 9999}" for n in range(60))
        body = b"" if "robots" in self.path else f"<p>{words}</p>{links}".encode()
        head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n"
        cookie = "Set-Cookie: visitor=1\r\n" * self.server.sets_cookies
        self.wfile.write(f"{head}{cookie}\r\n".encode() + body)


def timed_crawl(server, placement, args):
    seeds = [f"http://site{n}.test/0" for n in range(args.sites)]
    total, proxy = args.sites * args.pages, f"http://127.0.0.1:{server.server_port}"
    options = CrawlOptions(seeds, proxy=proxy, delay=0, max_pages=total)
    with tempfile.TemporaryDirectory() as folder, patch("tamis.crawl.run.Placement", placement):
        began = time.monotonic()
        report = crawl(Path(folder), options, Uneven(args.workers))
        assert report.stored == total, report
        return time.monotonic() - began, report.workers[0]["share"]


def microseconds(workers):
    """What it costs the coordinator to place a task of a known site, and of a new one."""
    gauges = [Gauge(queued=20 + n % 7) for n in range(workers)]
    place, known = Placement(weights_of()).place, Berth()
    calls = (lambda: place(known, gauges), lambda: place(Berth(), gauges))
    return [min(timeit.repeat(call, number=1000)) * 1000 for call in calls]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name, default in (("--workers", 3), ("--sites", 48), ("--pages", 25)):
        parser.add_argument(name, type=int, default=default)
    args = parser.parse_args()
    ThreadingHTTPServer.request_queue_size = socket.SOMAXCONN
    with ThreadingHTTPServer(("127.0.0.1", 0), Sites) as server:
        server.pages, server.sets_cookies = args.pages, False
        server.handle_error = lambda *_: None  # Workers hang up when a crawl ends.
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hashed, share = timed_crawl(server, Hashing, args)
        print(f"{'hashing':36}{hashed:5.1f} s, slow worker's share {share:.0%}")
        for name, cookies in (("placement", False), ("placement, all sites set cookies", True)):
            server.sets_cookies = cookies
            seconds, share = timed_crawl(server, Placement, args)
            gain = f"{hashed / seconds:.2f} times as fast"
            print(f"{name:36}{seconds:5.1f} s, slow worker's share {share:.0%}, {gain}")
        server.shutdown()
    for workers in (2, 16, 256):
        known, new = microseconds(workers)
        print(f"{workers:3} workers: {known:.1f} µs a task, {new:.1f} µs a new site")


if __name__ == "__main__":
    main()
