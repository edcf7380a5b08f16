"""Pages that came with other bytes and no news: which of them `export --since` must give again.

Such a page may still export differently, by a counter in its text or a picture's address. And until
the run's end its text has the site's furniture in it. So each is logged as revised, which is right
if the run is cut off, and the log is put back at the end for those that export as they did.
"""

from xxhash import xxh3_64_intdigest

from tamis.compression import texts_of
from tamis.store.bodies import log_revisions, restore_revision, revised_at
from tamis.store.database import Database

_CURRENT = "SELECT version FROM pages WHERE id = ?"
_SHOWN = "SELECT title, date, texts FROM versions JOIN contents ON version = id WHERE id = ?"


class TouchedPages:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._before: dict[int, tuple[int, float]] = {}
        # Their texts do not yet show what furniture does to their chunks.
        self._unrevised = {
            page for (page,) in db.execute("SELECT page FROM outlines WHERE NOT is_revised")
        }

    def add(self, page: int, old_version: int, exports_alike: bool) -> None:
        """The page has its new version, and still has the old one."""
        if exports_alike and page not in self._unrevised:
            self._before[page] = (self._shown(old_version), revised_at(self._db, page))
        else:
            self._before.pop(page, None)
        log_revisions(self._db, [page])

    def conclude(self) -> None:
        for page, (shown, at) in self._before.items():
            version = self._db.one(_CURRENT, page)
            if version and self._shown(version) == shown:
                restore_revision(self._db, page, at)

    def _shown(self, version: int) -> int:
        title, date, texts = self._db.execute(_SHOWN, (version,)).fetchone()
        return xxh3_64_intdigest(f"{title}\0{date}\0{texts_of(texts)[0]}".encode())
