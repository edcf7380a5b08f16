"""The harvest rate on a web that is not in English, with default options and a topic's name alone.

The web is the Debian Administrator's Handbook, by Raphaël Hertzog, Roland Mas and its translators,
from Debian's package `debian-handbook`, or from the folder in DEBIAN_HANDBOOK. Each language is
crawled from its contents page. A topic's pages are those of one chapter, and the budget is their
number and two more. Every address is a number, so that only the anchors tell where a link leads.
Passages that nobody has translated are left out.
"""

import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean

from benchmarks import timing
from benchmarks.tables import Table

HANDBOOK = Path(os.environ.get("DEBIAN_HANDBOOK", "/usr/share/doc/debian-handbook/html"))
CHAPTERS = ("security", "installation", "apt", "network-infrastructure", "workstation")
NAMES = {
    "en-US": "security|installation|package updates|networks|desktop applications",
    "fr-FR": "sécurité|installation|mises à jour des paquets|réseaux|applications de bureau",
    "de-DE": "Sicherheit|Installation|Paketaktualisierungen|Netzwerke|Desktop-Anwendungen",
    "ru-RU": "безопасность|установка|обновление пакетов|сети|настольные приложения",
    "ar-MA": "الأمن|التثبيت|تحديث الحزم|الشبكات|تطبيقات سطح المكتب",
    "ja-JP": "セキュリティ|インストール|パッケージの更新|ネットワーク|デスクトップアプリケーション",
    "zh-CN": "安全|安装|软件包更新|网络|桌面应用程序",
}
SPARE_REQUESTS = 2

_LINK = re.compile(r'href="([\w.-]+\.html)')
_PARAGRAPH = re.compile(r'(?s)<div\s+class="para">.*?</div>')


def run(_pages: int, scratch: Path) -> None:
    note = (
        "Mean over five chapters: the share of a chapter that is fetched, and F1 of what is kept."
    )
    columns = ("No topic", "Named in its language", "F1", "Named in English", "F1")
    with Table("Harvest in other languages", note, "Language", *columns) as table:
        if not HANDBOOK.is_dir():
            table.add("Not measured: install the package `debian-handbook`")
            return
        for lang in NAMES:
            table.case(lang, _cells, lang, scratch / lang)


def _cells(lang: str, scratch: Path) -> list[str]:
    pages, chapters = _book(lang)
    cells = []
    for named in (None, lang, "en-US"):
        names = NAMES[named].split("|") if named else [None] * len(CHAPTERS)
        results = [
            _crawl(pages, chapter, name, scratch / f"{len(cells)}-{number}")
            for number, (chapter, name) in enumerate(zip(chapters, names, strict=True))
        ]
        cells += [f"{mean(each):.2f}" for each in zip(*results, strict=True)][: 2 if named else 1]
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
    with _serving(pages) as (root, asked):
        options = {"topic": [topic] if topic else [], "scope": "host", "delay": 0, "dir": folder}
        timing.tamis("crawl", f"{root}/", max_pages=len(chapter) + SPARE_REQUESTS, **options)
    rows = map(json.loads, timing.tamis("export", dir=folder, json=True).output.splitlines())
    kept, met = {row["url"].removeprefix(root) for row in rows}, chapter.intersection(asked)
    return len(met) / len(chapter), 2 * len(kept & met) / max(len(kept) + len(met), 1)


@contextmanager
def _serving(pages: dict[str, str]) -> Iterator[tuple[str, list[str]]]:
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
