"""Crawl speed on webs of many shapes, with no delay and up to eight requests at once to a site.

Each web is larger than the budget, and a crawl that has not spent it in 15 seconds is stopped.
Speed is stored pages over the whole life of the command. The coordinator's share is of the CPU
time of all the command's processes. Its ceiling is pages over its own CPU time: the speed that no
number of workers could pass. The server runs on the same cores, and its time is in neither.
"""

import os
from pathlib import Path
from unittest.mock import patch

from benchmarks.crawling import crawl
from benchmarks.pages import Web, host
from benchmarks.server import serving
from benchmarks.tables import Table, figure
from tamis.engine.report import Stop

FETCHING = {"delay": 0, "per_site": 8, "max_time": 15}
COLUMNS = ("Pages", "Seconds", "Pages a second", "Coordinator's share", "Its ceiling", "Peak MB")


def run(pages: int, scratch: Path) -> None:
    count = max(200, pages // 20)
    sites = min(100, count // 10)
    cases = {
        f"{sites} sites, English": (Web(sites), count),
        "One site": (Web(1, pages=10 * count), count),
        f"{count // 2:,} sites": (Web(count // 2), count),
        "Arabic": (Web(sites, lang="ar"), count),
        "Chinese": (Web(sites, lang="zh"), count),
        "Tiny pages: 20 words, 4 links": (Web(sites, words=20, links=4), count),
        "Huge pages: 100,000 words, 2,000 links": (Web(10, words=10**5, links=2000), count // 25),
        "HTTPS": (Web(sites, scheme="https"), count),
        "Slow servers: 500 ms an answer": (Web(sites, answer_seconds=0.5), count),
    }
    note = "With two topics, on pages of 200 words and 20 links, unless the row says otherwise."
    with Table("Crawl speed", note, "Web", *COLUMNS) as table:
        table.case("No topic", _cells, Web(sites), count, False, scratch / "plain")
        for number, (label, (web, budget)) in enumerate(cases.items()):
            table.case(label, _cells, web, budget, True, scratch / str(number))


def _cells(web: Web, budget: int, has_topics: bool, folder: Path) -> list[str]:
    certificate, trust = _certify(web, folder) if web.scheme == "https" else (None, {})
    with serving(web, certificate) as server, patch.dict(os.environ, trust):
        timed = crawl(server, folder, has_topics, max_pages=budget, **FETCHING)
    stored, coordinator = timed.answer["stored"], timed.answer["coordinator_seconds"]
    if stored < (1 if timed.answer["stopped"] == Stop.TIME else 0.9 * budget):
        raise RuntimeError(f"The crawl stored only {stored:,} pages: {timed.answer['outcomes']}")
    return [
        f"{stored:,}",
        figure(timed.seconds),
        figure(stored / timed.seconds),
        f"{coordinator / timed.cpu_seconds:.0%}",
        figure(stored / coordinator),
        f"{timed.megabytes:,.0f}",
    ]


def _certify(web: Web, folder: Path) -> tuple[Path, dict[str, str]]:
    """A certificate for all the sites, and the environment in which Tamis trusts it."""
    import trustme

    authority = trustme.CA()
    ours, theirs = folder.with_suffix(".sites.pem"), folder.with_suffix(".authority.pem")
    issued = authority.issue_cert(*map(host, range(web.sites)))
    issued.private_key_and_cert_chain_pem.write_to_path(ours)
    authority.cert_pem.write_to_path(theirs)
    return ours, {"SSL_CERT_FILE": str(theirs)}
