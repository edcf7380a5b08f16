"""Taking links into the frontier: each is looked up, admitted or refused, and weighed."""

from collections import Counter

import numpy as np

from tamis.arrays import Ints
from tamis.frontier.backlog import Backlog
from tamis.frontier.policy import LinkPolicy, depths_of
from tamis.frontier.queue import DONE, FIELDS, UNKNOWN, Frontier
from tamis.frontier.scorer import LinkScorer, Source
from tamis.frontier.selector import Selector
from tamis.outcomes import Outcome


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

    def offer(self, source: Source, is_news: bool, weigh_again: bool) -> tuple[int, int]:
        """Gives how many of the source's links are new, and how many are pending.

        A source that has been weighed before `is_news` only for links that were since forgotten.
        Without `weigh_again`, a link is weighed only when it is first seen.
        """
        frontier, links = self._frontier, source.links
        if frontier.capacity - len(frontier) < len(links):
            self._selector.make_room(len(links))
        slots = frontier.find(links.keys.tolist())
        if source.followed is not None:
            slots[~source.followed] = DONE
        (places,), (unknown,) = (slots >= 0).nonzero(), (slots == UNKNOWN).nonzero()
        if len(places):
            self._see_again(source, slots[places], places, is_news)
        new = self._admit(source, unknown) if len(unknown) else unknown
        if len(new):
            slots[new] = self._enter(source, new)
        weighed = (slots >= 0).nonzero()[0] if is_news and weigh_again else new
        if len(weighed) and self._scorer.width:
            self._scorer.weigh(frontier, source, slots[weighed], weighed)
        return len(new), len(places) + len(new)

    def _admit(self, source: Source, places: Ints) -> Ints:
        frontier, keys = self._frontier, source.links.keys[places].tolist()
        settled = self._backlog.done(keys)
        admitted = []
        if len(settled) < len(keys):
            places = places[[key not in settled for key in keys]] if settled else places
            for place, why in zip(
                places.tolist(), self._policy.refusals(source, places), strict=True
            ):
                if not why:
                    admitted.append(place)
                    continue
                self._skipped[why] += 1
                if why is not Outcome.TOO_DEEP:  # It may yet be found by a shorter way.
                    settled.add(int(source.links.keys[place]))
        frontier.mark_done(settled)
        room = frontier.capacity - len(frontier)
        frontier.has_spilled |= len(admitted) > room
        return np.array(admitted[:room], np.intp)

    def _enter(self, source: Source, places: Ints) -> Ints:
        links, rows = source.links, np.zeros(len(places), FIELDS)
        rows["key"], rows["site"] = links.keys[places], links.sites[places]
        rows["role"], rows["parent"], rows["parent_site"] = (
            links.roles[places],
            source.id or 0,
            source.site,
        )
        rows["depth"] = depths_of(source, places)
        rows["trail"] = self._scorer.trails(source, rows["site"])
        rows["seed"], rows["doubtful"], rows["failed"] = (
            source.seed,
            source.is_barren,
            source.is_retry,
        )
        chosen = places.tolist()
        urls, anchors = links.urls, links.anchors
        return self._frontier.add(rows, [urls[n] for n in chosen], [anchors[n] for n in chosen])

    def _see_again(self, source: Source, slots: Ints, places: Ints, is_news: bool) -> None:
        """A page that has been brought nearer is no news, but its links come nearer with it."""
        frontier, depths = self._frontier, self._frontier.links["depth"]
        depths[slots] = np.minimum(depths[slots], depths_of(source, places))
        frontier.is_stale[slots] = True
        if source.seed:
            frontier.links["seed"][slots] = source.seed
        elif source.is_retry:
            frontier.links["failed"][slots] |= frontier.links["seed"][slots] == 0
        elif is_news and not source.is_barren:
            frontier.links["doubtful"][slots] = False
