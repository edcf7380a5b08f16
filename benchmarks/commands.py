"""Every command through every door, at three sizes, with the growth between the two largest.

For a size of N pages, `crawl` fetches N/2 with two topics and no delay, and `resume` the rest.
`refresh` spends N/10 requests after a third of the web has changed. `import` and `categorize` read
a folder of N files. `evaluate` has N labels, `teach` N/100, and `prune` keeps half the pages.

Each door builds a collection of its own. At the largest size only the command line runs the slow
commands, and the other doors read what it wrote.
"""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode

from benchmarks import doors
from benchmarks.doors import Command
from benchmarks.pages import Web, true_topic, write_folder
from benchmarks.prose import topic_options
from benchmarks.server import Server, serving
from benchmarks.tables import FAILED, MOST_GROWTH, Table, at_most, attempt, figure
from benchmarks.timing import Timing
from tamis import Collection

CLI, API, WEB = DOORS = ("command line", "Python API", "web interface")
FORMATS = ("jsonl", "csv", "parquet", "warc.gz", "md")
SLOW = {"crawl", "refresh", "import_", "categorize", "teach", "prune"}
STREAMING = ("export", "categorize, keywords", "changes")
FLAT = 1.5  # Times the memory, for ten times the input.
PAGES_A_SITE = 100
QUERY = "comet telescope"

Results = dict[tuple[str, str], dict[int, Timing | None]]


def run(pages: int, scratch: Path) -> None:
    sizes, results = sorted({100, pages // 10, pages}), Results()
    try:
        for size in sizes:
            place = scratch / str(size)
            attempt(f"{size:,} pages", _measure, size, size == pages, place, results)
            shutil.rmtree(place, ignore_errors=True)
    finally:
        for door in DOORS:
            _print(door, sizes, results)


def _measure(size: int, is_largest: bool, place: Path, results: Results) -> None:
    folders = {door: place / (CLI if is_largest else door) for door in DOORS}
    files = write_folder(place / "files", size)
    # Twice as large as the budget, so that the budget is what ends a crawl.
    web = Web(sites=max(10, size // PAGES_A_SITE), pages=2 * PAGES_A_SITE)
    with ExitStack() as stack:
        server = stack.enter_context(serving(web))
        serve = doors.web_interface(folders[WEB], place / "serve.log")
        interface = attempt("serve", stack.enter_context, serve)

        def through(door: str, command: Command) -> Timing:
            if door == WEB:
                return interface.time(command)
            folder = place / f"imported, {door}" if command.method == "import_" else folders[door]
            return (doors.command_line if door == CLI else doors.python_api)(folder, command)

        for name, command in _story(size, server, files, folders[CLI], place):
            for door in DOORS[: 1 if is_largest and command.method in SLOW else None]:
                if door != WEB or (command.route and interface):
                    timed = attempt(f"{size:,} pages: {name}, {door}", through, door, command)
                    results.setdefault((door, name), {})[size] = timed and replace(timed, output="")


def _story(
    size: int, server: Server, files: Path, folder: Path, place: Path
) -> Iterator[tuple[str, Command]]:
    """Each command has gone through all the doors before the next is asked for."""
    seeds, topics = server.web.seeds(10), {"topic": topic_options()}
    fetching = {"proxy": server.proxy, "delay": 0}
    resume, refresh = fetching | {"max_pages": size // 2}, fetching | {"budget": size // 10}
    crawl = resume | topics
    yield "crawl", Command("crawl", [seeds], crawl, "/api/crawl", crawl | {"urls": seeds})
    yield "resume", Command("crawl", [], resume, "/api/crawl", resume)
    urls = [page.url for page in Collection(folder).pages(all=True)]
    if len(urls) < 0.9 * size:
        raise RuntimeError(f"The crawl stored only {len(urls):,} pages.")
    server.change(replace(server.web, edition=1))
    yield "refresh", Command("refresh", [], refresh, "/api/refresh", refresh)
    yield "import", Command("import_", [files])
    for method in ("keywords", "learned"):
        yield f"categorize, {method}", Command("categorize", [files], topics | {"method": method})
    yield from _reading(seeds[0], place)
    yield "evaluate", Command("evaluate", [_write_labels(place / "truth.csv", urls)])
    # The doors' crawls differ a little, but all hold the seeds and, mostly, the earliest pages.
    taught = seeds + urls[len(seeds) : size // 100]
    body = {"labels": {url: None if (t := true_topic(url)) == "none" else t for url in taught}}
    labels = _write_labels(place / "lessons.csv", taught)
    yield "teach", Command("teach", [labels], {}, "/api/teach", body)
    yield "prune", Command("prune", [], {"keep": size // 2})


def _reading(url: str, place: Path) -> Iterator[tuple[str, Command]]:
    """The hungriest come last, since the web interface may hold on to their memory."""
    yield "status", Command("status", route="/")
    yield "search", Command("search", [QUERY], route=f"/search?{urlencode({'q': QUERY})}")
    yield "why", Command("why", [url], route=f"/api/why?{urlencode({'url': url})}")
    yield "changes", Command("changes", route="/changes/download")
    for suffix in FORMATS:
        output, route = {"output": place / f"pages.{suffix}"}, f"/export/download?format={suffix}"
        yield f"export, {suffix}", Command("export", [], output, route)
    yield "forms", Command("forms", route="/forms/download")
    yield "rank", Command("rank", route="/rank")
    yield "clusters", Command("clusters", route="/clusters")


def _write_labels(path: Path, urls: list[str]) -> Path:
    path.write_text("url,topic\n" + "".join(f"{url},{true_topic(url)}\n" for url in urls))
    return path


def _print(door: str, sizes: list[int], results: Results) -> None:
    note = (
        "Seconds, and the peak memory of all its processes. Growth is from"
        f" {sizes[-2]:,} to {sizes[-1]:,} pages. A dash is a case that was not run."
    )
    columns = [*(f"{size:,} pages" for size in sizes), "Growth in time", "Growth in memory"]
    with Table(f"Commands through the {door}", note, "Command", *columns) as table:
        for (its_door, name), timings in results.items():
            if its_door == door:
                cells = [_cell(timings[size]) if size in timings else "–" for size in sizes]
                table.add(name, *cells, *_growth(name, *map(timings.get, sizes[-2:])))


def _cell(timed: Timing | None) -> str:
    return f"{figure(timed.seconds)} s, {timed.megabytes:,.0f} MB" if timed else FAILED


def _growth(name: str, small: Timing | None, large: Timing | None) -> list[str]:
    if not (small and large):
        return ["–", "–"]
    memory = large.megabytes / small.megabytes
    return [
        at_most(large.seconds / small.seconds, MOST_GROWTH),
        at_most(memory, FLAT) if name.startswith(STREAMING) else f"{memory:.1f}",
    ]
