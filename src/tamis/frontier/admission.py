"""Taking links into the frontier: each is looked up, admitted or refused, and weighed."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from tamis.arrays import Ints
from tamis.content.links import Role
from tamis.frontier.backlog import Backlog
from tamis.frontier.queue import DONE, FIELDS, UNKNOWN, Frontier
from tamis.frontier.scope import Scope
from tamis.frontier.scorer import LinkScorer, Source
from tamis.outcomes import Outcome

_SAME_DEPTH = np.isin(np.arange(256), [Role.PART, Role.LISTING, Role.CANONICAL])


class Admission:
    """`make_room` is called when the frontier is too full for some number of links."""

    def __init__(
        self,
        frontier: Frontier,
        scorer: LinkScorer,
        scope: Scope,
        backlog: Backlog,
        skipped: Counter[str],
        make_room: Callable[[int], None],
    ) -> None:
        self._frontier, self._scorer, self._scope, self._backlog = frontier, scorer, scope, backlog
        self._skipped, self._make_room = skipped, make_room

    def offer(
        self, source: Source, is_news: bool = True, is_hurried: bool = False
    ) -> tuple[int, int]:
        """Gives how many of the source's links are new, and how many are pending.

        A source that has been weighed before `is_news` only for links that were since forgotten.
        A crawl that `is_hurried` weighs a link only when it is first seen.
        """
        frontier, links = self._frontier, source.links
        if frontier.capacity - len(frontier) < len(links):
            self._make_room(len(links))
        slots = frontier.find(links.keys.tolist())
        if source.followed is not None:
            slots[~source.followed] = DONE
        (places,), (unknown,) = (slots >= 0).nonzero(), (slots == UNKNOWN).nonzero()
        if is_news and len(places):
            self._see_again(source, slots[places], places)
        new = self._admit(source, unknown) if len(unknown) else unknown
        if len(new):
            slots[new] = self._enter(source, new)
        weighed = (slots >= 0).nonzero()[0] if is_news and not is_hurried else new
        if len(weighed) and self._scorer.width:
            self._scorer.weigh(frontier, source, slots[weighed], weighed)
        return len(new), len(places) + len(new)

    def _admit(self, source: Source, places: Ints) -> Ints:
        links, frontier = source.links, self._frontier
        keys = links.keys[places].tolist()
        settled = self._backlog.done(keys)
        admitted = []
        if len(settled) < len(keys):
            urls, roles = links.urls, links.roles.tolist()
            refuse, deeper, listing = self._scope.refusal, source.depth + 1, int(Role.LISTING)
            for place, key in zip(places.tolist(), keys, strict=True):
                if key in settled:
                    continue
                role = roles[place]
                depth = depth_of(source.depth, role) if role else deeper
                if source.seed or not (why := refuse(urls[place], depth, role == listing)):
                    admitted.append(place)
                    continue
                self._skipped[why] += 1
                if why is not Outcome.TOO_DEEP:  # It may yet be found by a shorter way.
                    settled.add(key)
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
        rows["depth"] = _depths(source, places)
        rows["trail"] = self._scorer.trails(source, rows["site"])
        rows["seed"], rows["doubtful"], rows["failed"] = (
            source.seed,
            source.is_barren,
            source.is_retry,
        )
        chosen = places.tolist()
        urls, anchors = links.urls, links.anchors
        return self._frontier.add(rows, [urls[n] for n in chosen], [anchors[n] for n in chosen])

    def _see_again(self, source: Source, slots: Ints, places: Ints) -> None:
        frontier = self._frontier
        frontier.is_stale[slots] = True
        if source.is_retry:
            frontier.links["failed"][slots] = True
            return
        depths = frontier.links["depth"]
        depths[slots] = np.minimum(depths[slots], _depths(source, places))
        if not source.is_barren:
            frontier.links["doubtful"][slots] = False
        if source.seed:
            frontier.links["seed"][slots] = source.seed


def _depths(source: Source, places: Ints) -> Ints:
    depths: Ints = source.depth + 1 - _SAME_DEPTH[source.links.roles[places]]
    return depths


def depth_of(parent_depth: int, role: int) -> int:
    return parent_depth + 1 - int(_SAME_DEPTH[role])
