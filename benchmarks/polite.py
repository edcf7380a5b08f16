"""How much of what politeness allows a crawl uses, with the default delay.

The 500 sites answer in 200 ms, and each may have one request a second, robots.txt included. The
server counts what the healthy sites get in the whole seconds from its first request to its last.
The slow site takes five seconds to answer. The dead one takes the request and never answers.
Behind a proxy the cap for each IP address does not apply, as if each site had its own address.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from benchmarks.crawling import crawl
from benchmarks.pages import Web
from benchmarks.server import serving
from benchmarks.tables import Table, at_least

HEALTHY = Web(sites=500, answer_seconds=0.2)
AILING = replace(HEALTHY, sites=502, slow_site=0, dead_site=1)
AIM = 0.9


def run(pages: int, scratch: Path) -> None:
    seconds = min(max(pages // 5000, 4), 15)
    note = "500 sites that answer in 200 ms. Politeness allows each one request a second."
    columns = ("Seconds", "Requests", "Share of what is allowed", "Shortest gap at a site")
    with Table("A polite crawl", note, "Crawl", *columns) as table:
        table.case("No topic", _cells, HEALTHY, False, seconds, scratch / "healthy")
        table.case("With a slow and a dead site", _cells, AILING, False, seconds, scratch / "ill")
        table.case("The same, with two topics", _cells, AILING, True, seconds, scratch / "topics")


def _cells(web: Web, has_topics: bool, seconds: int, folder: Path) -> list[str]:
    with serving(web) as server:
        crawl(server, folder, has_topics, max_time=seconds, max_pages=2 * seconds * web.sites)
        requests = [r for r in server.requests() if r.site not in (web.slow_site, web.dead_site)]
    window = max(1, int(requests[-1].at - requests[0].at))
    counted = sum(request.at < requests[0].at + window for request in requests)
    times = defaultdict(list)
    for at, site in requests:
        times[site].append(at)
    gap = min(later - at for each in times.values() for at, later in pairwise(each))
    share = at_least(counted / (HEALTHY.sites * window), AIM, ".1%")
    return [str(window), f"{counted:,}", share, f"{gap:.2f} s"]
