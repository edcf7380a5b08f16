"""Bounding the memory that the bodies of a fetcher's transfers take."""

from collections.abc import Hashable

SMALL_BODY = 128 * 1024
SHARED_BYTES = 24 * 2**20
RESERVED_BYTES = 48 * 2**20


class BodyBudget:
    """Small bodies always grow, and larger ones while they fit in `SHARED_BYTES` together.

    Past that, a body grows only once all that it may need is reserved. Such a body can always
    finish and free its room, so there is no deadlock. `backlog` is the bytes of finished bodies
    that the caller still holds.
    """

    def __init__(self) -> None:
        self.backlog = 0
        self._shared: dict[Hashable, int] = {}
        self._shared_bytes = 0
        self._reserved: dict[Hashable, int] = {}

    def allows(self, owner: Hashable, size: int, most: int) -> bool:
        """Whether a body may grow to `size`, when it may come to `most` in the end."""
        if size <= SMALL_BODY or owner in self._reserved:
            return True
        growth = size - self._shared.get(owner, 0)
        if self._shared_bytes + growth + self.backlog <= SHARED_BYTES:
            self._shared[owner] = size
            self._shared_bytes += growth
            return True
        if (taken := sum(self._reserved.values()) + self.backlog) and taken + most > RESERVED_BYTES:
            return False
        self.release(owner)
        self._reserved[owner] = most
        return True

    def release(self, owner: Hashable) -> None:
        self._shared_bytes -= self._shared.pop(owner, 0)
        self._reserved.pop(owner, None)
