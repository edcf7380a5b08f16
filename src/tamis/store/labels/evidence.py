"""Keeping the pages' evidence current, above all that which no worker can make."""

from collections.abc import Sequence
from sqlite3 import Row

from tamis.compression import texts_of
from tamis.content.page import Page
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.text.terms import Bag, sample
from tamis.topics.foreign_pages import (
    NO_VECTOR,
    Sampled,
    by_tokens,
    call_for_download,
    load_meanwhile,
    needs_tokens,
)
from tamis.topics.prior import Prior

_BAGS = "SELECT f.page, f.bag, p.lang FROM features f JOIN pages p ON p.id = f.page"
_UNREAD = f"""
    FROM pages p CROSS JOIN features f ON f.page = p.id
    CROSS JOIN versions v ON v.id = p.version LEFT JOIN contents c ON c.version = v.id
    WHERE (p.lang IS NOT 'en' OR ?) AND substr(f.evidence, 1, 8) = x'{NO_VECTOR.hex()}'
"""
_SOUND = "p.flaw IS NULL AND p.in_language"


class StoredEvidence:
    """Pages in other languages come from the workers with no vector, and are read here."""

    def __init__(self, db: Database, focus: Focus, prior: Prior) -> None:
        self._db, self._focus, self._prior = db, focus, prior
        self._embeddings, self._has_no_table = prior.embeddings, not len(prior.embeddings.terms)
        self._pages = self._foreign = 0

    def weigh(self, rows: Sequence[Row]) -> list[bytes]:
        """The evidence of the table of words."""
        bags = [Bag.unpack(row["bag"]) for row in rows]
        return self._prior.evidence(bags, [row["lang"] for row in rows])

    def remake(self) -> None:
        for rows in self._db.chunks(f"{_BAGS} WHERE f.page > ?"):
            self._save(self.weigh(rows), [row["page"] for row in rows])

    def complete(self, pages: Sequence[Page], budget: int) -> None:
        """Read the new pages that need it, once enough of this run's have called for the model."""
        unread = [page for page in pages if needs_tokens(self._prior, page.evidence, page.lang)]
        if not self._embeddings.tokens:
            self._pages += len(pages)
            self._foreign += sum(map(self._is_wanted, unread))
            if not load_meanwhile(self._embeddings, self._foreign, self._pages, budget):
                return
        sampled = [Sampled(sample(p.title, texts_of(p.texts)[0]), p.lang, p.bag) for p in unread]
        for page, evidence in zip(unread, by_tokens(self._prior, sampled), strict=True):
            page.evidence = evidence

    def load_if_needed(self, at_any_cost: bool) -> None:
        """A model that is on this machine reads even a single page."""
        if self._embeddings and not self._embeddings.tokens and (count := self.unread()):
            self._embeddings.load_tokens(at_any_cost or call_for_download(count, self.sound()))

    def lacks_tokens(self) -> bool:
        """Whether the stored pages' languages call for a model that cannot be had."""
        foreign = self._db.one(f"SELECT count(*) FROM pages p WHERE p.lang != 'en' AND {_SOUND}")
        is_needed = bool(self._embeddings) and call_for_download(foreign, self.sound())
        return is_needed and not self._embeddings.load_tokens()

    def catch_up(self) -> list[int]:
        """Read the stored pages that have no vector, and give the ids of those that now have.

        A pruned page has only its title to be read.
        """
        done: list[int] = []
        sql = f"SELECT p.id, v.title, c.texts, p.lang, f.bag {_UNREAD} AND p.id > ?"
        for rows in self._db.chunks(sql, self._has_no_table) if self._embeddings.tokens else ():
            pages = [Sampled(sample(r[1], texts_of(r[2])[0]), r["lang"], r["bag"]) for r in rows]
            evidence, ids = by_tokens(self._prior, pages), [row["id"] for row in rows]
            self._save(evidence, ids)
            done += [n for n, each in zip(ids, evidence, strict=True) if each[:8] != NO_VECTOR]
        return done

    def unread(self) -> int:
        """How many pages might be kept, and wait for a model that reads their language."""
        if self._embeddings.tokens or not self._embeddings:
            return 0
        sql = f"SELECT count(*) {_UNREAD} AND p.lang NOT NULL AND {_SOUND}"
        return int(self._db.one(sql, self._has_no_table))

    def sound(self) -> int:
        return int(self._db.one(f"SELECT count(*) FROM pages p WHERE p.version AND {_SOUND}"))

    def _is_wanted(self, page: Page) -> bool:
        return bool(page.lang) and self._focus.speaks(page.lang) and not page.flaw

    def _save(self, evidence: list[bytes], pages: list[int]) -> None:
        updates = zip(evidence, pages, strict=True)
        self._db.executemany("UPDATE features SET evidence = ? WHERE page = ?", updates)
