"""What one site has answered lately, and how much that looks like a wall."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tamis.content.fingerprints import Fingerprint
from tamis.engine.lease import Lease, Visit, refusal
from tamis.engine.middleware.answers import Answer, Nature
from tamis.outcomes import Outcome

LEAST_ADDRESSES = 3
# How many addresses in a row must give one answer before the site is probed.
TO_PROBE = {Nature.GATE: LEAST_ADDRESSES, Nature.PAGE: 5, Nature.REDIRECT: 5, Nature.MISSING: 8}
WITHOUT_CONTROL = 5
GROWTH = 4  # Of that number, each time that a probe has found no wall.


class ControlPage(NamedTuple):
    url: str
    fingerprint: Fingerprint


class Sighting(NamedTuple):
    """An address that gave an answer, and the outcome that was recorded for it."""

    lease: Lease
    outcome: Outcome


@dataclass(slots=True, eq=False)
class SiteWatch:
    """`streak` holds the latest addresses in a row that gave `answer`.

    `gates` holds, for each gate's answer, the addresses that gave it: None once they are many.
    """

    site: str
    answer: Answer | None = None
    streak: list[Sighting] = field(default_factory=list)
    candidate: ControlPage | None = None  # The streak's first page, a control once the streak ends.
    control: ControlPage | None = None
    robots: Answer | None = None
    gates: dict[object, list[Sighting] | None] = field(default_factory=dict)
    patience: int = 1
    is_cleared: bool = False
    is_probed: bool = False
    wall: Answer | None = None

    def restart(self, answer: Answer | None, first: ControlPage | None) -> None:
        self.control = self.candidate or self.control
        self.answer, self.streak, self.candidate, self.is_cleared = answer, [], first, False

    def clear(self) -> None:
        """The streak is no wall, so it takes a longer one to ask again."""
        self.is_cleared = True
        self.patience *= GROWTH if len(self.streak) >= LEAST_ADDRESSES else 1

    def agrees_with(self, answer: Answer) -> bool:
        """Whether robots.txt gave this answer too."""
        return self.robots is not None and answer.matches(self.robots)

    def is_long(self, answer: Answer) -> bool:
        """Whether the streak is worth a probe now."""
        enough = max(TO_PROBE[answer.nature], WITHOUT_CONTROL * (not self.control))
        return len(self.streak) >= enough * self.patience

    def is_odd(self, answer: Answer) -> bool:
        """Whether the streak is worth a probe if nothing else comes to end it."""
        if self.is_cleared:
            return False
        if answer.nature is Nature.MISSING:
            return len(self.streak) >= LEAST_ADDRESSES and bool(self.streak[-1].lease.stored)
        is_strange = len(self.streak) > 1 or answer.is_detour or _hides_a_copy(answer, self.streak)
        return is_strange or self.is_likely(answer, self.streak)

    def is_likely(self, answer: Answer, streak: list[Sighting]) -> bool:
        """Whether these addresses should stay queued if no probe can tell."""
        is_seconded = self.agrees_with(answer) and (answer.is_thin or _hides_a_copy(answer, streak))
        if answer.nature is Nature.MISSING:
            return False
        return answer.nature is Nature.GATE or is_seconded or (answer.is_detour and len(streak) > 1)

    def is_wall_by_itself(self, answer: Answer) -> bool:
        """The verdict on a site that has given no page to compare with."""
        count = len(self.streak)
        if count > 1 and all(each.lease.stored for each in self.streak):
            return True  # Pages that were distinct.
        if answer.nature is Nature.MISSING:
            return False
        if self.agrees_with(answer):
            return self.is_likely(answer, self.streak) or count >= LEAST_ADDRESSES
        if answer.nature is Nature.GATE:  # One stub that says noindex may be just that.
            return count > 1 or bool(answer.barrier) or not answer.gist
        return answer.is_detour and count >= LEAST_ADDRESSES


def _hides_a_copy(answer: Answer, streak: list[Sighting]) -> bool:
    """Whether another page stands where one was stored. A redirect may be an honest move."""
    return not answer.target and any(each.lease.stored for each in streak)


def retractions(sightings: list[Sighting], answer: Answer) -> list[Visit]:
    """A visit's link has left the frontier by now, so its slot may be another's."""
    visits = []
    for lease, outcome in sightings:
        if outcome is not Outcome.WALL and not lease.is_retracted:
            lease.is_retracted = True
            walled = refusal(replace(lease, slot=-1), Outcome.WALL, answer.described)
            visits.append(walled._replace(retracts=outcome))
    return visits
