"""Pages that the user does not want kept. A veto stands in the place of the page's flaw.

A vetoed page is no original to any duplicate. When its veto is lifted, its body is read again to
find its own flaw and its place among the duplicates.
"""

from collections.abc import Iterable
from sqlite3 import Row

from tamis.outcomes import Flaw
from tamis.store.bodies import outdate
from tamis.store.database import Database
from tamis.store.duplicates import Duplicates
from tamis.store.focus import Focus
from tamis.store.seeds import seed_urls
from tamis.text.patterns import compile_patterns, matches

VETOES = (Flaw.EXCLUDED, Flaw.UNMATCHED, Flaw.REJECTED)

_APPLIED = "applied patterns"
_PAGES = """
    SELECT id, url, flaw, version, keep FROM pages LEFT JOIN rulings USING (version)
    WHERE version AND flaw IS NOT 'pruned' AND id > ?
"""


class Vetoes:
    """`--exclude` never rules out a seed."""

    def __init__(self, db: Database, focus: Focus) -> None:
        self.seeds = set(seed_urls(db) if focus.exclude else ())
        self._keep, self._exclude = compile_patterns(focus.keep), compile_patterns(focus.exclude)

    def of(self, url: str, flaw: str | None, is_rejected: bool = False) -> Flaw | None:
        """Only an exclusion hides a page's own flaw, since such a page is never asked for again."""
        if self._exclude and matches(self._exclude, url) and url not in self.seeds:
            return Flaw.EXCLUDED
        if flaw and flaw != Flaw.DUPLICATE and flaw not in VETOES:
            return None
        if self._keep and not matches(self._keep, url):
            return Flaw.UNMATCHED
        return Flaw.REJECTED if is_rejected else None


def apply_patterns(db: Database, focus: Focus) -> None:
    """Bring the stored pages into line with `--keep` and `--exclude`, if these have changed."""
    vetoes = Vetoes(db, focus)
    patterns = [focus.keep, focus.exclude, len(vetoes.seeds)]
    if (db.setting(_APPLIED) or [[], [], 0]) != patterns:
        rows = db.rows(_PAGES)
        set_vetoes(db, ((r, vetoes.of(r["url"], r["flaw"], r["keep"] == 0)) for r in rows))
        db.save_setting(_APPLIED, patterns)


def set_vetoes(db: Database, pages: Iterable[tuple[Row, Flaw | None]]) -> None:
    """Each row has a page's `id`, `flaw` and `version`."""
    originals = []
    for row, veto in pages:
        if row["flaw"] in VETOES and veto not in (row["flaw"], Flaw.EXCLUDED):
            outdate(db, row["version"])
        elif veto and veto != row["flaw"]:
            sql = "UPDATE pages SET flaw = ?, duplicate_of = NULL WHERE id = ?"
            db.execute(sql, (veto, row["id"]))
            originals.append(row["id"])
    duplicates = Duplicates(db)
    for page in originals:  # Only now, or an heir might be one that was about to be vetoed.
        duplicates.release(page)
