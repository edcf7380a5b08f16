"""Every command through every door, at several sizes, with the growth between the two largest.

For a size of N pages, `crawl` fetches N/2 with two topics and no delay, and `resume` the rest.
`refresh` spends N/10 requests after a third of the web has changed. `import` and `categorize` read
a folder of N files. `evaluate` has N labels, `teach` N/100, `prune` keeps half the pages, and
`remove` deletes those with a 7 in their address.

Each door builds a collection of its own. At the largest size only the command line runs the slow
commands, and the other doors read what it wrote. MCP reads the command line's at every size.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from benchmarks import doors
from benchmarks.doors import Command
from benchmarks.tables import FAILED, MOST_GROWTH, Table, at_most, attempt, figure
from benchmarks.timing import Timing
from tamis import Collection
from tamis.store.saved_results import delete_saved

CLI, API, WEB, MCP = DOORS = ("command line", "Python API", "web interface", "MCP server")
FORMATS = ("jsonl", "csv", "parquet", "warc.gz", "md")
SLOW = {"crawl", "refresh", "import_", "categorize", "teach", "prune", "remove"}
STREAMING = ("export, jsonl", "export, csv", "export, warc", "categorize, keywords", "changes")
FLAT = 1.5  # Times the memory, for ten times the input.

Results = dict[tuple[str, str], dict[int, Timing | None]]


@dataclass(frozen=True)
class Corpus:
    """A web that is being served, and a folder of its pages. `change` edits a third of the web."""

    seeds: list[str]
    fetching: dict[str, Any]
    topics: list[str]
    files: Path
    queries: dict[str, str]
    true_topic: Callable[[str], str]
    change: Callable[[], object]


Served = Callable[[int, Path], AbstractContextManager[Corpus]]


def time_story(title: str, served: Served, sizes: list[int], scratch: Path) -> None:
    results = Results()
    try:
        for size in sizes:
            place = scratch / str(size)
            attempt(f"{size:,} pages", _measure, served, size, size == sizes[-1], place, results)
            shutil.rmtree(place, ignore_errors=True)
    finally:
        for door in DOORS:
            _print(f"{title} through the {door}", door, sizes, results)


def _measure(served: Served, size: int, is_largest: bool, place: Path, results: Results) -> None:
    folders = {door: place / (CLI if is_largest or door == MCP else door) for door in DOORS}
    with ExitStack() as stack:
        corpus = stack.enter_context(served(size, place))
        starts = {
            WEB: doors.web_interface(folders[WEB], place / "serve.log"),
            MCP: doors.assistant(folders[MCP]),
        }
        servers = {door: attempt(door, stack.enter_context, starts[door]) for door in starts}

        def through(door: str, name: str, command: Command) -> Timing:
            if not name.endswith("again"):
                delete_saved(folders[door])
            if door in servers:
                return servers[door].time(command)
            shutil.rmtree(place / "out", ignore_errors=True)
            folder = place / f"imported, {door}" if command.method == "import_" else folders[door]
            return (doors.command_line if door == CLI else doors.python_api)(folder, command)

        for name, command in _story(size, corpus, folders[CLI], place):
            closed = {CLI: name == "page", WEB: not command.route, MCP: command.tool is None}
            for door in DOORS[: 1 if is_largest and command.method in SLOW else None]:
                if not closed.get(door) and servers.get(door, True):
                    timed = attempt(f"{size:,} pages: {name}, {door}", through, door, name, command)
                    results.setdefault((door, name), {})[size] = timed and replace(timed, output="")


def _story(size: int, corpus: Corpus, folder: Path, place: Path) -> Iterator[tuple[str, Command]]:
    """Each command has gone through all the doors before the next is asked for."""
    seeds, topics, fetching = corpus.seeds, {"topic": corpus.topics}, corpus.fetching | {"delay": 0}
    resume = fetching | {"max_pages": size // 2}
    refresh = {name: fetching[name] for name in fetching if name != "scope"} | {
        "budget": size // 10
    }
    crawl = resume | topics
    yield "crawl", Command("crawl", [seeds], crawl, "/api/crawl", crawl | {"urls": seeds})
    yield "resume", Command("crawl", [], resume, "/api/crawl", resume)
    urls = [page.url for page in Collection(folder).pages(all=True)]
    if len(urls) < 0.9 * size:
        raise RuntimeError(f"The crawl stored only {len(urls):,} pages.")
    corpus.change()
    yield "refresh", Command("refresh", [], refresh, "/api/refresh", refresh)
    yield "import", Command("import_", [corpus.files])
    for method in ("keywords", "learned"):
        options = topics | {"method": method}
        yield f"categorize, {method}", Command("categorize", [corpus.files], options)
    yield from _reading(corpus, place)
    yield "evaluate", Command("evaluate", [_write_labels(place / "truth.csv", urls, corpus)])
    # The doors' crawls differ a little, but all hold the seeds and, mostly, the earliest pages.
    taught = seeds + urls[len(seeds) : size // 100]
    body = {
        "labels": {url: None if (t := corpus.true_topic(url)) == "none" else t for url in taught}
    }
    labels = _write_labels(place / "lessons.csv", taught, corpus)
    yield "teach", Command("teach", [labels], {}, "/api/teach", body)
    keep = {"keep": size // 2}
    yield "prune", Command("prune", [], keep, "/api/prune", keep | {"yes": True})
    yield (
        "remove",
        Command("remove", ["/*/*7"], {}, "/api/remove", {"pattern": "/*/*7", "yes": True}),
    )


def _reading(corpus: Corpus, place: Path) -> Iterator[tuple[str, Command]]:
    """The hungriest come last, since the web interface may hold on to their memory."""
    url = {"url": corpus.seeds[0]}
    yield "status", Command("status", route="/", tool={})
    for lang, query in corpus.queries.items():
        route = f"/search?{urlencode({'q': query})}"
        yield f"search, {lang}", Command("search", [query], route=route, tool={"query": query})
    yield "why", Command("why", corpus.seeds[:1], route=f"/api/why?{urlencode(url)}")
    yield "page", Command("page", corpus.seeds[:1], route=f"/page?{urlencode(url)}", tool=url)
    yield "changes", Command("changes", route="/changes/download")
    for suffix in FORMATS:
        output, route = {"output": place / f"pages.{suffix}"}, f"/export/download?format={suffix}"
        yield f"export, {suffix}", Command("export", [], output, route)
    yield "export, folder", Command("export", [], {"output": f"{place}/out/"})
    chunks = {"output": place / "chunks.jsonl", "chunks": True}
    yield "export, chunks", Command("export", [], chunks, "/export/download?format=jsonl&chunks=1")
    for name, value in {"field": "heading=h1", "since": "2001-01-01"}.items():
        yield f"export, {name}", Command("export", [], {"output": place / "x.jsonl", name: value})
    yield "forms", Command("forms", route="/forms")
    for method in ("rank", "clusters"):
        yield method, Command(method, route=f"/{method}")
        yield f"{method} again", Command(method, route=f"/{method}")


def _write_labels(path: Path, urls: list[str], corpus: Corpus) -> Path:
    path.write_text("url,topic\n" + "".join(f"{url},{corpus.true_topic(url)}\n" for url in urls))
    return path


def _print(title: str, door: str, sizes: list[int], results: Results) -> None:
    note = (
        "Seconds, then the CPU seconds and peak memory of all its processes. Growth is from"
        f" {sizes[-2]:,} to {sizes[-1]:,} pages. A dash is a case that was not run."
    )
    columns = [*(f"{size:,} pages" for size in sizes), "Growth in time", "Growth in memory"]
    with Table(title, note, "Command", *columns) as table:
        for (its_door, name), timings in results.items():
            if its_door == door:
                cells = [_cell(timings[size]) if size in timings else "–" for size in sizes]
                table.add(name, *cells, *_growth(name, *map(timings.get, sizes[-2:])))


def _cell(timed: Timing | None) -> str:
    if not timed:
        return FAILED
    return f"{figure(timed.seconds)} s, {timed.cpu_seconds:.2f} CPU, {timed.megabytes:,.0f} MB"


def _growth(name: str, small: Timing | None, large: Timing | None) -> list[str]:
    if not (small and large):
        return ["–", "–"]
    memory = large.megabytes / small.megabytes
    return [
        at_most(large.seconds / small.seconds, MOST_GROWTH),
        at_most(memory, FLAT) if name.startswith(STREAMING) else f"{memory:.1f}",
    ]
