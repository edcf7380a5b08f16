"""The stored pages as arrays, and what each is worth."""

import numpy as np

from tamis.arrays import Floats, Ints, positions
from tamis.content.links import Links
from tamis.net.urls import key_of
from tamis.store.database import Database

UNKEPT_WORTH = 0.02
SAMPLED_PAGES = 50_000
RECENT_CHECKS = 20_000

_PAGES = """
    SELECT id, key, site, url, checked_at, coalesce(score, 1), misses, failures, kept
    FROM pages WHERE version AND flaw IS NOT 'pruned' ORDER BY id
"""
_YIELDS = """
    SELECT page, avg(new_links) FROM (SELECT * FROM checks ORDER BY id DESC LIMIT ?)
    GROUP BY page HAVING max(new_links)
"""
_COLUMNS = np.dtype(
    [
        ("id", "i8"),
        ("key", "i8"),
        ("site", "i8"),
        ("directory", "i8"),
        ("checked_at", "f8"),
        ("score", "f4"),
        ("misses", "i4"),
        ("failures", "i4"),
        ("kept", "?"),
    ]
)


class Inventory:
    """The pages that have a body, in the order of their ids.

    Worth joins the factors that Jaganathan and Karthikeyan give for an old URL: relevance, new
    links yielded lately, the source's quality, forward links and backlinks. A page that is not
    kept is worth little, unless it yields new links.
    """

    def __init__(self, db: Database) -> None:
        rows = np.fromiter(
            (
                (a, b, key_of(site), key_of(_directory(url)), *rest)
                for a, b, site, url, *rest in db.execute(_PAGES)
            ),
            _COLUMNS,
        )
        self.ids, self.keys, self.sites = rows["id"], rows["key"], rows["site"]
        self.checked_at, self.kept, self.misses = rows["checked_at"], rows["kept"], rows["misses"]
        self.failures = rows["failures"]
        self.site_index: Ints = np.unique(self.sites, return_inverse=True)[1]
        self.directory_index: Ints = np.unique(rows["directory"], return_inverse=True)[1]
        self._by_key = np.argsort(self.keys)
        self._sorted_keys = self.keys[self._by_key]
        self.yields = self._yields(db)
        forward, back = self._link_counts(db)
        kept_shares = np.bincount(self.site_index, self.kept) / np.bincount(self.site_index)
        quality = kept_shares[self.site_index]
        own = np.where(self.kept, 1, UNKEPT_WORTH) * (0.5 + 0.5 * np.minimum(rows["score"], 1))
        linked = 1 + 0.15 * np.log1p(back) + 0.03 * np.log1p(forward)
        self.worth: Floats = own * (0.75 + 0.25 * quality) * linked + np.log1p(self.yields)

    def __len__(self) -> int:
        return len(self.ids)

    def places(self, keys: Ints) -> Ints:
        """The index of each key's page, or `len(self)`."""
        places: Ints = np.append(self._by_key, len(self))[positions(self._sorted_keys, keys)]
        return places

    def _yields(self, db: Database) -> Floats:
        """The mean number of new links at each page's recent checks."""
        yields = np.zeros(len(self) + 1)
        pages, means = np.array(db.execute(_YIELDS, (RECENT_CHECKS,)).fetchall()).reshape(-1, 2).T
        yields[positions(self.ids, pages.astype(int))] = means
        return yields[:-1]

    def _link_counts(self, db: Database) -> tuple[Floats, Floats]:
        """Backlinks are estimated from an even sample of the pages."""
        forward, back = np.zeros((2, len(self) + 1))
        step = 1 + len(self) // SAMPLED_PAGES
        for rows in db.chunks(
            "SELECT page, links FROM links WHERE page % ? = 0 AND page > ?", step, size=5000
        ):
            keys = [Links(blob).keys for _, blob in rows]
            forward[positions(self.ids, np.array([page for page, _ in rows]))] = list(
                map(len, keys)
            )
            back += step * np.bincount(self.places(np.concatenate(keys)), minlength=len(back))
        return forward[:-1], back[:-1]


def _directory(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0]
