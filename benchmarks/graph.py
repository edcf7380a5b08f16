"""How `tamis rank` scales from one to ten million links, and how it compares with networkx.

Each run has a fresh process. Times are CPU seconds after the imports, the best of the repeats.
Tamis reads its links from the collection; networkx is handed them in memory, already numbered.
"""

import time
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks import timing
from benchmarks.tables import MOST_GROWTH, Table, at_least, at_most, figure
from tamis import Collection
from tamis.content.links import Links
from tamis.net.urls import key_of
from tamis.store import database
from tamis.store.saved_results import delete_saved

REPEATS = 3
AIM_OVER_NETWORKX = 5
MOST_MEGABYTES = 2000
LINKS_A_PAGE = 50
PAGES_A_SITE = 10
STORED_SHARE = 0.5
REDIRECTS_A_PAGE = 0.02
MODES = {"sites": {}, "pages": {"pages": True}, "pages --all": {"pages": True, "all": True}}


def address(page):
    return f"http://site{page // PAGES_A_SITE}.test/{page}"


def generate(links):
    """Each page's distinct targets, half of them never fetched. Popularity is a power law."""
    random = np.random.default_rng(0)
    pages = links // LINKS_A_PAGE
    web = random.permutation(int(pages / STORED_SHARE))
    for _ in range(pages):
        drawn = web[(len(web) * random.random(2 * LINKS_A_PAGE) ** 3).astype(int)]
        yield list(dict.fromkeys(drawn.tolist()))[:LINKS_A_PAGE]


def store(folder, links):
    insert = (
        "INSERT INTO pages (id, key, url, site, run, depth, outcome, detail, checked_at)"
        " VALUES (?, ?, ?, ?, 1, 0, ?, ?, 0)"
    )

    def add(page, url, outcome, detail=""):
        db.execute(insert, (page + 1, key_of(url), url, url.split("/")[2], outcome, detail))

    with database.writing(folder, create=True) as db:
        for page, targets in enumerate(generate(links)):
            add(page, address(page), "stored")
            blob = Links.of(map(address, targets)).blob
            db.execute("INSERT INTO links VALUES (?, 0, ?)", (page + 1, blob))
        pages = links // LINKS_A_PAGE
        for page in range(pages, pages + int(pages * REDIRECTS_A_PAGE)):
            add(page, address(page), "redirected", address(page - pages))


def with_tamis(folder, mode):
    import tamis.graph.command  # noqa: F401

    Links.of([address(0)])  # Loads the public suffix list.
    delete_saved(Path(folder))
    start = time.process_time()
    best = Collection(folder).rank("pagerank", **MODES[mode]).rows[0]
    return time.process_time() - start, best.pagerank


def with_networkx(links, mode):
    import networkx
    import scipy.sparse.linalg  # noqa: F401

    pages = links // LINKS_A_PAGE
    redirects = range(pages, pages + int(pages * REDIRECTS_A_PAGE))
    final = [{t - pages if t in redirects else t for t in targets} for targets in generate(links)]
    size = 1 if MODES[mode].get("pages") else PAGES_A_SITE
    start = time.process_time()
    edges = [(a, b) for a, to in enumerate(final) for b in to if b < pages or "all" in MODES[mode]]
    graph = networkx.DiGraph()
    graph.add_nodes_from(range(pages // size))
    graph.add_edges_from((a // size, b // size) for a, b in edges if a // size != b // size)
    cited = [
        (a // PAGES_A_SITE, b // size) for a, b in edges if a // PAGES_A_SITE != b // PAGES_A_SITE
    ]
    Counter(target for _, target in cited)
    Counter(target for _, target in set(cited))
    best = max(networkx.pagerank(graph, tol=1e-9 / len(graph)).values())
    networkx.hits(graph)
    return time.process_time() - start, best


def best_of(repeats, function, *arguments):
    """The least seconds, the top PageRank, and the most megabytes."""
    runs = [timing.call(function, *arguments) for _ in range(repeats)]
    return *min(run.answer for run in runs), max(run.megabytes for run in runs)


def compare(mode, few, small, large):
    seconds, best, _ = best_of(REPEATS, with_tamis, small, mode)
    longer, _, peak = best_of(REPEATS, with_tamis, large, mode)
    rival, rivals_best, _ = best_of(1, with_networkx, few, mode)
    if abs(best / rivals_best - 1) >= 1e-4:
        raise RuntimeError("The two ranked different graphs.")
    return [
        figure(seconds),
        at_least(rival / seconds, AIM_OVER_NETWORKX, ".1f"),
        figure(longer),
        at_most(longer / seconds, MOST_GROWTH),
        at_most(peak, MOST_MEGABYTES, ",.0f"),
    ]


def run(pages: int, scratch: Path) -> None:
    few, many = 10 * pages, 100 * pages
    small, large = scratch / "small", scratch / "large"
    store(small, few)
    store(large, many)
    note = f"CPU seconds of `rank --by pagerank`, the best of {REPEATS} runs."
    columns = (f"{few:,} links", "Times as fast as networkx", f"{many:,} links", "Growth in time")
    with Table("Ranking", note, "Ranked", *columns, "Peak MB") as table:
        for mode in MODES:
            table.case(mode, compare, mode, few, small, large)
