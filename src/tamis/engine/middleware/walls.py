"""Recognising a wall: a login, a challenge, a portal or a parked domain, in any language.

The evidence is that distinct addresses give one answer. A run of them may also be a private folder
or a row of empty pages, so a probe asks for a control: a page that the site has given before. If
that gives the same answer, the site is walled. It then rests, and the visits of the run of answers
are retracted, so that their addresses stay queued.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tamis.content.fingerprints import Fingerprint
from tamis.content.placeholders import Barrier
from tamis.engine.dispatcher import Dispatcher
from tamis.engine.lease import Lease, Visit, refusal
from tamis.engine.middleware.answers import Answer, Nature, answer_of
from tamis.engine.middleware.base import Middleware, Steps
from tamis.engine.report import Report
from tamis.engine.sites import SITES_IN_MEMORY
from tamis.net.urls import origin_of, site_of
from tamis.outcomes import Outcome
from tamis.store.database import Database
from tamis.workers.messages import Kind

LEAST_ADDRESSES = 3
# How many addresses in a row must give one answer before the site is probed.
TO_PROBE = {Nature.GATE: LEAST_ADDRESSES, Nature.PAGE: 5, Nature.REDIRECT: 5, Nature.MISSING: 8}
WITHOUT_CONTROL = 5
GROWTH = 4  # Of that number, each time that a probe has found no wall.
GATES_A_SITE = 50

_CONTROLS = """
    SELECT p.url, v.digest, v.sketch FROM pages p JOIN versions v ON v.id = p.version
    WHERE p.site = ? AND p.outcome = 'stored' AND p.flaw IS NULL ORDER BY p.depth, p.id LIMIT 40
"""


class ControlPage(NamedTuple):
    url: str
    fingerprint: Fingerprint


class _Met(NamedTuple):
    """What is needed to retract a visit."""

    lease: Lease
    outcome: Outcome


@dataclass(slots=True, eq=False)
class _Watch:
    """One site. `streak` holds the latest visits in a row that gave `answer`.

    `gates` holds, for each gate's answer, the addresses that gave it: None once they are many.
    """

    site: str
    answer: Answer | None = None
    streak: list[_Met] = field(default_factory=list)
    candidate: ControlPage | None = None  # The streak's first page, a control once the streak ends.
    control: ControlPage | None = None
    robots: Answer | None = None
    gates: dict[object, list[_Met] | None] = field(default_factory=dict)
    patience: int = 1
    is_cleared: bool = False
    is_probed: bool = False
    wall: Answer | None = None

    def agrees_with(self, answer: Answer) -> bool:
        """Whether robots.txt gave this answer too."""
        return self.robots is not None and answer.matches(self.robots)


class Walls(Middleware):
    def __init__(self, db: Database, dispatcher: Dispatcher, report: Report) -> None:
        self._db, self._dispatcher, self._report = db, dispatcher, report
        self._watches: dict[str, _Watch] = {}
        self._unsettled: set[_Watch] = set()
        self._probes: dict[Lease, tuple[_Watch, Answer, list[_Met]]] = {}
        self._barriers: dict[str, Answer] = {}  # By the address that a redirect leads to.

    def review(self, visit: Visit, now: float) -> Steps:
        lease, result, _ = visit
        if lease in self._probes:
            return self._probed(visit)
        if lease.is_errand:
            if lease.kind is Kind.ROBOTS:
                self._watch(lease).robots = answer_of(visit)
            return (visit,)
        watch, answer = self._watch(lease), self._answer(visit)
        if answer and watch.wall and answer.matches(watch.wall):
            return (refusal(lease, Outcome.WALL, watch.wall.described),)
        if _is_its_copy(visit) and lease.stored:
            self._restart(watch, None, None)
            watch.control = ControlPage(lease.url, lease.stored)
        if not answer or _is_its_copy(visit):
            return (visit,)
        if not (watch.answer and answer.matches(watch.answer)):
            is_good = result.page and not result.page.flaw and answer.nature is Nature.PAGE
            first = (
                ControlPage(lease.url, result.page.fingerprint) if result.page and is_good else None
            )
            self._restart(watch, answer, first)
        steps = self._at_gate(watch, visit, answer) if answer.nature is Nature.GATE else [visit]
        watch.streak.append(_Met(lease, steps[-1].result.outcome))
        return [*steps, *self._weigh(watch, answer)]

    def tick(self, now: float, remaining: int, is_idle: bool) -> Steps:
        """No more evidence will come of itself, so the streaks that are open are asked about."""
        watches = list(self._unsettled) if is_idle else []
        return [step for watch in watches for step in self._question(watch, is_last=True)]

    def close(self) -> list[Visit]:
        """There is no time to ask, and in doubt an address stays queued."""
        doubts = [(watch, watch.answer, watch.streak) for watch in self._unsettled if watch.answer]
        doubts += self._probes.values()
        return [visit for doubt in doubts for visit in _retract_in_doubt(*doubt)]

    def _watch(self, lease: Lease) -> _Watch:
        site = site_of(lease.first_url)
        if not (watch := self._watches.get(site)):
            if len(self._watches) >= SITES_IN_MEMORY:
                del self._watches[next(iter(self._watches))]
            watch = self._watches[site] = _Watch(site)
        return watch

    def _answer(self, visit: Visit) -> Answer | None:
        """A redirect to an address that has been fetched is not followed again."""
        answer = answer_of(visit)
        if answer and answer.barrier and len(self._barriers) < SITES_IN_MEMORY:
            self._barriers[visit.lease.url.partition("?")[0]] = answer
        elif answer and answer.nature is Nature.REDIRECT and answer.target in self._barriers:
            return self._barriers[answer.target]._replace(target=answer.target)
        return answer

    def _restart(self, watch: _Watch, answer: Answer | None, first: ControlPage | None) -> None:
        watch.control = watch.candidate or watch.control
        watch.answer, watch.streak, watch.candidate, watch.is_cleared = answer, [], first, False
        self._unsettled.discard(watch)

    def _at_gate(self, watch: _Watch, visit: Visit, answer: Answer) -> list[Visit]:
        """A gate may stand before only a part of a site. Its addresses stay queued all the same.

        One login form or refusal is an ordinary thing, unless it stands before a seed.
        """
        lease = visit.lease
        walled = refusal(lease, Outcome.WALL, answer.described)
        if answer.key not in watch.gates and len(watch.gates) >= GATES_A_SITE:
            del watch.gates[next(iter(watch.gates))]
        met = watch.gates.setdefault(answer.key, [])
        paths = {
            each.first_url.partition("?")[0] for each in (lease, *(m.lease for m in met or ()))
        }
        if met is None or len(paths) >= LEAST_ADDRESSES:
            watch.gates[answer.key] = None
            self._tell(watch, "several addresses give one answer", answer)
            if answer.barrier or not visit.result.page:
                return [*_retract(met or [], answer), walled]
            # A stub that is no barrier may still have links worth following.
            return [visit, *_retract([*(met or []), _Met(lease, Outcome.STORED)], answer)]
        is_wanted = lease.stored or (lease.is_seed and answer.target)
        if answer.barrier and (answer.barrier is not Barrier.LOGIN or is_wanted):
            self._tell(watch, "an address is barred", answer)
            visit = walled
        if len(paths) > len(met):
            met.append(_Met(lease, visit.result.outcome))
        return [visit]

    def _weigh(self, watch: _Watch, answer: Answer) -> Steps:
        count, agrees = len(watch.streak), watch.agrees_with(answer)
        if watch.is_probed or watch.wall:
            return ()
        if agrees and answer.leaves_site and answer.is_thin and not self._control(watch):
            return self._declare(watch, answer, watch.streak)
        enough = max(TO_PROBE[answer.nature], WITHOUT_CONTROL * (not watch.control))
        if count >= enough * watch.patience:
            return self._question(watch, is_last=False)
        is_odd = count > 1 or _is_telling(answer) or (agrees and answer.is_thin)
        is_missing = answer.nature is Nature.MISSING
        is_lost = count >= LEAST_ADDRESSES and watch.streak[-1].lease.stored
        if (is_lost if is_missing else is_odd) and not watch.is_cleared:
            self._unsettled.add(watch)
        return ()

    def _question(self, watch: _Watch, is_last: bool) -> Steps:
        """Weak evidence is held against robots.txt first, since that costs nothing."""
        answer, met = watch.answer, watch.streak
        assert answer
        self._unsettled.discard(watch)
        agrees = watch.agrees_with(answer)
        if (
            is_last
            and len(met) < LEAST_ADDRESSES
            and answer.nature is not Nature.GATE
            and not agrees
        ):
            url = f"{origin_of(met[0].lease.first_url)}/robots.txt"
            return self._probe(watch, answer, Lease(url, Kind.ROBOTS))
        if control := self._control(watch):
            return self._probe(watch, answer, Lease(control.url, stored=control.fingerprint))
        is_many = len(met) >= LEAST_ADDRESSES
        is_missing = answer.nature is Nature.MISSING
        if (
            answer.nature is Nature.GATE
            or (len(met) > 1 and all(each.lease.stored for each in met))
            or (agrees and not is_missing and (is_many or answer.is_thin))
            or (answer.leaves_site and answer.is_thin and is_many)
        ):
            return self._declare(watch, answer, met)
        return self._clear(watch)

    def _control(self, watch: _Watch) -> ControlPage | None:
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

    def _probe(self, watch: _Watch, answer: Answer, probe: Lease) -> Steps:
        probe.is_errand = probe.is_probe = watch.is_probed = True
        self._probes[probe] = (watch, answer, watch.streak)
        self._dispatcher.pause(probe.url)
        return (probe,)

    def _probed(self, visit: Visit) -> Steps:
        probe, result, _ = visit
        watch, answer, met = self._probes.pop(probe)
        watch.is_probed = False
        self._dispatcher.resume(probe.first_url)
        given = self._answer(visit)
        is_same = given and given.matches(answer) and not _is_its_copy(visit)
        if probe.kind is Kind.ROBOTS:
            watch.robots = given
            return (
                self._question(watch, True)
                if is_same and met is watch.streak
                else self._clear(watch)
            )
        if is_same:
            return self._declare(watch, answer, met)
        self._clear(watch)
        return () if given or result.response.status else _retract_in_doubt(watch, answer, met)

    def _clear(self, watch: _Watch) -> list[Visit]:
        watch.is_cleared = True
        watch.patience *= GROWTH if len(watch.streak) >= LEAST_ADDRESSES else 1
        return []

    def _declare(self, watch: _Watch, answer: Answer, met: list[_Met]) -> Steps:
        watch.wall = answer
        self._unsettled.discard(watch)
        self._dispatcher.resume(met[0].lease.first_url, rest=f"a wall: {answer.described}")
        self._tell(watch, "every address that was tried gives one answer", answer)
        return _retract(met, answer)

    def _tell(self, watch: _Watch, what: str, answer: Answer) -> None:
        if not watch.wall or watch.wall is answer:
            self._report.block(watch.site, f"{what}: {answer.described}. {answer.cure}.")


def _is_its_copy(visit: Visit) -> bool:
    """Whether an address still gives the page that is stored for it, edited or not."""
    lease, result, _ = visit
    if not lease.stored or not (page := result.page):
        return result.outcome is Outcome.UNCHANGED
    return not page.barrier and lease.stored.is_related(page.fingerprint)


def _is_telling(answer: Answer) -> bool:
    """Whether an answer would look like a wall's even if it came only once."""
    return answer.nature is Nature.GATE or (answer.leaves_site and answer.is_thin)


def _retract_in_doubt(watch: _Watch, answer: Answer, met: list[_Met]) -> list[Visit]:
    """No probe could tell. One redirect is too common a thing, unless robots.txt had it too."""
    is_seconded = len(met) > 1 or watch.agrees_with(answer)
    is_likely = answer.nature is Nature.GATE or (_is_telling(answer) and is_seconded)
    return _retract(met, answer) if is_likely else []


def _retract(met: list[_Met], answer: Answer) -> list[Visit]:
    """A visit's link has left the frontier by now, so its slot may be another's."""
    visits = []
    for each in met:
        if each.outcome is not Outcome.WALL and not each.lease.is_retracted:
            each.lease.is_retracted = True
            walled = refusal(replace(each.lease, slot=-1), Outcome.WALL, answer.described)
            visits.append(walled._replace(retracts=each.outcome))
    return visits
