"""Finding the earlier page that a page repeats. Both stay stored, and one is kept."""

from sqlite3 import Row

from tamis.content.likeness import bands, resemblance
from tamis.content.page import Page
from tamis.outcomes import Flaw
from tamis.store.database import Database

SAME_TITLE_RESEMBLANCE = 0.9
CANONICAL_RESEMBLANCE = 0.7
TELLING_LENGTH = 200
RIVALS_A_BAND = 4

_CANDIDATE = """
    SELECT p.id, p.url, v.title, v.canonical, v.digest, f.sketch
    FROM pages p JOIN versions v ON v.id = p.version JOIN features f ON f.page = p.id
    WHERE p.id = ? AND p.flaw IS NULL AND p.outcome = 'stored'
"""


class Duplicates:
    def __init__(self, db: Database) -> None:
        self._db = db

    def place(self, page_id: int, url: str, page: Page) -> int | None:
        """Mark `page` as a duplicate and return its original, or enter it as an original.

        If the earlier page names this one as canonical, the earlier one becomes the duplicate.
        """
        if not page.length:
            return None
        roomy, seen = [], {page_id}
        for band in page.bands:
            rivals = self._db.execute("SELECT page FROM bands WHERE band = ?", (band,)).fetchall()
            roomy += [band] * (len(rivals) < RIVALS_A_BAND)
            for (rival,) in rivals:
                other = rival not in seen and self._db.execute(_CANDIDATE, (rival,)).fetchone()
                seen.add(rival)
                if not other or not _repeats(page, url, other):
                    continue
                if other["canonical"] != url or page.canonical == other["url"]:
                    page.flaw = Flaw.DUPLICATE
                    return int(rival)
                self._point(page_id, "id = ?2 OR duplicate_of = ?2", rival)
        self._enter(page_id, roomy)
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
            self._enter(
                heir, bands(self._db.one("SELECT sketch FROM features WHERE page = ?", heir))
            )

    def _enter(self, page_id: int, keys: list[int]) -> None:
        self._db.executemany(
            "INSERT OR IGNORE INTO bands VALUES (?, ?)", [(k, page_id) for k in keys]
        )

    def _point(self, original: int, which: str, old: int) -> None:
        sql = f"UPDATE pages SET flaw = 'duplicate', duplicate_of = ?1 WHERE {which}"
        self._db.execute(sql, (original, old))


def _repeats(page: Page, url: str, other: Row) -> bool:
    """Pages made from one template can be very alike, so near is enough only with more to go on."""
    same_title = page.title == other["title"]
    if page.digest == other["digest"]:
        return same_title or page.length >= TELLING_LENGTH
    alike = resemblance(page.sketch, other["sketch"])
    if page.canonical == other["url"] or other["canonical"] == url:
        return alike >= CANONICAL_RESEMBLANCE
    return same_title and alike >= SAME_TITLE_RESEMBLANCE
