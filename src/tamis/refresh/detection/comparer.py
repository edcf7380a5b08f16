"""Having the workers compare answers with their stored copies, which takes reading both."""

from collections.abc import Callable
from email.utils import formatdate
from functools import partial
from sqlite3 import Row

from tamis.compression import decompress
from tamis.engine.lease import Lease, Visit
from tamis.engine.middleware.base import Middleware, Steps
from tamis.refresh.detection.comparison import CopyDifference, compare
from tamis.store.database import Database
from tamis.store.focus import Focus
from tamis.store.reader import Body, body_of
from tamis.workers.memory import LARGE_PAGE
from tamis.workers.messages import Kind, Result

HELD_A_WORKER = 32
HELD_BYTES = 32 * 2**20


class Comparer(Middleware):
    """Puts each `CopyDifference` in its result's payload. `stored` gives the page a lease checks.

    A large page is left to the coordinator, which reads one at a time and so needs no turn.
    """

    def __init__(self, db: Database, stored: Callable[[Lease], Row | None]) -> None:
        self._db, self._stored, self._selectors = db, stored, Focus.load(db).selectors
        self._held: dict[Lease, Visit] = {}
        self._held_bytes = 0

    def review(self, visit: Visit, now: float) -> Steps:
        lease, result, retracts = visit
        if lease in self._held:
            return (self._let_go(lease, result.payload),)
        if retracts:  # It must not overtake the visit that it corrects.
            errands = [
                e for e, held in self._held.items() if held.lease.first_url == lease.first_url
            ]
            return (*(self._let_go(errand, None) for errand in errands), visit)
        if not (result.page and (old := self._stored(lease)) and lease.url == old["url"]):
            return (visit,)
        if isinstance(work := self._work(old, result), CopyDifference):
            result.payload = work
        elif max(result.size, old["size"]) <= LARGE_PAGE and self._held_bytes < HELD_BYTES:
            errand = Lease(lease.url, Kind.MAP, is_errand=True, payload=work)
            self._held[errand] = visit
            self._held_bytes += result.size
            return (errand,)
        return (visit,)

    def has_room(self, workers: int, remaining: int) -> bool:
        return len(self._held) < HELD_A_WORKER * workers

    def difference(self, old: Row, result: Result) -> CopyDifference:
        """It is worked out here if no worker has done so."""
        if not isinstance(result.payload, CopyDifference):
            work = self._work(old, result)
            result.payload = work if isinstance(work, CopyDifference) else work()
        return result.payload

    def _work(self, old: Row, result: Result) -> CopyDifference | Callable[[], CopyDifference]:
        response = result.response
        raw = decompress(response.body) if result.compressed else response.body
        if not (before := body_of(self._db, old["version"])):
            return CopyDifference(is_certain=True)
        if raw == before.raw:
            return CopyDifference(is_identical=True, exports_alike=True)
        before = Body({"date": formatdate(old["fetched_at"])} | before.headers, before.raw)
        after = Body({"date": formatdate()} | response.headers, raw)
        return partial(compare, before, after, old["url"], self._selectors)

    def _let_go(self, errand: Lease, difference: CopyDifference | None) -> Visit:
        visit = self._held.pop(errand)
        self._held_bytes -= visit.result.size
        visit.result.payload = difference
        return visit
