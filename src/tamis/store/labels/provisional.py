"""Labels for as long as a collection's word model cannot be had."""

from collections.abc import Sequence

from tamis.store.labels.learned import CRAWL_SAMPLE, FEATURES, FULL_SAMPLE, Labeller
from tamis.store.labels.rows import save_labels
from tamis.store.method import LEARNED
from tamis.topics.learner import FEWEST_PAGES
from tamis.topics.model import NONE


class ProvisionalLabeller(Labeller):
    """Stands in while the word model is missing, and leaves the saved model and its labels alone.

    It learns those labels from the pages' own terms, and so labels new pages much as the saved
    model would. Its `basis` is its own, so the link scorer's saved state is left alone too.
    """

    _pages_seen = 0

    @property
    def version(self) -> str:
        return f"provisional {self._state['interim']}"

    def prepare(self) -> None:
        self.train()

    def train_if_grown(self, growth: float) -> None:
        if self._last_page() >= max(FEWEST_PAGES, growth * self._pages_seen):
            self.train()

    def train(self, thorough: bool = False) -> None:
        rows = self._sample(FULL_SAMPLE if thorough else CRAWL_SAMPLE)
        index = {name: number for number, name in enumerate(self.prior.names)}
        index |= {} if self._method.exhaustive else {None: NONE}  # type: ignore[dict-item]
        stored = {
            row["key"]: index[row["topic"]]
            for row in rows
            if (row["model"] or "").startswith(LEARNED) and row["topic"] in index
        }
        self._fit(rows, self._evidence.weigh(rows), stored | self.taught, thorough)
        self._pages_seen = self._last_page()
        self._note_interim()

    def judge_in_context(self) -> None:
        sql = f"""
            {FEATURES} WHERE model IS NOT ?
            AND (coalesce(model, '') NOT LIKE '{LEARNED} %' OR ? AND topic IS NULL) AND p.id > ?
        """
        for rows in self._db.chunks(sql, self.version, self._method.exhaustive):
            keys = [row["key"] for row in rows]
            odds = self._odds(self._evidence.weigh(rows), [row["bag"] for row in rows])
            save_labels(self._db, self._labels(keys, odds, self.version)[0], keys)

    def expire(self, pages: Sequence[int]) -> None:
        """Their labels stand until the word model is back, which judges every page again."""

    def read_foreign(self, at_any_cost: bool = False) -> None:
        """The stored evidence belongs to the saved model."""

    def unjudged(self) -> int:
        sql = "SELECT count(*) FROM pages WHERE model LIKE 'provisional %' AND flaw IS NULL"
        return int(self._db.one(f"{sql} AND in_language"))
