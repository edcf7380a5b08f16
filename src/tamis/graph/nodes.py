"""The nodes of a link graph: their numbers, topics and names."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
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

    def one_of_each_site(self) -> Ints:
        """For each site, the id of a page on the topic of most of its pages.

        Ties go by the alphabet.
        """
        pairs = list(zip(self.sites.tolist(), self.topics, strict=True))
        counts, places = Counter(pairs), {pair: place for place, pair in enumerate(pairs)}
        main: dict[int, int] = {}
        for pair in sorted(counts, key=lambda pair: (not pair[1], -counts[pair], pair[1])):
            main.setdefault(pair[0], places[pair])
        return self.ids[[main[site] for site in range(len(self.site_names))]]


class CitedOnly(NamedTuple):
    """The keys of what is cited but not kept, and for each the id of a page that cites it."""

    keys: Ints
    citers: Ints


@dataclass(frozen=True)
class Nodes:
    """What is kept comes first, then what is only cited. Names are read only when shown.

    `kept` has the id of each kept page, or of a page that has each site's main topic.
    """

    kept: Ints
    cited_only: CitedOnly
    are_pages: bool

    def __len__(self) -> int:
        return len(self.kept) + len(self.cited_only.keys)

    def describe(self, db: Database, numbers: Iterable[int]) -> list[Node]:
        wanted = list(numbers)
        known = self._kept(db, [number for number in wanted if number < len(self.kept)])
        if cited := [number for number in wanted if number >= len(self.kept)]:
            known |= self._cited(db, cited)
        return [known[number] for number in wanted]

    def _kept(self, db: Database, numbers: list[int]) -> dict[int, Node]:
        rows = db.execute(
            f"SELECT {'url' if self.are_pages else 'site'}, site, topic FROM json_each(?) wanted"
            " CROSS JOIN pages p ON p.id = wanted.value ORDER BY wanted.key",
            (as_json(self.kept[numbers]),),
        )
        return {number: Node(*row) for number, row in zip(numbers, rows, strict=True)}

    def _cited(self, db: Database, numbers: list[int]) -> dict[int, Node]:
        by_citer = defaultdict(list)
        for number in numbers:
            by_citer[int(self.cited_only.citers[number - len(self.kept)])].append(number)
        nodes, aliases = {}, Aliases(db)
        for citer, cited in by_citer.items():
            urls = self._addresses(db, aliases, citer)
            for number in cited:
                key = int(self.cited_only.keys[number - len(self.kept)])
                # A refresh may have taken the link away since it was counted.
                url = urls.get(key, f"http://{key:x}.invalid/")
                nodes[number] = Node(url if self.are_pages else site_of(url), site_of(url), None)
        return nodes

    def _addresses(self, db: Database, aliases: Aliases, page: int) -> dict[int, str]:
        """The final addresses of a page's links, by the keys of their nodes."""
        links = Links(db.one("SELECT links FROM links WHERE page = ?", page) or bytes(4))
        keys, sites = links.keys.copy(), links.sites.copy()
        aliases.follow(keys, sites)
        urls = map(
            aliases.final.get, links.keys.tolist(), links.urls if len(links) else [], strict=True
        )
        return dict(zip((keys if self.are_pages else sites).tolist(), urls, strict=True))
