"""The search APIs that Tamis speaks: SearXNG's and MediaWiki's."""

from dataclasses import dataclass, field
from typing import Any, Protocol
from urllib.parse import urlencode, urljoin

import orjson

from tamis.content.html import parse
from tamis.net.urls import normalize, site_of
from tamis.store.focus import Focus
from tamis.topics.topic import Topic

WIKIPEDIA = "https://{lang}.wikipedia.org/w/api.php"
KEYWORDS_A_QUERY = 3
ARTICLES_A_PAGE = 10
OUTSIDE_LINKS_AN_ARTICLE = 2
MOST_LAG_SECONDS = 5


class LaggingError(Exception):
    """The engine wants the same question later."""


class RefusedError(Exception):
    """The engine has said why it will not answer."""


@dataclass
class Findings:
    """`outside` has links from the results to other sites. `remark` may say why there are none."""

    urls: list[str]
    outside: list[str] = field(default_factory=list)
    is_last: bool = False
    remark: str = ""


class SearchApi(Protocol):
    """`read` raises ValueError, LookupError, TypeError or AttributeError at a foreign answer."""

    name: str
    endpoint: str

    def queries(self, topic: Topic) -> list[str]: ...

    def address(self, text: str, page: int) -> str: ...

    def read(self, body: bytes) -> Findings: ...


class Searxng:
    name = "SearXNG"

    def __init__(self, url: str, focus: Focus) -> None:
        self.endpoint = url.partition("?")[0].rstrip("/").removesuffix("/search") + "/search"
        self._focus = focus

    def queries(self, topic: Topic) -> list[str]:
        hint = " search database" * self._focus.forms
        return [" ".join([topic.name, *list(topic.wanted)[:KEYWORDS_A_QUERY]]) + hint]

    def address(self, text: str, page: int) -> str:
        parameters = {"q": text, "format": "json", "pageno": page}
        if langs := self._focus.langs:
            parameters["language"] = langs[0] if len(langs) == 1 else "all"
        return f"{self.endpoint}?{urlencode(parameters)}"

    def read(self, body: bytes) -> Findings:
        """The remark says which of the instance's own engines failed, and how."""
        answer = orjson.loads(body)
        urls = (normalize(each.get("url") or "") for each in answer["results"])
        failed = (": ".join(map(str, pair)) for pair in answer.get("unresponsive_engines") or ())
        return Findings(list(filter(None, urls)), remark=", ".join(failed)[:200])


class MediaWiki:
    """As the API's etiquette asks, one request brings articles and links, and it yields to load."""

    name = "MediaWiki"

    def __init__(self, url: str) -> None:
        self.endpoint = url.partition("?")[0]

    def queries(self, topic: Topic) -> list[str]:
        """A wiki finds only the pages that have every word, so keywords are asked for singly."""
        return [topic.name, *list(topic.wanted)[:KEYWORDS_A_QUERY]]

    def address(self, text: str, page: int) -> str:
        parameters = {
            "action": "query",
            "format": "json",
            "formatversion": 2,
            "maxlag": MOST_LAG_SECONDS,
            "generator": "search",
            "gsrsearch": text,
            "gsrwhat": "text",
            "gsrlimit": ARTICLES_A_PAGE,
            "gsroffset": ARTICLES_A_PAGE * (page - 1),
            "prop": "info|extlinks",
            "inprop": "url",
            "ellimit": "max",
        }
        return f"{self.endpoint}?{urlencode(parameters)}"

    def read(self, body: bytes) -> Findings:
        answer = orjson.loads(body)
        if error := answer.get("error"):
            kind = LaggingError if error["code"] in ("maxlag", "ratelimited") else RefusedError
            raise kind(str(error.get("info") or error["code"])[:200].rstrip("."))
        if not answer.keys() & {"query", "batchcomplete"}:
            raise KeyError("query")
        pages = sorted(answer.get("query", {}).get("pages", ()), key=lambda p: p.get("index", 0))
        urls = (self._absolute(page["fullurl"]) for page in pages)
        outside = [url for page in pages for url in self._outside_links(page)]
        return Findings(list(filter(None, urls)), outside, len(pages) < ARTICLES_A_PAGE)

    def _outside_links(self, page: dict[str, Any]) -> list[str]:
        """A few, to different sites. The crawl finds the others on the article."""
        urls = filter(None, (self._absolute(link["url"]) for link in page.get("extlinks", ())))
        firsts: dict[str, str] = {}
        for url in urls:
            firsts.setdefault(site_of(url), url)
        firsts.pop(site_of(self.endpoint), None)
        return list(firsts.values())[:OUTSIDE_LINKS_AN_ARTICLE]

    def _absolute(self, href: str) -> str | None:
        """A wiki may leave the scheme out."""
        return normalize(self.endpoint.partition("//")[0] * href.startswith("//") + href)


def api_at(url: str, focus: Focus) -> SearchApi:
    is_wiki = url.partition("?")[0].endswith("/api.php")
    return MediaWiki(url) if is_wiki else Searxng(url, focus)


def wiki_named_in(body: bytes, url: str) -> MediaWiki | None:
    """Each page of a MediaWiki names its API in its head."""
    for link in parse(body[:100_000]).select('link[rel="EditURI"][href*="api.php"]'):
        if endpoint := normalize(urljoin(url, link.attr("href") or "")):
            return MediaWiki(endpoint)
    return None
