"""Resuming a crawl that has millions of queued addresses.

The queue comes from a crawl of pages with 1,000 links each, nearly all distinct. The wait runs from
the start of the resuming command until the server sees a request. It then fetches 100 pages.
"""

import time
from pathlib import Path

from benchmarks import timing
from benchmarks.crawling import crawl
from benchmarks.pages import Web
from benchmarks.server import serving
from benchmarks.tables import Table, figure

WEB = Web(pages=10**12, links=1000)
RESUMED_PAGES = 100


def run(pages: int, scratch: Path) -> None:
    note = f"A crawl goes on for {RESUMED_PAGES} pages. The size of its queue is approximate."
    columns = ("Seconds to the first request", "Seconds in all", "Peak MB", "Peak MB to queue them")
    with Table("Resuming a long queue", note, "Queued addresses", *columns) as table:
        for has_topics, kind in ((False, "no topic"), (True, "two topics")):
            for queued in (2 * pages, 20 * pages):
                label = f"{queued:,}, {kind}"
                table.case(label, _cells, queued, has_topics, scratch / f"{queued}-{has_topics}")


def _cells(queued: int, has_topics: bool, folder: Path) -> list[str]:
    with serving(WEB) as server:
        first = crawl(server, folder, has_topics, delay=0, max_pages=queued // WEB.links)
        server.requests()
        began = time.time()
        resumed = timing.tamis(
            "crawl", dir=folder, proxy=server.proxy, delay=0, max_pages=RESUMED_PAGES
        )
        wait = server.requests()[0].at - began
    peaks = [f"{timed.megabytes:,.0f}" for timed in (resumed, first)]
    return [figure(wait), figure(resumed.seconds), *peaks]
