"""The harvest rate on a web that is not in English, from a topic's name alone.

The web is the Debian Administrator's Handbook, by Raphaël Hertzog, Roland Mas and its translators,
from Debian's package `debian-handbook`, or from the folder in DEBIAN_HANDBOOK. Each language is
crawled from its contents page, with `--scope host`. A topic's pages are those of one chapter, and
the budget is their number and two more. Every address is a number, so that only the anchors tell
where a link leads. Passages that nobody has translated are left out.
"""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean

from benchmarks.tables import Table
from tamis import Collection
from tamis.topics.embeddings import load_embeddings

HANDBOOK = Path(os.environ.get("DEBIAN_HANDBOOK", "/usr/share/doc/debian-handbook/html"))
CHAPTERS = ("security", "installation", "apt", "network-infrastructure", "workstation")
NAMES = {
    "en-US": "security|installation|package updates|networks|desktop applications",
    "fr-FR": "sécurité|installation|mises à jour des paquets|réseaux|applications de bureau",
    "ru-RU": "безопасность|установка|обновление пакетов|сети|настольные приложения",
    "ar-MA": "الأمن|التثبيت|تحديث الحزم|الشبكات|تطبيقات سطح المكتب",
    "zh-CN": "安全|安装|软件包更新|网络|桌面应用程序",
}
SPARE_REQUESTS = 2
MISSING = "Not measured: it needs `debian-handbook`, and both word models in the cache"

_LINK = re.compile(r'href="([\w.-]+\.html)')
_PARAGRAPH = re.compile(r'(?s)<div\s+class="para">.*?</div>')


def has_handbook() -> bool:
    return bool(HANDBOOK.is_dir() and load_embeddings(None).load_tokens())


def run(_pages: int, scratch: Path) -> None:
    note = "Means over five chapters: the share of one that is fetched, and F1 of the pages kept."
    columns = ("Named in its language", "F1", "Named in English", "F1")
    with Table("Harvest in other languages", note, "Pages", *columns) as table:
        if not has_handbook():
            table.add(MISSING)
            return
        table.case("Breadth-first", _cells, "en-US", [[None] * len(CHAPTERS)], scratch / "plain")
        for lang in NAMES:
            namings = [NAMES[named].split("|") for named in dict.fromkeys([lang, "en-US"])]
            table.case(lang, _cells, lang, namings, scratch / lang)


def _cells(lang: str, namings: list[list[str | None]], scratch: Path) -> list[str]:
    pages, chapters = _book(lang)
    cells = []
    for names in namings:
        results = [
            _crawl(pages, chapter, name, scratch / f"{len(cells)}-{number}")
            for number, (chapter, name) in enumerate(zip(chapters, names, strict=True))
        ]
        cells += [f"{mean(each):.2f}" for each in zip(*results, strict=True)][: 1 + any(names)]
    return cells


def _book(lang: str) -> tuple[dict[str, str], list[set[str]]]:
    """Each page by its path, and the paths of each chapter."""
    files = sorted(path.name for path in (HANDBOOK / lang).glob("*.html"))
    paths = {name: f"/{number}" for number, name in enumerate(files)} | {"index.html": "/"}
    pages, chapters = {}, []
    for name in files:
        html, english = ((HANDBOOK / each / name).read_text("utf-8") for each in (lang, "en-US"))
        for paragraph in _PARAGRAPH.findall(english) if lang != "en-US" else ():
            html = html.replace(paragraph, "")
        pages[paths[name]] = _LINK.sub(lambda link: f'href="{paths.get(link[1], "/")}', html)
    contents = (HANDBOOK / "en-US" / "index.html").read_text("utf-8").split('class="chapter"')
    for chapter in CHAPTERS:
        listed = next(
            names for names in map(_LINK.findall, contents) if names[:1] == [f"{chapter}.html"]
        )
        chapters.append({paths[name] for name in listed})
    return pages, chapters


def _crawl(
    pages: dict[str, str], chapter: set[str], topic: str | None, folder: Path
) -> tuple[float, float]:
    collection, budget = Collection(folder), len(chapter) + SPARE_REQUESTS
    with serving_pages(pages) as (root, asked):
        collection.crawl(f"{root}/", topic=topic or (), scope="host", delay=0, max_pages=budget)
    kept = {page.url.removeprefix(root) for page in collection.pages()}
    met = chapter.intersection(asked)
    return len(met) / len(chapter), 2 * len(kept & met) / max(len(kept) + len(met), 1)


@contextmanager
def serving_pages(pages: dict[str, str]) -> Iterator[tuple[str, list[str]]]:
    """Yields the site's address and the paths that are asked for. No link leads off the site."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            asked.append(self.path)
            self.send_response(200 if self.path in pages else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(re.sub(r"https?://", "off:", pages.get(self.path, "")).encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()
