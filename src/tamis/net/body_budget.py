"""Bounding the memory that the bodies of a fetcher's transfers take."""

from collections.abc import Hashable

SMALL_BODY = 128 * 1024
# For a machine. Each of its fetchers has an equal part, and at most half.
SHARED_BYTES = 48 * 2**20
RESERVED_BYTES = 64 * 2**20


class BodyBudget:
    """Small bodies always grow, and larger ones while they fit in the shared room together.

    Past that, a body grows only once all that it may need is reserved. Such a body can always
    finish and free its room, so there is no deadlock. One that is larger than this fetcher's whole
    part needs a loan, unless the fetcher is alone: it sets `wants_loan`, and uses up `has_loan`.

    `backlog` is the bytes of finished bodies that the caller still holds, and `fetchers` is how
    many there are on the machine.
    """

    def __init__(self) -> None:
        self.backlog, self.fetchers = 0, 1
        self.wants_loan = self.has_loan = False
        self._shared: dict[Hashable, int] = {}
        self._shared_bytes = 0
        self._reserved: dict[Hashable, int] = {}

    @property
    def is_overdrawn(self) -> bool:
        return self._taken > self._part(RESERVED_BYTES)

    def allows(self, owner: Hashable, size: int, most: int) -> bool:
        """Whether a body may grow to `size`, when it may come to `most` in the end."""
        if size <= SMALL_BODY or owner in self._reserved:
            return True
        growth = size - self._shared.get(owner, 0)
        if self._shared_bytes + growth + self.backlog <= self._part(SHARED_BYTES):
            self._shared[owner] = size
            self._shared_bytes += growth
            return True
        if self._taken + most > (part := self._part(RESERVED_BYTES)):
            if most <= part or self._reserved or self.is_overdrawn:
                return False
            if not (self.has_loan or self.fetchers == 1):
                self.wants_loan = True
                return False
            self.has_loan = False
        self.release(owner)
        self._reserved[owner] = most
        return True

    def release(self, owner: Hashable) -> None:
        self._shared_bytes -= self._shared.pop(owner, 0)
        self._reserved.pop(owner, None)

    @property
    def _taken(self) -> int:
        return sum(self._reserved.values()) + self.backlog

    def _part(self, room: int) -> int:
        return room // max(2, self.fetchers)
