"""The next stretch of work: a queue for each lane, best first, that steps past busy sites."""

import heapq
from collections import deque
from collections.abc import Callable

Priority = tuple[int, float]  # A tier and a score.
Entry = tuple[int, float, int, int]  # The tier and the score negated, the item, and its site's key.


class Plan:
    """An entry whose site is busy is parked until `reopen`, so it is seldom looked at twice."""

    def __init__(self, lanes: list[list[Entry]]) -> None:
        """Each lane's entries must be in order."""
        self._lanes = lanes
        self._parked: dict[int, dict[int, deque[Entry]]] = {}

    def heads(self, is_open: Callable[[int], bool]) -> list[tuple[int, Priority]]:
        """Each lane that has an entry at an open site, with that entry's priority."""
        heads = []
        for lane, heap in enumerate(self._lanes):
            while heap and not is_open(heap[0][3]):
                entry = heapq.heappop(heap)
                parked = self._parked.setdefault(entry[3], {}).setdefault(lane, deque())
                parked.appendleft(entry) if parked and entry < parked[0] else parked.append(entry)
            if heap:
                heads.append((lane, (-heap[0][0], -heap[0][1])))
        return heads

    def pop(self, lane: int) -> tuple[int, int]:
        """The lane's head and its site's key."""
        _, _, item, site = heapq.heappop(self._lanes[lane])
        return item, site

    def reopen(self, site: int) -> None:
        for lane, parked in self._parked.get(site, {}).items():
            if parked:
                heapq.heappush(self._lanes[lane], parked.popleft())
