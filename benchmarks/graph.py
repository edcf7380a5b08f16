"""How `tamis rank` scales from one to ten million links, and how it compares with networkx.

    python benchmarks/graph.py [--links 1000000] [--repeats 3]

Each run has a fresh process. Times are CPU seconds after the imports, the best of the repeats.
Tamis reads its links from the collection; networkx is handed them in memory, already numbered.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from tamis import Collection
from tamis.content.links import Links
from tamis.net.urls import key_of
from tamis.store import database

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
    import tamis.graph.ranking  # noqa: F401

    Links.of([address(0)])  # Loads the public suffix list.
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


def run(repeats, *arguments):
    """The least seconds, the top PageRank, and the most megabytes."""
    command = [sys.executable, __file__, "--child", json.dumps(arguments)]
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    runs = [json.loads(subprocess.check_output(command, env=env)) for _ in range(repeats)]
    return *min(runs)[:2], max(peak for *_, peak in runs)


def child(kind, *arguments):
    seconds, best = {"tamis": with_tamis, "networkx": with_networkx}[kind](*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps([seconds, best, peak / (1e6 if sys.platform == "darwin" else 1e3)]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("--links", type=int, default=1_000_000, help="in the smaller collection")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", help="keep the collections here, to use them again")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child:
        return child(*json.loads(args.child))
    with tempfile.TemporaryDirectory() as scratch:
        folders = {n: Path(args.folder or scratch, str(n)) for n in (args.links, 10 * args.links)}
        for links, folder in folders.items():
            if not database.exists(folder):
                store(folder, links)
        holds = [compare(mode, folders, args.repeats) for mode in MODES]
    return 0 if all(holds) else 1


def compare(mode, folders, repeats):
    (few, small), (many, large) = folders.items()
    seconds, best, _ = run(repeats, "tamis", str(small), mode)
    longer, _, peak = run(repeats, "tamis", str(large), mode)
    rival, rivals_best, _ = run(1, "networkx", few, mode)
    assert abs(best / rivals_best - 1) < 1e-4, "The two ranked different graphs."
    print(
        f"{mode}: {few:,} links in {seconds:.2f} s, {rival / seconds:.1f} times as fast as networkx"
        f" (target 5); {many:,} in {longer:.2f} s, {longer / seconds:.1f} times as long"
        f" (target 12), with {peak:,.0f} MB (target 2,000)"
    )
    return rival / seconds >= 5 and longer / seconds <= 12 and peak < 2000


if __name__ == "__main__":
    sys.exit(main())
