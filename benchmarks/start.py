"""How soon the quick commands answer, against an interpreter that imports sqlite3 and click.

Each time is the best of several runs, from start to exit. A command takes turns with the bare
interpreter, so that both meet the same load.
"""

from pathlib import Path

from benchmarks import timing
from benchmarks.crawling import crawl
from benchmarks.pages import Web
from benchmarks.server import serving
from benchmarks.tables import Table, at_most

REPEATS = 7
AIM = 4


def run(pages: int, scratch: Path) -> None:
    folder = scratch / "collection"
    with serving(Web()) as server:
        stored = crawl(server, folder, True, delay=0, max_pages=pages // 10).answer["stored"]
    note = f"The best of {REPEATS} runs, on a collection of {stored:,} pages."
    columns = ("Milliseconds", '`python -c "import sqlite3, click"`', "Times as long")
    with Table("Starting", note, "Command", *columns) as table:
        table.case("`--help`", _cells, "--help")
        table.case("`status`", _cells, "status", f"--dir={folder}")
        table.case("`search`", _cells, "search", "comet telescope", f"--dir={folder}")


def _cells(*words: str) -> list[str]:
    turns = [
        (timing.tamis(*words).seconds, timing.python(["-c", "import sqlite3, click"]).seconds)
        for _ in range(REPEATS)
    ]
    ours, bare = map(min, zip(*turns, strict=True))
    return [f"{1000 * ours:.0f}", f"{1000 * bare:.0f}", at_most(ours / bare, AIM)]
