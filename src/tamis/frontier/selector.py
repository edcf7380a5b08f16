"""Choosing the next link: best first, a fair share for each lane, and no poor link in haste."""

import time

import numpy as np

from tamis.arrays import Ints, Mask
from tamis.content.links import Role
from tamis.engine.dispatcher import Dispatcher
from tamis.frontier.plan import Plan
from tamis.frontier.queue import WAITING, Frontier
from tamis.frontier.scorer import LinkScorer

SEED, DOUBTFUL, FAILED, LISTING = 1e9, -1e6, -2e6, -3e6
HEAD, SAMPLE = 600, 400
FLOOR_GAP = 1.5
LANE_GAP = 1.0
SURE = 2.3
STARVED_SHARE, TRIAL_SHARE = 0.25, 0.12  # Of a lane's fair share.
PLANNING_SHARE = 0.1
HURRIED_LINKS_A_SECOND = 100


class Selector:
    """Plans a stretch at a time. A plan scores anew the links with new evidence, the best ones,
    and a rolling sample of the rest, since the ranker has learned in the meantime.

    A fast crawl whose frontier is shrinking, and within the budget, `is_hurried`: it will soon have
    every link, in whatever order, so each is scored only once.
    """

    def __init__(self, frontier: Frontier, scorer: LinkScorer) -> None:
        self._frontier, self._scorer = frontier, scorer
        self._plan = Plan([])
        self._spent = [0] * scorer.lanes
        self._floor = -np.inf
        self._taken = self._sampled = self._waiting = 0
        self._not_before = self._planned_at = 0.0
        self.is_outdated = True
        self.is_hurried = False

    def stretch(self, remaining: int) -> int:
        """How many links to take blind: few at first, more with learning or a large budget."""
        if not self._scorer.is_selective:
            return 1000
        return min(2 + int(self._scorer.boldness * (sum(self._spent) / 25 + remaining / 100)), 500)

    def reopen(self, site: int) -> None:
        self._plan.reopen(site)

    def choose(self, dispatcher: Dispatcher, remaining: int, now: float) -> int | None:
        """The slot of the best link whose site is open."""
        if self.is_outdated and self._taken >= 2 * self.stretch(remaining):
            self._replan(dispatcher, remaining, now)
        slot = self._from_plan(dispatcher, now)
        is_old = self.is_outdated or self._taken or now > self._not_before + 0.5
        if slot is None and is_old and now >= self._not_before:
            self._replan(dispatcher, remaining, now)
            slot = self._from_plan(dispatcher, now)
        return slot

    def make_room(self, needed: int) -> None:
        frontier = self._frontier
        self._rescore(np.flatnonzero(frontier.is_stale & (frontier.state == WAITING)))
        frontier.spill(needed)

    def _from_plan(self, dispatcher: Dispatcher, now: float) -> int | None:
        frontier = self._frontier
        while heads := self._plan.heads(lambda site: dispatcher.is_open(site, now)):
            if (best := max(score for _, score in heads)) < self._floor:
                return None
            slot, site = self._plan.pop(self._neediest(heads, best) if heads[1:] else heads[0][0])
            self._plan.reopen(site)
            if (
                frontier.state[slot] == WAITING
                and frontier.links["site"][slot] == site
                and not frontier.is_new[slot]
            ):
                self._spent[frontier.lane[slot]] += 1
                self._taken += 1
                return slot
        return None

    def _neediest(self, heads: list[tuple[int, float]], best: float) -> int:
        """Among the lanes whose best link is nearly the best of all, the one that has had least.

        Past `SURE` all links are as good, or the first topic to be learned would take everything.
        A lane gets a trial whatever its links score, since they score low until it has had a page.
        """
        spent, best = self._spent, best if best > SEED / 2 else min(best, SURE)
        fair = sum(spent) / len(spent)
        able = (
            lane
            for lane, score in heads
            if score >= best - LANE_GAP * (3 if spent[lane] < STARVED_SHARE * fair else 1)
            or (spent[lane] < TRIAL_SHARE * fair and best < SEED / 2 and score > DOUBTFUL / 2)
        )
        return min(able, key=spent.__getitem__)

    def _replan(self, dispatcher: Dispatcher, remaining: int, now: float) -> None:
        frontier, began = self._frontier, time.thread_time()
        waiting = frontier.waiting()
        is_scarce = len(waiting) > remaining
        is_fast = self._taken > HURRIED_LINKS_A_SECOND * (now - self._planned_at)
        is_shrinking, self._waiting = len(waiting) < self._waiting, len(waiting)
        self.is_hurried = is_fast and is_shrinking and not (is_scarce or frontier.has_spilled)
        self._rescore(waiting[self._due(waiting)])
        order = frontier.best_first(waiting)
        if is_scarce and len(looked := self._scorer.reconsider(frontier, order, self._taken)):
            self._rescore(looked)
            order = frontier.best_first(waiting)
        lanes = 1 if self.is_hurried else self._scorer.lanes
        self._plan = frontier.plan(order, lanes, 2 * self.stretch(remaining) + 16)
        self._floor = self._floor_of(order, dispatcher, remaining, now) if is_scarce else -np.inf
        self._taken, self.is_outdated, self._planned_at = 0, False, now
        self._not_before = now + (time.thread_time() - began) / PLANNING_SHARE

    def _due(self, waiting: Ints) -> Mask:
        """Which of the waiting links to score for the next plan."""
        frontier, head = self._frontier, HEAD + self._taken
        if not self._scorer.is_selective:
            return frontier.is_stale[waiting]
        if self.is_hurried:
            return frontier.is_new[waiting] | (frontier.score[waiting] < DOUBTFUL / 2)
        if len(waiting) <= head:
            return np.ones(len(waiting), bool)
        due = frontier.is_stale[waiting]
        due[np.argpartition(frontier.score[waiting], -head)[-head:]] = True
        due[np.arange(self._sampled, self._sampled + SAMPLE) % len(waiting)] = True
        self._sampled += SAMPLE
        return due

    def _floor_of(self, order: Ints, dispatcher: Dispatcher, remaining: int, now: float) -> float:
        """The budget cannot cover the frontier, so while good sites are busy it is better to wait
        than to spend it on poor links. Sites that stall are not waited for."""
        frontier, wanted = self._frontier, max(16, remaining // 20)
        if not self._scorer.is_selective:
            return -np.inf
        sites = frontier.links["site"][order[: 20 * wanted]]
        stalled = [site for site in set(sites[:1000].tolist()) if dispatcher.is_stalled(site, now)]
        scores = frontier.score[order[: 20 * wanted][~np.isin(sites, stalled)]]
        return min(float(scores[wanted]) - FLOOR_GAP, SURE) if len(scores) > wanted else -np.inf

    def _rescore(self, slots: Ints) -> None:
        frontier = self._frontier
        for start in range(0, len(slots), 4096):
            part = slots[start : start + 4096]
            scores, frontier.lane[part] = self._scorer.score(frontier, part)
            links = frontier.links[part]
            scores = scores + DOUBTFUL * links["doubtful"] + FAILED * links["failed"]
            scores += LISTING * (links["role"] == Role.LISTING)
            frontier.score[part] = np.where(links["seed"], SEED - links["order"], scores)
        frontier.is_stale[slots] = frontier.is_new[slots] = False
