"""Acting on what a refresh finds at stored pages: new versions, misses, and the log of looks."""

import time
from collections import Counter
from dataclasses import dataclass
from sqlite3 import Row

import numpy as np

from tamis.content.links import Links, Role
from tamis.engine.lease import Lease, Visit
from tamis.engine.middleware.answers import Answer, Nature, answer_of
from tamis.engine.run import Run
from tamis.frontier.scheduler import Scheduler
from tamis.frontier.sources import Source
from tamis.net.urls import key_of, site_of
from tamis.outcomes import DEFERRED, Outcome
from tamis.refresh.detection.comparer import Comparer
from tamis.refresh.detection.counters import Counters
from tamis.refresh.staleness import Staleness
from tamis.refresh.touched import TouchedPages
from tamis.refresh.verdicts import Judge, Verdict, fingerprint_of, with_validators
from tamis.store import history
from tamis.workers.messages import Kind, Result

HELD_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Look:
    """A request for a stored page. `place` is the page's index in the inventory.

    One that `is_twin` was a duplicate of a page that has changed, and must be placed again.
    """

    place: int
    old: Row
    is_twin: bool


@dataclass(frozen=True)
class Earlier:
    """What was known of an address whose answer is about to be recorded."""

    checked_at: float
    links: bytes | None
    version: int | None = None  # To be replaced, if the page's own content is the same.
    exports_alike: bool = False


class Checks:
    """An answer that is not the page that was stored is held until the round's end.

    By then a wall has shown itself, even one before only a few pages, by answering alike for them.
    So is a page whose only news may be counters, until the site's other pages have shown theirs.
    `changed` holds the ids of the pages that have got a new version, until it is cleared.
    """

    def __init__(
        self, run: Run, scheduler: Scheduler, staleness: Staleness, comparer: Comparer
    ) -> None:
        self._run, self._db, self._scheduler, self._staleness = run, run.db, scheduler, staleness
        self._comparer, self.counters = comparer, Counters(run.db)
        self._judge = Judge(run.db, comparer, self.counters)
        self._held: dict[str, tuple[Look, Visit, Answer | None]] = {}
        self._held_bytes = 0
        self._answers = Counter[object]()
        self.earlier: dict[str, Earlier] = {}
        self.changed: list[int] = []
        self.touched, self.unchecked = TouchedPages(run.db), 0

    def see(self, look: Look, visit: Visit) -> list[Visit]:
        """Gives the visits that are to be recorded now, as a crawl would record them."""
        page, answer = visit.result.page, answer_of(visit)
        if not answer or (page and fingerprint_of(look.old).is_related(page.fingerprint)):
            verdict = self._judge.verdict(look.old, visit, is_last_word=False)
            if verdict is not Verdict.TICKED:
                return self._conclude(look, visit, verdict)
            answer = None  # It is the page itself, and no evidence of a wall.
        self._held[look.old["url"]] = (look, visit, answer)
        self._held_bytes += _weight(visit)
        self._answers.update(list(_keys(answer)) if answer else ())
        return self._let_go(next(iter(self._held))) if self._held_bytes > HELD_BYTES else []

    def retract(self, visit: Visit) -> bool:
        """Whether a retraction is of a stored page's visit, whose copy then stands."""
        if held := self._held.pop(visit.lease.first_url, None):
            self._held_bytes -= _weight(held[1])
            self._conclude(held[0], visit._replace(retracts=None), Verdict.UNKNOWN)
        return visit.lease.stored is not None

    def flush(self) -> list[Visit] | None:
        """The held visits that are to be recorded, or None if none is held."""
        urls = list(self._held)
        return [visit for url in urls for visit in self._let_go(url)] if urls else None

    def follow(self, recorded: list[tuple[Visit, Source | None]]) -> None:
        """Queue the new links of recorded visits, and log what was found."""
        known = [self.earlier.pop(visit.lease.url, None) for visit, _ in recorded]
        for (visit, source), earlier in zip(recorded, known, strict=True):
            self._keep_new_links(visit.lease, source, earlier)
        counts = self._scheduler.follow(recorded)
        for (_, source), earlier, new_links in zip(recorded, known, counts, strict=True):
            self._log_find(source, earlier, new_links)

    def _keep_new_links(self, lease: Lease, source: Source | None, earlier: Earlier | None) -> None:
        """Only the links that a page did not have before are new. Older ones are a crawl's job."""
        if source and (earlier or (lease.kind is Kind.LISTING and not source.page)):
            links, before = source.links, earlier and earlier.links
            new = (
                ~np.isin(links.keys, Links(before).keys) if before else links.roles == Role.LISTING
            )
            if earlier and source.page and not before:
                new[:] = True
            source.followed = new if source.followed is None else new & source.followed
            if not (source.page and source.page.nofollow):
                self._scheduler.backlog.add(source)

    def _log_find(self, source: Source | None, earlier: Earlier | None, new_links: int) -> None:
        if not (source and source.id and (source.page or earlier)):
            return
        change = ("changed" if earlier and earlier.links else "new") if source.page else None
        if earlier and earlier.version:
            self.touched.add(source.id, earlier.version, earlier.exports_alike)
            self._run.writer.pages.supersede(source.id, earlier.version)
            self._count_as_unchanged()
            change = None
        self.changed += [source.id] * (change == "changed")
        self._log(source.id, earlier.checked_at if earlier else None, change, new_links)

    def _let_go(self, url: str) -> list[Visit]:
        look, visit, answer = self._held.pop(url)
        self._held_bytes -= _weight(visit)
        verdict = self._judge.verdict(look.old, visit, is_last_word=True)
        if answer and self._is_wall(answer):
            why = f"several pages give one answer: {answer.described}. {answer.cure}."
            self._run.report.blocked.setdefault(site_of(url), why)
            visit.result.outcome, visit.result.detail = Outcome.WALL, answer.described
            verdict = Verdict.UNKNOWN
        return self._conclude(look, visit, verdict)

    def _is_wall(self, answer: Answer) -> bool:
        is_shared = any(self._answers[key] >= least for key, least in _keys(answer).items())
        return is_shared and answer.nature is not Nature.MISSING and not self._leads_to_kept(answer)

    def _leads_to_kept(self, answer: Answer) -> bool:
        """Pages that have been deleted are often all redirected to one that has not."""
        sql = "SELECT 1 FROM pages WHERE key = ? AND version AND flaw IS NULL"
        return bool(answer.target and self._db.one(sql, key_of(answer.target)))

    def _conclude(self, look: Look, visit: Visit, verdict: Verdict) -> list[Visit]:
        (lease, result, _), old, now = visit, look.old, time.time()
        if verdict is Verdict.SAME and look.is_twin and result.page:
            verdict = Verdict.TOUCHED
        if verdict in (Verdict.CHANGED, Verdict.TOUCHED):
            self._staleness.note(look.place, verdict is Verdict.CHANGED)
            links = None if old["outcome"] == Outcome.GONE else old["links"]
            version = old["version"] if verdict is Verdict.TOUCHED else None
            is_alike = bool(version) and self._comparer.difference(old, result).exports_alike
            self.earlier[lease.url] = Earlier(old["checked_at"], links, version, is_alike)
            return [visit]
        if verdict is Verdict.UNKNOWN:
            self._fail(old, result)
        elif verdict is Verdict.SAME:
            self._staleness.note(look.place, False)
            if not result.is_rendered:
                headers = with_validators(old, result.response.headers)
                history.save_validators(self._db, old["version"], headers)
            history.confirm_page(self._db, old["id"], now)
            self._log(old["id"], old["checked_at"], None)
            self._run.report.outcomes[Outcome.UNCHANGED] += 1
        else:
            self._miss(old)
            if lease.url != old["url"]:
                return [visit]
            self._run.report.outcomes[Outcome.NOT_FOUND] += 1
        self._scheduler.release(lease)
        return []

    def _fail(self, old: Row, result: Result) -> None:
        """A wall or an outage says nothing of the page, which must be first in line afterwards."""
        report, outcome, detail = self._run.report, result.outcome, result.detail
        if outcome in (Outcome.STORED, Outcome.LISTING):
            outcome, detail = Outcome.SERVER_ERROR, "an error page that says 200"
        if outcome is not Outcome.WALL and old["site"] not in report.blocked:
            history.count_failure(self._db, old["id"])
        detail = detail or (f"HTTP {result.response.status}" if result.response.status else "")
        report.last_failure = f"{old['url']}: {outcome}" + f" ({detail})" * bool(detail)
        self.unchecked += outcome in DEFERRED
        report.outcomes[outcome] += 1

    def _miss(self, old: Row) -> None:
        """A page is gone after two rounds in a row have missed it. Its copy stays."""
        history.count_miss(self._db, old["id"], time.time())
        if old["misses"] == 1:
            self._run.writer.pages.duplicates.release(old["id"])
            self._log(old["id"], None, "gone")

    def _count_as_unchanged(self) -> None:
        report = self._run.report
        report.outcomes -= Counter([Outcome.STORED])
        report.outcomes[Outcome.UNCHANGED] += 1
        report.stored -= 1

    def _log(self, page: int, since: float | None, change: str | None, new_links: int = 0) -> None:
        now, report = time.time(), self._run.report
        history.log_check(self._db, page, report.run, (since or now, now), change, new_links)
        if change:
            report.changes[change] += 1


def _keys(answer: Answer) -> dict[object, int]:
    """What answers are compared by, with how many must share each. A gist is the loosest."""
    keys: dict[object, int] = {answer.gist * answer.is_thin: 3, answer.target: 2, answer.digest: 2}
    return {key: least for key, least in keys.items() if key}


def _weight(visit: Visit) -> int:
    page = visit.result.page
    return (
        2000 + len(visit.result.response.body) + (len(page.texts) + len(page.links) if page else 0)
    )
