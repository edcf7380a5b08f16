"""Learning a site's counters, in any language, from how its numbers move.

A counter rises nearly everywhere, every time. Prices may all rise once, and a build number rises
every time but is the same on every page. Until a number has shown itself a counter, it is news.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from sqlite3 import Row

from tamis.compression import texts_of
from tamis.net.urls import key_of
from tamis.refresh.detection.ticks import Tick, labels_in
from tamis.store.database import Database, as_json

SAMPLED_PAGES = 100  # Of each site, in each round.
LEAST_PAGES, RISING_SHARE = 4, 0.75
SITE_ROUNDS, PAGE_CHECKS = 2, 4  # How many times in a row a number must rise.

_TEXTS = """
    SELECT texts FROM pages JOIN contents USING (version)
    WHERE id IN (SELECT value FROM json_each(?))
"""

Streaks = dict[str, int]  # By the key of a label.


@dataclass
class _Sample:
    """Pages of a site that have no other news, and how each label's number moved on them, by id."""

    pages: set[int] = field(default_factory=set)
    ticks: dict[str, dict[int, Tick]] = field(default_factory=lambda: defaultdict(dict))
    rulings: dict[str, bool | None] = field(default_factory=dict)


class Counters:
    """Streaks are saved under the keys of sites and of pages, so a removed one leaves no name."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._earlier: dict[str, Streaks] = db.setting("counters") or {}
        self._samples = defaultdict[str, _Sample](_Sample)
        self._pages: dict[str, tuple[str, list[Tick]]] = {}

    def note(self, page: Row, ticks: list[Tick]) -> None:
        """A page has been checked, and has nothing new but perhaps these."""
        sample, key = self._samples[page["site"]], _key(page["url"])
        if is_sampled := len(sample.pages) < SAMPLED_PAGES and page["id"] not in sample.pages:
            sample.pages.add(page["id"])
            sample.rulings.clear()
            for tick in ticks:
                sample.ticks[tick.label][page["id"]] = tick
        if key in self._earlier or (ticks and is_sampled):
            self._pages[key] = (page["site"], ticks)

    def is_known(self, page: Row, tick: Tick) -> bool:
        """Whether earlier rounds have shown it to be a counter."""
        return tick.new > tick.old and (
            self._streak(page["site"], tick.label) >= SITE_ROUNDS
            or (self._streak(page["url"], tick.label) >= PAGE_CHECKS and _counts_checks(tick))
        )

    def may_count(self, page: Row, tick: Tick) -> bool:
        """Whether it is a counter if the rest of the round bears it out."""
        return tick.new > tick.old and (
            self._streak(page["site"], tick.label) + 1 >= SITE_ROUNDS
            or self._streak(page["url"], tick.label) + 1 >= PAGE_CHECKS
        )

    def counts(self, page: Row, tick: Tick) -> bool:
        """Whether it is a counter by all that the round has shown."""
        site = page["site"]
        return tick.new > tick.old and (
            self.is_known(page, tick)
            or self._site_streak(site, tick.label) >= SITE_ROUNDS
            or self._page_streak(_key(page["url"]), site, tick) >= PAGE_CHECKS
        )

    def save(self) -> None:
        streaks = dict(self._earlier)
        for site, sample in self._samples.items():
            now = {_key(label): self._site_streak(site, label) for label in sample.ticks}
            earlier = self._earlier.get(_key(site), {})
            # A number that stood still in a round is not yet to be trusted.
            streaks[_key(site)] = {k: n for k, n in earlier.items() if n >= SITE_ROUNDS} | now
        for key, (site, ticks) in self._pages.items():
            alone = (tick for tick in ticks if not self._site_streak(site, tick.label))
            streaks[key] = {_key(tick.label): self._page_streak(key, site, tick) for tick in alone}
        alive = {key: {k: n for k, n in each.items() if n} for key, each in streaks.items()}
        self._db.save_setting("counters", {key: each for key, each in alive.items() if each})

    def _streak(self, owner: str, label: str) -> int:
        return self._earlier.get(_key(owner), {}).get(_key(label), 0)

    def _site_streak(self, site: str, label: str) -> int:
        """A known counter stays one through a quiet round, but not through a fall."""
        sample, earlier = self._samples[site], self._streak(site, label)
        if label not in sample.rulings:
            sample.rulings[label] = self._rose_everywhere(sample, label)
        if (has_risen := sample.rulings[label]) is None:
            return earlier if earlier >= SITE_ROUNDS else 0
        return earlier + 1 if has_risen else 0

    def _page_streak(self, key: str, site: str, tick: Tick) -> int:
        others = self._samples[site].ticks.get(tick.label, {})
        if not _counts_checks(tick) or _is_news(others.values()):
            return 0
        return self._earlier.get(key, {}).get(_key(tick.label), 0) + 1

    def _rose_everywhere(self, sample: _Sample, label: str) -> bool | None:
        """None if it moved on too few of the pages that have it."""
        ticks = sample.ticks.get(label, {})
        if _is_news(ticks.values()):
            return False
        if len(ticks) < LEAST_PAGES:
            return None
        rows = self._db.execute(_TEXTS, (as_json(list(sample.pages - ticks.keys())),))
        still = sum(label in labels_in("\n".join(texts_of(texts))) for (texts,) in rows)
        return len(ticks) >= RISING_SHARE * (len(ticks) + still) or None


def _counts_checks(tick: Tick) -> bool:
    """A figure in the main text may be what a page is watched for, such as a toll or a sum raised.
    So there it must rise by just the one visit that the check itself made."""
    return tick.new == tick.old + 1 if tick.is_own else tick.new > tick.old


def _is_news(ticks: Iterable[Tick]) -> bool:
    """A number fell, or several pages show one and the same."""
    moves = [(tick.old, tick.new) for tick in ticks]
    return any(new <= old for old, new in moves) or len(moves) > 1 == len(set(moves))


def _key(name: str) -> str:
    return f"{key_of(name):x}"
