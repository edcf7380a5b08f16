"""Taking links into the frontier: each is looked up, admitted or refused, and weighed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from tamis.arrays import Ints
from tamis.batches import batches
from tamis.frontier.backlog import Backlog
from tamis.frontier.policy import LinkPolicy
from tamis.frontier.queue import DONE, FIELDS, UNKNOWN, Frontier
from tamis.frontier.scorer import LinkScorer
from tamis.frontier.selector import Selector
from tamis.frontier.sources import Batch, Source
from tamis.outcomes import Outcome

BATCHES_A_FRONTIER = 20


class Admission:
    def __init__(
        self,
        frontier: Frontier,
        scorer: LinkScorer,
        selector: Selector,
        policy: LinkPolicy,
        backlog: Backlog,
        skipped: Counter[str],
    ) -> None:
        self._frontier, self._scorer, self._selector = frontier, scorer, selector
        self._policy, self._backlog, self._skipped = policy, backlog, skipped

    def offer(
        self, sources: Sequence[Source], is_news: bool, weigh_again: bool
    ) -> list[tuple[int, int]]:
        """Gives how many of each source's links are new, and how many are pending.

        A source that has been weighed before `is_news` only for links that were since forgotten.
        Without `weigh_again`, a link is weighed only when it is first seen.
        """
        counts: list[tuple[int, int]] = []
        most = self._frontier.capacity // BATCHES_A_FRONTIER
        for some in batches(sources, lambda source: len(source.links.keys), len(sources), most):
            counts += self._offer(Batch(some), is_news, weigh_again)
        return counts

    def _offer(self, batch: Batch, is_news: bool, weigh_again: bool) -> Iterator[tuple[int, int]]:
        frontier = self._frontier
        if frontier.capacity - len(frontier) < len(batch.keys):
            self._selector.make_room(len(batch.keys))
        slots = frontier.find(batch.keys.tolist())
        slots[~batch.followed] = DONE
        is_new = np.zeros(len(slots), bool)
        for turn, places in enumerate(batch.rounds((slots == UNKNOWN).nonzero()[0])):
            if turn:  # An earlier source has the same links.
                slots[places] = frontier.find(batch.keys[places].tolist())
            if len(unknown := places[slots[places] == UNKNOWN]):
                new, urls = self._admit(batch, unknown)
                slots[new], is_new[new] = self._enter(batch, new, urls), True
        is_pending = slots >= 0
        if len(again := (is_pending & ~is_new).nonzero()[0]):
            self._see_again(batch, slots[again], again, is_news)
        weighed = (is_pending if is_news and weigh_again else is_new).nonzero()[0]
        if len(weighed) and self._scorer.width:
            self._scorer.weigh(frontier, batch, slots, weighed)
        return zip(batch.counts(is_new), batch.counts(is_pending), strict=True)

    def _admit(self, batch: Batch, places: Ints) -> tuple[Ints, list[str]]:
        """Those of the links that need a request and may have one, and their addresses."""
        frontier, keys = self._frontier, batch.keys[places].tolist()
        if settled := self._backlog.done(keys):
            places = places[[key not in settled for key in keys]]
        urls = batch.urls(places)
        if any(refusals := self._policy.refusals(batch, places, urls)):
            self._skipped.update(filter(None, refusals))
            # One that is too deep may yet be found by a shorter way.
            is_final = [why not in (None, Outcome.TOO_DEEP) for why in refusals]
            settled.update(batch.keys[places[is_final]].tolist())
            is_allowed = [not why for why in refusals]
            places, urls = places[is_allowed], list(compress(urls, is_allowed))
        frontier.mark_done(settled)
        room = frontier.capacity - len(frontier)
        frontier.has_spilled |= len(places) > room
        return places[:room], urls[:room]

    def _enter(self, batch: Batch, places: Ints, urls: list[str]) -> Ints:
        rows = np.zeros(len(places), FIELDS)
        rows["key"], rows["site"] = batch.keys[places], batch.sites[places]
        rows["role"], rows["depth"] = batch.roles[places], batch.depths[places]
        rows["trail"] = self._scorer.trails(batch)[places]
        inherited = [(s.id or 0, s.site, s.seed, s.is_barren, s.is_retry) for s in batch.sources]
        columns = np.array(inherited)[batch.owner[places]].T
        rows["parent"], rows["parent_site"], rows["seed"], rows["doubtful"], rows["failed"] = (
            columns
        )
        return self._frontier.add(rows, urls, batch.anchors(places))

    def _see_again(self, batch: Batch, slots: Ints, places: Ints, is_news: bool) -> None:
        """A page that has been brought nearer is no news, but its links come nearer with it."""
        frontier, links = self._frontier, self._frontier.links
        depths = batch.depths[places]
        if (is_nearer := depths < links["depth"][slots]).any():
            np.minimum.at(links["depth"], slots[is_nearer], depths[is_nearer])
        frontier.is_stale[slots] = True
        kinds = np.array([(s.seed, s.is_retry, s.is_barren) for s in batch.sources], np.uint8)
        seed, is_retry, is_barren = kinds[batch.owner[places]].T
        links["seed"][slots[seed > 0]] = seed[seed > 0]
        retried = slots[is_retry > 0]
        links["failed"][retried] |= links["seed"][retried] == 0
        if is_news:
            links["doubtful"][slots[seed + is_retry + is_barren == 0]] = False
