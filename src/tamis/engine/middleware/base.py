"""A stage that each ended lease passes on its way from the coordinator to the agenda."""

from collections.abc import Iterable

from tamis.engine.lease import Lease, Visit

# A visit goes on to the next stage, and a lease is sent.
Steps = Iterable[Visit | Lease]


class Middleware:
    """A stage may hold a visit back, and send errands of its own, whose visits it takes out."""

    @property
    def is_busy(self) -> bool:
        """Whether the run must go on for its sake, even with no lease open."""
        return False

    def review(self, visit: Visit, now: float) -> Steps:
        return (visit,)

    def tick(self, now: float, remaining: int, is_idle: bool) -> Steps:
        """Called at each step. The run `is_idle` if it would end but for the stages."""
        return ()

    def has_room(self, workers: int, remaining: int) -> bool:
        """Whether to take more leases from the agenda."""
        return True

    def may_redirect(self, errand: Lease, url: str) -> bool:
        return True

    def close(self) -> list[Visit]:
        """The run is ending. Gives the visits that must still be recorded."""
        return []
