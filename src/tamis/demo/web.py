"""The demo's sites, served on loopback by a server that acts as the crawl's proxy."""

import threading
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import quote
from zlib import crc32

Link = tuple[str, str]


def build(edited: bool) -> dict[str, str]:
    """The HTML at each address, before or after the sites have made their edits."""
    sites = tomllib.loads(Path(__file__).with_name("web.toml").read_text("utf-8"))["sites"]
    pages: dict[str, str] = {}
    for host, site in sites.items():
        cited = [(f"http://{other}/", sites[other]["title"]) for other in site["cites"]]
        pages |= _site(f"http://{host}/", site, cited, edited)
    return pages


def _site(home: str, site: dict[str, Any], cited: list[Link], edited: bool) -> dict[str, str]:
    bodies = {title: f"<p>{escape(text)}</p>" for title, text in site.get("articles", {}).items()}
    if edited and "edit" in site:
        bodies[next(iter(bodies))] += f"<p>{escape(site['edit'])}</p>"
    if "form" in site:
        bodies[site["form"][0]] = site["form"][1]
    own = [(home + quote(title.lower().replace(" ", "-")), title) for title in bodies]
    pages = {
        url: _page(title, bodies[title], [(home, site["title"]), *cited[:1]]) for url, title in own
    }
    return pages | {home: _page(site["title"], f"<p>{escape(site['about'])}</p>", own + cited)}


def _page(title: str, body: str, links: list[Link]) -> str:
    menu = "".join(f'<li><a href="{url}">{escape(anchor)}</a></li>' for url, anchor in links)
    head = f"<!DOCTYPE html><title>{escape(title)}</title>"
    return f"{head}<main>{body}</main><nav><ul>{menu}</ul></nav>"


@contextmanager
def serving(pages: dict[str, str]) -> Iterator[str]:
    """Yields the proxy's address. It answers from `pages` alone, and forwards nothing."""

    class DemoHandler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = pages.get(self.path, "").encode()
            tag = f'"{crc32(body):x}"'
            is_current = self.headers["If-None-Match"] == tag
            self.send_response(304 if is_current else 200 if body else 404)
            self.send_header("ETag", tag)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(b"" if is_current else body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), DemoHandler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
