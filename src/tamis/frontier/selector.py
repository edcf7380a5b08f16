"""Choosing the next link: best first, a fair share for each lane, and no poor link in haste."""

import time

import numpy as np

from tamis.arrays import Ints, Mask
from tamis.content.links import Role
from tamis.engine.dispatcher import Dispatcher
from tamis.frontier.plan import Plan, Priority
from tamis.frontier.queue import WAITING, Frontier, Tier
from tamis.frontier.scorer import LinkScorer
from tamis.frontier.stock import Stock
from tamis.frontier.structure.waste import Waste

HEAD, SAMPLE = 600, 400
FLOOR_GAP = 1.5
LANE_GAP = 1.0
SURE: Priority = (Tier.NORMAL, 1.0)
NO_FLOOR: Priority = (Tier.POSTPONED - 1, 0.0)
NOT_POSTPONED: Priority = (Tier.LISTING, -np.inf)
STARVED_SHARE, TRIAL_SHARE = 0.25, 0.12  # Of a lane's fair share.
CREDIT_A_PAGE, MOST_CREDIT = 2, 4  # In requests.
YOUNG_LINKS = 30
LONG_STRETCH = 12
PLANNING_SHARE = 0.1
HURRIED_LINKS_A_SECOND = 100


class Selector:
    """Plans a stretch at a time. A plan scores anew the links with new evidence, the best ones,
    and a rolling sample of the rest, since the scorer has learned in the meantime.

    A fast crawl whose frontier is shrinking, and within the budget, `is_hurried`: it will soon have
    every link, in whatever order, so each is scored only once.
    """

    def __init__(
        self, frontier: Frontier, scorer: LinkScorer, dispatcher: Dispatcher, waste: Waste
    ) -> None:
        self._waste = waste
        self._frontier, self._scorer, self._dispatcher = frontier, scorer, dispatcher
        self._plan = Plan([])
        self._spent = [0] * scorer.lanes
        self._credit = [0] * scorer.lanes
        self._floor = NO_FLOOR
        self._taken = self._sampled = self._waiting = self._normal = 0
        self._not_before = self._planned_at = 0.0
        self.is_outdated = True
        self.is_hurried = False
        self.stock = Stock(frontier, scorer.lanes, SURE[1] if scorer.can_be_sure else np.inf)

    def stretch(self, remaining: int) -> int:
        """How many links to take blind: few at first, more with learning or a large budget."""
        if not self._scorer.is_selective:
            return 1000
        return min(2 + int(self._scorer.boldness * (sum(self._spent) / 25 + remaining / 100)), 500)

    def has_plenty(self, remaining: int) -> bool:
        """Whether so many ordinary links are taken blind that one more result would not matter."""
        return min(self.stretch(remaining), self._normal - self._taken) >= LONG_STRETCH

    def reopen(self, site: int) -> None:
        self._plan.reopen(site)

    def choose(self, remaining: int, now: float) -> int | None:
        """The slot of the best link whose site is open."""
        if self.is_outdated and self._taken >= self._period(remaining):
            self._replan(remaining, now)
        slot = self._from_plan(now)
        is_old = self.is_outdated or self._taken or now > self._not_before + 0.5
        # Planning is rationed so that it leaves time for results, unless none are to come.
        if slot is None and is_old and (now >= self._not_before or not self._frontier.has_leased()):
            self._replan(remaining, now)
            slot = self._from_plan(now)
        if slot is not None or not self._taken:
            self.stock.note_choice(slot)
        return slot

    def reward(self, lane: int) -> None:
        """One of the lane's requests has given a page of its topic."""
        self._credit[lane] = min(self._credit[lane] + CREDIT_A_PAGE, MOST_CREDIT)

    def recall_postponed(self, site: int) -> None:
        """One of the site's shapes has proved useful after all. The others will go back again."""
        links, waiting = self._frontier.links, self._frontier.waiting()
        slots = waiting[links["postponed"][waiting] & (links["site"][waiting] == site)]
        links["postponed"][slots], self._frontier.is_stale[slots] = False, True
        self._plan, self.is_outdated = Plan([]), True

    def make_room(self, needed: int) -> None:
        frontier = self._frontier
        self._rescore(np.flatnonzero(frontier.is_stale & (frontier.state == WAITING)))
        frontier.spill(needed)

    def _period(self, remaining: int) -> int:
        """How many links to take from one plan. Early in a small crawl, each result counts."""
        stretch = self.stretch(remaining)
        return min(2 * stretch, max(1, stretch**2 // 12))

    def _from_plan(self, now: float) -> int | None:
        frontier = self._frontier
        while heads := self._plan.heads(lambda site: self._dispatcher.is_open(site, now)):
            if (best := max(priority for _, priority in heads)) < self._floor:
                return None
            slot, site = self._plan.pop(self._neediest(heads, best) if heads[1:] else heads[0][0])
            self._plan.reopen(site)
            if (
                frontier.state.item(slot) == WAITING
                and frontier.links["site"].item(slot) == site
                and not frontier.is_new.item(slot)
                and not self._postpones(slot)
            ):
                lane = frontier.lane.item(slot)
                self._spent[lane] += 1
                self._credit[lane] = max(self._credit[lane] - 1, 0)
                self._taken += 1
                return slot
        return None

    def _postpones(self, slot: int) -> bool:
        """Shapes are looked at only here, so a link that never comes to the front costs nothing."""
        frontier = self._frontier
        is_normal = Tier.DOUBTFUL <= frontier.tier.item(slot) <= Tier.NORMAL
        if not (is_normal and self._waste.postpones(frontier.urls[slot])):
            return False
        frontier.links["postponed"][slot], frontier.tier[slot] = True, Tier.POSTPONED
        self.is_outdated = True
        return True

    def _neediest(self, heads: list[tuple[int, Priority]], best: Priority) -> int:
        """Among the lanes whose best link is nearly the best of all, the one that has had least.

        Past `SURE` all links are as good, or the first topic to be learned would take everything.
        A lane gets a trial whatever its links score, since they score low until it has had a page.
        They stay low while their parents are mostly of other topics, so each page also earns it
        credit for two more requests: it keeps its share for as long as half of them succeed.
        """
        spent, fair = self._spent, sum(self._spent) / len(self._spent)
        tier, score = best if best[0] > Tier.NORMAL else min(best, SURE)
        able = (
            lane
            for lane, head in heads
            if head >= (tier, score - LANE_GAP * (3 if spent[lane] < STARVED_SHARE * fair else 1))
            or (
                (self._credit[lane] or spent[lane] < TRIAL_SHARE * fair)
                and head[0] == tier == Tier.NORMAL
            )
        )
        return min(able, key=spent.__getitem__)

    def _replan(self, remaining: int, now: float) -> None:
        frontier, began = self._frontier, time.thread_time()
        waiting = frontier.waiting()
        is_scarce = len(waiting) > remaining
        is_fast = self._taken > HURRIED_LINKS_A_SECOND * (now - self._planned_at)
        is_shrinking, self._waiting = len(waiting) < self._waiting, len(waiting)
        self.is_hurried = is_fast and is_shrinking and not (is_scarce or frontier.has_spilled)
        self._rescore(waiting[self._due(waiting)])
        self._normal = int(np.count_nonzero(frontier.tier[waiting] == Tier.NORMAL))
        self.stock.review(waiting, is_fast)
        order = frontier.best_first(waiting)
        # A front page has few links, but each may lead to as many again.
        is_young = sum(self._spent) < YOUNG_LINKS
        is_tight = is_scarce or (is_young and frontier.count_found(waiting) ** 2 > remaining)
        is_worth_a_look = is_tight and not self.stock.is_full
        if is_worth_a_look and len(looked := self._scorer.reconsider(frontier, order, self._taken)):
            self._rescore(looked)
            order = frontier.best_first(waiting)
        lanes = 1 if self.is_hurried else self._scorer.lanes
        self._plan = frontier.plan(order, lanes, 2 * self.stretch(remaining) + 16)
        self._floor = self._floor_of(order, remaining, now) if is_scarce else NO_FLOOR
        self._taken, self.is_outdated, self._planned_at = 0, False, now
        self._not_before = now + (time.thread_time() - began) / PLANNING_SHARE

    def _due(self, waiting: Ints) -> Mask:
        """Which of the waiting links to score for the next plan."""
        frontier, head = self._frontier, HEAD + self._taken
        if not self._scorer.is_selective:
            return frontier.is_stale[waiting]
        if self.is_hurried:
            return frontier.is_new[waiting] | (frontier.tier[waiting] < Tier.NORMAL)
        if len(waiting) <= head:
            return np.ones(len(waiting), bool)
        due = frontier.is_stale[waiting]
        scores = np.where(frontier.tier[waiting] == Tier.NORMAL, frontier.score[waiting], -np.inf)
        due[np.argpartition(scores, -head)[-head:]] = True
        due[np.arange(self._sampled, self._sampled + SAMPLE) % len(waiting)] = True
        self._sampled += SAMPLE
        return due

    def _floor_of(self, order: Ints, remaining: int, now: float) -> Priority:
        """The budget cannot cover the frontier, so while good sites are busy it is better to wait
        than to spend it on poor links. Sites that stall are not waited for."""
        frontier, wanted = self._frontier, max(16, remaining // 20)
        highest = SURE if self._scorer.is_selective else NOT_POSTPONED
        sites = frontier.links["site"][order[: 20 * wanted]]
        stalled = [
            site for site in set(sites[:1000].tolist()) if self._dispatcher.is_stalled(site, now)
        ]
        slots = order[: 20 * wanted][~np.isin(sites, stalled)]
        if len(slots) <= wanted:
            return NO_FLOOR
        last = slots[wanted]
        return min((int(frontier.tier[last]), float(frontier.score[last]) - FLOOR_GAP), highest)

    def _rescore(self, slots: Ints) -> None:
        frontier = self._frontier
        for start in range(0, len(slots), 4096):
            part = slots[start : start + 4096]
            scores, frontier.lane[part] = self._scorer.score(frontier, part)
            links = frontier.links.take(part)
            is_seed: Mask = links["seed"] > 0
            frontier.score[part] = scores
            frontier.score[part[is_seed]] = -links["order"][is_seed]
            frontier.tier[part] = _tiers(links)
        frontier.is_stale[slots] = frontier.is_new[slots] = False


def _tiers(links: np.ndarray) -> Ints:
    """Seeds that have failed go after the others, or a few could bar the way to all the rest."""
    tiers: Ints = np.where(links["doubtful"], Tier.DOUBTFUL, Tier.NORMAL)
    tiers[links["postponed"]] = Tier.POSTPONED
    tiers[links["failed"]] = Tier.FAILED
    tiers[links["role"] == Role.LISTING] = Tier.LISTING
    seeds = np.flatnonzero(links["seed"])
    tiers[seeds] = np.where(links["failed"][seeds], Tier.FAILED_SEED, Tier.SEED)
    return tiers
