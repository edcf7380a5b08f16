"""How likely each page is to be stale, from looks taken at irregular times.

A page changes in two ways. On its own, it is a Poisson process, whose rate has a gamma prior from
its directory, which has one from its site, which has one from the collection. In a burst, as when
one commit edits many pages, some share of its site changes within one period. So

    P(stale) = 1 - exp(-rate * age) * product over the periods since the last look of (1 - share)

A look tells only whether a page changed at all, so rates and shares are fitted in turn, and one
changed sample raises the odds for its whole site. Sites whose large bursts have coincided form a
learned cluster, and raise each other's odds. These groups are the update-frequency units of
Jaganathan and Karthikeyan.
"""

from dataclasses import dataclass

import numpy as np

from tamis.arrays import Floats, Ints, Mask, unit
from tamis.refresh.forecast import FIRST_GUESS
from tamis.times import DAY

SITE_SHAPE, DIRECTORY_SHAPE, PAGE_SHAPE = 2.0, 8.0, 3.0
BURST_SHARES = np.array([0, 0.04, 0.12, 0.35, 0.7, 0.98])
BURST_CHANCES = np.array([0.85, 0.08, 0.04, 0.015, 0.007, 0.008])  # In a period of a day or more.
LARGE_BURST = 0.3
KINSHIP = 0.7
MOST_CLUSTERED = 500
# A short fit orders pages well, but gives bursts the credit for a site that changes steadily.
ROUNDS_TO_RANK, ROUNDS_TO_FORECAST = 6, 24
SLOWEST_DECAY = 0.01 / DAY


@dataclass(frozen=True)
class Looks:
    """For each look: the page's index, the time of the look before, its own, and the finding."""

    page: Ints
    since: Floats
    at: Floats
    changed: Mask


@dataclass(frozen=True)
class Groups:
    """For each page, the indexes of its site and of its directory."""

    site: Ints
    directory: Ints


class ChangeModel:
    """`edges` are the rising times that part the periods; the last is now. Rates are a second."""

    def __init__(self, groups: Groups, looks: Looks, edges: Floats, rounds: int) -> None:
        self._groups, self._looks, self._edges = groups, looks, edges
        watched, self._look_row = np.unique(groups.site[looks.page], return_inverse=True)
        self._row = np.full(groups.site.max(initial=0) + 1, len(watched))
        self._row[watched] = np.arange(len(watched))
        lengths = np.diff(edges)
        self._prior = BURST_CHANCES * np.minimum(lengths / DAY, 1)[:, None]
        self._prior[:, 0] = 1 - self._prior[:, 1:].sum(1)
        self._shares = np.tile(self._prior @ BURST_SHARES, (len(watched) + 1, 1))
        self.rates: Floats = np.full(len(groups.site), FIRST_GUESS)
        starts: Floats = np.maximum.outer(looks.since, edges[:-1])
        ends: Floats = np.minimum.outer(looks.at, edges[1:])
        covered = ends - starts > lengths / 2
        look, period = np.nonzero(covered & ~looks.changed[:, None])
        self._quiet = self._tally(look, period)
        self._suspects = np.nonzero(covered & looks.changed[:, None])
        for _ in range(rounds if len(looks.page) else 0):
            self._improve()

    def staleness(self, since: Floats) -> Floats:
        """Each page's chance of having changed since these times."""
        edges, rows = self._edges, self._row[self._groups.site]
        hazards = -np.log1p(-self._shares)
        ahead = np.cumsum(hazards[:, ::-1], 1)[:, ::-1]
        period = np.clip(edges.searchsorted(since, "right") - 1, 0, len(edges) - 2)
        past = np.clip((since - edges[period]) / np.diff(edges)[period], 0, 1)
        in_bursts = ahead[rows, period] - past * hazards[rows, period]
        chances: Floats = -np.expm1(-self.rates * np.maximum(edges[-1] - since, 0) - in_bursts)
        return chances

    def _improve(self) -> None:
        """One round of mean-field updates: each burst is weighed given what the rest explains."""
        looks, (look, period) = self._looks, self._suspects
        ages = looks.at - looks.since
        own = self.rates[looks.page] * ages
        in_burst = -np.log1p(-self._shares[self._look_row[look], period])
        total = own + np.bincount(look, in_burst, len(own))
        unexplained = np.exp(in_burst - total[look] - 1e-6)
        fits = [
            self._tally(look, period, np.log1p(-unexplained * (1 - share)))
            + self._quiet * np.log1p(-share)
            for share in BURST_SHARES
        ]
        logs: Floats = np.stack(fits, -1)
        likelihood = np.exp(logs - logs.max(-1, keepdims=True))
        alone = _normalized(likelihood * self._prior)
        together = _normalized(likelihood * self._cluster_prior(alone))
        self._shares += 0.5 * (together @ BURST_SHARES - self._shares)
        self.rates = self._pooled(looks.changed * own / -np.expm1(-total - 1e-9), ages)

    def _cluster_prior(self, bursts: Floats) -> Floats:
        """A large burst at a site's kin makes one likelier at the site."""
        large = bursts[..., BURST_SHARES > LARGE_BURST].sum(-1)
        sites = np.flatnonzero((large[:, :-1] > 0.5).any(1))[:MOST_CLUSTERED]
        history = unit(large[sites, :-1])
        kin = (history @ history.T > KINSHIP) & ~np.eye(len(sites), dtype=bool)
        prior = np.tile(self._prior, (len(bursts), 1, 1))
        prior[sites, -1] += (
            kin @ (bursts[sites, -1] * large[sites, -1:]) / (1 + kin.sum(1))[:, None]
        )
        return prior

    def _tally(self, look: Ints, period: Ints, weights: Floats | None = None) -> Floats:
        """Sums for each site and period."""
        cells = self._look_row[look] * self._shares.shape[1] + period
        sums: Floats = np.bincount(cells, weights, self._shares.size).astype(float)
        return sums.reshape(self._shares.shape)

    def _pooled(self, events: Floats, seconds: Floats) -> Floats:
        """Posterior means: (shape + events) / (shape / prior + seconds), from the top down."""
        count, page = len(self.rates), self._looks.page
        rates = np.full(count, (1 + events.sum()) / (1 / FIRST_GUESS + seconds.sum()))
        levels = (
            (self._groups.site, SITE_SHAPE),
            (self._groups.directory, DIRECTORY_SHAPE),
            (np.arange(count), PAGE_SHAPE),
        )
        for group, shape in levels:
            seen, watched = (np.bincount(group[page], x, count)[group] for x in (events, seconds))
            rates = (shape + seen) / (shape / rates + watched)
        return rates


def _normalized(weights: Floats) -> Floats:
    shares: Floats = weights / weights.sum(-1, keepdims=True)
    return shares


def gain(staleness: Floats, rates: Floats) -> Floats:
    """The fresh time, in seconds, that a look now wins over one put off: p/r - t(1 - p).

    p is the chance of being stale, r the rate, and t = -ln(1 - p)/r the age that gives that chance.
    A page that changes all the time wins little, since it is soon stale again (Cho and
    Garcia-Molina, 2003). Bursts spoil every copy in the end, so r has a floor.
    """
    chance = np.minimum(staleness, 0.999)
    won: Floats = (chance + (1 - chance) * np.log1p(-chance)) / (rates + SLOWEST_DECAY)
    return won
