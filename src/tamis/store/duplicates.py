"""Finding the earlier page that a page repeats. Both stay stored, and one is kept."""

from functools import lru_cache
from sqlite3 import Row

from tamis.compression import texts_of
from tamis.content.fingerprints import bands, hint, resemblance, shingle_sketch
from tamis.content.page import Page
from tamis.net.urls import key_of
from tamis.outcomes import Flaw
from tamis.store.database import Database

SAME_TITLE_RESEMBLANCE = 0.9
CANONICAL_RESEMBLANCE = 0.7
TERMS_RESEMBLANCE = 0.6
DIFFERING_BITS = 8
TELLING_LENGTH = 200
RIVALS_A_BAND = 4

_PAGE = """
    SELECT p.id, p.url, p.version, v.title, v.canonical, v.digest, f.sketch
    FROM pages p JOIN versions v ON v.id = p.version JOIN features f ON f.page = p.id
    WHERE p.id = ? AND p.flaw IS NULL AND p.outcome = 'stored'
"""
_RIVALS = """
    SELECT * FROM bands WHERE band = ? UNION ALL SELECT * FROM bands WHERE band = ?
    UNION ALL SELECT * FROM bands WHERE band = ? UNION ALL SELECT * FROM bands WHERE band = ?
"""
_NAMED = """
    SELECT NULL, id, 0 FROM pages WHERE key = ?1
    UNION ALL SELECT band, NULL, 0 FROM bands WHERE band = ?1
"""


class Duplicates:
    """An original is entered under its bands, and under the key of its canonical address."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def place(self, page_id: int, url: str, page: Page) -> int | None:
        """Mark `page` as a duplicate and return its original, or enter it as an original.

        If the earlier page names this one as canonical, the earlier one becomes the duplicate.
        """
        if not page.length:
            return None
        keys = list(page.bands)
        rivals = list(map(tuple, self._db.execute(_RIVALS, (*keys, key_of(url)))))
        if page.canonical and page.canonical != url:
            keys.append(named := key_of(page.canonical))
            rivals += map(tuple, self._db.execute(_NAMED, (named,)))
        likely = {
            rival
            for band, rival, bits in rivals
            if band not in page.bands[:2] or (bits ^ page.hint).bit_count() <= DIFFERING_BITS
        }
        for rival in sorted(likely - {page_id, None}):
            other = self._db.execute(_PAGE, (rival,)).fetchone()
            if not other or not self._repeats(page, url, other):
                continue
            if other["canonical"] != url or page.canonical == other["url"]:
                page.flaw = Flaw.DUPLICATE
                return int(rival)
            self._point(page_id, "id = ?2 OR duplicate_of = ?2", rival)
        # A band that is full stays so, or each page of a large site would meet every other.
        taken = [band for band, _, _ in rivals]
        self._enter(page_id, page.hint, [key for key in keys if taken.count(key) < RIVALS_A_BAND])
        return None

    def release(self, page_id: int) -> None:
        """An original has changed or gone, so the first of its duplicates takes its place."""
        heir = self._db.one(
            "SELECT min(id) FROM pages WHERE duplicate_of = ? AND outcome = 'stored'"
            " AND flaw = 'duplicate'",
            page_id,
        )
        if heir:
            self._db.execute(
                "UPDATE pages SET flaw = NULL, duplicate_of = NULL WHERE id = ?", (heir,)
            )
            self._point(heir, "duplicate_of = ?2 AND flaw = 'duplicate'", page_id)
            row = self._db.execute(_PAGE, (heir,)).fetchone()
            keys = [*bands(row["title"], row["sketch"]), row["digest"]]
            self._enter(heir, hint(row["sketch"]), keys)

    def _repeats(self, page: Page, url: str, other: Row) -> bool:
        """Pages made from one template can be very alike, so near needs more to go on.

        Only a pair that passes every cheap test has its whole texts compared.
        """
        same_title = page.title == other["title"]
        if page.digest == other["digest"]:
            return same_title or page.length >= TELLING_LENGTH
        is_named = page.canonical == other["url"] or other["canonical"] == url
        if not (same_title or is_named):
            return False
        if resemblance(page.sketch, other["sketch"]) < TERMS_RESEMBLANCE:
            return False
        texts = self._db.one("SELECT texts FROM contents WHERE version = ?", other["version"])
        alike = resemblance(_shingles(page.texts), _shingles(texts))
        return alike >= (CANONICAL_RESEMBLANCE if is_named else SAME_TITLE_RESEMBLANCE)

    def _enter(self, page_id: int, bits: int, keys: list[int]) -> None:
        rows = [(key, page_id, bits) for key in keys]
        self._db.executemany("INSERT OR IGNORE INTO bands VALUES (?, ?, ?)", rows)

    def _point(self, original: int, which: str, old: int) -> None:
        sql = f"UPDATE pages SET flaw = 'duplicate', duplicate_of = ?1 WHERE {which}"
        self._db.execute(sql, (original, old))


@lru_cache(maxsize=64)
def _shingles(texts: bytes | None) -> bytes:
    return shingle_sketch(texts_of(texts)[0])
