"""Shapes of address that waste requests: they give errors, `noindex` pages or copies.

Such links are postponed and never dropped. Now and then one goes ahead, in case the first few were
unlucky.
"""

from collections import deque
from dataclasses import dataclass

from tamis.frontier.structure.addresses import ending_of, shapes_of
from tamis.outcomes import Flaw, Outcome
from tamis.store.database import Database
from tamis.workers.messages import Result

FEW_TRIES = 3
LEAST_YIELD = 0.2
FIRST_PROBE, PROBE_GROWTH = 50, 4  # In links postponed.
RECALLED_PAGES = 1000
REMEMBERED_SHAPES = 100_000

# These are about the address. Other failures are about its site or the network.
WASTED = frozenset(
    {
        Outcome.NOT_FOUND,
        Outcome.REFUSED,
        Outcome.NOT_A_DOCUMENT,
        Outcome.TOO_LARGE,
        Outcome.UNREADABLE,
        Outcome.BAD_REDIRECT,
        Outcome.TOO_MANY_REDIRECTS,
        Outcome.SERVER_ERROR,
    }
)
# A page with another flaw, such as a frameset or one that --keep passes over, may be a way on.
WORTHLESS = frozenset({Flaw.NOINDEX, Flaw.DUPLICATE, Flaw.SOFT_404, Flaw.BARRIER})
_LATEST = "SELECT url, outcome, flaw FROM pages ORDER BY id DESC LIMIT ?"


def was_useful(result: Result, new_links: int) -> bool | None:
    """None if the result says nothing of its address. A redirect may lead to a known page."""
    if result.page:
        return result.page.flaw not in WORTHLESS
    if result.outcome is Outcome.REDIRECTED and not new_links:
        return False
    return False if result.outcome in WASTED else None


@dataclass(slots=True)
class ShapeRecord:
    tries: int = 0
    useful: int = 0
    postponed: int = 0
    next_probe: int = FIRST_PROBE


class Waste:
    """Most requests are useful, so their shapes are worked out only once one has been wasted."""

    def __init__(self, db: Database) -> None:
        self._records: dict[str, ShapeRecord] = {}
        self._useful = deque[str](maxlen=RECALLED_PAGES)
        self._suspects: set[str] = set()  # Hosts with a shape that has wasted a few tries.
        for url, outcome, flaw in reversed(db.execute(_LATEST, (RECALLED_PAGES,)).fetchall()):
            if outcome == Outcome.STORED or outcome in WASTED:
                self.learn(url, outcome == Outcome.STORED and flaw not in WORTHLESS)

    def learn(self, url: str, is_useful: bool) -> bool:
        """Gives whether this clears a shape whose links were being postponed."""
        if is_useful and _host(url) not in self._suspects:
            self._useful.append(url)
            return False
        if len(self._records) > REMEMBERED_SHAPES:
            self._records.clear()
            self._suspects.clear()
        was_postponed = is_useful and (record := self.record_against(url)) and record.postponed
        self._count(url, is_useful)
        return bool(was_postponed) and not self.record_against(url)

    def postpones(self, url: str) -> bool:
        """Whether a link whose turn has come should go to the back instead."""
        if not self._suspects or not (record := self.record_against(url)):
            return False
        record.postponed += 1
        if is_probe := record.postponed >= record.next_probe:
            record.next_probe *= PROBE_GROWTH
        return not is_probe

    def record_against(self, url: str) -> ShapeRecord | None:
        """The narrowest shape that has been useful, or has had a few tries, decides."""
        if _host(url) not in self._suspects:
            return None
        while self._useful:
            self._count(self._useful.pop(), True)
        for shape in _shapes(url):
            record = self._records.get(shape)
            if record and (record.useful or record.tries >= FEW_TRIES):
                return record if record.useful < LEAST_YIELD * record.tries else None
        return None

    def _count(self, url: str, is_useful: bool) -> None:
        for shape in _shapes(url):
            record = self._records.setdefault(shape, ShapeRecord())
            record.tries += 1
            record.useful += is_useful
            if record.tries - record.useful >= FEW_TRIES:
                self._suspects.add(_host(url))


def _shapes(url: str) -> list[str]:
    """Narrowest first. With a query, the last segment is only a script's name."""
    broad, middle, narrow = shapes_of(url)
    first = narrow if "?" in url else f"\0{ending_of(url)}"
    return [first, middle, broad] if first else [middle, broad]


def _host(url: str) -> str:
    return url.split("/", 3)[2]
