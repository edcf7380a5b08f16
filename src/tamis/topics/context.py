"""Judging pages in their context."""

from collections.abc import Mapping, Sequence
from sqlite3 import Row

from tamis.arrays import Floats
from tamis.topics.prior import Prior

WINDOW = 4000  # Pages with consecutive ids that are judged together.


class Context:
    """`own` has each page's log odds by its own words. `taught` has people's labels, by key."""

    def __init__(
        self, rows: Sequence[Row], own: Floats, prior: Prior, taught: Mapping[int, int]
    ) -> None:
        self.rows, self.own, self._prior, self._taught = rows, own, prior, taught

    def odds(self) -> Floats:
        return self.own

    def verdicts(self, page: int) -> tuple[list[int], Floats]:
        """The keys and the log odds of the pages in this page's own window."""
        start = sum(row["id"] // WINDOW < page // WINDOW for row in self.rows)
        return [row["key"] for row in self.rows[start:]], self.odds()[start:]
