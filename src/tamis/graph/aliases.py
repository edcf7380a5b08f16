"""Addresses that stand for another page: redirects, pages that only forward, and duplicates."""

from collections.abc import Iterator

import numpy as np

from tamis.arrays import Ints, Mask
from tamis.content.links import Links, Role
from tamis.graph.keys import ABSENT, KeyIndex
from tamis.net.urls import key_of, site_of
from tamis.outcomes import Flaw, Outcome
from tamis.store.database import Database

LONGEST_CHAIN = 20

_REDIRECTS = "SELECT id, key, detail FROM pages WHERE +outcome = ? AND id > ?"
_DUPLICATES = """
    SELECT p.id, p.key, o.url FROM pages p JOIN pages o ON o.id = p.duplicate_of
    WHERE +p.duplicate_of AND NOT p.kept AND p.id > ?
"""
_FORWARDS = """
    SELECT p.id, p.key, l.links FROM pages p CROSS JOIN links l ON l.page = p.id
    WHERE p.flaw = ? AND p.id > ?
"""


class Aliases:
    """`final` maps the key of each such address to the address at the end of its chain."""

    def __init__(self, db: Database) -> None:
        steps = dict(_steps(db))
        self.final = {key: url for key in steps if (url := _end_of_chain(steps, key))}
        self._index = KeyIndex(np.fromiter(self.final, np.int64))
        self._keys = np.array([key_of(url) for url in self.final.values()], np.int64)
        self._sites = np.array([key_of(site_of(url)) for url in self.final.values()], np.int64)

    def follow(self, keys: Ints, sites: Ints) -> Mask:
        """Point links at their final pages, in place, and say which of them moved."""
        found = self._index.find(keys)
        moved: Mask = found != ABSENT
        keys[moved], sites[moved] = self._keys[found[moved]], self._sites[found[moved]]
        return moved


def _steps(db: Database) -> Iterator[tuple[int, str]]:
    for _, key, url in db.rows(_REDIRECTS, Outcome.REDIRECTED):
        yield key, url
    for _, key, blob in db.rows(_FORWARDS, Flaw.FORWARDS):
        links = Links(blob)
        if len(parts := np.flatnonzero(links.roles == Role.PART)):
            yield key, links.urls[parts[0]]
    for _, key, url in db.rows(_DUPLICATES):
        yield key, url


def _end_of_chain(steps: dict[int, str], key: int) -> str | None:
    """None for a loop, whose links stay where they point."""
    for _ in range(LONGEST_CHAIN):
        url = steps[key]
        if (key := key_of(url)) not in steps:
            return url
    return None
