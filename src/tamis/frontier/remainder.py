"""What is left of a crawl: the links that may be fetched, and how many may be on topic."""

import time
from collections import deque
from functools import lru_cache

import numpy as np

from tamis.arrays import Floats, Ints, sigmoid
from tamis.engine.report import STRETCH, Report
from tamis.frontier.queue import Frontier, Tier
from tamis.net.robots import Robots, parse_robots
from tamis.net.urls import origin_of
from tamis.store.database import Database

UNCHECKED, ALLOWED, FORBIDDEN = 0, 1, 2
COUNTING_SHARE = 0.01  # Of the time.
CHECKED_LINKS = 1000  # At a time, until the run ends.
FEWEST_RESULTS = 20


class SavedRobots:
    """What each origin's robots.txt said when it was last read."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._rules = lru_cache(1000)(self._load)

    def verdict(self, url: str) -> int:
        rules = self._rules(origin_of(url))
        return UNCHECKED if rules is None else ALLOWED if rules.allows(url) else FORBIDDEN

    def _load(self, origin: str) -> Robots | None:
        text = self._db.one("SELECT text FROM robots WHERE origin = ?", origin)
        return None if text is None else parse_robots(text)


class Remainder:
    """With `has_odds`, the links' scores are the log odds that they lead to a topic."""

    def __init__(self, db: Database, frontier: Frontier, has_odds: bool) -> None:
        self._db, self._frontier, self._has_odds = db, frontier, has_odds
        self._results = deque[tuple[float, bool]](maxlen=STRETCH)
        self._not_before = 0.0

    def note(self, slot: int, is_kept: bool) -> None:
        """A link that was no seed has had its request."""
        if self._has_odds:
            self._results.append((self._frontier.score[slot], is_kept))

    def count(self, report: Report, in_full: bool) -> int:
        """Put the estimate in the report. Gives the links that robots.txt does not forbid."""
        frontier, began = self._frontier, time.monotonic()
        waiting = frontier.waiting()
        if in_full or began > self._not_before:
            self._check(waiting if in_full else waiting[-CHECKED_LINKS:])
            self._estimate(report, waiting)
            self._not_before = began + (time.monotonic() - began) / COUNTING_SHARE
        return len(frontier) - int((frontier.links["robots"][waiting] == FORBIDDEN).sum())

    def _check(self, slots: Ints) -> None:
        robots, verdicts, urls = (
            SavedRobots(self._db),
            self._frontier.links["robots"],
            self._frontier.urls,
        )
        slots = slots[verdicts[slots] == UNCHECKED]
        verdicts[slots] = [robots.verdict(urls[slot]) for slot in slots.tolist()]

    def _estimate(self, report: Report, waiting: Ints) -> None:
        if len(self._results) < FEWEST_RESULTS:
            return
        frontier, (scores, kept) = self._frontier, np.array(self._results).T
        is_open = (frontier.links["robots"][waiting] != FORBIDDEN) & ~frontier.is_new[waiting]
        queued = frontier.score[waiting[is_open & (frontier.tier[waiting] == Tier.NORMAL)]]
        # That the best links did well says little of the rest. That they did badly says much.
        shift = min(_correction(scores, kept), 0)
        report.on_topic_left = round(float(sigmoid(queued + shift).sum()))
        report.stretch_requests, report.stretch_kept = len(kept), int(kept.sum())


def _correction(scores: Floats, kept: Floats) -> float:
    """What must be added to the last links' log odds to fit how they turned out.

    This is Newton's method for a logistic intercept, with a standard normal prior.
    """
    shift = 0.0
    for _ in range(10):
        chances = sigmoid(scores + shift)
        step = ((kept - chances).sum() - shift) / (chances @ (1 - chances) + 1)
        shift += float(np.clip(step, -1, 1))
    return shift
