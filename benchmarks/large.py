"""The slowest commands on a large collection of small pages, through the command line.

The pages are imported from a WARC file of the made-up web, which is far quicker than to crawl it.
"""

from pathlib import Path

from benchmarks import timing
from benchmarks.pages import Web
from benchmarks.tables import Table, figure
from tamis.export.warc import write_warc
from tamis.store.reader import Body

PAGES_A_SITE = 100


def run(pages: int, scratch: Path) -> None:
    web, archive = Web(pages // PAGES_A_SITE, 2 * PAGES_A_SITE), scratch / "pages.warc"
    places = [(site, page) for page in range(PAGES_A_SITE) for site in range(web.sites)]
    html = {"content-type": "text/html"}
    write_warc(((web.address(*at), 0, Body(html, web.html(*at))) for at in places), archive)
    cases = {
        "`import`": ["import", archive],
        "`search`": ["search", "comet telescope"],
        "`export -o pages.jsonl`": ["export", "-o", scratch / "pages.jsonl"],
        "`export -o pages.md`": ["export", "-o", scratch / "pages.md"],
        "`rank`": ["rank"],
        "`rank` again": ["rank"],
        "`clusters`": ["clusters"],
        "`clusters` again": ["clusters"],
    }
    note = f"{len(places):,} pages of {web.words} words and {web.links} links, with no topic."
    with Table("A large collection", note, "Command", "Seconds", "CPU seconds", "Peak MB") as table:
        for label, words in cases.items():
            table.case(label, _cells, words, scratch / "collection")


def _cells(words: list[object], folder: Path) -> list[str]:
    timed = timing.tamis(*words, dir=folder)
    return [figure(timed.seconds), figure(timed.cpu_seconds), f"{timed.megabytes:,.0f}"]
