"""The nodes of a link graph: their numbers, topics and names."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tamis.arrays import Ints
from tamis.content.links import Links
from tamis.graph.aliases import Aliases
from tamis.net.urls import key_of, site_of
from tamis.store.database import Database, as_json
from tamis.store.filters import Filters


class Node(NamedTuple):
    """`name` is a page's address, or the site again."""

    name: str
    site: str
    topic: str | None


class KeptPages:
    """The kept pages that pass the filters, in the order of their ids, and their sites by name."""

    def __init__(self, db: Database, filters: Filters) -> None:
        where, parameters = filters.checked(db).where()
        sql = f"SELECT id, key, site, topic FROM pages p WHERE +kept AND {where} AND id > ?"
        ids: list[int] = []
        keys: list[int] = []
        sites: list[str] = []
        self.topics: list[str | None] = []
        for page, key, site, topic in db.rows(sql, *parameters, size=5000):
            ids.append(page)
            keys.append(key)
            sites.append(site)
            self.topics.append(topic)
        self.ids, self.keys = np.array(ids, np.int64), np.array(keys, np.int64)
        self.site_names = sorted(set(sites))
        self.site_keys = np.array([key_of(name) for name in self.site_names], np.int64)
        numbers = {name: number for number, name in enumerate(self.site_names)}
        self.sites = np.array([numbers[name] for name in sites], np.int32)

    def main_topics(self) -> dict[int, str]:
        """For each site's number, the topic of most of its pages. Ties go by the alphabet."""
        pairs = zip(self.sites.tolist(), self.topics, strict=True)
        counts = Counter((site, topic) for site, topic in pairs if topic)
        main: dict[int, str] = {}
        for site, topic in sorted(counts, key=lambda pair: (-counts[pair], pair[1])):
            main.setdefault(site, topic)
        return main


class CitedOnly(NamedTuple):
    """The keys of what is cited but not kept, and for each the id of a page that cites it."""

    keys: Ints
    citers: Ints


class Nodes:
    """What is kept comes first, then what is only cited. Names are read only when shown."""

    def __init__(
        self, db: Database, kept: KeptPages, cited_only: CitedOnly, aliases: Aliases, pages: bool
    ) -> None:
        self._db, self._kept, self._cited_only, self._aliases = db, kept, cited_only, aliases
        self._pages = pages
        self._inside = len(kept.ids if pages else kept.site_names)

    def __len__(self) -> int:
        return self._inside + len(self._cited_only.keys)

    def describe(self, numbers: Iterable[int]) -> list[Node]:
        wanted = list(numbers)
        inside = [number for number in wanted if number < self._inside]
        known = self._kept_pages(inside) if self._pages else self._kept_sites(inside)
        known |= self._cited(number for number in wanted if number >= self._inside)
        return [known[number] for number in wanted]

    def _kept_sites(self, numbers: list[int]) -> dict[int, Node]:
        names, topics = self._kept.site_names, self._kept.main_topics()
        return {n: Node(names[n], names[n], topics.get(n)) for n in numbers}

    def _kept_pages(self, numbers: list[int]) -> dict[int, Node]:
        rows = self._db.execute(
            "SELECT url, site FROM json_each(?) wanted CROSS JOIN pages p ON p.id = wanted.value"
            " ORDER BY wanted.key",
            (as_json(self._kept.ids[numbers]),),
        )
        topics = self._kept.topics
        return {n: Node(url, site, topics[n]) for n, (url, site) in zip(numbers, rows, strict=True)}

    def _cited(self, numbers: Iterable[int]) -> dict[int, Node]:
        by_citer = defaultdict(list)
        for number in numbers:
            by_citer[int(self._cited_only.citers[number - self._inside])].append(number)
        nodes = {}
        for citer, cited in by_citer.items():
            urls = self._addresses(citer)
            for number in cited:
                key = int(self._cited_only.keys[number - self._inside])
                # A refresh may have taken the link away since it was counted.
                url = urls.get(key, f"http://{key:x}.invalid/")
                nodes[number] = Node(url if self._pages else site_of(url), site_of(url), None)
        return nodes

    def _addresses(self, page: int) -> dict[int, str]:
        """The final addresses of a page's links, by the keys of their nodes."""
        links = Links(self._db.one("SELECT links FROM links WHERE page = ?", page) or bytes(4))
        keys, sites = links.keys.copy(), links.sites.copy()
        self._aliases.follow(keys, sites)
        urls = map(self._aliases.final.get, links.keys.tolist(), links.urls if len(links) else [])
        return dict(zip((keys if self._pages else sites).tolist(), urls, strict=True))
