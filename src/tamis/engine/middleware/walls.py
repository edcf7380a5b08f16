"""Recognising a wall: a login, a challenge, a portal or a parked domain, in any language.

The evidence is that distinct addresses give one answer. A run of them may also be a private folder
or a row of empty pages, so a probe asks for a control: a page that the site has given before. If
that gives the same answer, the site is walled. It then rests, and the visits of the run of answers
are retracted, so that their addresses stay queued.
"""

from tamis.content.fingerprints import Fingerprint
from tamis.content.placeholders import Barrier
from tamis.engine.dispatcher import Dispatcher
from tamis.engine.lease import Lease, Visit, refusal
from tamis.engine.middleware.answers import Answer, Nature, answer_of
from tamis.engine.middleware.base import Middleware, Steps
from tamis.engine.middleware.site_watch import (
    LEAST_ADDRESSES,
    ControlPage,
    Sighting,
    SiteWatch,
    retractions,
)
from tamis.engine.report import Report
from tamis.engine.sites import SITES_IN_MEMORY
from tamis.net.urls import origin_of, site_of
from tamis.outcomes import Outcome
from tamis.store.database import Database
from tamis.workers.messages import Kind

GATES_A_SITE = 50

_CONTROLS = """
    SELECT p.url, v.digest, v.sketch FROM pages p JOIN versions v ON v.id = p.version
    WHERE p.site = ? AND p.outcome = 'stored' AND p.flaw IS NULL ORDER BY p.depth, p.id LIMIT 40
"""


class Walls(Middleware):
    def __init__(self, db: Database, dispatcher: Dispatcher, report: Report) -> None:
        self._db, self._dispatcher, self._report = db, dispatcher, report
        self._watches: dict[str, SiteWatch] = {}
        self._unsettled: set[SiteWatch] = set()
        self._probes: dict[Lease, tuple[SiteWatch, Answer, list[Sighting]]] = {}
        self._barriers: dict[str, Answer] = {}  # By the address that a redirect leads to.

    def review(self, visit: Visit, now: float) -> Steps:
        lease = visit.lease
        if lease in self._probes:
            return self._probed(visit)
        if lease.is_errand:
            if lease.kind is Kind.ROBOTS:
                self._watch(lease).robots = answer_of(visit)
            return (visit,)
        watch, answer = self._watch(lease), self._answer(visit)
        if answer and watch.wall and answer.matches(watch.wall):
            return (refusal(lease, Outcome.WALL, watch.wall.described),)
        if lease.stored and _is_its_copy(visit):
            self._unsettled.discard(watch)
            watch.restart(None, ControlPage(lease.url, lease.stored))
            return (visit,)
        if not answer:
            return (visit,)
        if not (watch.answer and answer.matches(watch.answer)):
            self._unsettled.discard(watch)
            watch.restart(answer, _as_control(visit, answer))
        steps = self._at_gate(watch, visit, answer) if answer.nature is Nature.GATE else [visit]
        watch.streak.append(Sighting(lease, steps[-1].result.outcome))
        return [*steps, *self._weigh(watch, answer)]

    def tick(self, now: float, remaining: int, is_idle: bool) -> Steps:
        """No more evidence will come of itself, so the streaks that are open are asked about."""
        watches = list(self._unsettled) if is_idle else []
        return [step for watch in watches for step in self._question(watch)]

    def close(self) -> list[Visit]:
        """There is no time to ask, and in doubt an address stays queued."""
        doubts = [(watch, watch.answer, watch.streak) for watch in self._unsettled if watch.answer]
        doubts += self._probes.values()
        likely = [
            (sightings, answer)
            for watch, answer, sightings in doubts
            if watch.is_likely(answer, sightings)
        ]
        return [visit for sightings, answer in likely for visit in retractions(sightings, answer)]

    def _watch(self, lease: Lease) -> SiteWatch:
        site = site_of(lease.first_url)
        if not (watch := self._watches.get(site)):
            if len(self._watches) >= SITES_IN_MEMORY:
                del self._watches[next(iter(self._watches))]
            watch = self._watches[site] = SiteWatch(site)
        return watch

    def _answer(self, visit: Visit) -> Answer | None:
        """A redirect to an address that has been fetched is not followed again."""
        answer = answer_of(visit)
        if answer and answer.barrier and len(self._barriers) < SITES_IN_MEMORY:
            self._barriers[visit.lease.url.partition("?")[0]] = answer
        elif answer and answer.nature is Nature.REDIRECT and answer.target in self._barriers:
            return self._barriers[answer.target]._replace(target=answer.target)
        return answer

    def _at_gate(self, watch: SiteWatch, visit: Visit, answer: Answer) -> list[Visit]:
        """A gate may stand before only a part of a site. Its addresses stay queued all the same.

        One login form or refusal is an ordinary thing, unless it stands before a seed.
        """
        lease = visit.lease
        walled = refusal(lease, Outcome.WALL, answer.described)
        if answer.key not in watch.gates and len(watch.gates) >= GATES_A_SITE:
            del watch.gates[next(iter(watch.gates))]
        sightings = watch.gates.setdefault(answer.key, [])
        paths = {
            each.first_url.partition("?")[0]
            for each in (lease, *(m.lease for m in sightings or ()))
        }
        if sightings is None or len(paths) >= LEAST_ADDRESSES:
            watch.gates[answer.key] = None
            self._tell(watch, "several addresses give one answer", answer)
            if answer.barrier or not visit.result.page:
                return [*retractions(sightings or [], answer), walled]
            # A stub that is no barrier may still have links worth following.
            return [
                visit,
                *retractions([*(sightings or []), Sighting(lease, Outcome.STORED)], answer),
            ]
        is_wanted = lease.stored or (lease.is_seed and answer.target)
        if answer.barrier and (answer.barrier is not Barrier.LOGIN or is_wanted):
            self._tell(watch, "an address is barred", answer)
            visit = walled
        if len(paths) > len(sightings):
            sightings.append(Sighting(lease, visit.result.outcome))
        return [visit]

    def _weigh(self, watch: SiteWatch, answer: Answer) -> Steps:
        if watch.is_probed or watch.wall:
            return ()
        # A portal is stopped at once, before it can become a seed.
        if answer.is_detour and watch.agrees_with(answer) and not self._control(watch):
            return self._declare(watch, answer, watch.streak)
        if watch.is_long(answer):
            return self._question(watch)
        if watch.is_odd(answer):
            self._unsettled.add(watch)
        return ()

    def _question(self, watch: SiteWatch) -> Steps:
        """Weak evidence is held against robots.txt first, since that costs nothing."""
        answer = watch.answer
        assert answer
        self._unsettled.discard(watch)
        is_weak = len(watch.streak) < LEAST_ADDRESSES and answer.nature is not Nature.GATE
        if is_weak and not watch.agrees_with(answer):
            url = f"{origin_of(watch.streak[0].lease.first_url)}/robots.txt"
            return self._probe(watch, answer, Lease(url, Kind.ROBOTS))
        if control := self._control(watch):
            return self._probe(watch, answer, Lease(control.url, stored=control.fingerprint))
        if watch.is_wall_by_itself(answer):
            return self._declare(watch, answer, watch.streak)
        watch.clear()
        return ()

    def _control(self, watch: SiteWatch) -> ControlPage | None:
        """A page that answered in this run, or else the stored one that is nearest to a seed."""
        answer = watch.answer
        taken = {url for each in watch.streak for url in (each.lease.first_url, each.lease.url)}
        taken.add(answer.target if answer else "")
        if watch.control and watch.control.url not in taken:
            return watch.control
        for url, digest, sketch in self._db.execute(_CONTROLS, (watch.site,)):
            if url not in taken and not (answer and digest == answer.digest):
                return ControlPage(url, Fingerprint(digest, sketch))
        return None

    def _probe(self, watch: SiteWatch, answer: Answer, probe: Lease) -> Steps:
        probe.is_errand = probe.is_probe = watch.is_probed = True
        self._probes[probe] = (watch, answer, watch.streak)
        self._dispatcher.pause(probe.url)
        return (probe,)

    def _probed(self, visit: Visit) -> Steps:
        probe, result, _ = visit
        watch, answer, sightings = self._probes.pop(probe)
        watch.is_probed = False
        self._dispatcher.resume(probe.first_url)
        given = self._answer(visit)
        is_same = given and given.matches(answer) and not _is_its_copy(visit)
        if probe.kind is Kind.ROBOTS:
            watch.robots = given
            if is_same and sightings is watch.streak:
                return self._question(watch)
        elif is_same:
            return self._declare(watch, answer, sightings)
        watch.clear()
        is_unknown = not (given or result.response.status)
        return (
            retractions(sightings, answer)
            if is_unknown and watch.is_likely(answer, sightings)
            else ()
        )

    def _declare(self, watch: SiteWatch, answer: Answer, sightings: list[Sighting]) -> Steps:
        watch.wall = answer
        self._unsettled.discard(watch)
        self._dispatcher.resume(sightings[0].lease.first_url, rest=f"a wall: {answer.described}")
        self._tell(watch, "every address that was tried gives one answer", answer)
        return retractions(sightings, answer)

    def _tell(self, watch: SiteWatch, what: str, answer: Answer) -> None:
        if not watch.wall or watch.wall is answer:
            self._report.block(watch.site, f"{what}: {answer.described}. {answer.cure}.")


def _is_its_copy(visit: Visit) -> bool:
    """Whether an address still gives the page that is stored for it, edited or not."""
    lease, result, _ = visit
    if not lease.stored or not (page := result.page):
        return result.outcome is Outcome.UNCHANGED
    return not page.barrier and lease.stored.is_related(page.fingerprint)


def _as_control(visit: Visit, answer: Answer) -> ControlPage | None:
    page = visit.result.page
    is_good = page and not page.flaw and answer.nature is Nature.PAGE
    return ControlPage(visit.lease.url, page.fingerprint) if page and is_good else None
