"""Judging pages in their context: their folder, their siblings, their parent and their site.

Each adds to the log odds that a page's own words give it. What a neighbour says is its relevance
by its own words alone, so no verdict feeds on itself. A page that no link led to has no context.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from enum import Enum
from functools import cached_property
from sqlite3 import Row

import numpy as np

from tamis.arrays import Floats, Ints, Mask, Terms
from tamis.text.paths import section_of, split
from tamis.text.terms import Bag
from tamis.topics.prior import Evidence, Prior
from tamis.topics.relevance import SURE_ODDS, fitted, keyword_use, nesting, relevance

WINDOW = 4000  # Pages with consecutive ids that are judged together.
FEWEST_PAGES = 20
STRENGTH = 2.0
COMMON_SHARE, FEWEST_A_SIDE = 0.35, 5
MOST_REREAD = 500  # Of a window's pages, those most in doubt are read without their site's words.


class Reason(Enum):
    """The values say that it counts for a page, and against it."""

    FOLDER = ("other pages in its folder look relevant", "little else in its folder looks relevant")
    SIBLINGS = ("pages listed beside it look relevant", "few pages listed beside it look relevant")
    PARENT = ("the page that listed it looks relevant", "the page that listed it looks off topic")
    PART = ("it lies in the folder of a relevant page that links to it", "")
    KEYWORDS = ("it uses the topic's own words", "it makes little use of the topic's own words")
    SITE_WORDS = (
        "it looks more relevant without the words that are all over its site",
        "it owes its likeness to the topic to words that are all over its site",
    )


class Context:
    """`own` has each page's log odds by its own words. `taught` has people's labels, by key."""

    def __init__(
        self, rows: Sequence[Row], own: Floats, prior: Prior, taught: Mapping[int, int]
    ) -> None:
        self.rows, self.own, self._prior, self._taught = rows, own, prior, taught
        self._is_sound = np.array([not row["flaw"] for row in rows], bool)
        self.is_linked = np.array([bool(row["parent"]) for row in rows], bool)

    def verdicts(self, page: int) -> tuple[list[int], Floats]:
        """The keys and the log odds of the pages in this page's own window."""
        start = sum(row["id"] // WINDOW < page // WINDOW for row in self.rows)
        return [row["key"] for row in self.rows[start:]], (self.own + self._shifts.sum(0))[start:]

    def reasons(self, page: int, topic: int) -> dict[str, float]:
        """What its context adds to a page's log odds, in words."""
        number = [row["id"] for row in self.rows].index(page)
        shifts = zip(Reason, self._shifts[:, number, topic].tolist(), strict=True)
        return {reason.value[shift < 0]: shift for reason, shift in shifts if shift}

    @cached_property
    def nesting(self) -> float:
        sections = Counter(section_of(row["url"]) for row in self.rows if not row["flaw"])
        return nesting(np.array(list(sections.values()), float))

    def features(self) -> Floats:
        """By reason: what it says of each page and topic, and then how much there is to go by."""
        rows, bags = self.rows, [Bag.unpack(row["bag"]) for row in self.rows]
        langs, evidence = ([row[column] for row in rows] for column in ("lang", "evidence"))
        use = keyword_use(self._prior, bags, langs, evidence)
        worth = relevance(self.own, use)
        for number, row in enumerate(rows if self._taught else ()):
            if row["key"] in self._taught:
                worth[number] = np.arange(worth.shape[1]) == self._taught[row["key"]]
        folders = [split(row["url"])[0] for row in rows]
        place = {row["id"]: number for number, row in enumerate(rows) if not row["flaw"]}
        parents = np.array([place.get(row["parent"], -1) for row in rows])
        has_parent, sizes = (parents >= 0)[:, None], Counter(folders)
        # A folder that holds most of a site's pages sets none of them apart.
        sites = Counter(row["site"] for row in rows)
        apart = np.array(
            [[1 - sizes[f] / sites[r["site"]]] for f, r in zip(folders, rows, strict=True)]
        )
        is_part = np.array([[_is_within(folders[n], folders[p])] for n, p in enumerate(parents)])
        part = (
            is_part
            * has_parent
            * apart[parents]
            / (1 + np.array([[sizes[f]] for f in folders])[parents] / 20)
        )
        siblings = self._others([row["parent"] for row in rows], worth)
        found = {
            Reason.FOLDER: tuple(apart * each for each in self._others(folders, worth)),
            Reason.SIBLINGS: siblings,
            Reason.PARENT: (has_parent * worth[parents], has_parent),
            Reason.PART: (part * worth[parents], 0),
            Reason.KEYWORDS: (siblings[1] * use, siblings[1]),
            Reason.SITE_WORDS: (self._without_common_words(bags), 0),
        }
        features = np.zeros((len(Reason), 2, *self.own.shape), np.float32)
        for number, reason in enumerate(Reason):
            features[number, 0], features[number, 1] = found[reason]
        features *= self.is_linked[:, None]
        return features

    @cached_property
    def _shifts(self) -> Floats:
        """By reason, page and topic."""
        if self.is_linked.sum() < FEWEST_PAGES:
            return np.zeros((len(Reason), *self.own.shape), np.float32)
        weights = np.array([fitted("context")[reason.name.lower()] for reason in Reason])
        mixed = (1 - self.nesting) * weights[:, 0] + self.nesting * weights[:, 1]
        shifts: Floats = np.einsum("rf,rfpt->rpt", mixed.astype(np.float32), self.features())
        return shifts

    def _others(self, groups: Sequence[Hashable], worth: Floats) -> tuple[Floats, Floats]:
        """The relevance and the number of the other pages in each page's group, over n + 2."""
        numbers = _numbered(groups)
        each = np.hstack([worth, np.ones((len(worth), 1))]) * self._is_sound[:, None]
        totals = np.zeros_like(each)
        np.add.at(totals, numbers, each)
        others = totals[numbers] - each
        others /= others[:, -1:] + STRENGTH
        return others[:, :-1], others[:, -1:]

    def _without_common_words(self, bags: list[Bag]) -> Floats:
        """What a page's log odds gain when the words that are all over its site are left out.

        Those are common on its off-topic pages too, so a site that is all on topic has none.
        """
        gains, best = np.zeros_like(self.own), self.own.max(1)
        hosts = _numbered([split(row["url"])[0].partition("/")[0] for row in self.rows])
        # Other languages are read from their text, which is not at hand.
        is_english = np.array([row["lang"] in (None, "en") for row in self.rows])
        doubt = np.argsort(np.abs(best), kind="stable")
        doubt = doubt[is_english[doubt]][:MOST_REREAD]
        for host in np.flatnonzero(np.bincount(hosts) >= 2 * FEWEST_A_SIDE):
            members = (hosts == host) & self._is_sound & is_english
            on, off = _common(bags, members & (best > 0)), _common(bags, members & (best <= 0))
            common = np.intersect1d(on, off)
            common = common[~self._prior.keyword_hits(common).any(1)]
            if len(common) and len(chosen := doubt[hosts[doubt] == host]):
                rest = [_without(bags[number], common) for number in chosen]
                before = Evidence.unpack([self.rows[number]["evidence"] for number in chosen])
                after = Evidence.unpack(self._prior.evidence(rest))
                is_alike = before.vectors.any(1) == after.vectors.any(1)
                gains[chosen] = (after.odds - before.odds) * is_alike[:, None]
        return gains.clip(-SURE_ODDS, SURE_ODDS)


def _numbered(groups: Sequence[Hashable]) -> Ints:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(group, len(numbers)) for group in groups])


def _is_within(folder: str, outer: str) -> bool:
    return "/" in outer and f"{folder}/".startswith(f"{outer}/")


def _common(bags: list[Bag], members: Mask) -> Terms:
    numbers = np.flatnonzero(members)
    if len(numbers) < FEWEST_A_SIDE:
        return np.zeros(0, np.uint32)
    numbers = numbers[:: len(numbers) // 100 + 1]
    terms, pages = np.unique(np.concatenate([bags[n].terms for n in numbers]), return_counts=True)
    common: Terms = terms[pages > max(COMMON_SHARE * len(numbers), 2)]
    return common


def _without(bag: Bag, terms: Terms) -> Bag:
    is_left = terms.take(terms.searchsorted(bag.terms), mode="clip") != bag.terms
    return Bag(bag.terms[is_left], bag.counts[is_left])
